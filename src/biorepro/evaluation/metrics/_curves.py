"""What probabilities say beyond the decision: ROC curves, calibration and net benefit."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from biorepro.evaluation._study import Design
from biorepro.evaluation.metrics._scores import class_shares
from biorepro.evaluation.metrics._tally import Tally
from biorepro.evaluation.trials._outcome import Predictions
from biorepro.evaluation.trials._reliance import brier_scores

ROC_GRID = np.linspace(0, 1, 51)
N_CALIBRATION_BINS = 10
CERTAIN = 1e-6  # a probability's least distance from 0 and 1, where the logit has no value
MAX_NEWTON_STEPS, CONVERGED = 30, 1e-6
THRESHOLDS = np.arange(1, 100) / 100
RARE = 0.05  # below this prevalence, the thresholds of interest lie under 1% too
RARE_THRESHOLDS = np.append(THRESHOLDS[:9] / 10, THRESHOLDS)


@dataclass(frozen=True)
class DecisionCurve:
    """The net benefit of acting on each patient whose risk reaches a threshold (Vickers 2006)."""

    positive: str
    prevalence: float
    thresholds: np.ndarray
    model: np.ndarray
    treat_all: np.ndarray


def roc_curve(scored: Predictions, design: Design, positive: int) -> np.ndarray | None:
    """Give the sensitivity at each false-positive rate of `ROC_GRID`, averaged over the folds."""
    tally = Tally.of(scored, np.arange(scored.row.max() + 1), design)
    if np.isnan(tally.ranking).any():
        return None
    sick, curves = scored.truth == positive, []
    for stratum in np.unique(tally.stratum):
        rows = tally.stratum == stratum
        if sick[rows].any() and not sick[rows].all():
            both = [ranks[rows, positive] for ranks in (tally.ranking, tally.lenient)]
            curves += [np.interp(ROC_GRID, *_roc_points(ranks, sick[rows])) for ranks in both]
    return np.mean(curves, axis=0) if curves else None


def calibration_curve(scored: Predictions, positive: int | None) -> np.ndarray | None:
    """Give rows of (mean stated probability, observed share, samples), one for each bin.

    The probability is the positive class's or, without one, the predicted class's.
    """
    if np.isnan(scored.proba).any():
        return None
    label = scored.predicted if positive is None else np.full(len(scored.row), positive)
    stated = scored.proba[np.arange(len(label)), label]
    bins = np.minimum((stated * N_CALIBRATION_BINS).astype(int), N_CALIBRATION_BINS - 1)
    bins = np.unique(bins, return_inverse=True)[1]
    sizes = np.bincount(bins)
    means = [np.bincount(bins, values) / sizes for values in (stated, scored.truth == label)]
    return np.column_stack([*means, sizes / len(np.unique(scored.repeat))])


def calibration_scores(scored: Predictions, positive: int | None) -> dict[str, float]:
    """Give the Brier score, and the calibration slope and intercept where they are finite.

    The intercept is fitted with the slope held at 1. Both are the positive class's, or else the
    second of two classes', or else the mean of all classes'.
    """
    if np.isnan(scored.proba).any():
        return {}
    n_classes = scored.proba.shape[1]
    if positive is not None:
        labels = [positive]
    else:
        labels = [1] if n_classes == 2 else np.unique(scored.truth).tolist()
    slopes, intercepts, ones = [], [], np.ones((len(scored.row), 1))
    for label in labels:
        odds = logit(np.clip(scored.proba[:, label], CERTAIN, 1 - CERTAIN))
        sick = scored.truth == label
        overlap = _overlap(odds[sick], odds[~sick])  # without it, the slope is infinite
        slopes.append(_logistic(np.column_stack([ones, odds]), sick, 0)[1] if overlap else np.nan)
        both_sides = sick.any() and not sick.all()
        intercepts.append(_logistic(ones, sick, odds)[0] if both_sides else np.nan)
    scores = {
        "brier": brier_scores(scored.proba, scored.truth).mean(),
        "calibration_slope": np.mean(slopes),
        "calibration_intercept": np.mean(intercepts),
    }
    return {name: float(value) for name, value in scores.items() if np.isfinite(value)}


def decision_curve(
    tally: Tally, positive: int, name: str, prevalence: float | None
) -> DecisionCurve | None:
    """Give the net benefit in the cohort, or with the risks moved to another prevalence."""
    risk, sick = tally.scored.proba[:, positive], tally.scored.truth == positive
    if np.isnan(risk).any() or sick.all() or not sick.any():
        return None
    share = float(class_shares(tally, positive, None)[positive])
    if prevalence is not None:
        risk = expit(logit(np.clip(risk, 0, 1)) + logit(prevalence) - logit(share))
        share = prevalence
    thresholds = RARE_THRESHOLDS if share < RARE else THRESHOLDS
    treated = risk[:, None] >= thresholds
    found, needless = (
        np.average(treated[side], axis=0, weights=tally.weight[side]) for side in (sick, ~sick)
    )
    harm = (1 - share) * thresholds / (1 - thresholds)
    return DecisionCurve(name, share, thresholds, share * found - harm * needless, share - harm)


def _roc_points(values: np.ndarray, sick: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rank = np.unique(-values, return_inverse=True)[1]
    false, true = (np.r_[0, np.cumsum(np.bincount(rank, side))] for side in (~sick, sick))
    return false / false[-1], true / true[-1]


def _overlap(first: np.ndarray, second: np.ndarray) -> bool:
    if not len(first) or not len(second):
        return False
    return bool(first.min() < second.max() and second.min() < first.max())


def _logistic(X: np.ndarray, y: np.ndarray, offset: np.ndarray | float) -> np.ndarray:
    """Fit an unpenalised logistic regression by Newton's method, or give NaN."""

    def loss(coef: np.ndarray) -> float:
        odds = X @ coef + offset
        return float(np.sum(np.logaddexp(0, odds) - y * odds))

    coef = np.zeros(X.shape[1])
    for _ in range(MAX_NEWTON_STEPS):
        p = expit(X @ coef + offset)
        step = np.linalg.lstsq(X.T * (p * (1 - p)) @ X, X.T @ (y - p))[0]
        before = loss(coef)
        while np.abs(step).max() > CONVERGED and loss(coef + step) > before:
            step /= 2  # a whole step overshoots where the probabilities are near 0 or 1
        coef += step
        if np.abs(step).max() <= CONVERGED:
            return coef
    return np.full(X.shape[1], np.nan)
