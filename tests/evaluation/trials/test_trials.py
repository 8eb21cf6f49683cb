import threading
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from biorepro import methods
from biorepro.data import Layout
from biorepro.evaluation import Design, Outcome, Plan, Trials, fit_final
from biorepro.evaluation.designs._splits import make_folds
from biorepro.evaluation.metrics._scores import make_card
from biorepro.evaluation.metrics._tally import Tally
from biorepro.evaluation.trials import _matrices, _measure, _trials
from biorepro.evaluation.trials._outcome import SYNTHETIC

pytestmark = pytest.mark.filterwarnings("ignore:.*none of the unlabeled rows")
PLAN = Plan(design=Design("kfold", 5, 1), seed=0, normal="c0")
METHODS = ["AutoClassifier", "OnePassKNNClassifier", "EnSSLClassifier", "TwoStageClassifier"]


def score(scored, units, design, positive):
    classes = list(map(str, range(scored.proba.shape[1])))
    card = make_card(Tally.of(scored, units, design), classes, positive)
    sizes = {"n": card.n, "n_independent": card.n_units}
    return sizes | {name: estimate.value for name, estimate in card.estimates.items()}


def scores_of(data, estimator, plan=PLAN, task="overall"):
    trials = Trials(data)
    (outcome,) = trials.run([estimator], plan)
    return score(outcome.tasks[task], trials.units, outcome.design, positive=1)


@pytest.mark.parametrize("name", [pytest.param(METHODS[0], marks=pytest.mark.slow), *METHODS[1:]])
def test_patients_with_near_identical_rows_and_random_labels_score_at_chance(make_dataset, name):
    strict, flawed = [], []
    for seed in range(10):
        rng, units = np.random.default_rng(seed), np.repeat(np.arange(20), 3)
        X = rng.normal(size=(20, 30))[units] + rng.normal(scale=0.01, size=(60, 30))
        data = make_dataset(
            X, rng.permutation(np.arange(20) % 2)[units], groups=list(map(str, units))
        )
        strict.append(scores_of(data, getattr(methods, name)())["accuracy"])
        flawed.append(
            scores_of(data, getattr(methods, name)(), replace(PLAN, grouped=False))["accuracy"]
        )
    assert np.mean(strict) == pytest.approx(0.5, abs=0.1)
    assert np.mean(flawed) > 0.75  # so the first check could have failed


@pytest.mark.slow
def test_auto_scores_at_chance_on_wide_noise(make_dataset):
    noise = [np.random.default_rng(seed).normal(size=(100, 5000)) for seed in range(5)]
    scores = [scores_of(make_dataset(X, [0, 1] * 50), methods.AutoClassifier()) for X in noise]
    assert np.mean([found["accuracy"] for found in scores]) == pytest.approx(0.5, abs=0.06)


def test_smote_before_the_split_lifts_noise_and_smote_inside_it_does_not(make_dataset):
    X = np.random.default_rng(0).normal(size=(150, 20))
    data = make_dataset(X, np.repeat([0, 1, 2], [25, 25, 100]))
    estimator = methods.TwoStageClassifier(methods.KNNClassifier())
    (strict,) = Trials(data).run([estimator], PLAN)
    (paper,) = Trials(data).run([estimator], replace(PLAN, oversample_first=True))
    assert sorted(strict.tasks["stage1"].row) == list(range(150))
    assert sorted(strict.tasks["stage2"].row) == list(range(25, 150))
    assert (paper.tasks["stage1"].row == SYNTHETIC).sum() == 100
    sound, flawed = (score(o.tasks["stage1"], np.arange(150), o.design, 1) for o in (strict, paper))
    assert sound["balanced_accuracy"] == pytest.approx(0.5, abs=0.12)
    assert flawed["balanced_accuracy"] > 0.7
    assert (flawed["n"], flawed["n_independent"]) == (250, 150)


@pytest.mark.parametrize("name", METHODS)
def test_held_out_and_hidden_labels_change_no_model(make_dataset, monkeypatch, name):
    rng, y = np.random.default_rng(0), np.arange(90) % 3
    X = rng.normal(size=(90, 6)) + y[:, None]
    plan = replace(PLAN, labeled_ratio=0.4)
    fold = next(make_folds(y, np.arange(90), plan))
    monkeypatch.setattr(_trials, "make_folds", lambda *_: [fold])

    def proba(rows):
        changed = y.copy()
        changed[rows] = (y[rows] + 1) % 3
        (outcome,) = Trials(make_dataset(X, changed)).run([getattr(methods, name)()], plan)
        return outcome.tasks["overall"].proba

    assert np.array_equal(proba([]), proba(np.r_[fold.test, fold.unlabeled]))
    assert not np.array_equal(proba([]), proba(fold.labeled))


