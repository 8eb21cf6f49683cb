"""What holds for all the self-labelled methods."""

import numpy as np
import pandas as pd
import pytest
import skops.io
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from biorepro import methods
from biorepro.methods import SelfTrainingClassifier
from biorepro.methods.core._columns import Columns
from biorepro.methods.self_labelled._base import Task, fill_quota, majority_proba

pytestmark = pytest.mark.filterwarnings("ignore:.*none of the unlabeled rows")

WRAPPERS = ["SelfTraining", "CoTraining", "TriTraining", "EnSSL", "CoBagging"]


def make(name):
    model = getattr(methods, f"{name}Classifier")(random_state=0)
    return model.set_params(max_iter=4) if hasattr(model, "max_iter") else model


@pytest.fixture(params=[*WRAPPERS, "CoForest", "DemocraticCo"])
def model(request):
    return make(request.param)


def blobs(n_classes=3, n_labeled=6, noise=0.05):
    """Return 20 rows a class, their classes, and the same with all but `n_labeled` hidden."""
    y = np.arange(20 * n_classes) % n_classes
    X = y[:, None] + np.random.default_rng(0).normal(scale=noise, size=(len(y), 4))
    return X, y, np.where(np.arange(len(y)) < n_labeled * n_classes, y, -1)


def task_of(y):
    y = np.array(y)
    return Task(np.zeros((len(y), 1)), y, Columns(1), y.max() + 1, np.random.RandomState(0))


def test_estimator_checks_pass_without_exception(model):
    check_estimator(model, on_skip=None)


@pytest.mark.parametrize("n_classes", range(2, 8))
def test_two_to_seven_classes(model, n_classes):
    X, y, partial = blobs(n_classes, n_labeled=10, noise=0)
    assert model.fit(X, partial).score(X, y) == 1
    assert_allclose(model.predict_proba(X[:1]).sum(), 1)


@pytest.mark.parametrize(
    ("names", "marker", "unlabeled"),
    [
        (["a", "b", "c"], -1, "auto"),
        (["a", "b", "c"], None, "auto"),
        (["a", "b", "c"], "?", "?"),
        ([10, 20, 30], -1, "auto"),
        ([-1, 1], np.nan, "auto"),
        ([-1, 1], 0, 0),
        ([-1, 0, 1], None, "auto"),
        ([-1, 0, 1], None, None),
    ],
)
def test_the_names_of_the_labels_change_nothing(model, names, marker, unlabeled):
    X, _, partial = blobs(len(names), noise=0.5)
    expected = np.array(names)[clone(model).fit(X, partial).predict(X)]
    model.set_params(unlabeled=unlabeled).fit(X, [[*names, marker][label] for label in partial])
    assert model.classes_.tolist() == names
    assert_array_equal(model.predict(X), expected)


@pytest.mark.parametrize(
    "y",
    [
        np.array(["a", "b", -1]),
        np.array(["a", "b", -1], dtype=object),
        ["a", "b", np.nan],
        pd.Series(["a", "b", None], dtype="category"),
        pd.Series(["a", "b", None], dtype="string"),
        pd.Series([3, 4, None], dtype="Int64"),
        pd.Series([False, True, None], dtype="boolean"),
        pd.array([3, 4, None]),
        pd.DataFrame({"y": ["a", "b", None]}),
    ],
)
@pytest.mark.filterwarnings("ignore:A column-vector")
def test_an_unlabeled_row_is_found_in_any_container(y):
    model = SelfTrainingClassifier(selection="quota").fit([[0], [9], [1]], y)
    assert len(model.classes_) == 2
    assert model.pseudo_labels_.tolist() == [[2, 0]]


def test_a_minus_one_plus_one_target_keeps_both_classes(model):
    X, y, _ = blobs(2)
    assert_array_equal(model.fit(X, 2 * y - 1).predict(X), 2 * y - 1)
    assert model.score(X, np.full(len(y), -1)) == 0.5


def test_an_explicit_marker_holds_even_beside_one_class(model):
    X, y, _ = blobs(2)
    assert set(model.set_params(unlabeled=-1).fit(X, 2 * y - 1).predict(X)) == {1}


def test_nothing_unlabeled(model):
    X, y, _ = blobs()
    assert model.fit(X, y).score(X, y) == 1
    assert model.pseudo_labels_.shape == (0, 2)


