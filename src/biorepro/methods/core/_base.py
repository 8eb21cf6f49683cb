"""The base class of our classifiers, and the adapter through which wrappers use any learner."""

from functools import cache
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    _check_sample_weight,
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
)

from biorepro.methods.core._columns import Columns, Encoded, encode_input, input_for


def check_labels(X: np.ndarray, y: Any) -> np.ndarray:
    """Return `y` as a 1-D array with one label for each row of `X`."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if type(y) is np.ndarray and y.dtype.kind in "iu" and y.shape == (len(X),) and len(X):
        return y
    y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
    check_consistent_length(X, y)
    return y


def encode_labels(X: np.ndarray, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Validate `y`, and return the sorted classes and each row's index into them."""
    y = check_labels(X, y)
    if y.dtype.kind not in "biu":
        check_classification_targets(y)
    return np.unique(y, return_inverse=True)


class ColumnClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that validates and encodes its input once, then works on plain arrays.

    A subclass writes `_fit(X, y, weights)` and `_proba(X)`. They see an encoded matrix (see
    `Columns`), `self.columns_`, and labels from 0 to `self.n_classes_ - 1`. Classes with no rows
    are taken out before `_fit` and get probability 0. If only one is left, neither is called.
    """

    keeps_rows = False  # a model that holds training rows must not be shared
    columns_: Columns

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        raise NotImplementedError

    def _proba(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from an array or DataFrame. `category` columns are nominal, and NaN is missing."""
        return self._validate_and_fit(X, y, None)

    def _validate_and_fit(self, X: Any, y: Any, sample_weight: Any) -> Self:
        self._validate_params()
        X = encode_input(self, X, reset=True)
        self.classes_, y = encode_labels(X, y)
        if sample_weight is not None:
            sample_weight = _check_sample_weight(sample_weight, X, ensure_non_negative=True)
        return self._fit_present(X, y, sample_weight)

    def fit_encoded(
        self,
        X: np.ndarray,
        y: np.ndarray,
        columns: Columns,
        n_classes: int,
        weights: np.ndarray | None = None,
    ) -> Self:
        """Learn from an encoded matrix and labels in `range(n_classes)`, without checking them."""
        self._validate_params()
        self.columns_, self.n_features_in_ = columns, columns.n_features
        self.classes_ = np.arange(n_classes)
        return self._fit_present(np.ascontiguousarray(X), y, weights)

    def _fit_present(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> Self:
        weights = np.ones(len(y)) if weights is None else np.array(weights, dtype=np.float64)
        if not weights.all():
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        present = np.bincount(y) > 0
        self.present_ = np.flatnonzero(present)  # where the labels of `_fit` stand in `classes_`
        self.n_classes_ = len(self.present_)
        if self.n_classes_ > 1:
            self._fit(X, (np.cumsum(present) - 1)[y], weights)
        return self

    def proba_encoded(self, X: np.ndarray) -> np.ndarray:
        """Give `predict_proba` for an encoded matrix, without checking it."""
        proba = np.zeros((len(X), len(self.classes_)))
        if len(X):
            single = self.n_classes_ == 1
            proba[:, self.present_] = 1.0 if single else self._proba(np.ascontiguousarray(X))
        return proba

    def predict_proba(self, X: Any) -> np.ndarray:
        """Give each row's class probabilities, in the order of `classes_`."""
        check_is_fitted(self)
        return self.proba_encoded(encode_input(self, X, reset=False))

    def predict(self, X: Any) -> np.ndarray:
        """Give each row's class. Unless a method says otherwise, it is the most probable one."""
        return self._decide(self.predict_proba(X))

    def _decide(self, proba: np.ndarray) -> np.ndarray:
        return self.classes_[proba.argmax(axis=1)]  # a tie goes to the first

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        # Each clone would read the constructor's signature twice, which outlasts a small fit.
        return super()._get_param_names()

    def _validate_params(self) -> None:
        if hasattr(self, "_parameter_constraints"):
            super()._validate_params()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class WeightedClassifier(ColumnClassifier):
    """A `ColumnClassifier` whose `_fit` honours row weights."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from an array or DataFrame. A row of weight 2 counts as two rows."""
        return self._validate_and_fit(X, y, sample_weight)


def fit_learner(
    estimator: Any,
    X: np.ndarray,
    y: np.ndarray,
    columns: Columns,
    n_classes: int,
    weights: np.ndarray | None = None,
    *,
    seed: int | None = None,
) -> Any:
    """Fit a clone of any classifier on encoded rows. Query it with `class_probabilities`.

    `seed` fills each `random_state` that was left at None, in nested estimators too.
    """
    model = clone(estimator)
    if seed is not None:
        unset = [
            name
            for name, value in model.get_params().items()
            if name.split("__")[-1] == "random_state" and value is None
        ]
        model.set_params(**dict.fromkeys(unset, seed))
    if _has_fast_path(model):
        return model.fit_encoded(X, y, columns, n_classes, weights)
    if y.min() == y.max():  # many classifiers refuse a single class
        model = DummyClassifier()
    options = {} if weights is None else {"sample_weight": weights}
    return model.fit(columns.decode(X), y, **options)


def class_probabilities(model: Any, X: Any, n_classes: int) -> np.ndarray:
    """Give a column for each label in `range(n_classes)`, also for one that training lacked.

    `X` is an array, a DataFrame or `Encoded`. A model without `predict_proba` gives 1 to the class
    that it predicts.
    """
    proba = np.zeros((len(X), n_classes))
    if not len(X):
        return proba
    if isinstance(X, Encoded) and _has_fast_path(model):
        proba[:, model.classes_] = model.proba_encoded(X.X)
    elif hasattr(model, "predict_proba"):
        proba[:, model.classes_] = model.predict_proba(input_for(model, X))
    else:
        proba[np.arange(len(X)), model.predict(input_for(model, X))] = 1.0
    return proba


def classes_and_probabilities(model: Any, X: Any, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Give `predict` and `class_probabilities`, for the price of one where that is possible."""
    proba = class_probabilities(model, X, n_classes)
    kind, usual = type(model), ColumnClassifier
    if kind.predict is usual.predict and kind.predict_proba is usual.predict_proba:
        return model._decide(proba[:, model.classes_]), proba
    return np.asarray(model.predict(input_for(model, X))), proba


def _has_fast_path(model: Any) -> bool:
    # A subclass with a `fit` of its own does more than `fit_encoded` would.
    return type(model).fit in (ColumnClassifier.fit, WeightedClassifier.fit)
