"""Scan sorted columns for the cut that best separates the classes.

C4.5, the stump, OneR and MDL discretisation are all built on this. The kernels name a column by
its `values` in row order and an `order` that sorts them, gaps last.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numba import njit

from biorepro._compiled import compiled

ROUNDING = 1e-11  # two entropies that are closer than this are tied
_BLOCK = 1 << 16  # cells sorted at a time, so that they stay in the processor's cache


class SortedTable(NamedTuple):
    """Training rows in the form that the kernels read."""

    values: np.ndarray  # (n_features, n_rows)
    order: np.ndarray  # (n_features, n_rows)
    y: np.ndarray
    weights: np.ndarray
    totals: np.ndarray  # the weight of each class
    logs: np.ndarray  # x log x for each whole x up to n_rows

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Self:
        """Sort each column of an encoded matrix."""
        values = np.empty(X.shape[::-1])
        order = np.empty(values.shape, dtype=np.uint32)
        step = max(_BLOCK // len(X), 8)
        for start in range(0, len(values), step):
            block = slice(start, start + step)
            values[block] = X[:, block].T
            # A single NaN makes NumPy sort a column four times more slowly, so gaps are infinite.
            order[block] = np.fmin(values[block], np.inf).argsort(axis=1)
        whole = np.arange(len(X) + 1.0)
        logs = whole * np.log2(np.maximum(whole, 1))
        return cls(values, order, y.astype(np.uint32), weights, np.bincount(y, weights), logs)

    def midpoints(self, column: np.ndarray | int, position: np.ndarray | int) -> np.ndarray:
        """Give the cuts that leave `position` sorted rows at or below them."""
        low = self.values[column, self.order[column, position - 1]]
        high = self.values[column, self.order[column, position]]
        return midpoint(low, high)


def midpoint(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Give the value halfway, kept below `high` even if no float lies between the two."""
    return np.minimum(low / 2 + high / 2, np.nextafter(high, low))


@compiled()
def xlogx(x: float) -> float:
    """Give x log2(x), which is 0 at 0."""
    return x * math.log2(x) if x > 0 else 0.0


@compiled()
def total(counts: np.ndarray) -> float:
    """Add up a short vector. This compiles much faster than `sum`."""
    result = 0.0
    for count in counts:
        result += count
    return result


@compiled()
def information(counts: np.ndarray) -> float:
    """Give the entropy of class counts in bits, times their total."""
    result = xlogx(total(counts))
    for count in counts:
        result -= xlogx(count)
    return result


@compiled()
def count_known(
    values: np.ndarray,
    order: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
    known: np.ndarray,
) -> int:
    """Count the rows that are not gaps, and put their class weights in `known`."""
    for c in range(len(totals)):
        known[c] = totals[c]
    n = len(order)
    while n > 0 and math.isnan(values[order[n - 1]]):
        n -= 1
        c = y[order[n]]
        known[c] -= weights[order[n]]
        # Whole counts keep `best_cut` on its table of logarithms, so undo any rounding error.
        if abs(known[c] - np.rint(known[c])) < ROUNDING * totals[c]:
            known[c] = np.rint(known[c])
    return n


@njit(inline="always")  # or it would compile once more for the constant start of 0
def count_run(
    values: np.ndarray,
    order: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    start: int,
    counts: np.ndarray,
) -> int:
    """Put the class weights of the equal values from `start` in `counts`, and give their end."""
    for c in range(len(counts)):
        counts[c] = 0.0
    stop = start
    while stop < len(order) and values[order[stop]] == values[order[start]]:
        counts[y[order[stop]]] += weights[order[stop]]
        stop += 1
    return stop


@compiled()
def best_cut(
    values: np.ndarray,
    order: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    logs: np.ndarray,
    min_weight: float,
    min_gap: float,
    slack: float,
) -> tuple[int, float, float, int]:
    """Find the first cut of lowest class entropy among rows without gaps.

    `counts` holds the rows' class weights. A cut is admissible if it leaves `min_weight` on each
    side and its neighbours differ by more than `min_gap`. A later cut must win by `slack`.

    Returns the number of rows on the left (0 if there is no cut), their weight, the summed
    `information` of the two sides, and the number of admissible cuts.
    """

    def both_sides(left: float, whole: float) -> float:
        right = whole - left
        if whole < len(logs) and left == np.rint(left) and whole == np.rint(whole):
            return logs[np.uint32(left)] + logs[np.uint32(right)]
        return xlogx(left) + xlogx(right)

    left, terms = np.zeros(len(counts)), np.zeros(len(counts))
    for c in range(len(counts)):
        terms[c] = both_sides(0.0, counts[c])
    whole, class_terms, weight = total(counts), total(terms), 0.0
    position, left_weight, lowest, n_cuts = 0, 0.0, math.inf, 0
    for i in range(1, len(order)):
        row = order[i - 1]
        c = y[row]
        weight += weights[row]
        if whole - weight < min_weight:
            break
        left[c] += weights[row]
        term = both_sides(left[c], counts[c])
        class_terms += term - terms[c]
        terms[c] = term
        if weight >= min_weight and values[row] + min_gap < values[order[i]]:
            n_cuts += 1
            remaining = both_sides(weight, whole) - class_terms
            if remaining < lowest - slack:
                position, left_weight, lowest = i, weight, remaining
    return position, left_weight, lowest, n_cuts
