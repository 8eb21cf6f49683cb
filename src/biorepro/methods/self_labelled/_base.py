"""What the self-labelled methods share: unlabeled rows, members, quotas and votes."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import HasMethods, Interval

from biorepro.methods.core._base import class_probabilities, fit_learner
from biorepro.methods.core._columns import Columns, Encoded, encode_input
from biorepro.methods.core._partial_labels import PartlyLabeledClassifier, encode_partial_labels
from biorepro.methods.core._sharing import shared
lazy from biorepro.methods.weka._knn import KNNClassifier

LEARNER = [HasMethods(["fit", "predict"]), None]
SHARE = [Interval(Real, 0, 1, closed="both")]
COUNT = [Interval(Integral, 1, None, closed="left")]
COMMITTEE = [Interval(Integral, 2, None, closed="left")]

NO_LABELS = np.empty((0, 2), dtype=np.intp)


def pair_up(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Make a training set, which throughout is an array of (row, label) pairs."""
    return np.column_stack([rows, labels])


@dataclass
class Task:
    """The encoded rows of one fit, with -1 for an unknown label, and its source of randomness."""

    X: np.ndarray
    y: np.ndarray
    columns: Columns
    n_classes: int
    rng: np.random.RandomState

    @cached_property
    def labeled(self) -> np.ndarray:
        """The (row, label) pairs that were given."""
        rows = np.flatnonzero(self.y >= 0)
        return pair_up(rows, self.y[rows])

    @cached_property
    def unlabeled(self) -> np.ndarray:
        """The rows without a label."""
        return np.flatnonzero(self.y < 0)

    @cached_property
    def quota(self) -> np.ndarray:
        """The rows that each class gains in a round: its size over the smallest size, rounded."""
        sizes = np.bincount(self.labeled[:, 1], minlength=self.n_classes)
        return (sizes / sizes[sizes > 0].min() + 0.5).astype(np.intp)

    def view(self, columns: np.ndarray) -> Task:
        """The same task on some of the columns."""
        return replace(self, X=self.X.take(columns, axis=1), columns=self.columns.take(columns))

    def bootstrap(self) -> np.ndarray:
        """Resample the labeled pairs. A class that the draw missed gets one of its rows back."""
        sample = self.labeled[self.rng.randint(len(self.labeled), size=len(self.labeled))]
        missed = np.setdiff1d(self.labeled[:, 1], sample[:, 1])
        rows = [self.rng.choice(np.flatnonzero(self.y == label)) for label in missed]
        return np.vstack([sample, pair_up(np.array(rows, dtype=np.intp), missed)])

    def train(self, estimator: Any, *sets: np.ndarray, weights: Any = None) -> Member:
        """Fit a clone of `estimator` on the union of some training sets."""
        rows, labels = np.vstack(sets).T
        seed = self.rng.randint(2**31 - 1)
        model = fit_learner(
            estimator, self.X[rows], labels, self.columns, self.n_classes, weights, seed=seed
        )
        return Member(model, self)


@dataclass
class Member:
    """A fitted learner, which remembers its answers on the task's rows."""

    model: Any
    task: Task

    def proba(self, rows: np.ndarray) -> np.ndarray:
        """Give the class probabilities of some rows of the task."""
        asked = Encoded(self.task.X[rows], self.task.columns)
        return class_probabilities(self.model, asked, self.task.n_classes)

    @cached_property
    def on_labeled(self) -> np.ndarray:
        return self.proba(self.task.labeled[:, 0])

    @cached_property
    def on_unlabeled(self) -> np.ndarray:
        return self.proba(self.task.unlabeled)


def fill_quota(proba: np.ndarray, quota: np.ndarray) -> np.ndarray:
    """Pick, among the rows predicted as each class, the most confident. Earlier rows win ties."""
    order = np.argsort(-proba.max(axis=1), kind="stable")
    labels = proba.argmax(axis=1)[order]
    return np.concatenate([order[labels == label][:count] for label, count in enumerate(quota)])


def mark_votes(probas: np.ndarray) -> np.ndarray:
    """Turn (member, row, class) probabilities into a mask of each member's predicted class."""
    return probas.argmax(axis=2)[..., None] == np.arange(probas.shape[2])


