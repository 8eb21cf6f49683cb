"""EnSSL: a vote among Self-training, Co-training and Tri-training."""

from typing import Any

import numpy as np

from biorepro.methods.self_labelled._base import (
    LEARNER,
    SHARE,
    SelfLabelledClassifier,
    Task,
    learned,
    majority_proba,
)
from biorepro.methods.self_labelled._co_training import CoTrainingClassifier
from biorepro.methods.self_labelled._self_training import SelfTrainingClassifier
from biorepro.methods.self_labelled._tri_training import TriTrainingClassifier


class EnSSLClassifier(SelfLabelledClassifier):
    """The ensemble of Livieris, Pintelas, Kanavos and Pintelas (2018).

    Self-training, Co-training and Tri-training are fitted on the same rows, with their defaults.
    The most confident of them decides a query if it is confident enough, and the majority if not.

    Parameters
    ----------
    estimator : classifier, default=None
        The base learner. None means 3-NN.
    threshold : float, default=0.95
        The confidence that a member must exceed to decide alone. It changes only the vote.
    views : two lists of column indices, default=None
        The columns of each Co-training learner. None splits them in half at random.
    unlabeled : label, None or "auto", default="auto"
        The value in `y` that marks an unlabeled row, as None and NaN always do. "auto" means -1,
        unless `y` has such gaps, or only one other value as a -1/+1 target does.
    random_state : int, RandomState or None, default=None

    Notes
    -----
    The paper leaves ties open. Members that are equally and most confident vote among themselves,
    and a tied vote goes to the class with the highest mean probability.

    Inside `shared_fits`, all thresholds and the three methods on their own share one set of fits
    and predictions, given the same integer `random_state`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> y[np.arange(150) % 5 > 0] = -1
    >>> EnSSLClassifier(random_state=0).fit(X, y).predict(X[[1, 61, 102]]).tolist()
    [0, 1, 2]
    """

    _parameter_constraints = {
        **SelfLabelledClassifier._parameter_constraints,
        "estimator": LEARNER,
        "threshold": SHARE,
        "views": ["array-like", None],
    }
    _unused_in_learning = ["unlabeled", "threshold"]

    def __init__(
        self,
        estimator: Any = None,
        *,
        threshold: float = 0.95,
        views: Any = None,
        unlabeled: Any = "auto",
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.threshold = threshold
        self.views = views
        self.unlabeled = unlabeled
        self.random_state = random_state

    def _learn(self, task: Task) -> dict[str, Any]:
        members = [
            SelfTrainingClassifier(self.estimator, random_state=self.random_state),
            CoTrainingClassifier(self.estimator, views=self.views, random_state=self.random_state),
            TriTrainingClassifier(self.estimator, random_state=self.random_state),
        ]
        for member in members:
            member.fit_encoded(task.X, task.y, task.columns, task.n_classes)
        n_iter = max(member.n_iter_ for member in members)
        return learned(members, [member.pseudo_labels_ for member in members], n_iter)

    def _ask_members(self, X: np.ndarray) -> list[np.ndarray]:
        return [member.proba_encoded(X) for member in self.estimators_]

    def _combine(self, probas: np.ndarray) -> np.ndarray:
        return vote(probas, self.threshold)


def vote(probas: np.ndarray, threshold: float) -> np.ndarray:
    """Combine (member, row, class) probabilities by EnSSL's rule."""
    confidence = probas.max(axis=2)
    best = confidence.max(axis=0)
    return majority_proba(probas, voters=(confidence == best) | (best <= threshold))
