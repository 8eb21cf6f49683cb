"""Do the 95% intervals hold the truth? `pytest -s` prints the table of docs/evaluation.md."""

import numpy as np
import pytest
from scipy.special import ndtr

from biorepro.evaluation import Design, Plan, Predictions
from biorepro.evaluation.designs._splits import make_folds
from biorepro.evaluation.metrics._scores import score

N_RUNS = 300
SHIFT = np.array([0.9, 0.7, 0.5, 0.0, 0.0])
SHARE_SICK = 0.35


def draw(rng, n_units, grouped):
    """Two normal classes. With groups, a patient has 1 to 6 rows, which correlate at 0.8."""
    sick = rng.random(n_units) < SHARE_SICK
    units = np.repeat(np.arange(n_units), rng.integers(1, 7, n_units) if grouped else 1)
    shared = rng.normal(size=(n_units, 5))[units]
    noise = np.sqrt(0.8) * shared + np.sqrt(0.2) * rng.normal(size=shared.shape)
    return noise + np.outer(2 * sick[units] - 1, SHIFT), sick[units].astype(int), units


def nearest_mean(X, y):
    well, sick = X[y == 0].mean(axis=0), X[y == 1].mean(axis=0)
    return sick - well, (sick - well) @ (sick + well) / 2


def true_scores(weights, cut):
    sensitivity, specificity = ndtr(
        (weights @ SHIFT + np.array([-cut, cut])) / np.linalg.norm(weights)
    )
    return {
        "accuracy": SHARE_SICK * sensitivity + (1 - SHARE_SICK) * specificity,
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "sensitivity": sensitivity,
        "specificity": specificity,
    }


def held_out(X, y, folds):
    parts = []
    for number, fold in enumerate(folds):
        weights, cut = nearest_mean(X[fold.labeled], y[fold.labeled])
        n, said = len(fold.test), (X[fold.test] @ weights > cut).astype(int)
        parts.append(
            Predictions(
                row=fold.test,
                fold=np.full(n, number),
                repeat=np.full(n, fold.repeat),
                truth=y[fold.test],
                predicted=said,
                proba=np.full((n, 2), np.nan),
            )
        )
    return Predictions.join(parts)


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(
    "design",
    [Design("kfold", 5, 3), Design("loo", 60, 1), Design("test", 1, 1)],
    ids=lambda d: d.kind,
)
def test_intervals_cover_the_true_score_nine_times_in_ten(design, grouped):
    rng, hits = np.random.default_rng(0), []
    for seed in range(N_RUNS):
        X, y, units = draw(rng, 120 if design.kind == "test" else 60, grouped)
        test = units >= 60
        scored = held_out(X, y, make_folds(y, units, Plan(design=design, seed=seed), test))
        scores = score(scored, units, design, positive=1)
        truth = true_scores(*nearest_mean(X[~test], y[~test]))
        hits.append([scores[f"{k}_low"] <= v <= scores[f"{k}_high"] for k, v in truth.items()])
    coverage = dict(zip(truth, np.mean(hits, axis=0).round(3).tolist(), strict=True))
    print(f"\n{design.kind}, grouped={grouped}: {coverage}")
    assert min(coverage.values()) >= 0.9
