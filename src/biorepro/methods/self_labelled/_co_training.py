"""Co-training: two learners on different columns label rows for each other."""

from typing import Any

import numpy as np

from biorepro.methods.core._base import class_probabilities
from biorepro.methods.core._columns import Encoded
from biorepro.methods.self_labelled._base import (
    COUNT,
    LEARNER,
    NO_LABELS,
    SelfLabelledClassifier,
    Task,
    fill_quota,
    learned,
    learner_or_default,
    pair_up,
)


class CoTrainingClassifier(SelfLabelledClassifier):
    """Two learners, each with its own columns, grow one labeled set (Blum and Mitchell 1998).

    Parameters
    ----------
    estimator : classifier, default=None
        The base learner. None means 3-NN.
    views : two lists of column indices, default=None
        The columns of each Co-training learner. None splits them in half at random.
    pool_size : int, default=75
        The unlabeled rows on offer in a round. Each learner takes its class quota from them.
    max_iter : int, default=40
        The most rounds of labelling.
    unlabeled : label, None or "auto", default="auto"
        The value in `y` that marks an unlabeled row, as None and NaN always do. "auto" means -1,
        unless `y` has such gaps, or only one other value as a -1/+1 target does.
    random_state : int, RandomState or None, default=None

    Notes
    -----
    A row that both learners claim gets the label of the more confident. Predictions average the
    two learners, since a product is all zeros when two sure learners disagree. If there is only
    one column, both see it.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> y[np.arange(150) % 5 > 0] = -1
    >>> CoTrainingClassifier(random_state=0).fit(X, y).predict(X[[1, 61, 102]]).tolist()
    [0, 1, 2]
    """

    _parameter_constraints = {
        **SelfLabelledClassifier._parameter_constraints,
        "estimator": LEARNER,
        "views": ["array-like", None],
        "pool_size": COUNT,
        "max_iter": COUNT,
    }

    views_: list[np.ndarray]

    def __init__(
        self,
        estimator: Any = None,
        *,
        views: Any = None,
        pool_size: int = 75,
        max_iter: int = 40,
        unlabeled: Any = "auto",
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.views = views
        self.pool_size = pool_size
        self.max_iter = max_iter
        self.unlabeled = unlabeled
        self.random_state = random_state

    def _learn(self, task: Task) -> dict[str, Any]:
        estimator, views = learner_or_default(self.estimator), self._choose_views(task)
        halves = [task.view(view) for view in views]
        members = [half.train(estimator, task.labeled) for half in halves]
        # The pool is the head of a shuffled queue, so taking rows from it tops it up.
        waiting, taken, n_iter = task.rng.permutation(task.unlabeled), NO_LABELS, 0
        while len(waiting) and n_iter < self.max_iter:
            n_iter += 1
            probas = [member.proba(waiting[: self.pool_size]) for member in members]
            chosen, labels = settle_claims(probas, task.quota)
            taken = np.vstack([taken, pair_up(waiting[chosen], labels)])
            waiting = np.delete(waiting, chosen)
            members = [half.train(estimator, task.labeled, taken) for half in halves]
        return learned([m.model for m in members], [taken], max(n_iter, 1)) | {"views_": views}

    def _choose_views(self, task: Task) -> list[np.ndarray]:
        n_columns = task.X.shape[1]
        if self.views is None:
            order = task.rng.permutation(n_columns)
            return [np.sort(order[: max(n_columns // 2, 1)]), np.sort(order[n_columns // 2 :])]
        views = [np.array(view) for view in self.views]
        if len(views) != 2 or not all(
            view.ndim == 1
            and view.dtype.kind in "iu"
            and view.size
            and np.isin(view, np.arange(n_columns)).all()
            for view in views
        ):
            raise ValueError(
                f"views must be two non-empty lists of column indices from 0 to {n_columns - 1}."
            )
        return views

    def _ask_members(self, X: np.ndarray) -> list[np.ndarray]:
        halves = [Encoded(X.take(view, axis=1), self.columns_.take(view)) for view in self.views_]
        return [
            class_probabilities(model, half, self.n_classes_)
            for model, half in zip(self.estimators_, halves, strict=True)
        ]


def settle_claims(probas: list[np.ndarray], quota: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that the learners claim, each with its most confident claimant's label."""
    claims = np.zeros_like(probas[0])
    for proba in probas:
        rows = fill_quota(proba, quota)
        rows = rows[proba[rows].max(axis=1) > claims[rows].max(axis=1)]
        claims[rows] = proba[rows]
    chosen = np.flatnonzero(claims.any(axis=1))
    return chosen, claims[chosen].argmax(axis=1)
