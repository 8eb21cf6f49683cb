"""Choose the unlabeled samples whose labels would teach a model most."""

import numpy as np
lazy from sklearn.cluster import KMeans
lazy from sklearn.decomposition import PCA
lazy from sklearn.preprocessing import StandardScaler

from biorepro._errors import InputError
from biorepro.data import UNLABELED, Dataset
from biorepro.evaluation import find_units, measure, outside_test_set
from biorepro.study._fit import Build, fit_final
from biorepro.study._table import Order

TYPICAL, UNCERTAIN = "typical of a part of the data", "the model is unsure of it"
MIN_LABELS = 20  # with fewer, a model's doubts say little
MIN_PER_CLASS = 2
N_COMPONENTS = 20
CLIP = 3.0  # standard deviations: a wild sample must not get a cluster of its own
SHORTLIST = 5  # times the number wanted: the least sure alone tend to be all alike


def suggest_samples(dataset: Dataset, order: Order, build: Build, n: int) -> dict[int, str]:
    """Give up to `n` rows to label, the most useful first, each with its reason.

    The first labels go to the samples nearest the centres of k-means. Once a model can be
    fitted, they go to those of smallest margin.
    """
    if n < 1:
        raise InputError("Ask for one sample or more.")
    units = find_units(dataset)
    free = outside_test_set(dataset, units)
    pool = np.flatnonzero(free & (dataset.y == UNLABELED) & ~np.isnan(dataset.X).all(axis=1))
    if not len(pool):
        raise InputError("Every sample outside a test set has a label: none is left to suggest.")
    known = np.flatnonzero(free & (dataset.y != UNLABELED))
    X = measure(dataset, units)[1].X
    points, seed = _coordinates(X), order.setting.seed

    counts = np.bincount(dataset.y[known], minlength=2)
    if len(known) < MIN_LABELS or counts.min() < MIN_PER_CLASS:
        return dict.fromkeys(_spread_over(points, pool, known, n, seed), TYPICAL)
    _, estimator = fit_final(dataset, order, build)
    proba = np.sort(estimator.predictor_.proba(X[pool]), axis=1)
    margins = proba[:, -1] - proba[:, -2]
    unsure = pool[np.argsort(margins, kind="stable")[: SHORTLIST * n]]
    chosen = _spread_over(points, unsure, known[:0], n, seed)
    return {int(row): UNCERTAIN for row in unsure if row in chosen}


def _coordinates(X: np.ndarray) -> np.ndarray:
    """Give the leading principal components of the standardised columns."""
    Z = np.nan_to_num(StandardScaler().fit_transform(X[:, ~np.isnan(X).all(axis=0)]))
    return PCA(min(N_COMPONENTS, *Z.shape), random_state=0).fit_transform(Z.clip(-CLIP, CLIP))


def _spread_over(
    points: np.ndarray, pool: np.ndarray, known: np.ndarray, n: int, seed: int
) -> list[int]:
    """Take the sample nearest each cluster's centre, first in large clusters with no label."""
    if len(pool) <= n:
        return pool.tolist()
    rows = np.concatenate([pool, known])
    k = min(n + len(known), len(np.unique(points[rows], axis=0)))
    clusters = KMeans(k, n_init=10, random_state=seed).fit(points[rows])
    sizes = np.bincount(clusters.labels_[: len(pool)], minlength=k)
    labeled = np.bincount(clusters.labels_[len(pool) :], minlength=k)
    distances = clusters.transform(points[pool])
    chosen = []
    for cluster in np.lexsort((-sizes, labeled))[:n]:
        nearest = distances[:, cluster].argmin()
        distances[nearest] = np.inf
        chosen.append(int(pool[nearest]))
    return chosen
