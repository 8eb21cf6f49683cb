"""The class-conditional frequencies of nominal columns, for the Bayesian classifiers."""

from dataclasses import dataclass
from typing import Self

import numpy as np

GAP = -1  # the code before the first level


def level_codes(X: np.ndarray) -> np.ndarray:
    """Turn encoded nominal columns into integers, with `GAP` for a gap."""
    return np.where(np.isnan(X), GAP, X).astype(np.intp)


@dataclass
class LevelTable:
    """The log probability of each level of each column, given each class.

    Examples
    --------
    >>> codes, y = np.array([[0], [0], [1]]), np.array([0, 0, 1])
    >>> table = LevelTable.fit(codes, y, np.ones(3), np.array([2]), prior=1)
    >>> np.exp(table.log_likelihood(np.array([[0], [-1]]))).round(2).tolist()
    [[0.75, 0.33], [1.0, 1.0]]
    """

    logs: np.ndarray  # (n_classes, n_slots): each column has a slot for gaps, then its levels
    starts: np.ndarray  # the slot of each column's first level

    @classmethod
    def fit(
        cls,
        codes: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        n_levels: np.ndarray,
        *,
        prior: float,
        fill_gaps: bool = False,
    ) -> Self:
        """Count levels, starting from `prior`. A gap is skipped, or counts as its column's mode."""
        starts = np.cumsum(n_levels + 1) - n_levels
        gaps = starts - 1
        column = np.repeat(np.arange(len(starts)), n_levels + 1)
        counts = np.zeros((y.max() + 1, len(column)))
        for label in range(len(counts)):
            slots = (codes[y == label] + starts).ravel()
            counts[label] = np.bincount(slots, weights[y == label].repeat(len(starts)), len(column))
        in_gaps = counts[:, gaps]
        counts[:, gaps] = -prior  # so that these slots add nothing to their columns' totals
        modes = np.lexsort((-counts.sum(axis=0), column))[gaps]
        if fill_gaps:
            counts[:, modes] += in_gaps
        counts += prior
        frequencies = counts / np.add.reduceat(counts, gaps, axis=1)[:, column]
        frequencies[:, gaps] = frequencies[:, modes] if fill_gaps else 1.0
        return cls(np.log(frequencies), starts)

    def log_likelihood(self, codes: np.ndarray) -> np.ndarray:
        """Give the (n_rows, n_classes) log probability of each row, given each class."""
        slots = codes + self.starts
        return np.column_stack([logs[slots].sum(axis=1) for logs in self.logs])
