"""What `auto` and `panel` share: blindness to gaps, calibration and the decision rule."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils._param_validation import Interval

from biorepro._errors import some
from biorepro.methods.core._columns import encode_input
from biorepro.methods.core._gaps import draw_gaps, typical_values
from biorepro.methods.core._inner_folds import encode_groups
from biorepro.methods.core._partial_labels import PartlyLabeledClassifier, encode_partial_labels
from biorepro.methods.core._weights import class_shares, shares_of_group
from biorepro.methods.frozen import Forest, Kernel, Linear, Predictor, Rule
from biorepro.methods.frozen._predictor import expand_levels, log_softmax

_TARGET = [Interval(Real, 0, 1, closed="neither"), None]


@dataclass(frozen=True)
class Cohort:
    """The training rows, with their gaps filled and their levels expanded."""

    X: np.ndarray  # the labeled rows
    y: np.ndarray
    groups: np.ndarray
    pool: np.ndarray  # the unlabeled rows


@dataclass(frozen=True)
class Learned:
    """Scores whose softmax gives the probabilities in a cohort of equal classes."""

    members: list[Linear | Kernel | Forest]
    intercept: np.ndarray
    held_out: np.ndarray  # each labeled row's scores from the inner folds, or NaN


class DecidingClassifier(PartlyLabeledClassifier):
    """A classifier that freezes into `predictor_`, and whose decision is a rule of its own.

    A subclass writes `_learn`.
    """

    __metadata_request__fit = {"groups": True}
    _parameter_constraints: dict = {
        "specificity": _TARGET,
        "sensitivity": _TARGET,
        "random_state": ["random_state"],
    }

    positive: Any
    specificity: float | None
    sensitivity: float | None
    random_state: Any
    summary_: dict[str, Any]

    def _learn(self, cohort: Cohort, rng: np.random.Generator) -> Learned:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from an array or DataFrame. The inner folds keep each of the `groups` whole."""
        self._validate_params()
        X = encode_input(self, X, reset=True)
        self.classes_, codes = encode_partial_labels(X, y, self.unlabeled)
        self.n_classes_ = len(self.classes_)
        self.present_ = np.arange(self.n_classes_)
        self.labeled_ = codes >= 0
        positive = self._positive_index()
        y, groups = codes[self.labeled_], encode_groups(groups, len(X))[self.labeled_]

        rng, n_levels = np.random.default_rng(self.random_state), self.columns_.n_levels
        typical = typical_values(X[self.labeled_], n_levels)
        labeled = expand_levels(draw_gaps(X[self.labeled_], X[self.labeled_], rng), n_levels)
        pool = expand_levels(draw_gaps(X[~self.labeled_], X[self.labeled_], rng), n_levels)
        learned = self._learn(Cohort(labeled, y, groups, pool), rng)

        shares = class_shares(y, groups)
        rule = Rule(shares)
        if positive is not None:
            proba = np.exp(log_softmax(learned.held_out + np.log(shares)))[:, positive]
            cutoff = self._cutoff(proba, y == positive, shares_of_group(y, groups))
            rule = Rule(shares, positive, cutoff)
        intercept = learned.intercept + np.log(shares)
        self.predictor_ = Predictor(typical, n_levels, learned.members, intercept, rule)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Give each row's class by the decision rule, which need not be the most probable one."""
        proba = self.predict_proba(X)
        return self.classes_[self.predictor_.decide(proba)]

    def _proba(self, X: np.ndarray) -> np.ndarray:
        return self.predictor_.proba(X)

    def _positive_index(self) -> int | None:
        """Give the class that needs a cut-off, if any does."""
        if self.specificity is None and self.sensitivity is None:
            return None
        if self.specificity is not None and self.sensitivity is not None:
            raise ValueError("Give a specificity or a sensitivity: one cut-off cannot aim at both.")
        labels = self.classes_.tolist()
        if self.positive not in labels:
            raise ValueError(
                f"A cut-off needs the positive class, and positive={self.positive!r} is no class "
                f"of the training rows. Choose one of {some([repr(label) for label in labels])}."
            )
        return labels.index(self.positive)

    def _cutoff(self, proba: np.ndarray, is_case: np.ndarray, weights: np.ndarray) -> float:
        """Place the cut-off among the held-out probabilities of the controls, or of the cases."""
        if self.specificity is not None:
            rows, share_below = ~is_case, self.specificity
        else:
            rows, share_below = is_case, 1 - self.sensitivity  # type: ignore[operator]
        rows = rows & ~np.isnan(proba)
        if not rows.any():
            raise ValueError("A cut-off needs at least two patients in each class.")
        order = np.argsort(proba[rows])
        values, weights = proba[rows][order], weights[rows][order]
        # A new patient falls below the k-th of n values with a chance of k / (n + 1).
        ranks = np.cumsum(weights) + (1 - weights) / 2
        return float(np.interp(share_below, ranks / (weights.sum() + 1), values))
