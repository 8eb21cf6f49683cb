"""Undo the drift of a spectrum's calibration, by matching its peaks to reference peaks.

Positions are counted in points along the axis, where peaks have about the same width throughout.
"""

from dataclasses import dataclass

import numpy as np

MAX_DRIFT = 0.01  # 10,000 ppm
TRIALS_PER_WIDTH = 4
MAX_TRIALS = 1000  # drifts that are tried, in each direction
N_TERMS = 4
MIN_MATCHES = 3
BEYOND_CHANCE = 5.5  # deviations. The best of many wrong drifts seldom reaches it
DECOYS = np.linspace(2, 12, 16)  # in peak widths: wrong shifts, which show what chance gives
STIFFNESS = 0.5  # how many peaks' weight holds the curved part of a warp at zero
NARROWING = (1.0, 0.5, 0.3)  # in peak widths: how near a match must be, in successive fits


@dataclass(frozen=True)
class Warp:
    """How far the peaks of one spectrum lie from where they belong."""

    terms: np.ndarray  # the weights of `Warper.basis`; all zero if it could not be aligned
    drift: float | None  # in ppm, at its matched peaks; None if it could not be aligned


class Warper:
    """Finds warps towards reference peaks, each with the share of spectra that have it.

    A warp is a drift in proportion to m/z, which is searched for, and a gentle parabola on top,
    which is fitted to the peaks that then match.
    """

    def __init__(
        self, axis: np.ndarray, width: float, positions: np.ndarray, shares: np.ndarray
    ) -> None:
        self.width, self.positions, self.shares = width, positions, shares
        self.weights = np.sqrt(shares)  # a rare class must be aligned by its own peaks too
        self.points = np.arange(len(axis), dtype=np.float64)
        self.nearest = np.searchsorted((positions[1:] + positions[:-1]) / 2, self.points)
        self.lever = axis / np.gradient(axis)  # the points that a drift of 1 moves each point by
        furthest = MAX_DRIFT * self.lever.max() / width
        n_trials = int(np.clip(TRIALS_PER_WIDTH * furthest, 1, MAX_TRIALS))
        trials = np.linspace(-MAX_DRIFT, MAX_DRIFT, 2 * n_trials + 1)
        self.trials = trials[np.argsort(np.abs(trials), kind="stable")]  # the least wins a tie

    def find(self, peaks: np.ndarray) -> Warp:
        """Find the warp of a spectrum from the positions of its strong peaks."""
        failed = Warp(np.zeros(N_TERMS), None)
        if min(len(peaks), len(self.positions)) < MIN_MATCHES:
            return failed
        basis = self.basis(peaks)
        lever = basis[:, 0]
        credits = self.credit(peaks - np.outer(self.trials, lever)).sum(axis=1)
        terms = np.array([self.trials[credits.argmax()], 0, 0, 0])

        penalty = STIFFNESS * np.eye(N_TERMS)
        for narrowing in NARROWING:
            nearest, misses = self._nearest(peaks - basis @ terms)
            closeness = np.exp(-0.5 * (misses / (narrowing * self.width)) ** 2)
            weights = closeness * self.weights[nearest]
            weighted = basis.T * weights
            shifts = peaks - self.positions[nearest]
            terms = np.linalg.solve(weighted @ basis + penalty, weighted @ shifts)

        shifts = basis @ terms
        credits = self.credit(peaks - shifts)
        decoys = self.credit(peaks - shifts + self.width * np.append(DECOYS, -DECOYS)[:, None])
        excess = credits.sum() - decoys.mean() * len(peaks)
        matched = credits > 0
        if matched.sum() < MIN_MATCHES or excess < BEYOND_CHANCE * decoys.std() * len(peaks) ** 0.5:
            return failed
        return Warp(terms, float(1e6 * shifts[matched].sum() / lever[matched].sum()))

    def basis(self, positions: np.ndarray) -> np.ndarray:
        """Give the shift of each position under each of a warp's four terms."""
        across = 2 * positions / len(self.points) - 1
        lever = np.interp(positions, self.points, self.lever)
        return np.column_stack([lever, np.ones(len(positions)), across, across**2])

    def to_reference(self, positions: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Tell where positions in a spectrum belong."""
        return positions - self.basis(positions) @ terms

    def to_spectrum(self, positions: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Tell where a spectrum holds what belongs at some positions."""
        rough = positions + self.basis(positions) @ terms
        return positions + self.basis(rough) @ terms

    def credit(self, positions: np.ndarray) -> np.ndarray:
        """Score peaks by how near each lies to a reference peak, and how common that one is."""
        if not len(self.positions):
            return np.zeros(positions.shape)
        nearest, misses = self._nearest(positions)
        return self.weights[nearest] * np.maximum(1 - (2 * misses / self.width) ** 2, 0)

    def _nearest(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the nearest reference peak to each position, and its distance."""
        nearest = self.nearest.take(np.rint(positions).astype(np.intp), mode="clip")
        return nearest, np.abs(positions - self.positions[nearest])
