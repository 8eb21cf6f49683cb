"""Do the 95% intervals hold the truth? `pytest -s` prints the table of docs/evaluation.md."""

import numpy as np
import pytest
from scipy.special import expit, logit, ndtr

from biorepro.evaluation import Design, Plan, Predictions, Trials
from biorepro.evaluation.designs._splits import make_folds
from biorepro.evaluation.findings._existing_tests import _column_area
from biorepro.evaluation.metrics._auc import class_area
from biorepro.evaluation.metrics._curves import calibration_scores
from biorepro.evaluation.metrics._scores import make_card
from biorepro.evaluation.metrics._tally import Tally
from biorepro.methods import AutoClassifier, PanelClassifier

pytestmark = pytest.mark.slow

N_RUNS = 300
SHIFT = np.array([0.9, 0.7, 0.5, 0.0, 0.0])
STRENGTHS = (1, 0.5, 0)  # of that shift, in turn: AUCs of about 0.95, 0.8 and 0.5
SHARE_SICK = 0.35


def draw(rng, n_units, grouped, shift):
    """Two normal classes. With groups, a patient has 1 to 6 rows, which correlate at 0.8."""
    sick = rng.random(n_units) < SHARE_SICK
    units = np.repeat(np.arange(n_units), rng.integers(1, 7, n_units) if grouped else 1)
    shared = rng.normal(size=(n_units, 5))[units]
    noise = np.sqrt(0.8) * shared + np.sqrt(0.2) * rng.normal(size=shared.shape)
    return noise + np.outer(2 * sick[units] - 1, shift), sick[units].astype(int), units


def nearest_mean(X, y):
    well, sick = X[y == 0].mean(axis=0), X[y == 1].mean(axis=0)
    return sick - well, (sick - well) @ (sick + well) / 2


def true_scores(weights, cut, shift):
    length = np.linalg.norm(weights)
    sensitivity, specificity = ndtr((weights @ shift + np.array([-cut, cut])) / length)
    auc, first_column = ndtr(np.sqrt(2) * np.array([weights @ shift / length, shift[0]]))
    return {
        "accuracy": SHARE_SICK * sensitivity + (1 - SHARE_SICK) * specificity,
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "auc": auc,
        "gain": auc - first_column,
    }


def held_out(X, y, folds):
    parts = []
    for number, fold in enumerate(folds):
        weights, cut = nearest_mean(X[fold.labeled], y[fold.labeled])
        odds = X[fold.test] @ weights - cut
        risk = expit(odds + logit(y[fold.labeled].mean()))
        parts.append(
            Predictions(
                row=fold.test,
                fold=np.full(len(odds), number),
                repeat=np.full(len(odds), fold.repeat),
                truth=y[fold.test],
                predicted=(odds > 0).astype(int),
                proba=np.column_stack([1 - risk, risk]),
            )
        )
    return Predictions.join(parts)


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(
    "design",
    [Design("kfold", 5, 3), Design("loo", 60, 1), Design("test", 1, 1)],
    ids=lambda d: d.kind,
)
def test_intervals_cover_the_true_scores(design, grouped):
    rng, hits = np.random.default_rng(0), []
    for seed in range(N_RUNS):
        shift = SHIFT * STRENGTHS[seed % len(STRENGTHS)]
        X, y, units = draw(rng, 120 if design.kind == "test" else 60, grouped, shift)
        test = units >= 60
        scored = held_out(X, y, make_folds(y, units, Plan(design=design, seed=seed), test))
        tally = Tally.of(scored, units, design).by_patient()
        card = make_card(tally, ["well", "sick"], 1)
        found = card.estimates | {"gain": card.area.gain_over(_column_area(tally, X[:, 0], 1))[0]}
        truth = true_scores(*nearest_mean(X[~test], y[~test]), shift)
        hits.append([found[name].low <= value <= found[name].high for name, value in truth.items()])
    coverage = dict(zip(truth, np.mean(hits, axis=0).round(3).tolist(), strict=True))
    print(f"\n{design.kind}, grouped={grouped}: {coverage}")
    assert min(coverage.values()) >= 0.9
    assert min(coverage["auc"], coverage["gain"]) >= 0.93


def run_once(make_dataset, estimator, seed, shift, **plan):
    X, y, units = draw(np.random.default_rng(seed), 300, False, shift)
    plan = Plan(design=Design("kfold", 5, 1), seed=seed, **plan)
    (outcome,) = Trials(make_dataset(X, y)).run([estimator], plan)
    return Tally.of(outcome.tasks["overall"], units, outcome.design)


@pytest.mark.parametrize("estimator", [AutoClassifier(), PanelClassifier()], ids=str)
def test_held_out_probabilities_are_calibrated(make_dataset, estimator):
    tallies = [run_once(make_dataset, estimator, seed, SHIFT / 2) for seed in range(8)]
    slope = np.mean([calibration_scores(t.scored, 1)["calibration_slope"] for t in tallies])
    print(f"\n{estimator}: calibration slope {slope:.2f}")
    assert 0.85 <= slope <= 1.15


def test_a_panel_with_a_chosen_cut_off_scores_at_chance_on_noise(make_dataset):
    target = {"positive": "c1", "specificity": 0.9}
    tallies = [run_once(make_dataset, PanelClassifier(), s, 0 * SHIFT, **target) for s in range(20)]
    cards = [make_card(tally, ["well", "sick"], 1) for tally in tallies]
    balanced = np.mean([card.estimates["balanced_accuracy"].value for card in cards])
    auc = np.mean([class_area(tally, 1).value for tally in tallies])
    print(f"\nnoise: balanced accuracy {balanced:.3f}, AUC {auc:.3f}")
    assert (balanced, auc) == pytest.approx((0.5, 0.5), abs=0.03)
