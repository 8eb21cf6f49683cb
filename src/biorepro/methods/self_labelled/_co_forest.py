"""Co-Forest: each random tree is taught by the rest of the forest."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from biorepro.methods.core._base import class_probabilities
from biorepro.methods.core._columns import Columns, Encoded, Preparation
from biorepro.methods.self_labelled._base import (
    COMMITTEE,
    COUNT,
    NO_LABELS,
    SHARE,
    SelfLabelledClassifier,
    Task,
    learned,
    majority_proba,
    pair_up,
)

_FIRST_ERROR = 0.5  # the first lesson must come from companions that are mostly right
_FIRST_WEIGHT = 100  # and must have more rows than this, or than a tenth of the unlabeled ones


@dataclass
class Record:
    """The companions' error and the weight taught, when a tree last accepted: e' and W'."""

    error: float
    weight: float

    def sample_size(self, error: float, n_unlabeled: int) -> int:
        """How many rows to look at: too few to bring as many expected mistakes as last time."""
        if error >= self.error:
            return 0
        if error == 0:
            return n_unlabeled
        return min(ceil(self.error * self.weight / error - 1), n_unlabeled)

    def accept(self, error: float, confidence: np.ndarray) -> bool:
        """Take rows of these weights if there are more than before, with fewer mistakes."""
        weight = confidence.sum()
        if len(confidence) <= self.weight or error * weight >= self.error * self.weight:
            return False
        self.error, self.weight = error, weight
        return True


class CoForestClassifier(SelfLabelledClassifier):
    """A random forest whose trees label rows for each other (Li and Zhou 2007).

    Parameters
    ----------
    n_estimators : int, default=6
        The number of unpruned trees. A node tries floor(log2 d) + 1 of the d prepared columns.
    threshold : float, default=0.75
        The confidence that a tree's companions must exceed. It is also the row's weight.
    max_iter : int, default=40
        The most rounds of labelling.
    unlabeled : label, None or "auto", default="auto"
        The value in `y` that marks an unlabeled row, as None and NaN always do. "auto" means -1,
        unless `y` has such gaps, or only one other value as a -1/+1 target does.
    random_state : int, RandomState or None, default=None

    Notes
    -----
    A tree is regrown on its own bootstrap, not on all labeled rows, so that the out-of-bag error
    stays out of bag. The trees are scikit-learn's, after the standard preparation.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> y[np.arange(150) % 5 > 0] = -1
    >>> CoForestClassifier(random_state=0).fit(X, y).predict(X[[1, 61, 102]]).tolist()
    [0, 1, 2]
    """

    _parameter_constraints = {
        **SelfLabelledClassifier._parameter_constraints,
        "n_estimators": COMMITTEE,
        "threshold": SHARE,
        "max_iter": COUNT,
    }

    preparation_: Preparation

    def __init__(
        self,
        *,
        n_estimators: int = 6,
        threshold: float = 0.75,
        max_iter: int = 40,
        unlabeled: Any = "auto",
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.threshold = threshold
        self.max_iter = max_iter
        self.unlabeled = unlabeled
        self.random_state = random_state

    def _learn(self, task: Task) -> dict[str, Any]:
        preparation = Preparation.fit(task.X, task.columns.n_levels)
        X = preparation.transform(task.X)
        task = replace(task, X=X, columns=Columns(X.shape[1]))
        tree = DecisionTreeClassifier(criterion="entropy", max_features=X.shape[1].bit_length())
        rows, labels = task.labeled.T
        bags = np.array(
            [
                np.bincount(task.bootstrap()[:, 0], minlength=len(X))[rows]
                for _ in range(self.n_estimators)
            ]
        )
        members = [task.train(tree, task.labeled, weights=bag) for bag in bags]
        first_weight = min(len(task.unlabeled) / 10, _FIRST_WEIGHT)
        records = [Record(_FIRST_ERROR, first_weight) for _ in members]
        taken, n_iter, changed = [NO_LABELS] * len(members), 0, True
        while changed and n_iter < self.max_iter:
            n_iter, changed = n_iter + 1, False
            on_labeled = np.stack([member.on_labeled for member in members])
            on_unlabeled = np.stack([member.on_unlabeled for member in members])
            for i, record in enumerate(records):
                others = np.arange(len(members)) != i
                error = out_of_bag_error(
                    on_labeled[others], bags[others] == 0, labels, self.threshold
                )
                size = record.sample_size(error, len(task.unlabeled))
                sample = task.rng.permutation(len(task.unlabeled))[:size]
                proba = on_unlabeled[:, sample][others].mean(axis=0)
                confidence = proba.max(axis=1)
                kept = confidence > self.threshold
                if record.accept(error, confidence[kept]):
                    taken[i] = pair_up(task.unlabeled[sample], proba.argmax(axis=1))[kept]
                    weights = np.concatenate([bags[i], confidence[kept]])
                    members[i] = task.train(tree, task.labeled, taken[i], weights=weights)
                    changed = True
        return learned([m.model for m in members], taken, n_iter) | {"preparation_": preparation}

    def _ask_members(self, X: np.ndarray) -> list[np.ndarray]:
        X = self.preparation_.transform(X)
        rows = Encoded(X, Columns(X.shape[1]))
        return [class_probabilities(m, rows, self.n_classes_) for m in self.estimators_]

    def _combine(self, probas: np.ndarray) -> np.ndarray:
        return majority_proba(probas)


def out_of_bag_error(
    probas: np.ndarray, unseen: np.ndarray, labels: np.ndarray, threshold: float
) -> float:
    """The error on the rows that the trees which never saw them are sure of; 1 if there is none."""
    proba = (probas * unseen[..., None]).sum(axis=0) / unseen.sum(axis=0).clip(min=1)[:, None]
    sure = proba.max(axis=1) > threshold
    return float((proba.argmax(axis=1) != labels)[sure].mean()) if sure.any() else 1.0