def test_nothing_labeled_is_refused(model):
    with pytest.raises(ValueError, match="Every row is unlabeled"):
        model.fit([[0], [1]], [-1, -1])


def test_one_labeled_row_per_class(model):
    X, y, partial = blobs(n_labeled=1)
    proba = model.fit(X, partial).predict_proba(X)
    assert proba.shape == (len(y), 3)
    assert_allclose(proba.sum(axis=1), 1)


def test_a_bootstrap_never_lacks_a_class():
    task = task_of([0] * 20 + [1, 2, -1])
    samples = [task.bootstrap() for _ in range(20)]
    assert {len(sample) for sample in samples} == {22, 23, 24}
    for rows, labels in map(np.transpose, samples):
        assert set(labels) == {0, 1, 2}
        assert_array_equal(task.y[rows], labels)


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_pipeline_as_base_learner(name):
    X, y, partial = blobs(n_labeled=1)  # so that most bootstraps miss a class
    base = make_pipeline(StandardScaler(), LogisticRegression(C=100))
    assert make(name).set_params(estimator=base).fit(X, partial).score(X, y) == 1


def test_gaps_levels_and_useless_columns(model):
    X, y, partial = blobs(n_labeled=10, noise=0)
    X[::7, 0] = np.nan
    table = pd.DataFrame(X, columns=list("abcd")).assign(
        site=pd.Categorical(np.repeat(list("xyz"), 20)), constant=1.0, empty=np.nan
    )
    assert model.fit(table, partial).score(table, y) >= 0.85  # the share of rows without a gap
    assert model.score(table.assign(site=pd.Categorical(["new"] * len(y))), y) >= 0.85


def test_pseudo_labels_are_distinct_mostly_right_and_only_for_unlabeled_rows(model):
    X, y, partial = blobs(5, noise=0.45)
    pairs = model.fit(X, partial).pseudo_labels_
    assert len(np.unique(pairs, axis=0)) == len(pairs) > 0
    assert (partial[pairs[:, 0]] == -1).all()
    assert (y[pairs[:, 0]] == pairs[:, 1]).mean() > 0.6


def test_a_saved_model_gives_the_same_answers(model):
    X, _, partial = blobs(noise=0.5)
    saved = skops.io.dumps(model.fit(X, partial))
    loaded = skops.io.loads(saved, trusted=skops.io.get_untrusted_types(data=saved))
    assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


def test_a_grid_search_scores_only_labeled_rows():
    X, _, partial = blobs()
    pipeline = make_pipeline(StandardScaler(), SelfTrainingClassifier())
    search = GridSearchCV(pipeline, {"selftrainingclassifier__threshold": [0.6, 0.9]}, cv=2)
    assert search.fit(X, partial).best_score_ == 1


def test_the_quota_is_each_class_over_the_smallest_rounded():
    assert task_of([0] * 4 + [1] * 5 + [2] * 10 + [4] * 7 + [-1]).quota.tolist() == [1, 1, 3, 0, 2]


def test_a_quota_takes_only_rows_predicted_as_the_class():
    proba = np.array([[0.6, 0.4], [0.9, 0.1], [0.45, 0.55], [0.8, 0.2]])
    assert fill_quota(proba, np.array([2, 2])).tolist() == [1, 3, 2]


def test_two_unsure_members_outvote_a_sure_one():
    probas = np.array([[[0.6, 0.4], [0.9, 0.1]], [[0.7, 0.3], [0.9, 0.1]], [[0, 1], [0.3, 0.7]]])
    assert_allclose(majority_proba(probas), [[0.65, 0.35], [0.7, 0.3]])


@given(st.integers(0, 10**6), st.integers(2, 6), st.integers(2, 7))
def test_the_most_probable_class_has_the_most_votes(seed, n_members, n_classes):
    probas = np.random.default_rng(seed).dirichlet(np.ones(n_classes), size=(n_members, 50))
    combined, votes = majority_proba(probas), np.eye(n_classes)[probas.argmax(axis=2)].sum(axis=0)
    assert_allclose(combined.sum(axis=1), 1)
    assert_array_equal(votes[np.arange(50), combined.argmax(axis=1)], votes.max(axis=1))
