"""Notice new samples that are unlike anything a model was trained on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from biorepro.data import Dataset, Layout
from biorepro.evaluation.designs._splits import outside_test_set

N_FOLDS = 5
MAX_HELD_OUT = 5000
BLOCK_COLUMNS = 4096
MIN_EXCESS = 0.5  # of a feature's training range
MIN_SHARE = 0.1
MAX_GAPS = 0.5
FAR = 1e6
MIN_ROWS = 8  # to judge a column as a whole
MAX_SHRINKING = 5


@dataclass(frozen=True)
class Envelope:
    """The region that the training samples fill, and how far held-out ones strayed from it.

    A sample is marked if one feature lies far outside its range, as it does in other units, or
    if many features lie in the tails, as they do with another stain or instrument.
    """

    bounds: np.ndarray  # rows: minimum, 1%, lowest class median, 99%, maximum, share known
    max_excess: float
    max_share: float
    max_gaps: float

    @classmethod
    def fit(cls, dataset: Dataset, units: np.ndarray) -> Self:
        """Learn the ranges outside any test set, and set the limits from units held out in turn."""
        rows = np.flatnonzero(outside_test_set(dataset, units))
        X, fold = dataset.X, np.unique(units[rows], return_inverse=True)[1] % N_FOLDS
        strays = [
            _stray(X[row], bounds)
            for k in np.unique(fold)
            for bounds in [_bounds(dataset, rows[fold != k])]
            for row in rows[fold == k][:: 1 + len(rows) // MAX_HELD_OUT]
        ]
        _, excess, share, gaps = np.transpose(strays)
        bounds, y = _bounds(dataset, rows), dataset.y[rows]
        # New samples may all be of one class, so a column is judged against its lowest class.
        bounds[2] = np.fmin.reduce([_bounds(dataset, rows[y == c])[2] for c in np.unique(y)])
        return cls(
            bounds=bounds,
            max_excess=max(MIN_EXCESS, float(np.quantile(excess, 0.99))),
            max_share=float(np.quantile(share, 0.98)) + MIN_SHARE,
            max_gaps=max(MAX_GAPS, float(np.quantile(gaps, 0.99))),
        )

    def doubts(self, X: np.ndarray, layout: Layout) -> dict[int, str]:
        """Say, for each row that lies outside, what is unusual about it."""
        whole = self._column_doubt(X, layout)
        found = {}
        for row, values in enumerate(X):
            j, excess, share, gaps = _stray(values, self.bounds)
            if whole:
                found[row] = whole
            elif gaps > self.max_gaps:
                found[row] = f"{gaps:.0%} of its values are missing"
            elif excess > self.max_excess:
                span = f"{self.bounds[0, j]:.4g} to {self.bounds[4, j]:.4g}"
                found[row] = f"{layout.features[j]} is {values[j]:.4g}, where training had {span}"
            elif share > self.max_share:
                found[row] = f"{share:.0%} of its features are extreme for the training data"
        return found

    def _column_doubt(self, X: np.ndarray, layout: Layout) -> str | None:
        """Judge whole columns: a skewed marker in a larger unit stays within its training range."""
        low, _, middle, _, _, known = self.bounds
        if len(X) < MIN_ROWS:
            return None
        n_known = np.count_nonzero(~np.isnan(X), axis=0)
        for j in np.flatnonzero((n_known == 0) & (known > 0.5)):
            return f"{layout.features[j]} is blank in every new sample"
        small = np.count_nonzero((X > 0) & (middle / MAX_SHRINKING > X), axis=0)
        for j in np.flatnonzero((low >= 0) & (small >= np.maximum(0.9 * n_known, MIN_ROWS))):
            return f"{layout.features[j]} is far below every class's median in nearly all samples"
        return None


def _bounds(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """Give the rows of `Envelope.bounds`. A nominal column has none."""
    layout, blocks = dataset.layout, []
    for start in range(0, len(layout.features), BLOCK_COLUMNS):
        ordered = np.sort(dataset.X[rows, start : start + BLOCK_COLUMNS], axis=0)  # gaps go last
        known = np.count_nonzero(~np.isnan(ordered), axis=0)
        last = np.maximum(known - 1, 0)
        positions = np.outer([0, 0.01, 0.5, 0.99, 1], last).round().astype(int)
        blocks.append(
            np.vstack([np.take_along_axis(ordered, positions, axis=0), known / len(rows)])
        )
    return np.where([name in layout.levels for name in layout.features], np.nan, np.hstack(blocks))


def _stray(values: np.ndarray, bounds: np.ndarray) -> tuple[int, float, float, float]:
    """Give a row's furthest column, its distance in ranges, and its shares of tails and gaps."""
    low, first, middle, last, high, _ = bounds
    with np.errstate(all="ignore"):
        width = np.where(high > low, high - low, np.abs(high) + 1)
        excess = np.fmax(low - values, values - high) / width
        # A unit that is too large squeezes values towards zero, which only logarithms show.
        shrunk = np.log(low / values) / np.log(high / low)
    excess = np.fmax(excess, np.where((low > 0) & (values > 0) & (high > low), shrunk, 0))
    excess[(low >= 0) & (values < -middle)] = FAR  # such as -999 for a gap
    tails = np.count_nonzero((first > values) | (last < values)) / len(values)
    gaps = np.count_nonzero(np.isnan(values)) / len(values)
    return int(excess.argmax()), float(excess.max()), tails, gaps
