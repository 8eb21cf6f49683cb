"""The base class of `auto` and `panel`: from a table to a frozen predictor."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils._param_validation import Interval

from biorepro._errors import some
from biorepro.methods.core._columns import encode_input
from biorepro.methods.core._inner_folds import encode_groups, inner_folds
from biorepro.methods.core._partial_labels import PartlyLabeledClassifier, encode_partial_labels
from biorepro.methods.decision._gaps import draw_gaps, typical_values
from biorepro.methods.decision._weights import balanced_weights, class_shares, shares_of_group
from biorepro.methods.frozen import Predictor, Rule
from biorepro.methods.frozen._predictor import expand_levels, fill_gaps, log_softmax

_TARGET = [Interval(Real, 0, 1, closed="neither"), None]


@dataclass(frozen=True)
class Cohort:
    """The training rows, with their levels expanded."""

    X: np.ndarray  # the labeled rows to learn from, with draws in their gaps
    filled: np.ndarray  # the same rows to be scored, with the fixed fill that new rows get
    gaps: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    folds: np.ndarray  # the inner fold that holds each row out, or -1
    weights: np.ndarray  # (n_folds + 1, n): for each fold's fit, and last for the full one
    pool: np.ndarray  # the unlabeled rows
    pool_rows: np.ndarray  # where they stood in the input

    @property
    def n_folds(self) -> int:
        """The number of inner folds, which is 0 if no patient can be spared."""
        return len(self.weights) - 1

    @property
    def has_gaps(self) -> bool:
        """If so, held-out rows are scored in two versions: as drawn, and as new rows come."""
        return bool(self.gaps.any())


@dataclass(frozen=True)
class Learned:
    """Scores whose softmax gives the probabilities in a cohort of equal classes."""

    members: list[Any]
    intercept: np.ndarray
    held_out: np.ndarray  # each labeled row's scores from the inner folds, or NaN


class DecidingClassifier(PartlyLabeledClassifier):
    """A classifier that freezes into `predictor_`, and whose decision is a rule of its own.

    A subclass writes `_learn`.
    """

    fits_in_threads = True  # a fit touches nothing shared, and a large one is mostly outside Python
    __metadata_request__fit = {"groups": True}
    _parameter_constraints: dict = {
        "specificity": _TARGET,
        "sensitivity": _TARGET,
        "random_state": ["random_state"],
    }

    summary_: dict[str, Any]

    def __init__(
        self,
        *,
        positive: Any = None,
        specificity: float | None = None,
        sensitivity: float | None = None,
        unlabeled: Any = "auto",
        random_state: Any = None,
    ) -> None:
        self.positive = positive
        self.specificity = specificity
        self.sensitivity = sensitivity
        self.unlabeled = unlabeled
        self.random_state = random_state

    def _learn(self, cohort: Cohort, rng: np.random.Generator) -> Learned:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from an array or DataFrame. The inner folds keep each of the `groups` whole."""
        self._validate_params()
        X = encode_input(self, X, reset=True)
        self.classes_, codes = encode_partial_labels(X, y, self.unlabeled)
        self.n_classes_ = len(self.classes_)
        self.present_ = np.arange(self.n_classes_)
        positive = self._positive_index()
        rng, n_levels = np.random.default_rng(self.random_state), self.columns_.n_levels
        typical = typical_values(X[codes >= 0], n_levels)
        cohort = _prepare(X, codes, encode_groups(groups, len(X)), typical, n_levels, rng)
        y, groups = cohort.y, cohort.groups
        learned = self._learn(cohort, rng)

        shares = class_shares(y, groups)
        rule = Rule(shares)
        if positive is not None:
            proba = np.exp(log_softmax(learned.held_out + np.log(shares)))[:, positive]
            cutoff = self._cutoff(proba, y == positive, shares_of_group(y, groups))
            rule = Rule(shares, positive, cutoff)
        intercept = learned.intercept + np.log(shares)
        self.predictor_ = Predictor(typical, n_levels, learned.members, intercept, rule)
        return self

    def _decide(self, proba: np.ndarray) -> np.ndarray:
        """Give each row's class by the decision rule, which need not be the most probable one."""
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


def _prepare(
    X: np.ndarray,
    codes: np.ndarray,
    groups: np.ndarray,
    typical: np.ndarray,
    n_levels: np.ndarray,
    rng: np.random.Generator,
) -> Cohort:
    known, pool_rows = np.flatnonzero(codes >= 0), np.flatnonzero(codes < 0)
    y, groups = codes[known], groups[known]
    folds = inner_folds(y, groups, rng)
    used = np.unique(folds[folds >= 0])
    folds = np.where(folds >= 0, np.searchsorted(used, folds), -1)
    weights = np.zeros((len(used) + 1, len(y)))
    for fold, row in enumerate(weights):
        row[folds != fold] = balanced_weights(y[folds != fold], groups[folds != fold])
    drawing = np.random.default_rng(rng.integers(2**32))
    drawn = draw_gaps(X, codes, shares_of_group(y, groups), n_levels, drawing)
    drawn = expand_levels(drawn, n_levels)
    filled, gaps = fill_gaps(X[known], typical, n_levels)
    return Cohort(
        drawn[known], filled, gaps, y, groups, folds, weights, drawn[pool_rows], pool_rows
    )
