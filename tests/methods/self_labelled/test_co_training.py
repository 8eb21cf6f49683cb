import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from biorepro.methods import CoTrainingClassifier
from biorepro.methods.self_labelled._co_training import settle_claims


def test_a_row_claimed_twice_goes_to_the_surer_learner():
    first = np.array([[0.8, 0.2], [0.3, 0.7], [0.6, 0.4], [0.55, 0.45]])
    second = np.array([[0.1, 0.9], [0.4, 0.6], [0.7, 0.3], [0.6, 0.4]])
    rows, labels = settle_claims([first, second], np.array([1, 1]))
    assert (rows.tolist(), labels.tolist()) == ([0, 1, 2], [1, 1, 0])


def test_one_view_teaches_the_other():
    # The first column is sure that the third row is an "a". The second then knows that 8 is too.
    X, y = [[0, 0], [10, 10], [0, 8]], ["a", "b", None]
    base = KNeighborsClassifier(2, weights="distance")
    model = CoTrainingClassifier(base, views=[[0], [1]]).fit(X, y)
    assert model.pseudo_labels_.tolist() == [[2, 0]]
    assert model.predict_proba([[10, 8]]).tolist() == [[0.5, 0.5]]


def test_a_round_takes_rows_only_from_the_pool():
    X, y = np.arange(100.0).reshape(50, 2), [0, *[-1] * 48, 1]
    assert len(CoTrainingClassifier(pool_size=1, max_iter=7).fit(X, y).pseudo_labels_) == 7


def test_random_views_split_the_columns():
    first, second = CoTrainingClassifier().fit(np.eye(5), [0, 0, 1, 1, 1]).views_
    assert (len(first), sorted([*first, *second])) == (2, [0, 1, 2, 3, 4])


@pytest.mark.parametrize("views", [[[0]], [[0], []], [[0], [2]], [[0], [-1]], [0, 1], [["a"], [1]]])
def test_bad_views_are_refused(views):
    with pytest.raises(ValueError, match="two non-empty lists of column indices from 0 to 1"):
        CoTrainingClassifier(views=views).fit(np.eye(2), [0, 1])
