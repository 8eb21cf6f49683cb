"""Fit one estimator in one fold, and ask it about the held-out rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from biorepro._errors import InputError
from biorepro.data import UNLABELED
from biorepro.evaluation.designs._splits import Fold
from biorepro.evaluation.trials._matrices import Matrices
from biorepro.evaluation.trials._outcome import Predictions
from biorepro.methods import (
    classes_and_probabilities,
    final_step,
    fit_with,
    input_for,
    uses_unlabeled,
)


@dataclass(frozen=True)
class Split:
    """A fold with its data. Every estimator that is fitted in it shares one fitted step."""

    source: Matrices
    y: np.ndarray
    units: np.ndarray
    n_classes: int
    fold: Fold
    number: int

    @cached_property
    def matrices(self) -> Matrices:
        """All rows, after the layout's step has been fitted to the training ones."""
        return self.source.after_step(np.union1d(self.fold.labeled, self.fold.unlabeled))

    def fit(self, estimator: BaseEstimator, *, on_gram: bool = True) -> Fitted:
        """Fit a copy of an estimator to the training rows, with any hidden labels hidden."""
        fold, train = self.fold, self.fold.labeled
        if uses_unlabeled(estimator):
            train = np.union1d(train, fold.unlabeled)
        shown = np.where(np.isin(train, fold.labeled), self.y[train], UNLABELED)
        gram = self.matrices.gram_for(estimator, train) if on_gram else None
        if gram is None:
            X_train, X_test = self.matrices.take(train), self.matrices.take(fold.test)
        else:
            estimator = estimator.on_gram()
            X_train, X_test = (gram[rows].take(train, axis=1) for rows in (train, fold.test))
        return Fitted(self, fit_with(estimator, X_train, shown, self.units[train]), train, X_test)

    def predictions(self, predicted: np.ndarray, proba: np.ndarray, **other: Any) -> Predictions:
        """Label answers with their rows and fold."""
        test = self.fold.test
        about = {
            "row": test,
            "truth": self.y[test],
            "fold": np.full(len(test), self.number),
            "repeat": np.full(len(test), self.fold.repeat),
        }
        return Predictions(predicted=predicted, proba=proba, **about | other)


@dataclass(frozen=True)
class Fitted:
    """A model, with the rows that it learnt from and the input that it has not seen."""

    split: Split
    model: Any
    train: np.ndarray
    X_test: Any

    def predict(self) -> Predictions:
        """Give the model's answer for each held-out row."""
        model, n_classes = self.model, self.split.n_classes
        X = input_for(model, self.X_test)
        if hasattr(model, "predict_proba"):
            predicted, proba = classes_and_probabilities(model, X, n_classes)
            margin = None
        else:
            predicted, proba = np.asarray(model.predict(X)), np.full((len(X), n_classes), np.nan)
            margin = _margins(model, X, n_classes)
        if not np.isin(predicted, np.arange(n_classes)).all():
            raise InputError("It predicts values that are not classes, so it is no classifier.")
        return self.split.predictions(predicted.astype(int).reshape(len(X)), proba, margin=margin)

    def stages(self) -> dict[str, Predictions]:
        """Give a two-stage model's answers stage by stage, if it has more than one."""
        model, split = self.model, self.split
        if not hasattr(model, "stage_proba") or split.n_classes == 2:
            return {}
        truth = split.y[split.fold.test]
        sick = truth != model.normal
        first, *second = model.stage_proba(self.X_test)
        among = np.zeros((len(truth), split.n_classes))
        among[:, model.classes_[model.classes_ != model.normal]] = second[0] if second else 1
        among = np.delete(among, model.normal, axis=1)
        disease = truth - (truth > model.normal)
        # Stage 2 is scored on every abnormal patient, whatever stage 1 said.
        return {
            "stage1": split.predictions(first.argmax(axis=1), first, truth=sick.astype(int)),
            "stage2": split.predictions(among.argmax(axis=1), among, truth=disease).select(sick),
        }

    def by_size(self) -> dict[int, Predictions]:
        """Give a panel's answers with each number of markers."""
        if not hasattr(self.model, "path_proba"):
            return {}
        found = {}
        for size, given in self.model.path_proba(self.X_test).items():
            proba = np.zeros((len(given), self.split.n_classes))
            proba[:, self.model.classes_] = given
            found[int(size)] = self.split.predictions(proba.argmax(axis=1), proba)
        return found

    def summary(self) -> dict[str, Any]:
        """Collect what the fit says of itself, and check its labels against the hidden ones."""
        classifier = final_step(self.model)
        summary = dict(getattr(classifier, "summary_", {}))
        if classifier is not self.model:  # its columns are not the data's
            summary = {key: value for key, value in summary.items() if not isinstance(value, list)}
        if hasattr(self.model, "pseudo_labels_"):
            rows, labels = self.model.pseudo_labels_.T
            truth = self.split.y[self.train[rows]]
            summary["self_labeled"] = len(rows)
            if (truth != UNLABELED).all():
                summary["self_labeled_right"] = int(np.sum(truth == labels))
        return summary


def _margins(model: Any, X: Any, n_classes: int) -> np.ndarray | None:
    """Give a decision function with a column for each class. It ranks, as probabilities do."""
    if not hasattr(model, "decision_function"):
        return None
    given = np.asarray(model.decision_function(X))
    if given.ndim == 1:
        given = np.column_stack([-given, given])
    by_pairs = getattr(final_step(model), "decision_function_shape", None) == "ovo"
    if by_pairs and n_classes > 2:
        return None
    margins = np.full((len(X), n_classes), -np.inf)
    margins[:, model.classes_] = given
    return margins
