"""What `auto` and `panel` must both do."""

import subprocess
import sys
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.utils.estimator_checks import check_estimator

from biorepro.methods import AutoClassifier, PanelClassifier, frozen
from biorepro.methods.auto import _trees


@pytest.fixture(params=[AutoClassifier, PanelClassifier])
def model(request):
    return request.param(random_state=0)


@pytest.fixture
def few_trees(monkeypatch):
    monkeypatch.setattr(_trees, "N_TREES", 10)


def cohort(n, share=0.5, shift=0.9, seed=0):
    """Simulated markers, of which three in eight are raised in the cases."""
    y = (np.arange(n) < share * n).astype(int)
    noise = np.random.default_rng(seed).normal(size=(n, 8))
    return noise + shift * y[:, None] * (np.arange(8) < 3), y


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks_pass(model, few_trees):
    check_estimator(model)


def test_a_rare_class_is_found_and_its_probability_stays_calibrated(model):
    X, y = cohort(5000, 0.05, seed=1)
    model.fit(*cohort(600, 0.05))
    assert recall_score(y, model.predict(X), average=None).min() > 0.65
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize(("target", "label"), [("specificity", 0), ("sensitivity", 1)])
def test_a_cut_off_meets_its_target_on_new_patients(model, target, label):
    X, y = cohort(4000, seed=1)
    model.set_params(positive="case", **{target: 0.9})
    names, (X_train, y_train) = np.array(["well", "case"]), cohort(2000)
    right = model.fit(X_train, names[y_train]).predict(X) == names[y]
    assert right[y == label].mean() == pytest.approx(0.9, abs=0.025)


def test_a_marker_that_many_lack_keeps_its_weight_and_the_cut_off_its_target(model):
    def gappy(n, seed):
        X, y = cohort(n, shift=0.5, seed=seed)
        X[:, 3] += 2 * y
        X[np.random.default_rng(seed).random(n) < np.where(y, 0.25, 0.5), 3] = np.nan
        return X, y

    model.set_params(positive=1, specificity=0.9).fit(*gappy(1500, 0))
    X, y = gappy(4000, 1)
    assert np.mean(model.predict(X)[y == 0] == 0) == pytest.approx(0.9, abs=0.025)
    measured = ~np.isnan(X[:, 3])
    best = roc_auc_score(y[measured], X[measured, :4] @ [0.5, 0.5, 0.5, 2])
    assert roc_auc_score(y[measured], model.predict_proba(X[measured])[:, 1]) > best - 0.01


def test_a_cut_off_needs_one_target_a_class_and_patients(model):
    X, y = cohort(20)
    with pytest.raises(ValueError, match="positive=None is no class"):
        model.set_params(specificity=0.9).fit(X, y)
    with pytest.raises(ValueError, match="at least two patients"):
        model.set_params(positive=1).fit(X, y, groups=y)
    with pytest.raises(ValueError, match="cannot aim at both"):
        model.set_params(sensitivity=0.9).fit(X, y)


def test_score_leaves_out_unlabeled_rows(model):
    X, y = cohort(60, shift=9)
    assert model.fit(X, y).score(X, np.where(np.arange(60) % 2, y, -1)) == 1


