import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from biorepro.methods import KNNClassifier


def test_all_rows_tied_with_the_last_neighbour_vote():
    model = KNNClassifier().fit([[0], [4], [4], [8]], list("abba"))
    # Three rows are at distance 2, and each class starts with a quarter of a vote.
    assert_allclose(model.predict_proba([[2]]), [[1.25 / 3.5, 2.25 / 3.5]])


def test_a_query_does_not_widen_the_ranges():
    model = KNNClassifier().fit([[0, 0], [1, 1]], list("ab"))
    assert model.predict([[1000, 0], [1, 0.4]]).tolist() == ["b", "b"]


def test_every_row_votes_if_there_are_fewer_than_k():
    model = KNNClassifier(n_neighbors=9).fit([[0], [1], [2]], list("abb"))
    assert_allclose(model.predict_proba([[0]]), [[4 / 11, 7 / 11]])


def test_a_value_too_large_for_single_precision_is_answered():
    model = KNNClassifier().fit([[0], [1]], list("ab"))
    assert model.predict([[1e6], [-1e6]]).tolist() == ["b", "a"]
    assert np.isfinite(model.predict_proba([[1e60]])).all()


@pytest.mark.parametrize("spread", [1, 1e-7])
def test_the_search_is_exact_even_below_single_precision(spread):
    rng = np.random.default_rng(0)
    X, y = 0.9 + spread * rng.normal(size=(700, 9)), rng.integers(2, size=700)
    X[:2] = [[0], [1]]
    peer = make_pipeline(MinMaxScaler(), KNeighborsClassifier(3, algorithm="kd_tree"))
    expected = peer.fit(X[:400], y[:400]).predict(X[400:])
    assert (KNNClassifier(n_neighbors=3).fit(X[:400], y[:400]).predict(X[400:]) == expected).all()


@given(st.integers(0, 10**6), st.integers(1, 5))
def test_gaps_and_levels_match_the_definition(seed, k):
    rng = np.random.default_rng(seed)
    X = rng.integers(5, size=(40, 4)).astype(float)
    X[rng.random(X.shape) < 0.2] = np.nan
    X[:2] = [[0], [4]]
    X[30:, 0] = 3 * X[30:, 0] - 4  # queries outside the range
    y = np.arange(30) % 3
    table = pd.DataFrame(X).astype({3: "category"})

    a, b = np.broadcast_arrays(X[30:, None] / 4, X[:30] / 4)
    known = np.fmax(a, b)
    steps = np.where(np.isnan(a - b), np.nan_to_num(np.maximum(known, 1 - known), nan=1), a - b)
    steps[..., 3] = a[..., 3] != b[..., 3]
    distances = (steps**2).sum(axis=2)
    votes = (distances <= np.sort(distances)[:, [k - 1]]) @ np.eye(3)[y] + 1 / 30

    proba = KNNClassifier(n_neighbors=k).fit(table[:30], y).predict_proba(table[30:])
    assert_allclose(proba, votes / votes.sum(axis=1, keepdims=True))
