import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from biorepro.methods.core._inner_folds import encode_groups, inner_folds


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 12)), min_size=1, max_size=40))
def test_groups_stay_whole_and_every_fold_can_learn_every_class(rows):
    y, groups = np.array(rows).T
    folds = inner_folds(y, groups, np.random.default_rng(0))
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    assert all(set(y[folds != fold]) == set(y) for fold in range(folds.max() + 1))


def test_classes_are_spread_evenly():
    y = np.repeat([0, 1], [20, 5])
    folds = inner_folds(y, np.arange(25), np.random.default_rng(0))
    assert np.bincount(folds[y == 0]).tolist() == [4] * 5
    assert np.bincount(folds[y == 1]).tolist() == [1] * 5


def test_groups_may_be_text():
    assert encode_groups(["p9", "p1", "p9"], 3).tolist() == [0, 1, 0]
