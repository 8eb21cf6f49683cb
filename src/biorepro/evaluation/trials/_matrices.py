"""Give a data set's rows in the form that an estimator reads fastest."""

from functools import cached_property

import numpy as np
from sklearn.base import BaseEstimator

from biorepro.data import Layout
from biorepro.data._steps import fit_step, has_peaks
from biorepro.evaluation.trials._scaled_gram import ScaledGram
from biorepro.methods import Columns, Encoded

MAX_GRAM_ROWS = 4000  # 128 MB
MAX_KEPT_CELLS = 32_000_000  # 256 MB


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
