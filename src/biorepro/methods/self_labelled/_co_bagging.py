"""Co-Bagging: each member of a bagged committee is taught by the others."""

from typing import Any

import numpy as np

from biorepro.methods.self_labelled._base import (
    COMMITTEE,
    COUNT,
    LEARNER,
    NO_LABELS,
    SelfLabelledClassifier,
    Task,
    fill_quota,
    learned,
    pair_up,
)
from biorepro.methods.weka.trees._c45 import C45Classifier


class CoBaggingClassifier(SelfLabelledClassifier):
    """Co-training by committee, with bagging (Hady and Schwenker 2008).

    Each round, each member gains the class quota of rows that the other members are surest of.
    The prediction is the members' mean probability.

    Parameters
    ----------
    estimator : classifier, default=None
        The base learner. None means C4.5.
    n_estimators : int, default=3
    pool_size : int, default=100
        The unlabeled rows drawn for a member in a round.
    max_iter : int, default=40
        The most rounds of labelling.
    unlabeled : label, None or "auto", default="auto"
        The value in `y` that marks an unlabeled row, as None and NaN always do. "auto" means -1,
        unless `y` has such gaps, or only one other value as a -1/+1 target does.
    random_state : int, RandomState or None, default=None

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> y[np.arange(150) % 5 > 0] = -1
    >>> CoBaggingClassifier(random_state=0).fit(X, y).predict(X[[1, 61, 102]]).tolist()
    [0, 1, 2]
    """

    _parameter_constraints = {
        **SelfLabelledClassifier._parameter_constraints,
        "estimator": LEARNER,
        "n_estimators": COMMITTEE,
        "pool_size": COUNT,
        "max_iter": COUNT,
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 3,
        pool_size: int = 100,
        max_iter: int = 40,
        unlabeled: Any = "auto",
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.pool_size = pool_size
        self.max_iter = max_iter
        self.unlabeled = unlabeled
        self.random_state = random_state

    def _learn(self, task: Task) -> dict[str, Any]:
        estimator = C45Classifier() if self.estimator is None else self.estimator
        bags = [task.bootstrap() for _ in range(self.n_estimators)]
        members = [task.train(estimator, bag) for bag in bags]
        waiting, taken, n_iter = task.unlabeled, [NO_LABELS] * len(bags), 0
        while len(waiting) and n_iter < self.max_iter:
            n_iter += 1
            for i, pupil in enumerate(members):
                pool = task.rng.permutation(len(waiting))[: self.pool_size]
                proba = np.mean([m.proba(waiting[pool]) for m in members if m is not pupil], axis=0)
                best = fill_quota(proba, task.quota)
                lesson = pair_up(waiting[pool[best]], proba[best].argmax(axis=1))
                taken[i], waiting = np.vstack([taken[i], lesson]), np.delete(waiting, pool[best])
            members = [task.train(estimator, *sets) for sets in zip(bags, taken, strict=True)]
        return learned([member.model for member in members], taken, max(n_iter, 1))
