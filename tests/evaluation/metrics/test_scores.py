from dataclasses import astuple

import numpy as np
import pytest
from scipy import optimize, special, stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from biorepro.evaluation import (
    Design,
    Outcome,
    Predictions,
    Study,
    calibration_curve,
    wilson_interval,
)
from biorepro.evaluation.metrics import _intervals
from biorepro.evaluation.metrics._scores import make_card
from biorepro.evaluation.metrics._tally import Tally

TEST = Design("test", 1, 1)


def predictions(truth, predicted, proba=None, fold=0):
    n = len(truth)
    return Predictions(
        row=np.arange(n),
        fold=np.broadcast_to(fold, n),
        repeat=np.zeros(n, int),
        truth=np.asarray(truth),
        predicted=np.asarray(predicted),
        proba=np.full((n, 2), np.nan) if proba is None else proba,
    )


def right_where(correct, **rest):
    return predictions(np.ones(len(correct), int), np.asarray(correct, int), **rest)


def accuracy_interval(scored, units, design):
    return astuple(_intervals.share_right(Tally.of(scored, units, design)))[1:]


def paired_test(ours, theirs, units, design):
    gain, p_value = _intervals.paired_test(*(Tally.of(p, units, design) for p in (ours, theirs)))
    return gain.value, (gain.low, gain.high), p_value


def test_scores_equal_scikit_learns(given):
    rng = np.random.default_rng(0)
    y = rng.choice(3, 200, p=[0.5, 0.3, 0.2])
    votes = rng.integers(1, 5, (200, 3)) + 2 * np.eye(3)[y]  # with many ties
    proba = votes / votes.sum(axis=1, keepdims=True)
    said = proba.argmax(axis=1)
    found = given(y, proba, Study(positive="c2")).rows[0].scores
    expected = {
        "accuracy": metrics.accuracy_score(y, said),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, said),
        "precision": metrics.precision_score(y, said, average="weighted"),
        "recall": metrics.recall_score(y, said, average="weighted"),
        "mcc": metrics.matthews_corrcoef(y, said),
        "auc": metrics.roc_auc_score(y, proba, multi_class="ovr"),
        "sensitivity": metrics.recall_score(y == 2, said == 2),
        "specificity": metrics.recall_score(y != 2, said != 2),
        "ppv": metrics.precision_score(y == 2, said == 2),
        "npv": metrics.precision_score(y != 2, said != 2),
        "brier": metrics.brier_score_loss(y, proba),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("right", [0, 7, 20])
def test_wilson_equals_scipys(right):
    expected = stats.binomtest(right, 20).proportion_ci(method="wilson")
    assert wilson_interval(right / 20, 20) == pytest.approx(tuple(expected))


def test_repeated_folds_take_the_nadeau_bengio_variance():
    shares = np.array([0.6, 0.7, 0.8, 0.9, 0.5])
    correct = (np.arange(100) < 100 * shares[:, None]).ravel()
    scored = right_where(correct, fold=np.repeat(np.arange(5), 100))
    half = stats.t.ppf(0.975, 4) * np.sqrt((1 / 5 + 1 / 4) * shares.var(ddof=1))
    found = accuracy_interval(scored, np.arange(500), Design("kfold", 5, 1))
    assert found == pytest.approx((0.7 - half, 0.7 + half))


