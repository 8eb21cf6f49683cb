"""A decision tree with one test."""

import math

import numpy as np
from sklearn.utils import Tags

from biorepro._compiled import compiled
from biorepro.methods.weka.trees._cuts import (
    ROUNDING,
    SortedTable,
    best_cut,
    count_known,
    count_run,
    information,
    total,
)
from biorepro.methods.weka.trees._rules import OneColumnClassifier


class DecisionStumpClassifier(OneColumnClassifier):
    """Make the one test that leaves the least class entropy, as Weka's DecisionStump does.

    Its three branches are true, false and missing. One that no training row took answers with
    the overall class frequencies.

    Attributes
    ----------
    feature_ : int
        The column that is tested.
    value_ : float
        The threshold, or the index of the level.

    Examples
    --------
    >>> stump = DecisionStumpClassifier().fit([[1], [2], [4], [5], [6]], list("aabbb"))
    >>> print(stump.to_text())
    x0 <= 3: a (2)
    x0 > 3: b (3)
    x0 is missing: b (0)
    """

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        table, n_levels = SortedTable.of(X, y, weights), self.columns_.n_levels
        j, position = _best_test(*table, n_levels)
        self.feature_ = j
        if not position:  # no column varies
            self.value_ = math.inf
        elif n_levels[j]:
            self.value_ = float(X[table.order[j, position - 1], j])
        else:
            self.value_ = float(table.midpoints(j, position))
        self.counts_ = self._count(X, y, weights)
        counts = np.where(self.counts_.any(axis=1, keepdims=True), self.counts_, table.totals)
        self.proba_ = counts / counts.sum(axis=1, keepdims=True)

    def _tests_level(self) -> bool:
        return self.feature_ in self.columns_.levels and self.value_ < math.inf

    def _branch(self, values: np.ndarray) -> np.ndarray:
        return values != self.value_ if self._tests_level() else values > self.value_

    def _conditions(self) -> list[str]:
        j = self.feature_
        if not self._tests_level():
            return self._two_sides(j, self.value_)
        level = self.columns_.levels[j][int(self.value_)]
        return [f"{self.columns_.name(j)} {sign} {level}" for sign in ("=", "!=")]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # one test cannot separate three classes
        return tags


@compiled()
def _best_test(
    values: np.ndarray,
    orders: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
    logs: np.ndarray,
    n_levels: np.ndarray,
) -> tuple[int, int]:
    """Give the best test's column, and the sorted position at which its true branch ends."""
    known, level, rest = np.zeros(len(totals)), np.zeros(len(totals)), np.zeros(len(totals))
    slack = ROUNDING * total(totals)
    best, lowest = (0, 0), math.inf
    for j in range(len(values)):
        order = orders[j, : count_known(values[j], orders[j], y, weights, totals, known)]
        for c in range(len(totals)):
            rest[c] = totals[c] - known[c]
        in_gaps = information(rest)
        if not n_levels[j]:
            cut = best_cut(values[j], order, y, weights, known, logs, 0.0, 0.0, slack)
            if in_gaps + cut[2] < lowest - slack:
                best, lowest = (j, cut[0]), in_gaps + cut[2]
            continue
        stop = 0
        while stop < len(order):
            stop = count_run(values[j], order, y, weights, stop, level)
            for c in range(len(totals)):
                rest[c] = known[c] - level[c]
            remaining = in_gaps + information(level) + information(rest)
            if remaining < lowest - slack:
                best, lowest = (j, stop), remaining
    return best
