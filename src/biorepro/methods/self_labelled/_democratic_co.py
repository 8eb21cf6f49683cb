"""Democratic-Co: different kinds of learner outvote and teach each other."""

from typing import Any

import numpy as np

from biorepro.methods.self_labelled._base import (
    COUNT,
    NO_LABELS,
    Member,
    SelfLabelledClassifier,
    Task,
    learned,
    mark_votes,
    pair_up,
)
from biorepro.methods.weka._knn import KNNClassifier
from biorepro.methods.weka._naive_bayes import NaiveBayesClassifier
from biorepro.methods.weka.trees._c45 import C45Classifier

_Z_95 = 1.96  # the normal quantile of a 95% interval
_LEAST_WEIGHT = 1e-12  # so that learners that are never right still give scores to normalise


class DemocraticCoClassifier(SelfLabelledClassifier):
    """Democratic co-learning (Zhou and Goldman 2004).

    A learner that the majority outvotes on some rows takes them, if the gain in rows outweighs
    their estimated noise.

    Parameters
    ----------
    estimators : list of at least three classifiers, default=None
        None means 3-NN, naive Bayes and C4.5.
    max_iter : int, default=40
        The most rounds of labelling.
    unlabeled : label, None or "auto", default="auto"
        The value in `y` that marks an unlabeled row, as None and NaN always do. "auto" means -1,
        unless `y` has such gaps, or only one other value as a -1/+1 target does.
    random_state : int, RandomState or None, default=None
        Seeds the learners that have no seed of their own.

    Attributes
    ----------
    weights_ : ndarray of shape (n_learners,)
        Each learner's accuracy on the labeled rows.

    Notes
    -----
    Intervals are normal ones. A set whose estimated noise reaches one half is refused. If no
    learner's weight exceeds one half, all of them vote. Probabilities are the normalised scores.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> y[np.arange(150) % 5 > 0] = -1
    >>> DemocraticCoClassifier().fit(X, y).predict(X[[1, 61, 102]]).tolist()
    [0, 1, 2]
    """

    _parameter_constraints = {
        **SelfLabelledClassifier._parameter_constraints,
        "estimators": [list, tuple, None],
        "max_iter": COUNT,
    }

    weights_: np.ndarray

    def __init__(
        self,
        estimators: Any = None,
        *,
        max_iter: int = 40,
        unlabeled: Any = "auto",
        random_state: Any = None,
    ) -> None:
        self.estimators = estimators
        self.max_iter = max_iter
        self.unlabeled = unlabeled
        self.random_state = random_state

    def _learn(self, task: Task) -> dict[str, Any]:
        estimators = self.estimators
        if estimators is None:
            estimators = [KNNClassifier(n_neighbors=3), NaiveBayesClassifier(), C45Classifier()]
        if len(estimators) < 3:
            raise ValueError(f"A majority needs at least 3 estimators; got {len(estimators)}.")
        members = [task.train(estimator, task.labeled) for estimator in estimators]
        taken, noise = [NO_LABELS] * len(members), np.zeros(len(members))
        n_iter, changed = 0, True
        while changed and n_iter < self.max_iter:
            n_iter, changed = n_iter + 1, False
            votes = mark_votes(np.stack([member.on_unlabeled for member in members]))
            labels, offered = propose(votes, _weights(members))
            proposals = pair_up(task.unlabeled, labels)
            noise_rate = 1 - np.mean(list(map(_lower_limit, members, taken, strict=True)))
            for i, estimator in enumerate(estimators):
                offer = proposals[offered[i] & ~np.isin(task.unlabeled, taken[i][:, 0])]
                size = len(task.labeled) + len(taken[i])
                noisier = noise[i] + noise_rate * len(offer)
                if quality(size + len(offer), noisier) > quality(size, noise[i]):
                    taken[i], noise[i], changed = np.vstack([taken[i], offer]), noisier, True
                    members[i] = task.train(estimator, task.labeled, taken[i])
        return learned([m.model for m in members], taken, n_iter) | {"weights_": _weights(members)}

    def _combine(self, probas: np.ndarray) -> np.ndarray:
        return score_groups(mark_votes(probas), self.weights_)


def propose(votes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's majority label, and a (learner, row) mask of who is offered it.

    The label must lead every other both in votes and in its backers' total weight.
    """
    counts, support = votes.sum(axis=0), (votes * weights[:, None, None]).sum(axis=0)
    labels, rows = counts.argmax(axis=1), np.arange(len(counts))
    rivals = (counts >= counts[rows, labels, None]) | (support >= support[rows, labels, None])
    return labels, (rivals.sum(axis=1) == 1) & ~votes[:, rows, labels]


def quality(size: int, noise: float) -> float:
    """What `size` rows are worth in clean rows, if `noise` of them are wrong."""
    return size * max(1 - 2 * noise / size, 0) ** 2


def score_groups(votes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Score each class by its backers' number and mean weight, and normalise."""
    if (trusted := weights > 0.5).any():
        votes, weights = votes[trusted], weights[trusted]
    sizes = votes.sum(axis=0)
    support = (votes * weights.clip(min=_LEAST_WEIGHT)[:, None, None]).sum(axis=0)
    scores = (sizes + 0.5) / (sizes + 1) * support / sizes.clip(min=1)
    return scores / scores.sum(axis=1, keepdims=True)


def _hits(member: Member) -> np.ndarray:
    return member.on_labeled.argmax(axis=1) == member.task.labeled[:, 1]


def _weights(members: list[Member]) -> np.ndarray:
    return np.array([_hits(member).mean() for member in members])


def _lower_limit(member: Member, taken: np.ndarray) -> float:
    """The lower 95% limit of a learner's accuracy on its own training set."""
    predicted = member.on_unlabeled.argmax(axis=1)[member.task.unlabeled.searchsorted(taken[:, 0])]
    hits = np.concatenate([_hits(member), predicted == taken[:, 1]])
    return hits.mean() - _Z_95 * np.sqrt(hits.var() / len(hits))
