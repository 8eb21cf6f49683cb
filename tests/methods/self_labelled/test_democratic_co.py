import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from biorepro.methods import DemocraticCoClassifier, KNNClassifier, SMOClassifier
from biorepro.methods.self_labelled._democratic_co import propose, quality, score_groups


def votes(*labels):
    return np.eye(3, dtype=bool)[np.array(labels)]


def test_a_row_is_offered_to_the_outvoted_if_the_majority_weighs_more():
    # Outvoted and lighter; outvoted but heavier; unanimous; no majority.
    labels, offered = propose(
        votes([1, 0, 2, 0], [1, 1, 2, 1], [0, 1, 2, 2]), np.array([0.9, 0.4, 0.4])
    )
    assert np.argwhere(offered).tolist() == [[2, 0]]
    assert labels[0] == 1


def test_quality_on_paper():
    assert quality(100, 0) == 100
    assert quality(200, 25) == 112.5
    assert quality(200, 200) == 0  # squaring would give 200 wrong rows full marks


@pytest.mark.parametrize(
    ("weights", "scores"),
    [
        ([0.6, 0.8, 0.9], [2.5 / 3 * 0.7, 0.75 * 0.9, 0]),
        ([0.5, 0.8, 0.9], [0.75 * 0.8, 0.75 * 0.9, 0]),  # the first is dropped
        ([0.2, 0.4, 0.3], [2.5 / 3 * 0.3, 0.75 * 0.3, 0]),  # all would be, so none is
        ([0, 0, 0], [2.5 / 3, 0.75, 0]),
    ],
)
def test_the_group_scores_on_paper(weights, scores):
    proba = score_groups(votes([0], [0], [1]), np.array(weights))
    assert_allclose(proba, [np.divide(scores, sum(scores))])


class Reader(BaseEstimator):
    """Answers with one column of X, whatever it is taught."""

    def __init__(self, column):
        self.column = column

    def fit(self, X, y):
        return self

    def predict(self, X):
        return X[:, self.column].astype(int)


@pytest.mark.parametrize(("n_wrong", "n_taken"), [(10, 20), (25, 0)])
@pytest.mark.filterwarnings("ignore:.*none of the unlabeled rows")
def test_an_offer_is_taken_once_and_only_if_it_outweighs_its_noise(n_wrong, n_taken):
    # 90% right: b = 0.841, and q(120, 3.18) = 107.7. 75% right: b = 0.665, and q(120, 6.70) = 94.7.
    X = np.r_[np.repeat(np.arange(100)[:, None] % 2, 3, axis=1), [[0, 1, 1]] * 20]
    y = np.r_[X[:100, 0] ^ (np.arange(100) < n_wrong), [-1] * 20]
    model = DemocraticCoClassifier([Reader(j) for j in range(3)]).fit(X, y)
    assert model.pseudo_labels_.tolist() == [[100 + i, 1] for i in range(n_taken)]
    assert model.n_iter_ == 1 + bool(n_taken)
    assert_allclose(model.weights_, 1 - n_wrong / 100)


def test_a_pipeline_as_one_of_the_learners():
    learners = [
        make_pipeline(StandardScaler(), LogisticRegression()),
        KNNClassifier(),
        SMOClassifier(),
    ]
    model = DemocraticCoClassifier(learners).fit([[0], [1], [8], [9]], list("aabb"))
    assert model.predict([[2], [7]]).tolist() == ["a", "b"]


def test_two_learners_are_refused():
    with pytest.raises(ValueError, match="at least 3 estimators; got 2"):
        DemocraticCoClassifier([KNNClassifier()] * 2).fit([[0], [1]], [0, 1])