def majority_proba(probas: np.ndarray, voters: np.ndarray | None = None) -> np.ndarray:
    """Combine (member, row, class) probabilities so that the majority's class is the most probable.

    The mean probability breaks a tied vote, and is the answer wherever it agrees with the vote.
    Elsewhere the answer is the majority's mean. `voters` masks who takes part in each row.
    """
    voters = np.ones(probas.shape[:2], dtype=bool) if voters is None else voters
    votes = mark_votes(probas).sum(axis=0, where=voters[..., None])
    mean = probas.mean(axis=0, where=voters[..., None])
    winners = np.where(votes == votes.max(axis=1, keepdims=True), mean, -1).argmax(axis=1)
    counted = voters & ((probas.argmax(axis=2) == winners) | (mean.argmax(axis=1) == winners))
    return probas.mean(axis=0, where=counted[..., None])


def learner_or_default(estimator: Any) -> Any:
    """The base learner. The default is 3-NN, because one neighbour is always sure of itself."""
    if estimator is not None:
        return estimator
    return KNNClassifier(n_neighbors=3)


class SelfLabelledClassifier(PartlyLabeledClassifier):
    """A classifier that also learns from unlabeled rows, by giving them labels itself.

    A subclass writes `_learn(task)` and `_combine(probas)`.
    """

    _parameter_constraints: dict[str, Any] = {
        "unlabeled": [str, Real, None],
        "random_state": ["random_state"],
    }
    _unused_in_learning = ["unlabeled"]  # fits that differ only in these parameters are shared

    random_state: Any
    estimators_: list[Any]
    pseudo_labels_: np.ndarray
    n_iter_: int

    def _learn(self, task: Task) -> dict[str, Any]:
        """Return the fitted attributes: see `learned`."""
        raise NotImplementedError

    def _combine(self, probas: np.ndarray) -> np.ndarray:
        """Turn the members' (member, row, class) probabilities into the method's."""
        return probas.mean(axis=0)

    def _ask_members(self, X: np.ndarray) -> list[np.ndarray]:
        rows = Encoded(X, self.columns_)
        return [class_probabilities(m, rows, self.n_classes_) for m in self.estimators_]

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from labeled and unlabeled rows. See the parameter `unlabeled`."""
        self._validate_params()
        X = encode_input(self, X, reset=True)
        self.classes_, codes = encode_partial_labels(X, y, self.unlabeled)
        self._fit_present(X, codes, None)
        if codes.min() < 0 and not len(self.pseudo_labels_):
            warnings.warn(
                f"{type(self).__name__} gave a label to none of the unlabeled rows, "
                "so it learned from the labeled rows alone.",
                stacklevel=2,
            )
        return self

    def _fit_present(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> Self:
        self.n_classes_ = len(self.classes_)
        self.present_ = np.arange(self.n_classes_)
        task = Task(X, y, self.columns_, self.n_classes_, check_random_state(self.random_state))
        if isinstance(self.random_state, Integral):
            settings = clone(self).set_params(**dict.fromkeys(self._unused_in_learning))
            key = settings, X, y, vars(self.columns_), self.n_classes_
            fitted = shared(key, lambda: self._learn(task))
        else:
            fitted = self._learn(task)
        for name, value in fitted.items():
            setattr(self, name, value)
        return self

    def _proba(self, X: np.ndarray) -> np.ndarray:
        # Shared fits hold the very same list. The cache keeps it alive, so its id is not reused.
        members = self.estimators_
        _, probas = shared((id(members), X), lambda: (members, np.stack(self._ask_members(X))))
        return self._combine(probas)


def learned(models: list[Any], sets: list[np.ndarray], n_iter: int) -> dict[str, Any]:
    """The fitted attributes of every method, from the final models and their self-labelled sets."""
    rows, labels = np.vstack(sets).T
    given = np.zeros((rows.max(initial=0) + 1, labels.max(initial=0) + 1), dtype=bool)
    given[rows, labels] = True
    pseudo_labels = np.argwhere(given)  # many times faster than `np.unique(axis=0)`
    return {"estimators_": models, "pseudo_labels_": pseudo_labels, "n_iter_": n_iter}
