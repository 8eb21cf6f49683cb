import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline as make_resampling_pipeline
from sklearn import config_context
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from biorepro.methods import (
    AutoClassifier,
    Columns,
    Encoded,
    KNNClassifier,
    LabeledFolds,
    SelfTrainingClassifier,
    class_probabilities,
    final_step,
    fit_with,
    uses_unlabeled,
)

RNG = np.random.default_rng(0)
GROUPS = np.repeat(np.arange(30), 3)
X = RNG.normal(size=(30, 30))[GROUPS] + RNG.normal(0, 0.01, size=(90, 30))  # noise, in triplicate
Y = GROUPS % 2
AUTO = AutoClassifier(random_state=0)


def searched(estimator, **options):
    return GridSearchCV(estimator, {}, error_score="raise", **options)


@pytest.mark.parametrize(
    "wrapped",
    [
        make_pipeline(FunctionTransformer(), AUTO),
        make_pipeline("passthrough", make_pipeline(AUTO)),
        searched(make_pipeline(FunctionTransformer(), AUTO), cv=GroupKFold(2)),
        make_pipeline(FunctionTransformer(), searched(AUTO, cv=2, scoring="roc_auc")),
    ],
)
def test_groups_and_unlabeled_rows_reach_a_wrapped_estimator(wrapped):
    y = np.where(GROUPS < 24, Y, -1)
    assert uses_unlabeled(wrapped)
    model = fit_with(wrapped, Encoded(X, Columns(30)), y, GROUPS)
    expected = fit_with(AUTO, X, y, GROUPS).predict_proba(X)
    assert class_probabilities(model, Encoded(X, Columns(30)), 2) == pytest.approx(expected)
    assert isinstance(final_step(model), AutoClassifier)


def test_scikit_learns_own_routing_brings_the_groups_unasked():
    with config_context(enable_metadata_routing=True):
        scored = cross_validate(
            make_pipeline(FunctionTransformer(), AUTO),
            X,
            Y,
            cv=GroupKFold(2),
            params={"groups": GROUPS},
            return_estimator=True,
            return_indices=True,
        )
    rows = scored["indices"]["train"][0]
    expected = fit_with(AUTO, X[rows], Y[rows], GROUPS[rows]).predict_proba(X)
    assert scored["estimator"][0].predict_proba(X) == pytest.approx(expected)


def test_a_search_with_plain_folds_keeps_patients_whole():
    order = RNG.permutation(90)
    search = searched(KNNClassifier())
    assert search.fit(X[order], Y[order]).best_score_ > 0.9
    assert fit_with(search, X[order], Y[order], GROUPS[order]).best_score_ < 0.7


def test_folds_test_labeled_rows_and_train_on_no_row_of_their_patients():
    y = np.where(np.arange(90) % 3, Y, -1)
    for train, test in LabeledFolds(3).split(X, y, GROUPS):
        assert y[test].min() == 0 and y[train].min() == -1
        assert not set(GROUPS[train]) & set(GROUPS[test])


def test_a_step_that_reads_labels_is_shown_no_unlabeled_row():
    assert uses_unlabeled(make_pipeline(StandardScaler(), SelfTrainingClassifier()))
    assert not uses_unlabeled(make_pipeline(SelectKBest(), SelfTrainingClassifier()))
    assert not uses_unlabeled(make_pipeline(StandardScaler(), LogisticRegression()))


def test_a_resampler_does_not_misalign_the_groups():
    pipeline = make_resampling_pipeline(RandomOverSampler(random_state=0), AUTO)
    assert fit_with(pipeline, X, GROUPS < 10, GROUPS).predict(X).shape == (90,)


def test_a_nominal_column_stays_nominal_behind_a_transformer():
    columns = Columns.from_names(["age", "site"], {"site": ["a", "b", "c"]})
    rows = Encoded(np.column_stack([X[:, 0], GROUPS % 3]), columns)
    scaler = ColumnTransformer([("scaled", StandardScaler(), ["age"])], remainder="passthrough")
    model = fit_with(make_pipeline(scaler, KNNClassifier()), rows, Y, GROUPS)
    assert model[-1].columns_.levels == {1: ["a", "b", "c"]}
    assert isinstance(columns.decode(rows.X), pd.DataFrame)
