"""Weka's normalised Gaussian radial basis function network."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval

from biorepro.methods.core._base import ColumnClassifier
from biorepro.methods.core._columns import Columns, Preparation
from biorepro.methods.core._scaling import Standardiser
from biorepro.methods.weka._level_table import LevelTable, level_codes
from biorepro.methods.weka._standard import LogisticClassifier

_MAX_ROUNDS = 500  # of k-means


class RBFNetworkClassifier(ColumnClassifier):
    """Logistic regression on how much a row belongs to each of a few clusters in each class.

    Each k-means cluster becomes a unit: a diagonal Gaussian, with add-one tables for nominal
    columns. The units' weighted densities are normalised to sum to 1.

    Parameters
    ----------
    n_clusters : int, default=2
        In each class.
    min_deviation : float, default=0.1
        Of a unit, on standardised columns.
    ridge : float, default=1e-8
        The penalty of the logistic regression.
    random_state : int, RandomState or None, default=None
        Chooses the rows from which k-means starts.

    Examples
    --------
    >>> X, y = [[0], [1], [5], [6], [10], [11]], list("aabbaa")
    >>> RBFNetworkClassifier(random_state=0).fit(X, y).predict([[0.5], [5.1], [10.5]]).tolist()
    ['a', 'b', 'a']
    """

    keeps_rows = True  # a cluster may have one member
    _parameter_constraints = {
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "min_deviation": [Interval(Real, 0, None, closed="neither")],
        "ridge": [Interval(Real, 0, None, closed="neither")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        *,
        n_clusters: int = 2,
        min_deviation: float = 0.1,
        ridge: float = 1e-8,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.min_deviation = min_deviation
        self.ridge = ridge
        self.random_state = random_state

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        random, ones = check_random_state(self.random_state), np.ones(len(y))
        n_levels = self.columns_.n_levels
        self.preparation_ = Preparation.fit(X, n_levels)
        numeric, codes = self._split(X)
        self.standardiser_, Z = Standardiser.fit_transform(numeric, ones)
        n_levels = n_levels[n_levels > 0]

        units, n_units, parts = np.empty_like(y), 0, []
        for c in range(self.n_classes_):
            rows = y == c
            own = Z[rows]
            clusters = _k_means(own, codes[rows], n_levels, self.n_clusters, random)
            units[rows], n_units = clusters + n_units, n_units + clusters.max() + 1
            sizes = np.bincount(clusters) + 1
            parts.append((*self._gaussians(own, clusters), rows.mean() * sizes / sizes.sum()))
        self.means_, self.deviations_, self.shares_ = map(np.concatenate, zip(*parts, strict=True))
        self.table_ = LevelTable.fit(level_codes(codes), units, ones, n_levels, prior=1)
        self.output_ = LogisticClassifier(ridge=self.ridge).fit_encoded(
            self._activations(Z, codes), y, Columns(int(n_units)), self.n_classes_
        )

    def _split(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.columns_.split(self.preparation_.impute(X))

    def _gaussians(self, Z: np.ndarray, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        averages = _averages(clusters)
        averages = np.vstack([averages, np.full(len(Z), 1 / len(Z))])  # last, the whole class
        means = averages @ Z
        deviations = np.sqrt(np.maximum(averages @ Z**2 - means**2, 0))
        fallback = np.maximum(deviations[-1], self.min_deviation)
        return means[:-1], np.where(deviations > self.min_deviation, deviations, fallback)[:-1]

    def _activations(self, Z: np.ndarray, codes: np.ndarray) -> np.ndarray:
        precisions = self.deviations_**-2
        at_origin = (self.means_**2 * precisions / 2 + np.log(self.deviations_)).sum(axis=1)
        logs = Z @ (self.means_ * precisions).T - Z**2 @ precisions.T / 2 - at_origin
        logs += np.log(self.shares_) + self.table_.log_likelihood(level_codes(codes))
        return softmax(logs, axis=1)

    def _proba(self, X: np.ndarray) -> np.ndarray:
        numeric, codes = self._split(X)
        activations = self._activations(self.standardiser_.transform(numeric), codes)
        return self.output_.proba_encoded(activations)


def _averages(clusters: np.ndarray) -> np.ndarray:
    """Give the (n_clusters, n_rows) matrix whose product with rows is their clusters' means."""
    members = np.arange(clusters.max() + 1)[:, None] == clusters
    return members / members.sum(axis=1, keepdims=True)


def _k_means(
    Z: np.ndarray, codes: np.ndarray, n_levels: np.ndarray, k: int, random: np.random.RandomState
) -> np.ndarray:
    """Cluster rows around means and modes, from distinct random rows. Empty clusters are dropped.

    Numeric columns are min-max scaled, and nominal ones differ by 0 or 1.
    """
    ranges = np.ptp(Z, axis=0)
    points = Z / np.where(ranges > 0, ranges, np.inf)
    seeds: list[int] = []
    for row in random.permutation(len(points)):
        if all((Z[row] != Z[seed]).any() or (codes[row] != codes[seed]).any() for seed in seeds):
            seeds.append(row)
        if len(seeds) == k:
            break
    means, modes, clusters = points[seeds], codes[seeds], np.full(len(points), -1)
    for _ in range(_MAX_ROUNDS):
        distances = (means**2).sum(axis=1) - 2 * (points @ means.T)
        nearest = (distances + (codes[:, None] != modes).sum(axis=2)).argmin(axis=1)
        if np.array_equal(nearest, clusters):
            break
        clusters = np.unique(nearest, return_inverse=True)[1]
        averages = _averages(clusters)
        means = averages @ points
        modes = np.array([Preparation.fit(codes, n_levels, shares).fill for shares in averages])
    return clusters
