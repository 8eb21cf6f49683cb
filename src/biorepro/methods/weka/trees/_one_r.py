"""Holte's one-column rule."""

from itertools import pairwise
from numbers import Integral

import numpy as np
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval

from biorepro._compiled import compiled
from biorepro.methods.weka.trees._cuts import SortedTable, count_known
from biorepro.methods.weka.trees._rules import OneColumnClassifier


class OneRClassifier(OneColumnClassifier):
    """Predict from the one column whose rule gets most training rows right, as Weka's OneR does.

    Each level, or bucket of values, predicts its majority class with probability 1. Gaps are a
    bucket of their own. A bucket with no training rows predicts the first class.

    Parameters
    ----------
    min_bucket : int, default=6
        The rows of its majority class that a numeric bucket needs, unless it is the last.

    Attributes
    ----------
    feature_ : int
        The column that is used.
    cuts_ : ndarray
        The bounds between its buckets, if it is numeric. A value on a bound goes to the right.

    References
    ----------
    Holte (1993), Very simple classification rules perform well on most commonly used datasets.

    Examples
    --------
    >>> rule = OneRClassifier(min_bucket=2).fit([[1], [2], [4], [5], [8], [9]], list("aabbaa"))
    >>> print(rule.to_text())
    x0 < 3: a (2)
    3 <= x0 < 6.5: b (2)
    x0 >= 6.5: a (2)
    x0 is missing: a (0)
    """

    _parameter_constraints = {"min_bucket": [Interval(Integral, 1, None, closed="left")]}

    def __init__(self, *, min_bucket: int = 6) -> None:
        self.min_bucket = min_bucket

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        table = SortedTable.of(X, y, weights)
        # Each level of a nominal column is a bucket, however few rows it has.
        least = np.where(self.columns_.n_levels, 0.0, self.min_bucket)
        hits, is_cut = np.zeros(len(least)), np.zeros(table.order.shape, dtype=bool)
        _fill_buckets(*table[:5], least, hits, is_cut)
        self.feature_ = j = int(hits.argmax())
        positions = np.flatnonzero(is_cut[j])
        below = X[table.order[j, positions - 1], j]
        self.cuts_ = np.maximum(table.midpoints(j, positions), np.nextafter(below, np.inf))
        self.counts_ = self._count(X, y, weights)
        self.proba_ = np.eye(self.n_classes_)[self.counts_.argmax(axis=1)]

    def _branch(self, values: np.ndarray) -> np.ndarray:
        if self.feature_ in self.columns_.levels:
            return values
        return np.searchsorted(self.cuts_, values, side="right")

    def _conditions(self) -> list[str]:
        if self.feature_ in self.columns_.levels:
            return self._each_level(self.feature_)
        name, cuts = self.columns_.name(self.feature_), [f"{cut:.10g}" for cut in self.cuts_]
        if not cuts:
            return [f"{name} is known"]
        between = [f"{low} <= {name} < {high}" for low, high in pairwise(cuts)]
        return [f"{name} < {cuts[0]}", *between, f"{name} >= {cuts[-1]}"]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # it looks at one column only
        return tags


@compiled()
def _majority(counts: np.ndarray) -> int:
    best = 0
    for c in range(1, len(counts)):
        best = c if counts[c] > counts[best] else best
    return best


@compiled()
def _fill_buckets(
    values: np.ndarray,
    orders: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
    least: np.ndarray,
    hits: np.ndarray,
    is_cut: np.ndarray,
) -> None:
    """Count each column's training hits, and mark the sorted positions where its class changes."""
    pool, bucket = np.zeros(len(totals)), np.zeros(len(totals))
    for j in range(len(values)):
        column, order = values[j], orders[j]
        n = count_known(column, order, y, weights, totals, pool)
        for c in range(len(totals)):
            bucket[c], pool[c] = totals[c] - pool[c], 0.0
        hits[j] = bucket[_majority(bucket)]
        for c in range(len(totals)):
            bucket[c] = 0.0
        opened, start, label, previous = 0, 0, 0, -1
        for i in range(n + 1):
            if i < n:
                pool[y[order[i]]] += weights[order[i]]
                if i + 1 < n and column[order[i + 1]] == column[order[i]]:
                    continue
            if start and (i == n or (bucket[label] >= least[j] and _majority(pool) != label)):
                hits[j] += bucket[label]
                is_cut[j, opened] = previous >= 0 and label != previous
                opened, previous = start, label
                for c in range(len(totals)):
                    bucket[c] = 0.0
            for c in range(len(totals)):
                bucket[c], pool[c] = bucket[c] + pool[c], 0.0
            start, label = i + 1, _majority(bucket)
