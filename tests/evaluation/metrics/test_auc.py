from dataclasses import astuple

import numpy as np
import pytest
from scipy import special, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_score

from biorepro.evaluation import Design, roc_curve

Z = stats.norm.ppf(0.975)


def delong(y, *tests):
    """The AUCs and their covariance, pair by pair as in DeLong et al. (1988)."""
    order = [(np.sign(t[y == 1, None] - t[y == 0]) + 1) / 2 for t in tests]
    cases, controls = ([pairs.mean(axis=axis) for pairs in order] for axis in (1, 0))
    covariance = np.cov(cases) / np.sum(y == 1) + np.cov(controls) / np.sum(y == 0)
    return np.mean(cases, axis=1), covariance


@pytest.fixture
def cohort():
    rng = np.random.default_rng(0)
    y = (rng.random(300) < 0.4).astype(int)
    marker = rng.normal(y).round(1)  # with ties
    return y, marker, special.expit(marker + rng.normal(y)).round(2)


def test_an_auc_and_its_interval_are_delongs(given, cohort):
    y, _, risk = cohort
    (auc,), variance = delong(y, risk)
    found = given(y, risk).rows[0].card.estimates["auc"]
    assert (found.value, found.high) == pytest.approx((auc, auc + Z * np.sqrt(variance)))
    assert -0.01 < found.low - (auc - Z * np.sqrt(variance)) <= 1e-9  # the score interval's side


@pytest.mark.parametrize("sign", [1, -1])
def test_a_gain_over_a_column_is_delongs_on_the_patients_who_have_it(given, cohort, sign):
    y, marker, risk = cohort
    column = [None] * 100 + (sign * marker[100:]).tolist()
    (found,) = given(y, risk, compare={"today": column}).column_comparisons
    aucs, covariance = delong(y[100:], risk[100:], marker[100:])
    gain, error = aucs[0] - aucs[1], np.sqrt([1, -1] @ covariance @ [1, -1])
    assert (found.n, found.higher) == (200, sign == 1)
    assert [found.model_auc.value, found.column_auc.value] == pytest.approx(aucs)
    t = stats.t(y[100:].sum() - 1)
    assert astuple(found.gain) == pytest.approx((gain, *(gain + error * t.ppf([0.025, 0.975]))))
    assert found.p_value == pytest.approx(2 * t.sf(gain / error))


def test_copies_of_a_patients_row_do_not_narrow_the_interval(given, cohort):
    y, _, risk = cohort
    copies = np.repeat(np.arange(300), 1 + np.arange(300) % 4)
    once = given(y, risk).rows[0]
    often = given(y[copies], risk[copies], groups=list(map(str, copies))).rows[0]
    assert astuple(often.card.estimates["auc"]) == pytest.approx(
        astuple(once.card.estimates["auc"])
    )


def test_a_perfect_auc_on_few_patients_keeps_a_wide_interval(given):
    scores = given([0] * 5 + [1] * 5, np.linspace(0, 1, 10)).rows[0].scores
    assert scores["auc"] == 1
    assert 0.5 < scores["auc_low"] < 0.8


def test_the_auc_of_folds_is_their_mean(make_dataset, run):
    y = np.arange(93) % 3
    X = np.random.default_rng(0).normal(np.eye(3)[y])
    (row,) = run(make_dataset(X, y), LogisticRegression(), examine=False).rows
    folds = PredefinedSplit(row.predictions.fold[np.argsort(row.predictions.row)])
    expected = cross_val_score(LogisticRegression(), X, y, cv=folds, scoring="roc_auc_ovr")
    assert row.scores["auc"] == pytest.approx(expected.mean())


def test_leave_one_out_has_an_auc_and_a_curve(make_dataset, run):
    y = np.arange(40) % 2
    X = np.random.default_rng(0).normal(1.5 * y[:, None])
    (row,) = run(make_dataset(X, y), LogisticRegression(), design=Design("loo")).rows
    assert row.scores["auc"] == pytest.approx(roc_auc_score(y, X[:, 0]), abs=0.03)
    assert row.scores["auc_low"] < row.scores["auc"] < row.scores["auc_high"]
    curve = roc_curve(row.predictions, row.design, 1)
    assert curve.mean() == pytest.approx(row.scores["auc"], abs=0.03)
