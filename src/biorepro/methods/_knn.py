"""Weka's IBk: nearest neighbours on min-max scaled columns, with ties kept."""

from numbers import Integral

import numpy as np
from numba import njit
from sklearn.utils._param_validation import Interval

from ._base import ColumnClassifier
from ._columns import has_gaps

_BLOCK_QUERIES = 128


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
        point_sketch, point_norms = _sketch(points)
        query_sketch, query_norms = _sketch(queries)
        query_sketch *= -2
        k = min(int(self.n_neighbors), len(points))
        votes = np.full((len(X), self.n_classes_), 1 / len(points))
        products = np.empty((min(len(X), _BLOCK_QUERIES), len(points)), dtype=np.float32)
        for start in range(0, len(X), _BLOCK_QUERIES):
            part = slice(start, start + _BLOCK_QUERIES)
            block = query_sketch[part]
            np.matmul(block, point_sketch.T, out=products[: len(block)])
            bounds = products, query_norms[part], point_norms
            _add_votes(votes[part], queries[part], points, self.labels_, nominal, k, *bounds)
        return votes / votes.sum(axis=1, keepdims=True)


def _sketch(scaled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return points that are no farther apart than the real ones, and their squared norms.

    Gaps move to the middle of the range, and outliers towards it. The norms are lowered by more
    than the worst rounding error of a distance.
    """
    sketch = np.empty(scaled.shape, dtype=np.float32)
    with np.errstate(over="ignore"):
        np.subtract(scaled, 0.5, out=sketch)
    sketch.clip(-100, 100, out=sketch)
    if has_gaps(sketch):
        sketch[np.isnan(sketch)] = 0
    slack = 2 * (sketch.shape[1] + 4) * np.finfo(np.float32).eps
    return sketch, np.einsum("ij,ij->i", sketch, sketch) * (1 - slack)


@njit(cache=True)
def _add_votes(
    votes: np.ndarray,
    queries: np.ndarray,
    points: np.ndarray,
    labels: np.ndarray,
    nominal: np.ndarray,
    k: int,
    products: np.ndarray,
    query_norms: np.ndarray,
    point_norms: np.ndarray,
) -> None:
    nearest, distances = np.empty(k), np.empty(len(points))
    measured = np.empty(len(points), dtype=np.intp)
    for i in range(len(queries)):
        for place in range(k):
            nearest[place] = np.inf
        count, limit = 0, np.inf
        for row in range(len(points)):
            if products[i, row] + point_norms[row] > limit:
                continue
            distance, radius = 0.0, nearest[k - 1]
            for j in range(len(nominal)):
                a, b = queries[i, j], points[row, j]
                difference = a - b
                if nominal[j]:
                    difference = 0.0 if a == b else 1.0
                elif np.isnan(difference):
                    known = b if np.isnan(a) else a
                    difference = 1.0 if np.isnan(known) else max(known, 1 - known)
                distance += difference * difference
                if distance > radius:
                    break
            if distance > radius:
                continue
            measured[count], distances[count] = row, distance
            count += 1
            place = k - 1
            while place > 0 and nearest[place - 1] > distance:
                nearest[place] = nearest[place - 1]
                place -= 1
            nearest[place] = distance
            limit = nearest[k - 1] - query_norms[i]
        for place in range(count):
            if distances[place] <= nearest[k - 1]:
                votes[i, labels[measured[place]]] += 1
