"""95% intervals and paired tests for shares of right answers."""

from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from biorepro.evaluation.metrics._definitions import Estimate
from biorepro.evaluation.metrics._tally import ROUNDING, Tally, sum_by

type Interval = tuple[float, float]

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


def share_right(tally: Tally) -> Estimate:
    """Give the share of right answers.

    Its interval spans Wilson's on the independent units, the design's own if it has one, and a
    bootstrap of whole units if a unit has several samples.
    """
    correct, real = tally.scored.correct, tally.unit >= 0
    share = float(np.average(correct, weights=tally.weight))
    intervals = [wilson_interval(share, tally.n_effective)]
    if of_folds := _fold_error(correct, tally):
        error, freedom = of_folds
        half = t_quantile(freedom) * error
        intervals.append((share - half, share + half))
    if tally.n_units < len(np.unique(tally.scored.row[real])):
        intervals.append(_resample_units(correct[real], tally.weight[real], tally.unit[real]))
    return Estimate.spanning(share, *intervals)


def interval_words(tally: Tally) -> str:
    """Say how `share_right` makes its interval."""
    parts = [f"Wilson's interval on the {tally.n_units:,} independent units"]
    if tally.scheme.interval_words:
        parts.append(tally.scheme.interval_words)
    if tally.n_units < tally.n:
        parts.append("a bootstrap of whole groups")
    *others, last = parts
    return f"the span of {', '.join(others)} and {last}" if others else last


def mean_of_classes(shares: list[Estimate], n_units: int) -> Estimate:
    """Average the classes' own estimates (Zou and Donner's method of variance recovery)."""
    values, lows, highs = np.array([(s.value, s.low, s.high) for s in shares]).T
    mean = float(values.mean())
    below, above = (np.linalg.norm(ends - values) / len(values) for ends in (lows, highs))
    return Estimate.spanning(mean, wilson_interval(mean, n_units), (mean - below, mean + above))


def paired_test(ours: Tally, theirs: Tally) -> tuple[Estimate, float]:
    """Compare two methods on the same rows: the gain in the share of right answers, and a p-value.

    Each unit's total difference has its sign flipped at random, which for single samples is
    McNemar's exact test. Repeated folds also take the corrected t-test, and the larger p-value.
    """
    gains = ours.scored.correct - theirs.scored.correct
    gain = float(np.average(gains, weights=ours.weight))
    totals = sum_by(ours.unit, gains * ours.weight)
    p_value = _flip_signs(totals)
    if of_folds := _fold_error(gains, ours):
        error, freedom = of_folds
        if error:
            p_value = max(p_value, 2 * float(stdtr(freedom, -abs(gain) / error)))
    else:
        error, freedom = unit_error(gains, ours.weight, ours.unit)
    # Methods that happen to agree on every sample may still differ on the next.
    least = wilson_interval(0.0, ours.n_effective if ours.weighted else len(totals))[1]
    half = max(t_quantile(freedom) * error, least)
    return Estimate(gain, max(-1.0, gain - half), min(1.0, gain + half)), p_value


def unit_error(values: np.ndarray, weight: np.ndarray, unit: np.ndarray) -> tuple[float, int]:
    """Give the standard error of a weighted mean over independent units, and its freedom."""
    deviations = sum_by(unit, weight * (values - np.average(values, weights=weight)))
    freedom = max(len(deviations) - 1, 1)
    error = np.linalg.norm(deviations) / weight.sum() * np.sqrt(len(deviations) / freedom)
    return float(error), freedom


def t_quantile(freedom: int) -> float:
    """Give the number of standard errors on each side of a 95% interval."""
    return float(stdtrit(freedom, 0.975))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Correct p-values for being one of many.

    >>> holm(np.array([0.01, 0.04, 0.03])).tolist()
    [0.03, 0.06, 0.06]
    """
    order = np.argsort(p_values)
    steps = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(steps, 1)[np.argsort(order)]


def _fold_error(values: np.ndarray, tally: Tally) -> tuple[float, int] | None:
    fold = np.unique(tally.scored.fold, return_inverse=True)[1]
    means = np.bincount(fold, values * tally.weight) / np.bincount(fold, tally.weight)
    return tally.scheme.fold_error(means)


def _resample_units(values: np.ndarray, weight: np.ndarray, unit: np.ndarray) -> Interval:
    totals = np.column_stack([sum_by(unit, values * weight), sum_by(unit, weight)])
    # Units with equal totals are interchangeable, so draw how many of each kind there are.
    kinds, counts = np.unique(totals.round(12), axis=0, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(totals), counts / len(totals), N_RESAMPLES)
    right, total = (draws @ kinds).T
    low, high = np.quantile(right / total, [0.025, 0.975])
    return float(low), float(high)


@cache
def _signs() -> np.ndarray:
    return np.random.default_rng(0).choice([-1.0, 1.0], (MAX_RESAMPLED, N_SIGN_FLIPS))


def _flip_signs(totals: np.ndarray) -> float:
    totals = totals[np.abs(totals) > ROUNDING]
    observed = abs(totals.sum())
    if len(totals) > MAX_RESAMPLED:
        return 2 * float(ndtr(-observed / np.linalg.norm(totals)))
    as_large = np.sum(np.abs(totals @ _signs()[: len(totals)]) >= observed - ROUNDING)
    return float((as_large + 1) / (N_SIGN_FLIPS + 1))
