import numpy as np
import pytest

from biorepro.methods.core._sorting import growing_table, sort_in_two_parts


@pytest.fixture
def X():
    X = np.random.default_rng(0).normal(size=(10, 3))
    X[2, 1] = np.nan
    return X


def test_only_the_new_rows_of_a_growing_table_are_sorted(X):
    with growing_table():
        first, _ = sort_in_two_parts(X[:7])
        head, rest = sort_in_two_parts(X)
    assert head is first
    np.testing.assert_array_equal(rest, np.sort(X[7:].T))


@pytest.mark.parametrize(
    "earlier", [np.s_[1:8], np.s_[:7, :2], np.s_[:2]], ids=["other rows", "other columns", "few"]
)
def test_any_other_table_is_sorted_as_a_whole(X, earlier):
    with growing_table():
        sort_in_two_parts(X[earlier].copy())
        head, rest = sort_in_two_parts(X)
    np.testing.assert_array_equal(head, np.sort(X.T))
    assert rest.shape == (3, 0)


def test_no_rows_are_kept_after_the_block(X):
    with growing_table():
        sort_in_two_parts(X[:7])
    assert sort_in_two_parts(X)[1].shape == (3, 0)


def test_a_table_that_a_learner_has_changed_in_place_is_sorted_again(X):
    with growing_table():
        sort_in_two_parts(X)
        X *= -1
        head, _ = sort_in_two_parts(X)
    np.testing.assert_array_equal(head, np.sort(X.T))
