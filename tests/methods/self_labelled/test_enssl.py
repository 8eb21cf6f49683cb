from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.naive_bayes import GaussianNB

from biorepro.methods import (
    CoTrainingClassifier,
    EnSSLClassifier,
    SelfTrainingClassifier,
    TriTrainingClassifier,
    shared_fits,
)
from biorepro.methods.self_labelled._enssl import vote

X, TRUTH = load_wine(return_X_y=True)
Y = np.where(np.arange(len(X)) % 3, TRUTH, -1)
VIEWS = [[0, 1, 2], [6, 9, 12]]


@pytest.mark.parametrize(
    ("members", "threshold", "expected"),
    [
        ([[0.96, 0.04], [0.2, 0.8], [0.1, 0.9]], 0.95, [0.96, 0.04]),  # the surest decides
        ([[0.96, 0.04], [0.2, 0.8], [0.1, 0.9]], 0.96, [0.42, 0.58]),  # not strictly above
        ([[0.9, 0.1], [0.4, 0.6], [0.4, 0.6]], 0.95, [0.4, 0.6]),  # the vote beats the mean
        ([[1, 0], [0, 1], [0, 1]], 0.95, [1 / 3, 2 / 3]),  # equally sure, so they vote
        ([[0.5, 0.1, 0.4], [0.1, 0.5, 0.4], [0, 0.3, 0.7]], 0.95, [0.2, 0.3, 0.5]),  # a tied vote
    ],
)
def test_the_vote_on_paper(members, threshold, expected):
    assert_allclose(vote(np.array(members, dtype=float)[:, None], threshold), [expected])


class Counting(GaussianNB):
    calls = Counter()

    def fit(self, X, y):
        self.calls["fit"] += 1
        return super().fit(X, y)

    def predict_proba(self, X):
        self.calls["predict"] += 1
        return super().predict_proba(X)


def run(models):
    Counting.calls.clear()
    return [clone(model).fit(X, Y).predict_proba(X) for model in models], dict(Counting.calls)


def test_thresholds_and_members_share_one_set_of_fits_and_predictions():
    models = [
        SelfTrainingClassifier(Counting(), random_state=1, unlabeled=-1),
        *(EnSSLClassifier(Counting(), threshold=t, views=VIEWS, random_state=1) for t in (0.5, 1)),
        CoTrainingClassifier(Counting(), views=VIEWS, random_state=1),
        TriTrainingClassifier(Counting(), random_state=1),
    ]
    alone, _ = run(models)
    _, one_ensemble = run(models[1:2])
    with shared_fits():
        together, calls = run(models)
    assert calls == one_ensemble
    assert_array_equal(together, alone)
    assert not np.allclose(alone[1], alone[2])


def test_different_seeds_labels_or_queries_share_nothing():
    def answers():
        return [
            EnSSLClassifier(random_state=seed).fit(X, y).predict_proba(query)
            for seed, y, query in [(0, Y, X), (1, Y, X), (0, Y[::-1], X), (0, Y, X[::-1])]
        ]

    alone = answers()
    with shared_fits():
        assert_array_equal(answers(), alone)


def test_unseeded_fits_are_not_shared():
    with shared_fits():
        first, second = (TriTrainingClassifier().fit(X, TRUTH) for _ in range(2))
    assert first.estimators_ is not second.estimators_
