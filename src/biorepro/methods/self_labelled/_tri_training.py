"""Tri-training: two learners that agree teach the third."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor
from typing import Any

import numpy as np

from biorepro.methods.self_labelled._base import (
    LEARNER,
    NO_LABELS,
    Member,
    SelfLabelledClassifier,
    Task,
    learned,
    learner_or_default,
    majority_proba,
    pair_up,
)


@dataclass
class Record:
    """The teachers' error and the rows taught, when a learner last accepted: e' and l'.

    Errors are exact fractions, because the rule often lands on a whole number.
    """

    error: Fraction = Fraction(1, 2)
    size: int = 0

    def accept(self, error: Fraction, n_offered: int) -> int:
        """Return how many offered rows to take, so that the expected mistakes fall.

        `error` must be below the recorded one.
        """
        least = error / (self.error - error)
        self.size = self.size or floor(least + 1)
        if n_offered <= self.size:
            return 0
        if error * n_offered >= self.error * self.size:
            if self.size <= least:
                return 0
            n_offered = ceil(self.error * self.size / error - 1)
        self.error, self.size = error, n_offered
        return n_offered


class TriTrainingClassifier(SelfLabelledClassifier):
    """Three learners, each taught the rows on which the other two agree (Zhou and Li 2005).

    Parameters
    ----------
    estimator : classifier, default=None
        The base learner. None means 3-NN.
    unlabeled : label, None or "auto", default="auto"
        The value in `y` that marks an unlabeled row, as None and NaN always do. "auto" means -1,
        unless `y` has such gaps, or only one other value as a -1/+1 target does.
    random_state : int, RandomState or None, default=None

    Notes
    -----
    The prediction is the majority's. The probabilities are the three learners' mean or, where
    that would overturn the vote, the majority's mean.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> y[np.arange(150) % 5 > 0] = -1
    >>> TriTrainingClassifier(random_state=0).fit(X, y).predict(X[[1, 61, 102]]).tolist()
    [0, 1, 2]
    """

    _parameter_constraints = {**SelfLabelledClassifier._parameter_constraints, "estimator": LEARNER}

    def __init__(
        self, estimator: Any = None, *, unlabeled: Any = "auto", random_state: Any = None
    ) -> None:
        self.estimator = estimator
        self.unlabeled = unlabeled
        self.random_state = random_state

    def _learn(self, task: Task) -> dict[str, Any]:
        estimator = learner_or_default(self.estimator)
        members = [task.train(estimator, task.bootstrap()) for _ in range(3)]
        records, taken, n_iter = [Record() for _ in members], [NO_LABELS] * 3, 0
        while True:  # each acceptance lowers a recorded error, which has finitely many values
            n_iter += 1
            lessons = [_teach(task, members[i - 1], members[i - 2], records[i]) for i in range(3)]
            if not any(map(len, lessons)):
                return learned([member.model for member in members], taken, n_iter)
            for i, lesson in enumerate(lessons):
                if len(lesson):
                    members[i], taken[i] = task.train(estimator, task.labeled, lesson), lesson

    def _combine(self, probas: np.ndarray) -> np.ndarray:
        return majority_proba(probas)


def _teach(task: Task, first: Member, second: Member, record: Record) -> np.ndarray:
    """Return the (row, label) pairs that the third learner accepts from these two."""
    labels = first.on_labeled.argmax(axis=1)
    agreed = labels == second.on_labeled.argmax(axis=1)
    if not agreed.any():
        return NO_LABELS
    error = Fraction(int((labels != task.labeled[:, 1])[agreed].sum()), int(agreed.sum()))
    if error >= record.error:
        return NO_LABELS
    labels = first.on_unlabeled.argmax(axis=1)
    offer = pair_up(task.unlabeled, labels)[labels == second.on_unlabeled.argmax(axis=1)]
    count = record.accept(error, len(offer))
    return offer[np.sort(task.rng.permutation(len(offer))[:count])]
