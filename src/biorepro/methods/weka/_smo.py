"""Weka's SMO: a linear support vector machine for each pair of classes."""

from itertools import combinations
from numbers import Real
from typing import Self

import numpy as np
from scipy.special import expit
from sklearn.base import clone
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval

from biorepro.methods.core._base import ColumnClassifier
from biorepro.methods.core._columns import Preparation
from biorepro.methods.weka._svm_dual import solve_dual

_BLOCK_COLUMNS = 512  # a wide table is scaled in blocks that stay in the processor's cache
_MAX_NEWTON_STEPS = 100  # of a curve, which usually takes under ten
_CONVERGED = 1e-10  # per row: a step that promises less gain than this ends the fit of a curve
_RIDGE = 1e-9  # keeps a step defined if the scores are constant
_LEAST_CHANCE = 1e-7  # of either class in a pair, so that coupling has one solution


class SMOClassifier(ColumnClassifier):
    """A linear support vector machine with Weka's preparation and pairwise votes (Platt 1998).

    Gaps take the mean or mode, nominal columns become indicators, and all are min-max scaled.

    Parameters
    ----------
    C : float, default=1
        The cost of a margin violation.
    calibrate : bool, default=False
        If false, a probability is the share of pairwise votes, so at most 2 / n_classes. If true,
        each pair's scores go through a logistic curve, and the pairs are coupled.
    precomputed : bool, default=False
        Whether `X` holds dot products with the training rows; see `on_gram`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_pairs, n_prepared_columns)
        The slopes, in the columns' own units. A positive score favours the pair's second class.
    intercept_ : ndarray of shape (n_pairs,)

    Notes
    -----
    Calibration is not Weka's to the digit. The curves are fitted to Platt's (1999) softened
    targets, which keeps them finite when classes separate, and are coupled by the second method of
    Wu, Lin and Weng (2004).

    Examples
    --------
    >>> SMOClassifier().fit([[0], [1], [8], [9]], list("aabb")).predict([[2], [7]]).tolist()
    ['a', 'b']
    """

    _parameter_constraints = {
        "C": [Interval(Real, 0, None, closed="neither")],
        "calibrate": ["boolean"],
        "precomputed": ["boolean"],
    }
    scales_columns = True  # so `on_gram` needs other dot products for each set of training rows

    def __init__(
        self, *, C: float = 1.0, calibrate: bool = False, precomputed: bool = False
    ) -> None:
        self.C = C
        self.calibrate = calibrate
        self.precomputed = precomputed

    def on_gram(self) -> Self:
        """Give an unfitted copy that takes dot products and makes the same predictions.

        They must be those of columns that are divided by their range in the training rows.
        """
        return clone(self).set_params(precomputed=True)

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self.preparation_ = Preparation.fit(X, self.columns_.n_levels)
        X = self.preparation_.transform(X)
        if self.precomputed:
            if X.shape[0] != X.shape[1]:
                raise ValueError(f"Dot products must be a square matrix; X is {X.shape}.")
            self.coef_ = self._solve_pairs(X, y, is_gram=True)
            return
        low = X.min(axis=0)
        width = X.max(axis=0) - low
        scale = 1 / np.where(width > 0, width, np.inf)
        wide = len(X) <= 2 * X.shape[1]  # then the Gram matrix is not much larger than the table
        points = _scaled_gram(X, low, scale) if wide else (X - low) * scale
        duals = self._solve_pairs(points, y, is_gram=wide)
        # Each pair's multipliers sum to zero, so the columns' offsets cancel.
        self.coef_ = (duals @ X if wide else duals @ points * width) * scale * scale
        self.intercept_ -= self.coef_ @ low

    def _solve_pairs(self, points: np.ndarray, y: np.ndarray, *, is_gram: bool) -> np.ndarray:
        """Set each pair's intercept and curve, and return its multiplier for each row."""
        pairs = list(combinations(range(self.n_classes_), 2))
        duals, intercepts, curves = np.zeros((len(pairs), len(y))), [], []
        for dual, (first, second) in zip(duals, pairs, strict=True):
            rows = np.flatnonzero((y == first) | (y == second))
            block = points[np.ix_(rows, rows)] if is_gram else points[rows]
            signs = np.where(y[rows] == second, 1.0, -1.0)
            dual[rows], intercept, scores = solve_dual(block, signs, float(self.C), is_gram=is_gram)
            intercepts.append(intercept)
            if self.calibrate:
                curves.append(_fit_curve(scores, signs > 0))
        self.intercept_: np.ndarray = np.array(intercepts)
        self.curves_ = np.array(curves)
        return duals

    def _proba(self, X: np.ndarray) -> np.ndarray:
        scores = self.preparation_.transform(X) @ self.coef_.T + self.intercept_
        if len(self.curves_):
            return _couple(expit(scores * self.curves_[:, 0] + self.curves_[:, 1]), self.n_classes_)
        first, second = np.eye(self.n_classes_)[np.array(np.triu_indices(self.n_classes_, 1))]
        return ((scores <= 0) @ first + (scores > 0) @ second) / len(first)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.precomputed
        return tags


def _scaled_gram(X: np.ndarray, low: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Return the inner products of the scaled rows, without a scaled copy of the table."""
    gram, step = np.zeros((len(X), len(X))), max(_BLOCK_COLUMNS, len(X))
    for start in range(0, X.shape[1], step):
        part = slice(start, start + step)
        block = X[:, part] - low[part]
        block *= scale[part]
        gram += block @ block.T
    return gram


def _fit_curve(scores: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """Fit the slope and offset of a logistic curve by Newton's method."""
    n_positive, n_negative = positive.sum(), (~positive).sum()
    targets = np.where(positive, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))
    design = np.stack([scores, np.ones(len(scores))])

    def evaluate(curve: np.ndarray) -> tuple[float, np.ndarray]:
        logits = curve @ design
        softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
        return softplus.sum() - targets @ logits, np.exp(logits - softplus)

    curve = np.zeros(2)
    loss, fitted = evaluate(curve)
    for _ in range(_MAX_NEWTON_STEPS):
        gradient = design @ (fitted - targets)
        hessian = design * (fitted * (1 - fitted)) @ design.T
        step = np.linalg.solve(hessian + _RIDGE * np.eye(2), gradient)
        if step @ gradient < _CONVERGED * len(scores):
            break
        while (trial := evaluate(curve - step))[0] > loss:
            step /= 2
        curve, (loss, fitted) = curve - step, trial
    return curve


def _couple(second_wins: np.ndarray, n_classes: int) -> np.ndarray:
    """Find the class probabilities that best agree with each pair's, by least squares."""
    first, second = np.triu_indices(n_classes, 1)
    wins = second_wins.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
    losses = 1 - wins
    # With 1 added throughout, the system is regular and its solution only needs rescaling.
    system = np.ones((len(wins), n_classes, n_classes))
    system[:, first, second] = system[:, second, first] = 1 - wins * losses
    classes, indicator = np.arange(n_classes), np.eye(n_classes)
    system[:, classes, classes] += wins**2 @ indicator[first] + losses**2 @ indicator[second]
    proba = np.linalg.solve(system, np.ones(n_classes)).clip(min=0)
    return proba / proba.sum(axis=1, keepdims=True)
