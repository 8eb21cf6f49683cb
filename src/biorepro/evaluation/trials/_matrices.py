"""Give a data set's rows in the form that an estimator reads fastest."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from sklearn.base import BaseEstimator

from biorepro.data import Layout
from biorepro.data._steps import fit_step, has_peaks
from biorepro.methods import Columns, Encoded

MAX_GRAM_ROWS = 4000  # 128 MB
MAX_KEPT_CELLS = 32_000_000  # 256 MB
BLOCK_COLUMNS = 1024


class Matrices:
    """One matrix, with the forms of it that all folds and estimators can share."""

    def __init__(self, X: np.ndarray, layout: Layout) -> None:
        self.X, self.layout = X, layout
        self.columns = Columns.from_names(layout.features, layout.levels)
        self._after_step: dict[bytes, tuple[np.ndarray, Layout]] = {}

    def after_step(self, train: np.ndarray) -> Matrices:
        """Give all rows after the layout's step, if it has one, fitted to the `train` rows.

        A step costs more than most fits, so the next method in the same fold gets it again.
        """
        if not has_peaks(self.layout):
            return self
        if known := self._after_step.get(train.tobytes()):
            return Matrices(*known)
        step = fit_step(self.layout, self.X[train])
        assert step is not None
        X = step.transform(self.X)
        if len(self._after_step) * X.size < MAX_KEPT_CELLS:
            self._after_step[train.tobytes()] = X, step.layout
        return Matrices(X, step.layout)

    def take(self, rows: np.ndarray) -> Encoded:
        """Give some of the rows."""
        return Encoded(self.X[rows], self.columns)

    def gram_for(self, estimator: BaseEstimator, train: np.ndarray) -> np.ndarray | None:
        """Give the dot products of all rows, if the estimator can learn from them."""
        if not hasattr(estimator, "on_gram"):
            return None
        if not getattr(estimator, "scales_columns", False):
            return self._gram
        if 2 * len(train) > len(self.X) and self._scaled_gram:
            return self._scaled_gram.for_fold(train)
        return None

    @cached_property
    def _gram(self) -> np.ndarray | None:
        # Each entry depends on two rows alone, so one matrix for all folds leaks nothing.
        if self.layout.levels or len(self.X) > MAX_GRAM_ROWS:
            return None
        gram = self.X @ self.X.T
        return gram if np.isfinite(gram).all() else None

    @cached_property
    def _scaled_gram(self) -> ScaledGram | None:
        X = self.X
        wide = len(X) <= min(X.shape[1], MAX_GRAM_ROWS) and not self.layout.levels
        return ScaledGram(X) if wide and np.isfinite(X.sum()) else None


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
        for start in range(0, len(columns), BLOCK_COLUMNS):
            part = columns[start : start + BLOCK_COLUMNS]
            yield part, self._X.take(part, axis=1)


def _inverse_range(X: np.ndarray) -> np.ndarray:
    width = np.ptp(X, axis=0)
    return 1 / np.where(width > 0, width, np.inf)
