import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import semi_supervised
from sklearn.datasets import load_wine
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from biorepro.methods import SelfTrainingClassifier, SMOClassifier


def partial_wine():
    X, y = load_wine(return_X_y=True)
    return X, np.where(np.arange(len(y)) % 8, -1, y)


@pytest.mark.parametrize("max_iter", [1, 40])
def test_selection_by_confidence_matches_scikit_learn(max_iter):
    X, y = partial_wine()
    options = {"threshold": 0.99, "max_iter": max_iter}
    ours = SelfTrainingClassifier(GaussianNB(), **options).fit(X, y)
    peer = semi_supervised.SelfTrainingClassifier(GaussianNB(), **options).fit(X, y)
    rows = np.flatnonzero(peer.labeled_iter_ > 0)
    assert ours.pseudo_labels_.tolist() == np.c_[rows, peer.transduction_[rows]].tolist()
    assert_allclose(ours.predict_proba(X), peer.predict_proba(X))


def test_selection_by_quota_follows_the_class_shares():
    X, y = [[0], [1], [20], [2], [3], [4], [5], [6], [18], [17], [16]], [0, 0, 1] + [-1] * 8
    base = KNeighborsClassifier(3, weights="distance")
    model = SelfTrainingClassifier(base, selection="quota", max_iter=1).fit(X, y)
    assert model.pseudo_labels_.tolist() == [[3, 0], [4, 0], [8, 1]]


def test_a_fit_that_labels_nothing_warns():
    with pytest.warns(UserWarning, match="none of the unlabeled rows"):
        # Three classes give at most 2/3 of the pairwise votes, which is not above 2/3.
        model = SelfTrainingClassifier(SMOClassifier(), threshold=2 / 3).fit(*partial_wine())
    assert not len(model.pseudo_labels_)
