"""Notice new samples that are unlike anything a model was trained on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from biorepro.data import Dataset, Layout

N_FOLDS = 5
MIN_EXCESS = 0.5  # of a feature's training range
MIN_SHARE = 0.1
MAX_GAPS = 0.5


@dataclass(frozen=True)
class Envelope:
    """The region that the training samples fill, and how far held-out ones strayed from it.

    A sample is marked if one feature lies far outside its range, as it does in other units, or
    if many features lie in the tails, as they do with another stain or instrument.
    """

    bounds: np.ndarray  # rows: minimum, 1st and 99th percentile, maximum
    max_excess: float
    max_share: float
    max_gaps: float

    @classmethod
    def fit(cls, dataset: Dataset, units: np.ndarray) -> Self:
        """Learn the ranges, and set the limits from units held out in turn."""
        X, fold = _numeric(dataset.X, dataset.layout), units % N_FOLDS
        strays = [_stray(X[fold == k], _bounds(X[fold != k])) for k in np.unique(fold)]
        excess = np.concatenate([excess.max(axis=1, initial=0) for excess, _ in strays])
        share = np.concatenate([share for _, share in strays])
        return cls(
            bounds=_bounds(X),
            max_excess=max(MIN_EXCESS, float(np.quantile(excess, 0.99))),
            max_share=float(np.quantile(share, 0.98)) + MIN_SHARE,
            max_gaps=max(MAX_GAPS, float(np.isnan(dataset.X).mean(axis=1).max())),
        )

    def doubts(self, X: np.ndarray, layout: Layout) -> dict[int, str]:
        """Say, for each row that lies outside, what is unusual about it."""
        excess, share = _stray(_numeric(X, layout), self.bounds)
        gaps, found = np.isnan(X).mean(axis=1), {}
        for row, j in enumerate(excess.argmax(axis=1)):
            if gaps[row] > self.max_gaps:
                found[row] = f"{gaps[row]:.0%} of its values are missing"
            elif excess[row, j] > self.max_excess:
                span = f"{self.bounds[0, j]:.4g} to {self.bounds[3, j]:.4g}"
                found[row] = f"{layout.features[j]} is {X[row, j]:.4g}, where training had {span}"
            elif share[row] > self.max_share:
                found[row] = f"{share[row]:.0%} of its features are extreme for the training data"
        return found


def _numeric(X: np.ndarray, layout: Layout) -> np.ndarray:
    if not layout.levels:
        return X
    return np.where([name in layout.levels for name in layout.features], np.nan, X)


def _bounds(X: np.ndarray) -> np.ndarray:
    ordered = np.sort(X, axis=0)  # gaps go last
    last = np.maximum(np.count_nonzero(~np.isnan(X), axis=0) - 1, 0)
    positions = np.outer([0, 0.01, 0.99, 1], last).round().astype(int)
    return np.take_along_axis(ordered, positions, axis=0)


def _stray(X: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each value's distance outside its range, in ranges, and each row's share in tails."""
    low, first, last, high = bounds
    with np.errstate(all="ignore"):
        width = np.where(high > low, high - low, np.abs(high) + 1)
        excess = np.fmax(low - X, X - high) / width
        # A unit that is too large squeezes values towards zero, which only logarithms show.
        shrunk = np.log(low / X) / np.log(high / low)
        excess = np.fmax(excess, np.where((low > 0) & (X > 0) & (high > low), shrunk, 0))
    return np.fmax(excess, 0), np.mean((first > X) | (last < X), axis=1)
