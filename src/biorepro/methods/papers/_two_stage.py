"""Normal against abnormal, then which abnormal class, with SMOTE in each stage."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils._param_validation import HasMethods, Interval
from sklearn.utils.validation import check_is_fitted

from biorepro._errors import some
from biorepro.methods.core._base import (
    ColumnClassifier,
    class_probabilities,
    encode_labels,
    fit_learner,
)
from biorepro.methods.core._columns import Encoded, encode_input
from biorepro.methods.core._sharing import shared
from biorepro.methods.papers._smote import oversample
from biorepro.methods.weka._naive_bayes import NaiveBayesClassifier

type Stage = tuple[Any, np.ndarray, np.ndarray]


class StageClassifier(ColumnClassifier):
    """One stage of `TwoStageClassifier` after oversampling: select columns, then classify."""

    def __init__(
        self, estimator: Any, *, selector: Any = None, random_state: int | None = None
    ) -> None:
        self.estimator = estimator
        self.selector = selector
        self.random_state = random_state

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self.features_, self.summary_ = np.arange(X.shape[1]), {}
        if self.selector is not None:
            self.features_ = shared(
                ("select", self.selector, self.columns_, X, y), lambda: self._select(X, y)
            )
            self.summary_ = {"features": self.features_.tolist()}
        self.estimator_ = fit_learner(
            # With no column to go on, all that can be learned is the class shares.
            self.estimator if len(self.features_) else NaiveBayesClassifier(),
            X[:, self.features_],
            y,
            self.columns_.take(self.features_),
            self.n_classes_,
            seed=self.random_state,
        )

    def _select(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        return clone(self.selector).fit(self.columns_.decode(X), y).get_support(indices=True)

    def _proba(self, X: np.ndarray) -> np.ndarray:
        selected = Encoded(X[:, self.features_], self.columns_.take(self.features_))
        return class_probabilities(self.estimator_, selected, self.n_classes_)


class TwoStageClassifier(ColumnClassifier):
    """Tell normal from abnormal, and then tell the abnormal classes apart.

    The method of Mohammed, Al-Timemy and Escudero (2020). Each stage oversamples its rows with
    SMOTE, selects columns if asked to, and fits its own copy of `estimator`.

    Parameters
    ----------
    estimator : classifier, default=NaiveBayesClassifier()
    normal : label, optional
        The normal class; by default the first of `classes_`.
    selector : feature selector, optional
        Such as `CFSSelector()`. It is fitted in each stage, after SMOTE.
    smote_percent : (float, float), optional
        By how many percent the smallest class grows in stage 1 and in stage 2. By default every
        class of a stage grows to the size of the largest.
    k_neighbors : int
        SMOTE's k. A class with too few rows uses all that it has.
    random_state : int, optional
        Seeds SMOTE, and `estimator` unless that has a seed of its own.

    Attributes
    ----------
    stages_ : list of classifiers
        With two classes in all, there is only stage 1.
    summary_ : dict
        With a selector, "stage1_features" and "stage2_features" list the column indices kept.

    Notes
    -----
    `predict` is the paper's cascade: stage 2 decides only where stage 1 says abnormal.
    `predict_proba` multiplies the stages, so "normal" can have the largest probability, though
    under one half, for a row that the cascade calls abnormal.

    Examples
    --------
    >>> X = [[1.0], [1.2], [1.4], [1.6], [5.0], [5.2], [9.0], [9.2], [9.4]]
    >>> y = ["healthy"] * 4 + ["benign"] * 2 + ["cancer"] * 3
    >>> model = TwoStageClassifier(normal="healthy", random_state=0).fit(X, y)
    >>> model.predict([[1.1], [5.1], [9.1]]).tolist()
    ['healthy', 'benign', 'cancer']
    """

    _parameter_constraints: dict = {
        "estimator": [HasMethods(["fit", "predict"]), None],
        "selector": [HasMethods(["fit", "get_support"]), None],
        "smote_percent": ["array-like", None],
        "k_neighbors": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        normal: Any = None,
        selector: Any = None,
        smote_percent: tuple[float, float] | None = None,
        k_neighbors: int = 5,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.normal = normal
        self.selector = selector
        self.smote_percent = smote_percent
        self.k_neighbors = k_neighbors
        self.random_state = random_state

    def stage_estimator(self) -> StageClassifier:
        """Give the unfitted classifier that each stage fits on its oversampled rows."""
        estimator = NaiveBayesClassifier() if self.estimator is None else self.estimator
        return StageClassifier(estimator, selector=self.selector, random_state=self._seed())

    def oversampled_stages(self, X: Any, y: Any) -> list[Stage]:
        """Give the table that each stage would train on, and leave this estimator as it is.

        Cross-validating on these tables leaks, because synthetic rows carry their parents across
        the split. It is what the paper did.

        Returns
        -------
        list of (X_stage, y_stage, rows)
            `X_stage` has the form of `X`, and `y_stage` indexes the columns of `stage_proba`.
            `rows` holds each real row's index into `X`, and -1 for a synthetic one.
        """
        model = clone(self)
        model._validate_params()
        X = encode_input(model, X, reset=True)
        classes, y = encode_labels(X, y)
        return [
            (model.columns_.decode(table.copy()), labels, rows)
            for table, labels, rows in model._oversample(X, y, classes)
        ]

    def stage_proba(self, X: Any) -> list[np.ndarray]:
        """Give each stage's probabilities for every row.

        Stage 1 has the columns (normal, abnormal). Stage 2, if there is one, has the abnormal
        classes in the order of `classes_`.
        """
        check_is_fitted(self)
        X = encode_input(self, X, reset=False)
        if self.n_classes_ == 1:
            return [np.tile([1.0, 0.0], (len(X), 1))]
        return [stage.proba_encoded(X) for stage in self.stages_]

    def predict(self, X: Any) -> np.ndarray:
        """Give the normal class where stage 1 says so, and elsewhere stage 2's choice."""
        first, *second = self.stage_proba(X)
        classes = self.classes_[self.present_]
        normal = self._normal_index(classes)
        abnormal = second[0].argmax(axis=1) if second else 0
        return classes[np.where(first.argmax(axis=1), abnormal + (abnormal >= normal), normal)]

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self.stages_ = [
            self.stage_estimator().fit_encoded(table, labels, self.columns_, labels.max() + 1)
            for table, labels, _ in self._oversample(X, y, self.classes_[self.present_])
        ]
        self.summary_ = {
            f"stage{number}_{name}": value
            for number, stage in enumerate(self.stages_, start=1)
            for name, value in stage.summary_.items()
        }

    def _proba(self, X: np.ndarray) -> np.ndarray:
        first, *second = (stage.proba_encoded(X) for stage in self.stages_)
        abnormal = first[:, 1:] * (second[0] if second else 1)
        normal = self._normal_index(self.classes_[self.present_])
        return np.insert(abnormal, normal, first[:, 0], axis=1)

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(np.random.default_rng(self.random_state).integers(2**31))

    def _normal_index(self, classes: np.ndarray) -> int:
        labels = classes.tolist()
        if self.normal is not None and self.normal not in labels:
            raise ValueError(
                f"normal={self.normal!r} is not a class of the training rows. "
                f"Choose one of {some([repr(label) for label in labels])}."
            )
        return 0 if self.normal is None else labels.index(self.normal)

    def _oversample(self, X: np.ndarray, y: np.ndarray, classes: np.ndarray) -> list[Stage]:
        percents = self.smote_percent
        if percents is not None and (len(percents) != 2 or not all(p >= 0 for p in percents)):
            raise ValueError(f"smote_percent must be two percentages from 0 up, not {percents}.")
        normal, n_levels = self._normal_index(classes), self.columns_.n_levels
        k, seed = self.k_neighbors, self._seed()

        def compute() -> list[Stage]:
            tasks = [(np.arange(len(y)), (y != normal).astype(np.intp))]
            if len(classes) > 2:
                tasks.append((np.flatnonzero(y != normal), y - (y > normal)))
            stages = []
            for stage, (rows, labels) in enumerate(tasks):
                percent = None if percents is None else percents[stage]
                table, labels = oversample(
                    X[rows], labels[rows], n_levels, percent=percent, k_neighbors=k, seed=seed
                )
                stages.append((table, labels, np.append(rows, np.full(len(table) - len(rows), -1))))
            return stages

        return shared(("smote", X, y, n_levels, normal, percents, k, seed), compute)
