"""Weka's IBk: nearest neighbours on min-max scaled columns, with ties kept."""

import math
from numbers import Integral

import numpy as np
from numba import njit
from sklearn.utils._param_validation import Interval

from biorepro._compiled import compiled
from biorepro.methods.core._base import ColumnClassifier

_BLOCK_QUERIES = 512  # enough to pay for the copy of the training rows that each product makes
_REACH = 100.0  # of a sketch, in column ranges: farther values would swamp single precision
_STRETCH = 64  # training rows that are ruled out together


class KNNClassifier(ColumnClassifier):
    """k nearest neighbours with Weka's distance and ties (Aha, Kibler and Albert 1991).

    Numeric columns are min-max scaled. Nominal values differ by 0 or 1, and a gap is as far from
    the other value as it could be. All rows tied with the k-th neighbour vote, and each class
    starts with 1 / n_rows of a vote.

    Parameters
    ----------
    n_neighbors : int, default=1

    Notes
    -----
    Weka lets each query widen the ranges, so its answers depend on the order of the test rows.
    Here the ranges are those of the training rows.

    Examples
    --------
    >>> KNNClassifier().fit([[0], [1], [8], [9]], list("aabb")).predict([[2], [7]]).tolist()
    ['a', 'b']
    """

    keeps_rows = True
    _parameter_constraints = {"n_neighbors": [Interval(Integral, 1, None, closed="left")]}

    def __init__(self, *, n_neighbors: int = 1) -> None:
        self.n_neighbors = n_neighbors

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        n_levels = self.columns_.n_levels
        low, high = np.fmin.reduce(X), np.fmax.reduce(X)
        self.low_ = np.where(n_levels, 0, np.nan_to_num(low))
        self.width_ = np.where(n_levels, n_levels, np.where(high > low, high - low, np.inf))
        self.points_, self.labels_ = self._scale(X), y

    def _scale(self, X: np.ndarray) -> np.ndarray:
        scaled = X - self.low_
        scaled /= self.width_
        return scaled

    def _proba(self, X: np.ndarray) -> np.ndarray:
        # A single-precision matrix product bounds every squared distance from below. Only the few
        # rows that it cannot rule out are measured exactly.
        points, queries, nominal = self.points_, self._scale(X), self.columns_.n_levels > 0
        point_sketch, query_sketch = _sketch(points), _sketch(queries)
        # The product is to be a squared distance, less the query's own norm.
        query_norms = query_sketch[:, -1].copy()
        query_sketch *= -2
        query_sketch[:, -1] = 1
        k = min(int(self.n_neighbors), len(points))
        votes = np.full((len(X), self.n_classes_), 1 / len(points))
        products = np.empty((min(len(X), _BLOCK_QUERIES), len(points)), dtype=np.float32)
        for start in range(0, len(X), _BLOCK_QUERIES):
            part = slice(start, start + _BLOCK_QUERIES)
            np.matmul(query_sketch[part], point_sketch.T, out=products[: len(X) - start])
            asked = votes[part], queries[part], query_norms[part]
            _add_votes(*asked, products, points, self.labels_, nominal, k)
        return votes / votes.sum(axis=1, keepdims=True)


def _sketch(scaled: np.ndarray) -> np.ndarray:
    """Give points that are no farther apart than the real ones, each ending in its squared norm.

    Gaps move to the middle of the range, and outliers towards it. The norms are lowered by more
    than the worst rounding error of a distance.
    """
    n_rows, n_columns = scaled.shape
    sketch = np.empty((n_rows, n_columns + 1), dtype=np.float32)
    _fill_sketch(sketch, scaled, 2 * (n_columns + 4) * float(np.finfo(np.float32).eps))
    return sketch


@compiled(fastmath={"reassoc"})
def _fill_sketch(sketch: np.ndarray, scaled: np.ndarray, slack: float) -> None:
    for i in range(len(scaled)):
        norm = 0.0
        for j in range(scaled.shape[1]):
            value = 0.0 if math.isnan(scaled[i, j]) else scaled[i, j] - 0.5
            value = value if value < _REACH else _REACH
            value = value if value > -_REACH else -_REACH
            sketch[i, j] = value
            norm += value * value
        sketch[i, -1] = norm * (1 - slack)


@compiled()
def _add_votes(
    votes: np.ndarray,
    queries: np.ndarray,
    query_norms: np.ndarray,
    products: np.ndarray,
    points: np.ndarray,
    labels: np.ndarray,
    nominal: np.ndarray,
    k: int,
) -> None:
    best, best_rows = np.empty(k), np.empty(k, dtype=np.intp)
    distances, measured = np.empty(len(points)), np.empty(len(points), dtype=np.intp)
    for i in range(len(queries)):
        # The k rows with the lowest bounds give a radius that holds all the neighbours.
        bounds, limit, radius = products[i], np.inf, 0.0
        best[:] = limit
        for start in range(0, len(points), _STRETCH):
            stretch = bounds[start : start + _STRETCH]
            if _any_within(stretch, limit):
                for place in range(len(stretch)):
                    if stretch[place] < limit:
                        limit = _keep(best, best_rows, np.float64(stretch[place]), start + place)
        for seed in best_rows:
            radius = max(radius, _distance(queries[i], points[seed], nominal, np.inf))

        best[:], count, limit = radius, 0, radius - query_norms[i]
        for start in range(0, len(points), _STRETCH):
            stretch = bounds[start : start + _STRETCH]
            if not _any_within(stretch, limit):
                continue
            for place in range(len(stretch)):
                if stretch[place] <= limit:
                    row = start + place
                    distance = _distance(queries[i], points[row], nominal, radius)
                    if distance <= radius:
                        distances[count], measured[count], count = distance, row, count + 1
                        radius = _keep(best, best_rows, distance, row)
                        limit = radius - query_norms[i]
        for place in range(count):
            if distances[place] <= radius:
                votes[i, labels[measured[place]]] += 1


@njit
def _any_within(bounds: np.ndarray, limit: float) -> bool:
    """Test without a branch, so that it is vectorised. Rounding the limit loses no bound."""
    rounded, found = np.float32(limit), False
    for place in range(len(bounds)):
        found |= bounds[place] <= rounded
    return found


@njit
def _keep(best: np.ndarray, best_rows: np.ndarray, value: float, row: int) -> float:
    """Drop the last of the sorted `best` for `value`, and return the new last."""
    place = len(best) - 1
    while place > 0 and best[place - 1] > value:
        best[place], best_rows[place] = best[place - 1], best_rows[place - 1]
        place -= 1
    best[place], best_rows[place] = value, row
    return best[-1]


@njit
def _distance(query: np.ndarray, point: np.ndarray, nominal: np.ndarray, radius: float) -> float:
    """Sum the squared differences in column order, as ties depend on it. Give up past `radius`."""
    distance = 0.0
    for j in range(len(nominal)):
        a, b = query[j], point[j]
        difference = a - b
        if nominal[j]:
            difference = 0.0 if a == b else 1.0
        elif np.isnan(difference):
            known = b if np.isnan(a) else a
            difference = 1.0 if np.isnan(known) else max(known, 1 - known)
        distance += difference * difference
        if distance > radius:
            break
    return distance
