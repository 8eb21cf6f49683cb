import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.over_sampling import SMOTE

from biorepro.methods.papers._smote import oversample


def grow(X, y, n_levels=None, percent=None):
    n_levels = np.zeros(X.shape[1], int) if n_levels is None else np.array(n_levels)
    return oversample(X, np.array(y), n_levels, percent=percent, k_neighbors=5, seed=0)


def test_on_standardised_numbers_it_is_plain_smote_in_any_unit():
    X, y = np.random.default_rng(0).normal(size=(40, 3)), np.repeat([0, 1], [28, 12])
    X /= X.std(axis=0)
    expected, labels = SMOTE(random_state=0).fit_resample(X, y)
    units = np.array([1, 1000, 0.01])
    table, found = grow(X * units, y)
    assert table / units == pytest.approx(expected)
    assert (found == labels).all()


def test_a_synthetic_row_takes_levels_and_gaps_from_its_nearer_parent():
    X = np.vstack([[0, 0, np.nan, 2], [10, 2, 7, np.nan], np.ones((60, 4))])
    new = grow(X, [1, 1] + [0] * 60, [0, 3, 0, 3])[0][62:]
    assert 10 < (new[:, 0] < 5).sum() < 48
    np.testing.assert_array_equal(new[:, 1:], X[(new[:, 0] > 5).astype(int), 1:])


@given(st.lists(st.integers(1, 9), min_size=2, max_size=4), st.integers(0, 999))
def test_classes_are_balanced_with_values_that_their_own_rows_could_have(sizes, seed):
    rng, y = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    X = np.column_stack([rng.normal(size=len(y)), rng.integers(3, size=len(y)), y * 0.1])
    X[rng.random(X.shape) < 0.3] = np.nan
    table, labels = grow(X, y, [0, 3, 0])
    assert set(np.bincount(labels)) == {max(sizes)}
    np.testing.assert_array_equal(table[: len(X)], X)
    for row, label in zip(table, labels, strict=True):
        real = X[y == label]
        assert not ((row < np.fmin.reduce(real)) | (row > np.fmax.reduce(real))).any()
        assert (np.isnan(row) == np.isnan(real)).all(axis=1).any()
        assert np.isnan(row[1]) or row[1] in real[:, 1]


def test_a_value_that_both_parents_share_is_kept_exactly():
    counts = np.repeat([1.0, 3.0, 7.0], 10)
    X = np.column_stack([counts, counts * 1.7 + np.linspace(0, 0.1, 30)])
    table, _ = grow(np.vstack([X, np.ones((90, 2))]), [1] * 30 + [0] * 90)
    assert set(table[120:, 0]) == {1, 3, 7}
