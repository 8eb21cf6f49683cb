"""Self-training: one learner labels the rows that it is surest of."""

from typing import Any

import numpy as np
from sklearn.utils._param_validation import StrOptions

from biorepro.methods.core._sorting import growing_table
from biorepro.methods.self_labelled._base import (
    COUNT,
    LEARNER,
    NO_LABELS,
    SHARE,
    SelfLabelledClassifier,
    Task,
    fill_quota,
    learned,
    learner_or_default,
    pair_up,
)


class SelfTrainingClassifier(SelfLabelledClassifier):
    """Refit a learner on its own most confident predictions (Yarowsky 1995).

    Parameters
    ----------
    estimator : classifier, default=None
        The base learner. None means 3-NN.
    threshold : float, default=0.95
        With selection by confidence, a row is labeled if its confidence is strictly above this.
    selection : "confidence" or "quota", default="confidence"
        By quota, each round labels the best few rows of each class, in the classes' proportions.
    max_iter : int, default=40
        The most rounds of labelling.
    unlabeled : label, None or "auto", default="auto"
        The value in `y` that marks an unlabeled row, as None and NaN always do. "auto" means -1,
        unless `y` has such gaps, or only one other value as a -1/+1 target does.
    random_state : int, RandomState or None, default=None
        Seeds a base learner that has no seed of its own.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> y[np.arange(150) % 5 > 0] = -1
    >>> SelfTrainingClassifier().fit(X, y).predict(X[[1, 61, 102]]).tolist()
    [0, 1, 2]
    """

    _parameter_constraints = {
        **SelfLabelledClassifier._parameter_constraints,
        "estimator": LEARNER,
        "threshold": SHARE,
        "selection": [StrOptions({"confidence", "quota"})],
        "max_iter": COUNT,
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        threshold: float = 0.95,
        selection: str = "confidence",
        max_iter: int = 40,
        unlabeled: Any = "auto",
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.threshold = threshold
        self.selection = selection
        self.max_iter = max_iter
        self.unlabeled = unlabeled
        self.random_state = random_state

    @growing_table()
    def _learn(self, task: Task) -> dict[str, Any]:
        estimator = learner_or_default(self.estimator)
        member = task.train(estimator, task.labeled)
        waiting, taken, n_iter = task.unlabeled, NO_LABELS, 0
        while n_iter < self.max_iter:
            n_iter += 1
            proba = member.proba(waiting)
            if self.selection == "quota":
                chosen = fill_quota(proba, task.quota)
            else:
                chosen = np.flatnonzero(proba.max(axis=1) > self.threshold)
            if not len(chosen):
                break
            taken = np.vstack([taken, pair_up(waiting[chosen], proba[chosen].argmax(axis=1))])
            waiting = np.delete(waiting, chosen)
            member = task.train(estimator, task.labeled, taken)
        return learned([member.model], [taken], n_iter)
