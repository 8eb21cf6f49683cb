"""Read a target in which some rows have no label."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_consistent_length, column_or_1d

from biorepro.methods.core._base import ColumnClassifier, encode_labels


class PartlyLabeledClassifier(ColumnClassifier):
    """A classifier whose target may have unlabeled rows, marked by its parameter `unlabeled`."""

    unlabeled: Any

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the accuracy on the rows that have a label."""
        predicted = self.predict(X)
        given, labels = split_labels(y, self.unlabeled, self.classes_)
        check_consistent_length(predicted, given, sample_weight)
        weights = None if sample_weight is None else np.asarray(sample_weight)[given]
        return accuracy_score(labels, predicted[given], sample_weight=weights)


def encode_partial_labels(X: np.ndarray, y: Any, marker: Any) -> tuple[np.ndarray, np.ndarray]:
    """Validate `y`, and return the sorted classes and each row's index into them, or -1.

    Examples
    --------
    >>> classes, codes = encode_partial_labels(np.zeros((3, 1)), ["b", None, "a"], "auto")
    >>> classes.tolist(), codes.tolist()
    (['a', 'b'], [1, -1, 0])
    """
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    given, labels = split_labels(y, marker)
    check_consistent_length(X, given)
    if not given.any():
        raise ValueError("Every row is unlabeled. Label at least one row of each class.")
    codes = np.full(len(given), -1)
    classes, codes[given] = encode_labels(labels, labels)
    return classes, codes


def split_labels(
    y: Any, marker: Any, known: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Mask the rows whose label is neither missing nor `marker`, and give their labels.

    "auto" stands for -1, unless that is a class. It is one if it is among the `known` classes or,
    without those, if it is one of just two values or gaps already mark the unlabeled rows.
    """
    # A list goes through pandas, since NumPy would turn NaN beside text into the label "nan".
    y = pd.Series(y) if isinstance(y, list | tuple) and np.ndim(y) == 1 else y
    if isinstance(y, pd.Series) and not isinstance(y.dtype, np.dtype):
        y = y.astype(object)
    y = np.asarray(y)
    y = y if y.ndim == 1 else column_or_1d(y, warn=True)
    given = ~_find_unlabeled(y, marker, known)
    # Without their gaps, numbers that were held as objects are numbers again.
    return given, np.array(y[given].tolist()) if y.dtype == object else y[given]


def _find_unlabeled(y: np.ndarray, marker: Any, known: np.ndarray | None = None) -> np.ndarray:
    labels = pd.Series(y, dtype=object if y.dtype.kind not in "iuf" else None)
    missing = labels.isna().to_numpy()
    if marker != "auto":
        # In a list beside text, NumPy turns a number into text too.
        return missing | labels.isin([marker, str(marker)]).to_numpy()
    marked = _find_unlabeled(y, -1)
    if known is None:
        return missing if missing.any() or labels[~marked].nunique() == 1 else marked
    return missing if _find_unlabeled(known, -1).any() else marked