def test_one_gram_matrix_gives_the_same_predictions_as_the_rows(make_dataset, monkeypatch):
    data = make_dataset(np.random.default_rng(0).random((60, 40)), [0, 1] * 30)
    (fast,) = Trials(data).run([methods.OnePassKNNClassifier()], PLAN)
    monkeypatch.setattr(_matrices, "MAX_GRAM_ROWS", 0)
    (slow,) = Trials(data).run([methods.OnePassKNNClassifier()], PLAN)
    assert np.array_equal(fast.tasks["overall"].predicted, slow.tasks["overall"].predicted)


def test_a_method_gives_the_same_alone_as_beside_others(make_dataset):
    y = np.arange(90) % 3
    data = make_dataset(np.random.default_rng(0).normal(size=(90, 6)) + y[:, None], y)
    family = [
        methods.EnSSLClassifier(threshold=0.7),
        methods.EnSSLClassifier(),
        methods.TriTrainingClassifier(),
    ]
    plan = replace(PLAN, labeled_ratio=0.3)
    together = [outcome.to_bytes() for outcome in Trials(data).run(family, plan)]
    assert together == [Trials(data).run([one], plan)[0].to_bytes() for one in family]


@pytest.mark.parametrize("name", ["AutoClassifier", "PanelClassifier"])
def test_folds_fitted_side_by_side_give_the_same_bytes(make_dataset, monkeypatch, name):
    y = np.arange(60) % 2
    data = make_dataset(np.random.default_rng(0).normal(size=(60, 4)) + y[:, None], y)
    estimator, plan, threads = getattr(methods, name)(), replace(PLAN, examine=True), set()
    (alone,) = Trials(data).run([estimator], plan)

    def spy(task, estimator):
        threads.add(threading.get_ident())
        return task(estimator)

    monkeypatch.setattr(_trials, "MIN_THREADED_CELLS", 0)
    monkeypatch.setattr(_trials, "_attempt", spy)
    (together,) = Trials(data).run([estimator], plan, n_threads=3)
    assert together.to_bytes() == alone.to_bytes()
    assert len(threads) > 1

    threads.clear()
    Trials(data).run([DummyClassifier()], plan, n_threads=3)  # others' estimators may share state
    assert threads == {threading.get_ident()}


def test_self_labelled_rows_are_checked_against_the_hidden_labels(make_dataset):
    y = np.arange(100) % 2
    data = make_dataset(np.random.default_rng(0).normal(size=(100, 3)) + 20 * y[:, None], y)
    (outcome,) = Trials(data).run(
        [methods.SelfTrainingClassifier()], replace(PLAN, labeled_ratio=0.25)
    )
    assert outcome.summaries == [{"self_labeled": 60, "self_labeled_right": 60}] * 5


@pytest.mark.parametrize("design", [Design("loo"), Design("kfold", 7, 2)])
def test_knowing_only_the_class_shares_gives_an_auc_of_one_half(make_dataset, design):
    data = make_dataset(np.arange(45.0)[:, None], [0, 0, 1] * 15)
    found = scores_of(data, DummyClassifier(), replace(PLAN, design=design))
    assert found["auc"] == pytest.approx(0.5)


def test_leaving_one_out_breaks_no_tie_in_favour_of_the_truth(make_dataset):
    X = np.random.default_rng(0).normal(size=(60, 2))
    data, plan = make_dataset(X, np.arange(60) % 2), replace(PLAN, design=Design("loo"))
    found = scores_of(data, KNeighborsClassifier(1), plan)
    assert found["auc"] == pytest.approx(found["balanced_accuracy"])


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_decision_function_gives_an_auc_and_no_calibration(make_dataset, run, n_classes):
    y = np.arange(90) % n_classes
    X, test = np.random.default_rng(0).normal(np.eye(3)[y]), np.arange(90) >= 45
    (row,) = run(make_dataset(X, y, test=test.tolist()), RidgeClassifier()).rows
    margins = RidgeClassifier().fit(X[~test], y[~test]).decision_function(X[test])
    truth = y[test] if n_classes == 2 else np.eye(3)[y[test]]
    assert row.scores["auc"] == pytest.approx(roc_auc_score(truth, margins))
    assert "brier" not in row.scores


def test_a_failing_method_costs_no_other_and_probabilities_are_optional(make_dataset):
    data = make_dataset(np.random.default_rng(0).normal(size=(20, 2)), [0, 1] * 10)
    failed, done = Trials(data).run([LinearSVC(C=-1), LinearSVC()], PLAN)
    assert "'C' parameter" in str(failed)
    assert np.isnan(done.tasks["overall"].proba).all()
    assert Outcome.from_bytes(done.to_bytes()).to_bytes() == done.to_bytes()


