"""The part of a model that turns a row of features into probabilities and a class."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from biorepro.data import Layout
from biorepro.model._columns import ColumnValues
lazy from biorepro.methods import Columns, Encoded, classes_and_probabilities


@dataclass(frozen=True)
class Classifier:
    """A predictor from `biorepro.methods.frozen`, or any fitted scikit-learn classifier."""

    fitted: Any
    layout: Layout  # of the features, after any step that was fitted with it
    n_classes: int
    values: ColumnValues | None  # format 1 has none

    def answer(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give each row's class and probabilities. A method without any gives its class 1."""
        if hasattr(self.fitted, "decide"):
            proba = self.fitted.proba(X)
            return self.fitted.decide(proba), proba
        rows = Encoded(X, Columns.from_names(self.layout.features, self.layout.levels))
        labels, proba = classes_and_probabilities(self.fitted, rows, self.n_classes)
        return labels.astype(int), proba

    def decide(self, proba: np.ndarray) -> np.ndarray:
        """Give the class for probabilities that were averaged over a patient's samples."""
        if hasattr(self.fitted, "decide"):
            return self.fitted.decide(proba)
        return proba.argmax(axis=1)