def test_a_perfect_score_on_few_patients_keeps_a_wide_interval():
    found = accuracy_interval(right_where([1] * 300), np.arange(300) // 30, TEST)
    assert found == pytest.approx(wilson_interval(1.0, 10))


def test_more_seeds_do_not_increase_n():
    scored = predictions(
        [0, 1] * 10, [0, 1, 1, 1] * 5, np.random.default_rng(0).dirichlet([1, 1], 20)
    )
    one = Outcome(design=TEST, grouped=True, tasks={"overall": scored}, summaries=[])
    alone, joined = (
        make_card(Tally.of(scored, np.arange(20), TEST), ["a", "b"], 1)
        for scored in (Outcome.join([one] * k).tasks["overall"] for k in (1, 3))
    )
    assert joined.n == alone.n
    for name, estimate in alone.estimates.items():
        assert astuple(joined.estimates[name]) == pytest.approx(astuple(estimate))


@pytest.mark.parametrize(("wins", "losses"), [(9, 2), (4, 0), (0, 0), (90, 60)])
def test_the_paired_test_on_single_samples_is_mcnemars(wins, losses):
    ours = right_where([1] * wins + [0] * losses + [1] * 30)
    theirs = right_where([0] * wins + [1] * losses + [1] * 30)
    n = wins + losses + 30
    gain, (low, high), p_value = paired_test(ours, theirs, np.arange(n), TEST)
    assert low < gain == pytest.approx((wins - losses) / n)
    assert gain < high
    exact = stats.binomtest(wins, wins + losses).pvalue if wins else 1
    assert p_value == pytest.approx(exact, abs=0.008)


def test_many_rows_of_one_patient_are_one_piece_of_evidence():
    ours, theirs = right_where([1] * 200), right_where([0] * 20 + [1] * 180)
    assert paired_test(ours, theirs, np.arange(200) // 20, TEST)[2] == 1


def test_calibration_sets_stated_against_observed():
    proba = np.array([[0.9, 0.1]] * 4 + [[0.2, 0.8]] * 2)
    curve = calibration_curve(predictions([0, 0, 0, 1, 1, 1], proba.argmax(axis=1), proba), 1)
    assert curve == pytest.approx(np.array([[0.1, 0.25, 4], [0.8, 1, 2]]))


def test_steady_folds_cannot_make_a_dozen_patients_conclusive():
    fold = np.arange(12) % 5
    ours, theirs = right_where([1] * 12, fold=fold), right_where([0] * 6 + [1] * 6, fold=fold)
    assert paired_test(ours, theirs, np.arange(12), Design("kfold", 5, 1))[2] >= 0.028


def test_calibration_equals_a_logistic_regression_on_the_stated_odds(given):
    rng = np.random.default_rng(0)
    odds = rng.normal(scale=2, size=400)
    y = (rng.random(400) < special.expit(0.5 * odds - 1)).astype(int)
    found = given(y, special.expit(odds)).rows[0].scores
    slope = LogisticRegression(C=1e9, tol=1e-9).fit(odds[:, None], y).coef_[0, 0]
    intercept = optimize.brentq(lambda a: np.sum(special.expit(odds + a) - y), -9, 9)
    assert found["calibration_slope"] == pytest.approx(slope, abs=1e-4)
    assert found["calibration_intercept"] == pytest.approx(intercept, abs=1e-4)
    assert found["brier"] == pytest.approx(metrics.brier_score_loss(y, special.expit(odds)))


def test_classes_that_the_probabilities_separate_have_no_calibration_slope(given):
    assert "calibration_slope" not in given([0, 0, 1, 1], [0.1, 0.2, 0.7, 1]).rows[0].scores


def test_a_prevalence_changes_the_predictive_values_and_nothing_else(given):
    y, risk = np.repeat([1, 1, 0, 0], [40, 10, 5, 45]), np.repeat([1, 0, 1, 0], [40, 10, 5, 45])
    cohort = given(y, risk).rows[0].scores
    screening = given(y, risk, Study(positive="c1", prevalence=0.01)).rows[0].scores
    assert screening["ppv"] == pytest.approx(0.008 / (0.008 + 0.099))
    assert screening["npv"] == pytest.approx(0.891 / (0.891 + 0.002))
    assert {key[:3] for key in cohort if cohort[key] != screening[key]} == {"ppv", "npv"}


def test_no_false_alarm_in_a_small_cohort_does_not_promise_none_in_screening(given):
    y = np.arange(100) % 2
    scores = given(y, y, Study(positive="c1", prevalence=0.01)).rows[0].scores
    assert scores["ppv"] == 1
    assert scores["ppv_low"] < 0.2


# From the package dcurves 1.1.7. At the other prevalence, it was given the risks moved to that.
@pytest.mark.parametrize(
    ("prevalence", "model", "treat_all"),
    [
        (None, [0.502632, 0.45625, 0.35, 0.2], [0.526316, 0.4375, 0.1, -1.25]),
        (0.2, [0.165178, 0.123232, 0.063636, 0.018182], [0.157895, 0.0, -0.6, -3.0]),
    ],
)
def test_net_benefit_equals_dcurves(given, prevalence, model, treat_all):
    risk = (np.arange(40) + 0.5) / 40
    y = (np.arange(40) * 7 % 10 / 10 < risk).astype(int)
    curve = given(y, risk, Study(positive="c1", prevalence=prevalence)).decision_curve
    at = np.isin(curve.thresholds, [0.05, 0.2, 0.5, 0.8])
    assert curve.model[at] == pytest.approx(model, abs=1e-6)
    assert curve.treat_all[at] == pytest.approx(treat_all, abs=1e-6)
