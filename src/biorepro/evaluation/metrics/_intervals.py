"""95% intervals and paired tests that fit the design."""

from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from biorepro.evaluation._study import Design
from biorepro.evaluation.trials._outcome import SYNTHETIC, Predictions

Interval = tuple[float, float]

Z = float(ndtri(0.975))
N_RESAMPLES = 2000
N_SIGN_FLIPS = 20_000
MAX_RESAMPLED = 100  # past this many disagreeing units, sign flips follow the normal curve


def wilson_interval(share: float, n: float) -> Interval:
    """Give Wilson's interval for a share of `n` independent samples.

    >>> [round(limit, 3) for limit in wilson_interval(1.0, 20)]
    [0.839, 1.0]
    """
    centre = share + Z**2 / (2 * n)
    spread = Z * np.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2))
    low, high = (float((centre + sign * spread) / (1 + Z**2 / n)) for sign in (-1, 1))
    return max(0.0, min(low, share)), min(1.0, max(high, share))


def accuracy_interval(scored: Predictions, units: np.ndarray, design: Design) -> Interval:
    """Give an interval for the share of right answers.

    It spans Wilson's interval on the independent units, the Nadeau-Bengio interval if there are
    repeated folds, and a bootstrap of whole units if a unit has several samples.
    """
    correct, real = scored.correct, scored.row != SYNTHETIC
    share, unit = float(correct.mean()), units[scored.row[real]]
    n_units = len(np.unique(unit))
    intervals = [wilson_interval(share, n_units)]
    if design.kind == "kfold":
        error, freedom = _corrected_error(correct, scored.fold, design)
        half = float(stdtrit(freedom, 0.975)) * error
        intervals.append((share - half, share + half))
    if n_units < len(np.unique(scored.row[real])):
        intervals.append(_resample_units(correct[real], unit))
    return max(0.0, min(low for low, _ in intervals)), min(1.0, max(high for _, high in intervals))


def balanced_interval(recalls: np.ndarray, intervals: list[Interval], n_units: int) -> Interval:
    """Combine the classes' own intervals (Zou and Donner's method of variance recovery)."""
    mean = float(recalls.mean())
    below, above = np.linalg.norm(np.array(intervals) - recalls[:, None], axis=0) / len(recalls)
    low, high = wilson_interval(mean, n_units)
    return max(0.0, min(low, mean - below)), min(1.0, max(high, mean + above))


def paired_test(
    ours: Predictions, theirs: Predictions, units: np.ndarray, design: Design
) -> tuple[float, Interval, float]:
    """Compare two methods on the same rows: the gain in accuracy, its interval and a p-value.

    Each unit's total difference has its sign flipped at random, which for single samples is
    McNemar's exact test. Repeated folds also take the corrected t-test, and the larger p-value.
    """
    gains = ours.correct - theirs.correct
    gain = float(gains.mean())
    # A synthetic row has no unit: it is known by its fold, which holds it alone.
    unit = np.where(ours.row == SYNTHETIC, -1 - ours.fold, units[ours.row])
    totals, sizes = _totals(gains, unit)
    p_value = _flip_signs(totals)
    if design.kind == "kfold":
        error, freedom = _corrected_error(gains, ours.fold, design)
        if error:
            p_value = max(p_value, 2 * float(stdtr(freedom, -abs(gain) / error)))
    else:
        freedom = max(len(totals) - 1, 1)
        error = float(np.linalg.norm(totals - gain * sizes) / sizes.sum())
        error *= np.sqrt(len(totals) / freedom)
    # Methods that happen to agree on every sample may still differ on the next.
    half = max(float(stdtrit(freedom, 0.975) * error), wilson_interval(0.0, len(totals))[1])
    return gain, (max(-1.0, gain - half), min(1.0, gain + half)), p_value


def holm(p_values: np.ndarray) -> np.ndarray:
    """Correct p-values for being one of many.

    >>> holm(np.array([0.01, 0.04, 0.03])).tolist()
    [0.03, 0.06, 0.06]
    """
    order = np.argsort(p_values)
    steps = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(steps, 1)[np.argsort(order)]


def _totals(values: np.ndarray, by: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    index = np.unique(by, return_inverse=True)[1]
    return np.bincount(index, values), np.bincount(index)


def _corrected_error(values: np.ndarray, fold: np.ndarray, design: Design) -> tuple[float, int]:
    """Nadeau and Bengio's standard error, which allows for overlapping training sets."""
    scores = np.divide(*_totals(values, fold))
    if len(scores) < 2:
        return 0.0, 1
    variance = (1 / len(scores) + 1 / (design.n_splits - 1)) * scores.var(ddof=1)
    return float(np.sqrt(variance)), len(scores) - 1


def _resample_units(values: np.ndarray, unit: np.ndarray) -> Interval:
    totals, sizes = _totals(values, unit)
    # Units with equal totals are interchangeable, so draw how many of each kind there are.
    kinds, counts = np.unique(np.c_[totals, sizes], axis=0, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(totals), counts / len(totals), N_RESAMPLES)
    low, high = np.quantile(np.divide(*(draws @ kinds).T), [0.025, 0.975])
    return float(low), float(high)


@cache
def _signs() -> np.ndarray:
    return np.random.default_rng(0).choice([-1.0, 1.0], (MAX_RESAMPLED, N_SIGN_FLIPS))


def _flip_signs(totals: np.ndarray) -> float:
    totals = totals[totals != 0]
    observed = abs(totals.sum())
    if len(totals) > MAX_RESAMPLED:
        return 2 * float(ndtr(-observed / np.linalg.norm(totals)))
    as_large = np.sum(np.abs(totals @ _signs()[: len(totals)]) >= observed)
    return float((as_large + 1) / (N_SIGN_FLIPS + 1))
