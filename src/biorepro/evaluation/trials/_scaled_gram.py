"""The min-max scaled dot products of a wide matrix, in each fold, for the price of a few."""

from collections.abc import Iterator

import numpy as np

_BLOCK_COLUMNS = 1024


class ScaledGram:
    """Dot products of rows whose columns are divided by their range in a fold's training rows.

    Holding rows out changes the range of only the columns where one of them is the least or the
    greatest, so a fold corrects those alone. Held-out rows still move the origin, which is each
    column's median. That changes nothing for a linear machine with an intercept.
    """

    def __init__(self, X: np.ndarray) -> None:
        self._X, self._gram = X, np.zeros((len(X), len(X)))
        self._centre, self._scale = np.empty((2, X.shape[1]))
        self._ends = np.empty((2, X.shape[1]), dtype=np.intp)
        for columns, block in self._blocks(np.arange(X.shape[1])):
            self._ends[:, columns] = block.argmin(axis=0), block.argmax(axis=0)
            self._centre[columns] = np.sort(block, axis=0)[len(X) // 2]
            self._scale[columns] = _inverse_range(block)
            block -= self._centre[columns]
            block *= self._scale[columns]
            self._gram += block @ block.T

    def for_fold(self, train: np.ndarray) -> np.ndarray:
        """Give the products of all rows. Over half must be in `train`, to keep the origin near."""
        gram = self._gram.copy()
        for columns, block in self._blocks(np.flatnonzero(~np.isin(self._ends, train).all(axis=0))):
            # A column that is constant in training is 0 there, so it needs no correction.
            scale, before = _inverse_range(block[train]), self._scale[columns]
            block -= self._centre[columns]
            block *= np.sqrt(np.maximum(scale - before, 0)) * np.sqrt(scale + before)
            gram += block @ block.T
        return gram

    def _blocks(self, columns: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for start in range(0, len(columns), _BLOCK_COLUMNS):
            part = columns[start : start + _BLOCK_COLUMNS]
            yield part, self._X.take(part, axis=1)


def _inverse_range(X: np.ndarray) -> np.ndarray:
    width = np.ptp(X, axis=0)
    return 1 / np.where(width > 0, width, np.inf)
