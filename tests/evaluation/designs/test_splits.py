import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biorepro import InputError
from biorepro.evaluation import Design, Plan, find_units, fit_design
from biorepro.evaluation.designs._splits import make_folds, permute_labels


@st.composite
def cohorts(draw):
    """Patients with several rows, some with two classes and some with no label."""
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    n_units, n_classes = draw(st.integers(12, 40)), draw(st.integers(2, 4))
    units = np.repeat(np.arange(n_units), rng.integers(1, 4, n_units))
    y = units % n_classes
    changed = (rng.random(len(y)) < 0.15) & (units >= 2 * n_classes)
    y[changed] = rng.integers(-1, n_classes, changed.sum())
    order = rng.permutation(len(y))
    return y[order], units[order]


plans = st.builds(
    Plan,
    design=st.builds(Design, st.just("kfold"), st.integers(2, 5), st.integers(1, 2)),
    seed=st.integers(0, 99),
    labeled_ratio=st.none() | st.floats(0.01, 1),
)


@given(cohorts(), plans)
def test_no_patient_is_on_both_sides_and_each_labeled_row_is_scored_once_a_repeat(cohort, plan):
    y, units = cohort
    folds = list(make_folds(y, units, plan))
    for fold in folds:
        assert not set(units[fold.test]) & set(units[np.r_[fold.labeled, fold.unlabeled]])
        assert (y[fold.labeled] >= 0).all()
    for repeat in range(plan.design.n_repeats):
        scored = np.concatenate([fold.test for fold in folds if fold.repeat == repeat])
        assert sorted(scored) == np.flatnonzero(y >= 0).tolist()


@given(cohorts(), plans)
def test_renaming_the_classes_changes_no_split(cohort, plan):
    y, units = cohort
    renamed = np.where(y < 0, -1, y.max() - y)
    for one, other in zip(
        make_folds(y, units, plan), make_folds(renamed, units, plan), strict=True
    ):
        assert np.array_equal(one.test, other.test)
        assert np.array_equal(one.labeled, other.labeled)


def test_folds_are_stratified_and_differ_between_repeats():
    y = np.repeat([0, 1], [40, 10])
    folds = list(make_folds(y, np.arange(50), Plan(design=Design("kfold", 5, 2), seed=0)))
    assert {tuple(np.bincount(y[fold.test])) for fold in folds} == {(8, 2)}
    assert len({tuple(fold.test) for fold in folds}) == 10


def test_a_ratio_labels_whole_patients_and_a_larger_one_holds_the_smaller():
    units = np.repeat(np.arange(50), 3)
    y, test = units % 2, units >= 40
    small, large = (
        next(make_folds(y, units, Plan(design=Design("test", 1, 1), seed=0, labeled_ratio=r), test))
        for r in (0.1, 0.4)
    )
    assert np.bincount(y[small.labeled]).tolist() == [6, 6]
    assert not set(units[small.labeled]) & set(units[small.unlabeled])
    assert set(small.labeled) < set(large.labeled)


def test_a_test_sets_patients_leave_the_training_set():
    y, units = np.array([0, 1, 0, 1, 0]), np.array([0, 1, 2, 3, 3])
    plan = Plan(design=Design("test", 1, 1), seed=0)
    (fold,) = make_folds(y, units, plan, [False, False, False, False, True])
    assert (fold.labeled.tolist(), fold.test.tolist()) == ([0, 1, 2], [4])


def test_labels_are_permuted_by_patient():
    units = np.repeat(np.arange(20), 3)
    y = np.where(units == 0, -1, units % 2)
    shuffled = permute_labels(y, units, np.random.default_rng(0))
    assert (np.ptp(shuffled.reshape(20, 3), axis=1) == 0).all()
    assert sorted(shuffled) == sorted(y)
    assert shuffled[0] == -1
    assert not np.array_equal(shuffled, y)


def test_a_small_class_means_fewer_folds(make_dataset):
    data = make_dataset(np.arange(23.0)[:, None], [0] * 20 + [1] * 3)
    assert fit_design(data, find_units(data), Design("kfold", 10, 2)) == Design("kfold", 3, 2)


@pytest.mark.parametrize(
    ("y", "extra", "message"),
    [
        ([0, 0, 0, 0], {}, "only the class c0"),
        ([0, 0, 0, 1], {}, '"c1" has fewer than 2 independent'),
        ([0, 0, 1, 1], {"groups": list("abcc")}, '"c1" has fewer than 2 independent'),
        ([0, 0, 1, 1], {"test": [False, True, True, True]}, "No sample of c1 is left"),
        ([0, 1, 1, -1], {"test": [False, False, False, True]}, "at least two classes"),
        ([0, 1] * 3000, {}, "Leave-one-out is limited to 5,000"),
    ],
)
def test_data_that_cannot_be_scored_is_refused(make_dataset, y, extra, message):
    data = make_dataset(np.arange(len(y))[:, None], y, **extra)
    with pytest.raises(InputError, match=message):
        fit_design(data, find_units(data), Design("loo"))


def test_identical_rows_join_their_patients_into_one_unit(make_dataset):
    X = np.random.default_rng(0).normal(size=(6, 9))
    X[4] = X[1]
    units = find_units(make_dataset(X, [0, 1] * 3, groups=list("aabbcc")))
    assert units.tolist() == [0, 0, 1, 1, 0, 0]


def test_empty_rows_are_no_duplicates(make_dataset):
    X = np.random.default_rng(0).normal(size=(100, 30))
    X[:2] = np.nan
    assert len(set(find_units(make_dataset(X, [0, 1] * 50)))) == 100


@pytest.mark.parametrize("n_columns", [1, 4, 8])
def test_rows_that_match_by_chance_are_no_duplicates(make_dataset, n_columns):
    X = np.random.default_rng(0).integers(0, 2, (100, n_columns))
    assert len(set(find_units(make_dataset(X, [0, 1] * 50)))) == 100


def test_a_coarse_table_that_was_pasted_twice_is_found_out(make_dataset):
    X = np.random.default_rng(0).integers(0, [45, 2, 2, 3, 2], (100, 5))
    assert len(set(find_units(make_dataset(X, [0, 1] * 50)))) == 100
    units = find_units(make_dataset(np.r_[X, X], [0, 1] * 100))
    assert np.array_equal(units[:100], units[100:])
