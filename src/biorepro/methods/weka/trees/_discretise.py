"""Fayyad and Irani's (1993) discretisation by minimum description length."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from biorepro._compiled import compiled
from biorepro.methods.core._columns import has_gaps
from biorepro.methods.weka._level_table import GAP
from biorepro.methods.weka.trees._cuts import (
    ROUNDING,
    SortedTable,
    best_cut,
    count_known,
    information,
    total,
)


@dataclass
class Bins:
    """The intervals, closed on the right, into which each numeric column is cut.

    Examples
    --------
    >>> X, y = np.arange(20.0).reshape(-1, 1), np.repeat([0, 1], 10)
    >>> bins = Bins.fit(X, y, np.ones(20), np.array([0]), count_candidates=False)
    >>> bins.cuts, bins.transform(np.array([[9.5], [12], [np.nan]])).ravel().tolist()
    (array([[9.5]]), [0, 1, -1])
    """

    cuts: np.ndarray  # (most cuts in a column, n_features), padded with infinity
    nominal: np.ndarray  # marks the columns whose levels are their bins
    n_bins: np.ndarray

    @classmethod
    def fit(
        cls,
        X: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        n_levels: np.ndarray,
        *,
        count_candidates: bool,
    ) -> Self:
        """Cut each numeric column for as long as a cut's gain pays for describing it.

        A cut is charged as one of N - 1 for N rows, as in Weka's BayesNet, or with
        `count_candidates` as one of those between distinct values, as in its CFS.
        """
        table, nominal = SortedTable.of(X, y, weights), n_levels > 0
        is_cut = np.zeros(table.order.shape, dtype=bool)
        _mark_cuts(*table, nominal, count_candidates, is_cut)
        columns, positions = np.divmod(np.flatnonzero(is_cut), len(X))
        n_cuts = np.bincount(columns, minlength=len(nominal))
        ranks = np.arange(len(columns)) - (np.cumsum(n_cuts) - n_cuts)[columns]
        cuts = np.full((n_cuts.max(), len(nominal)), np.inf)
        cuts[ranks, columns] = table.midpoints(columns, positions)
        return cls(cuts, nominal, np.where(nominal, n_levels, n_cuts + 1))

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Give the index of each value's bin, or `GAP`, in the smallest type that holds it."""
        codes = np.zeros(X.shape, dtype=np.min_scalar_type(-self.n_bins.max()))
        for cuts in self.cuts:
            codes += cuts < X
        codes[:, self.nominal] = np.nan_to_num(X[:, self.nominal])
        if has_gaps(X):
            codes[np.isnan(X)] = GAP
        return codes


@compiled()
def _description(counts: np.ndarray) -> tuple[int, float]:
    """Give the number of classes present, and that number times their entropy."""
    present = 0
    for count in counts:
        present += count > 0
    return present, present * information(counts) / total(counts)


@compiled()
def _mark_cuts(
    values: np.ndarray,
    orders: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
    logs: np.ndarray,
    nominal: np.ndarray,
    count_candidates: bool,
    is_cut: np.ndarray,
) -> None:
    """Mark the sorted positions at which a new bin starts."""
    counts, left, right = np.zeros(len(totals)), np.zeros(len(totals)), np.zeros(len(totals))
    for j in range(len(values)):
        if nominal[j]:
            continue
        n = count_known(values[j], orders[j], y, weights, totals, counts)
        start, stop = 0, n
        while start < n:
            order = orders[j, start:stop]
            whole = total(counts)
            position, _, remaining, n_cuts = best_cut(
                values[j], order, y, weights, counts, logs, 0.0, 0.0, ROUNDING * whole
            )
            gain = information(counts) - remaining
            choices = float(n_cuts) if count_candidates else whole - 1
            if gain > ROUNDING * whole and choices > 0:
                _tally(order[:position], y, weights, left)
                _tally(order[position:], y, weights, right)
                present, spread = _description(counts)
                cost = math.log2(choices) + math.log2(3.0 ** float(present) - 2) - spread
                if gain > cost + _description(left)[1] + _description(right)[1]:
                    stop = start + position
                    is_cut[j, stop] = True
                    counts, left = left, counts
                    continue
            # This interval is final. The next one runs to the next cut that is already marked.
            start, stop = stop, stop + 1
            while stop < n and not is_cut[j, stop]:
                stop += 1
            _tally(orders[j, start:stop], y, weights, counts)


@compiled()
def _tally(rows: np.ndarray, y: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> None:
    for c in range(len(counts)):
        counts[c] = 0.0
    for row in rows:
        counts[y[row]] += weights[row]