def gap_auc(model, seed, n=240):
    """Score simulated noise whose gaps give the class away."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    X = rng.lognormal(size=(n, 8))
    X[rng.random(X.shape) < np.where(y, 0.7, 0.05)[:, None]] = np.nan
    return roc_auc_score(y, cross_val_predict(model, X, y, method="predict_proba")[:, 1])


def test_telling_gaps_teach_nothing(model):
    assert gap_auc(model, 0) < 0.6


@pytest.mark.slow
def test_telling_gaps_teach_nothing_in_many_cohorts(model):
    aucs = [gap_auc(model, seed, 600) for seed in range(1, 7)]  # so that chance stays under 0.6
    assert max(aucs) < 0.6 and np.mean(aucs) == pytest.approx(0.5, abs=0.05)


@pytest.mark.slow
def test_probabilities_have_a_calibration_slope_near_one(model):
    slopes = []
    for seed in range(5):
        X, y = cohort(600, 0.3, seed=seed)
        proba = cross_val_predict(model, X, y, method="predict_proba")[:, 1:]
        slopes.append(LogisticRegression(C=1e6).fit(logit(proba), y).coef_.item())
    assert 0.85 < np.mean(slopes) < 1.15


@pytest.mark.slow
def test_noise_in_repeated_rows_scores_at_chance(model):
    scores, groups = [], np.repeat(np.arange(20), 3)
    for seed in range(4):
        rng, y = np.random.default_rng(seed), groups % 2
        X = rng.normal(size=(20, 30))[groups] + rng.normal(0, 0.01, size=(60, 30))
        for train, test in LeaveOneGroupOut().split(X, y, groups):
            scores.append(model.fit(X[train], y[train], groups[train]).score(X[test], y[test]))
    assert np.mean(scores) == pytest.approx(0.5, abs=0.12)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kind", [AutoClassifier, PanelClassifier])
@settings(max_examples=25)
@given(
    sizes=st.lists(st.integers(1, 6), min_size=1, max_size=4),
    n_unlabeled=st.sampled_from([0, 1, 9]),
    n_groups=st.integers(1, 12),
    constant=st.booleans(),
)
def test_tiny_messy_tables_give_probabilities(kind, sizes, n_unlabeled, n_groups, constant):
    rng = np.random.default_rng(0)
    y = np.append(np.repeat(range(len(sizes)), sizes), np.full(n_unlabeled, -1))
    X = pd.DataFrame({"empty": np.full(len(y), np.nan), "same": 0.1})
    if not constant:
        X["level"] = pd.Categorical(rng.choice(["a", "b", "c", None], len(y)))
        X["marker"] = rng.choice([0, 1, 1e9, -3, np.nan], len(y))
    model = kind(unlabeled=-1, random_state=0)
    proba = model.fit(X, y, rng.integers(n_groups, size=len(y))).predict_proba(X)
    assert proba.shape == (len(y), len(sizes))
    assert proba.sum(axis=1) == pytest.approx(1)


def test_a_class_of_one_patient_can_still_be_predicted(model):
    X, y = cohort(40, shift=9)
    X[-1, 3:], y[-1] = 20, 2
    assert model.fit(X, y).score(X, y) == 1


def test_units_do_not_matter(model):
    X, y = cohort(80)
    X, units = np.exp(X), 10.0 ** np.arange(-12, 12, 3)
    expected = clone(model).fit(X, y).predict_proba(X)
    assert model.fit(X * units, y).predict_proba(X * units) == pytest.approx(expected, abs=1e-3)


def arrays_of(part):
    if is_dataclass(part):
        assert type(part).__name__ in frozen.__all__
        part = [getattr(part, field.name) for field in fields(part)]
    if isinstance(part, list):
        return [array for item in part for array in arrays_of(item)]
    assert type(part) in (np.ndarray, int, float, type(None))
    return [part] if isinstance(part, np.ndarray) else []


@pytest.mark.parametrize("width", [7, 301])
def test_the_predictor_is_plain_and_has_nothing_for_each_patient(model, width):
    X, y = np.random.default_rng(0).normal(size=(53, width)), np.arange(53) % 2
    for array in arrays_of(model.fit(X, y).predictor_):
        assert 53 not in array.shape
        assert array.ndim == 1 or array.shape[1] in (2, 200)  # one for each class, or wave
        assert np.isin(array, X).sum() <= width  # at most each column's median


def test_a_forest_that_runs_in_a_circle_is_refused():
    forest = AutoClassifier(random_state=0).fit(*cohort(40)).predictor_.members[0]
    with pytest.raises(ValueError, match="circle"):
        replace(forest, left=np.zeros_like(forest.left))


def test_a_predictor_needs_numpy_alone():
    code = "import sys, biorepro.methods.frozen; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "scipy", "pandas", "numba"} & set(loaded)
