"""The area under the ROC curve, with DeLong's variance taken over whole patients."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtr

from biorepro.evaluation.metrics._definitions import Estimate
from biorepro.evaluation.metrics._intervals import Z, t_quantile
from biorepro.evaluation.metrics._tally import Tally, sum_by

CANDIDATES = np.linspace(0, 1, 2001)  # the true AUCs that a score interval tries
CLEAR_SIGNAL = 5  # standard errors above chance, at which overlap adds half as much as on noise


@dataclass(frozen=True)
class Area:
    """An AUC, with what its interval needs."""

    tally: Tally
    value: float
    pull: np.ndarray  # how far each prediction moves the value
    sizes: list[tuple[float, float]]  # for each class in it: its units, and those of the rest

    @classmethod
    def mean(cls, areas: Sequence[Self]) -> Self:
        """Average the areas of several classes."""
        return cls(
            areas[0].tally,
            float(np.mean([area.value for area in areas])),
            np.mean([area.pull for area in areas], axis=0),
            [size for area in areas for size in area.sizes],
        )

    @property
    def estimate(self) -> Estimate:
        """The value, in an interval that spans DeLong's and Newcombe's score interval.

        DeLong's alone shrinks to nothing as the AUC nears 1, however few the patients.
        """
        half = Z * self._error(self.pull) * np.sqrt(self._inflation)
        variance = _typical_variance(CANDIDATES, self.sizes) * self._inflation
        possible = CANDIDATES[np.abs(CANDIDATES - self.value) <= Z * np.sqrt(variance)]
        newcombe = possible.min(initial=self.value), possible.max(initial=self.value)
        return Estimate.spanning(self.value, (self.value - half, self.value + half), newcombe)

    def gain_over(self, other: Self) -> tuple[Estimate, float]:
        """Give the difference from an AUC on the same predictions, and its p-value."""
        gain, inflation = self.value - other.value, max(self._inflation, other._inflation)
        error = self._error(self.pull - other.pull) * float(np.sqrt(inflation))
        fewest = float(np.min(self.sizes))
        freedom = max(round(fewest) - 1, 1)
        quantile = t_quantile(freedom)
        # Two rankings that happen to agree on every pair may still differ on the next patient.
        error = max(error, 1 / fewest / quantile)
        half = quantile * error
        estimate = Estimate(gain, max(-1.0, gain - half), min(1.0, gain + half))
        return estimate, 2 * float(stdtr(freedom, -abs(gain) / error))

    def _error(self, pull: np.ndarray) -> float:
        return float(np.linalg.norm(sum_by(self.tally.unit, pull)))

    @property
    def _inflation(self) -> float:
        """Allow for overlapping training sets, which matter as far as a model is made of noise."""
        chance_error = np.sqrt(_typical_variance(np.array(0.5), self.sizes))
        signal = max(self.value - 0.5, 0) / float(chance_error)
        return 1 + self.tally.scheme.overlap / (1 + (signal / CLEAR_SIGNAL) ** 2)


def class_area(tally: Tally, label: int, *, equal_folds: bool = False) -> Area | None:
    """Give one class's AUC against the rest, or None if no stratum holds both.

    A stratum counts by its pairs of samples or, with `equal_folds`, once.
    """
    if not len(tally.unit) or np.isnan(tally.ranking).any():
        return None
    sick, weight = tally.scored.truth == label, tally.weight
    stratum = np.unique(tally.stratum, return_inverse=True)[1]
    cases, controls = np.bincount(stratum, weight * sick), np.bincount(stratum, weight * ~sick)
    pairs = cases * controls
    if not pairs.any():
        return None
    if equal_folds:
        pairs = np.sign(pairs)
    own = np.where(sick, cases[stratum], controls[stratum])
    opposite = np.where(sick, controls[stratum], cases[stratum])

    right, wrong = _pairs_in_order(tally.ranking[:, label], sick, stratum, weight)
    if tally.scheme.pools_folds:
        wrong = _pairs_in_order(tally.lenient[:, label], sick, stratum, weight)[1]
    placement = 0.5 + (right - wrong) / (2 * np.where(opposite > 0, opposite, 1))
    share = pairs[stratum] / pairs.sum() * weight / own
    value = float(np.clip(share[sick] @ placement[sick], 0, 1))

    n_cases, n_controls = (tally.select(side & (share > 0)).n_effective for side in (sick, ~sick))
    n_own = np.where(sick, n_cases, n_controls)
    unbiased = np.sqrt(n_own / np.maximum(n_own - 1, 1))
    sizes = max(n_cases, 1), max(n_controls, 1)
    return Area(tally, value, share * (placement - value) * unbiased, [sizes])


def class_areas(tally: Tally, *, equal_folds: bool = False) -> dict[int, Area]:
    """Give the AUC of each class that has one. Two classes share theirs."""
    if tally.n_classes == 2:
        area = class_area(tally, 1, equal_folds=equal_folds)
        return {0: area, 1: area} if area else {}
    areas = {c: class_area(tally, c, equal_folds=equal_folds) for c in range(tally.n_classes)}
    return {label: area for label, area in areas.items() if area}


def _pairs_in_order(
    values: np.ndarray, sick: np.ndarray, stratum: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weigh, for each sample, the other side's that are rightly and wrongly ranked against it."""
    rank = np.unique(values, return_inverse=True)[1]
    tie = np.unique(stratum * len(values) + rank, return_inverse=True)[1]

    def below_and_above(side: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        tied, whole = np.bincount(tie, weight * side), np.bincount(stratum, weight * side)
        up_to, end = np.cumsum(tied)[tie], np.cumsum(whole)[stratum]
        return up_to - tied[tie] - (end - whole[stratum]), end - up_to

    controls_below, controls_above = below_and_above(~sick)
    cases_below, cases_above = below_and_above(sick)
    return np.where(sick, controls_below, cases_above), np.where(sick, controls_above, cases_below)


def _typical_variance(auc: np.ndarray, sizes: list[tuple[float, float]]) -> np.ndarray:
    """Give Hanley and McNeil's variance in Newcombe's (2006) form, for the mean of some classes.

    With two classes both areas are one, and with more they are taken as independent.
    """
    shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
    each = [auc * (1 - auc) * (1 + ((m + n) / 2 - 1) * shape) / (m * n) for m, n in sizes]
    return np.mean(each, axis=0) / (1 if len(sizes) == 2 else len(sizes))
