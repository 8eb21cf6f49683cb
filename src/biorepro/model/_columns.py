"""What a model remembers of its columns: enough to try other values in a sample's place."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from biorepro.data import UNLABELED, Layout

USUAL = (0.05, 0.5, 0.95)
MAX_TELLING = 100  # bounds the work for each gap of a wide table
STEPS = 100  # in a column's usual range: values are rounded to these, so none is a patient's own


@dataclass(frozen=True)
class ColumnValues:
    """A low, a typical and a high value of each column, and the columns that matter most."""

    low: np.ndarray
    typical: np.ndarray
    high: np.ndarray
    telling: np.ndarray  # indices

    @classmethod
    def fit(cls, X: np.ndarray, y: np.ndarray, layout: Layout) -> Self:
        """Summarise the training rows."""
        ordered = np.sort(X, axis=0)  # gaps go last
        last = np.maximum(np.count_nonzero(~np.isnan(X), axis=0) - 1, 0)
        positions = np.outer(USUAL, last).round().astype(int)
        usual = np.nan_to_num(np.take_along_axis(ordered, positions, axis=0))
        spread = np.where(usual[2] > usual[0], usual[2] - usual[0], 1)
        low, typical, high = np.round(usual * STEPS / spread) * spread / STEPS
        for j, name in enumerate(layout.features):
            if name in layout.levels:
                codes = ordered[:, j][~np.isnan(ordered[:, j])].astype(int)
                typical[j] = np.bincount(codes, minlength=1).argmax()

        filled = np.where(np.isnan(X), typical, X).clip(low, high)
        means = [filled[y == label].mean(axis=0) for label in np.unique(y[y != UNLABELED])]
        telling = np.argsort(-np.ptp(means, axis=0) / spread, kind="stable")[:MAX_TELLING]
        return cls(low, typical, high, telling)

    def plausible(self, column: int, layout: Layout) -> list[float]:
        """Give the values that a gap in a column could well hide."""
        if levels := layout.levels.get(layout.features[column]):
            return list(range(len(levels)))
        return [self.low[column], self.high[column]]
