import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from biorepro.methods import (
    CFSSelector,
    DecisionStumpClassifier,
    NaiveBayesClassifier,
    TwoStageClassifier,
    shared_fits,
)
from biorepro.methods.papers import _two_stage


def cohort(sizes=(20, 50, 111)):
    """Column 0 marks class 1, the normal one, and column 1 tells the other classes apart."""
    rng, y = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    X = rng.normal(size=(len(y), 4))
    X[:, 0] += 9 * (y == 1)
    X[:, 1] += 9 * np.where(y == 1, rng.choice(y[y != 1], len(y)), y)
    return X, y


def messy(X):
    table = pd.DataFrame(X, columns=list("abcd")).assign(empty=np.nan)
    table.loc[::4, "c"] = np.nan
    return table.assign(sex=pd.Categorical(np.resize(["f", "m", None], len(X))))


def expected_failures(estimator):
    return {"check_classifiers_train": "the hard cascade is not always the most probable class"}


@parametrize_with_checks([TwoStageClassifier()], expected_failed_checks=expected_failures)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("sizes", [(9, 30), (20, 50, 111), (3, 30, 12, 7)])
def test_the_cascade_finds_every_class(sizes):
    X, y = cohort(sizes)
    names = np.array(["benign", "healthy", "malignant", "other"])[y]
    model = TwoStageClassifier(normal="healthy", random_state=0).fit(messy(X), names)
    assert (model.predict(messy(X)) == names).all()
    assert (model.predict_proba(messy(X)).argmax(axis=1) == y).all()
    widths = [proba.shape[1] for proba in model.stage_proba(messy(X))]
    assert widths == ([2] if len(sizes) == 2 else [2, len(sizes) - 1])


def test_predict_is_the_hard_cascade():
    X, y = cohort((35, 40, 25))
    model = TwoStageClassifier(DummyClassifier(), normal=1, smote_percent=(0, 0)).fit(X, y)
    assert model.predict_proba(X[:1])[0] == pytest.approx([0.35, 0.4, 0.25])
    assert model.predict(X[:1]) == 0  # 60% abnormal


@pytest.mark.parametrize(
    ("percent", "counts"), [((150, 450), [[125, 131], [110, 111]]), (None, [[131] * 2, [111] * 2])]
)
def test_oversampled_stages_have_the_papers_sizes(percent, counts):
    X, y = cohort()
    model = TwoStageClassifier(normal=1, smote_percent=percent, random_state=0)
    stages = model.oversampled_stages(messy(X), y)
    assert not hasattr(model, "columns_")
    assert [np.bincount(labels).tolist() for _, labels, _ in stages] == counts
    for (table, labels, rows), truth, n in zip(stages, [y != 1, y == 2], [181, 131], strict=True):
        real = rows[rows >= 0]
        assert len(real) == n
        assert table[rows >= 0].equals(messy(X).iloc[real].reset_index(drop=True))
        assert (labels[rows >= 0] == truth[real]).all()


def test_the_stage_estimator_on_the_stage_tables_is_the_cascade():
    X, y = cohort()
    model = TwoStageClassifier(normal=1, selector=SelectKBest(k=1), random_state=0).fit(X, y)
    assert model.summary_ == {"stage1_features": [0], "stage2_features": [1]}
    for j, (table, labels, _) in enumerate(model.oversampled_stages(X, y)):
        stage = model.stage_estimator().fit(table, labels)
        assert stage.summary_ == {"features": [j]}
        assert stage.predict_proba(X) == pytest.approx(model.stage_proba(X)[j])


def test_a_selector_that_keeps_nothing_leaves_the_class_shares():
    X, y = cohort()
    model = TwoStageClassifier(LogisticRegression(), selector=SelectKBest(k=0)).fit(X, y)
    assert model.stage_proba(X)[0] == pytest.approx(0.5)


def test_noise_scores_at_chance_unless_smote_comes_before_the_split():
    X, y = np.random.default_rng(0).normal(size=(200, 10)), np.repeat([0, 1], [160, 40])
    model = TwoStageClassifier(KNeighborsClassifier(1), random_state=0)
    options = {"scoring": "balanced_accuracy", "cv": StratifiedKFold(shuffle=True, random_state=0)}
    [(table, labels, _)] = model.oversampled_stages(X, y)
    assert cross_val_score(model, X, y, **options).mean() == pytest.approx(0.5, abs=0.1)
    assert cross_val_score(model.stage_estimator(), table, labels, **options).mean() > 0.75


def test_shared_fits_oversample_and_select_once_with_the_same_results(monkeypatch):
    X, y = cohort()
    models = [
        TwoStageClassifier(base, normal=1, selector=selector, random_state=0)
        for base in (NaiveBayesClassifier(), DecisionStumpClassifier())
        for selector in (None, CFSSelector())
    ]
    alone = [model.fit(messy(X), y).predict_proba(messy(X)) for model in models]
    calls = []
    for owner, name in (_two_stage, "oversample"), (_two_stage.StageClassifier, "_select"):
        original = getattr(owner, name)

        def counted(*args, name=name, original=original, **options):
            calls.append(name)
            return original(*args, **options)

        monkeypatch.setattr(owner, name, counted)
    with shared_fits():
        together = [model.fit(messy(X), y).predict_proba(messy(X)) for model in models]
    assert calls == ["oversample"] * 2 + ["_select"] * 2
    np.testing.assert_array_equal(together, alone)


@pytest.mark.parametrize("sizes", [(1, 1, 1), (1, 9, 2)])
def test_classes_may_have_one_row(sizes):
    X, y = cohort(sizes)
    model = TwoStageClassifier(KNeighborsClassifier(1), normal=1).fit(X, y)
    assert (model.predict(X) == y).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"normal": "well"}, "normal='well' is not a class.*0, 1, 2"),
        ({"smote_percent": [150]}, "two percentages"),
        ({"smote_percent": [150, -1]}, "two percentages"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        TwoStageClassifier(**options).fit(*cohort())