def test_the_final_model_never_sees_the_test_set(make_dataset):
    data = make_dataset(
        np.arange(6.0)[:, None], [0, 0, 0, 1, 1, -1], test=[False] * 4 + [True, False]
    )
    _, model = fit_final(DummyClassifier(), data, PLAN)
    assert model.class_prior_.tolist() == [0.75, 0.25]


@pytest.mark.parametrize("ratio", [None, 0.7, 0.2])
def test_smo_gives_the_same_on_shared_dot_products_as_on_rows(make_dataset, monkeypatch, ratio):
    rng, y = np.random.default_rng(0), np.arange(60) % 3
    X = rng.lognormal(0.3 * y[:, None], size=(60, 1100)) * rng.lognormal(0, 9, 1100)
    X[:, :2], X[7, 1:3] = 5, 1e12  # constant, constant without one row, and an outlier
    data, plan = make_dataset(X, y), replace(PLAN, labeled_ratio=ratio)
    (fast,) = Trials(data).run([methods.SMOClassifier(calibrate=True)], plan)
    monkeypatch.setattr(_matrices, "MAX_GRAM_ROWS", 0)
    (slow,) = Trials(data).run([methods.SMOClassifier(calibrate=True)], plan)
    np.testing.assert_allclose(fast.tasks["overall"].proba, slow.tasks["overall"].proba, atol=1e-3)


@pytest.mark.parametrize("name", [name for name in methods.__all__ if name.endswith("Classifier")])
def test_encoded_rows_give_the_same_as_a_dataframe(make_dataset, monkeypatch, name):
    y = np.arange(45) % 3
    X = np.random.default_rng(0).normal(y[:, None], size=(45, 4))
    X[:, 1], X[::7, :2] = np.arange(45) // 15, np.nan
    data = make_dataset(X, y, levels={"x1": ["b", "a", "c"]})
    plan = replace(PLAN, design=Design("kfold", 2, 1))
    (fast,) = Trials(data).run([getattr(methods, name)()], plan)
    monkeypatch.setattr(_matrices.Matrices, "take", lambda m, rows: m.columns.decode(X[rows]))
    (slow,) = Trials(data).run([getattr(methods, name)()], plan)
    assert fast.to_bytes() == slow.to_bytes()


def test_what_is_no_classifier_fails_by_itself(make_dataset):
    class Misspelt(DummyClassifier):
        def __init__(self, c=1):
            self.C = c

    data = make_dataset(np.random.default_rng(0).normal(size=(20, 2)), [0, 1] * 10)
    misspelt, regressor, done = Trials(data).run([Misspelt(), Ridge(), DummyClassifier()], PLAN)
    assert isinstance(misspelt, AttributeError)
    assert "no classifier" in str(regressor)
    assert isinstance(done, Outcome)


def test_the_cut_offs_target_reaches_a_classifier_inside_a_pipeline(make_dataset):
    y = np.arange(40) % 2
    data = make_dataset(np.random.default_rng(0).normal(y[:, None], size=(40, 2)), y)
    pipeline = make_pipeline(FunctionTransformer(), methods.PanelClassifier())
    _, model = fit_final(pipeline, data, replace(PLAN, positive="c0", specificity=0.9))
    assert (model[-1].positive, model[-1].specificity, model[-1].unlabeled) == (0, 0.9, -1)


def test_a_step_is_fitted_once_a_fold_and_never_to_held_out_rows(make_dataset, monkeypatch):
    y, seen = np.arange(40) % 2, []
    X = np.column_stack([np.arange(40), np.random.default_rng(0).normal(3 * y), np.zeros(40)])

    def fit_step(layout, X):
        seen.append(set(X[:, 0]))
        # The whole study's step finds one more peak, in front of the one that tells.
        kept, axis = ([2, 1], [100.0, 200.0]) if len(X) == 40 else ([1], [200.1])
        peaks = Layout(features=list(map(str, axis)), axis=axis)
        return SimpleNamespace(layout=peaks, transform=lambda X: X[:, kept])

    for module in (_matrices, _measure):
        monkeypatch.setattr(module, "fit_step", fit_step)
    monkeypatch.setattr(_matrices, "has_peaks", lambda _: True)
    trials = Trials(make_dataset(X, y))
    panel, _ = trials.run([methods.PanelClassifier(), DummyClassifier()], PLAN)
    trials.run([DummyClassifier()], PLAN)
    scored = panel.tasks["overall"]
    held_out = [set(range(40)) - rows for rows in seen if len(rows) < 40]
    assert held_out == [set(scored.row[scored.fold == fold]) for fold in range(5)]
    assert [summary["markers"] for summary in panel.summaries] == [[1]] * 5
