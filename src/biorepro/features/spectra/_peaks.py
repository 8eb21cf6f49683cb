"""Learn a cohort's peaks, and measure any spectrum at them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from biorepro.features.spectra._chain import (
    SIGNAL_TO_NOISE,
    find_peaks,
    median,
    noise_level,
    thinned,
)
from biorepro.features.spectra._warp import Warp, Warper

MIN_SHARE = 0.05  # of the training spectra must have a peak
N_STRONG = 50  # peaks of each spectrum, by which it is aligned
LEAST_STRONG = 0.05  # of the highest peak
N_ENOUGH = 400  # training spectra, to tell where the peaks are and how common
LEAST_SEPARATION = 0.75  # of two reference peaks, in peak widths
ALWAYS_A_PEAK = 0.1  # of the highest point. Where peaks fill a spectrum, its "noise" is signal


@dataclass(frozen=True, kw_only=True)
class ReferencePeaks:
    """The peaks of some preprocessed spectra. Positions are counted in points along `axis`."""

    axis: np.ndarray
    half_window: int  # of a peak, which is about its width at half height
    anchors: np.ndarray  # the positions of the strong peaks, which spectra are warped to
    anchor_shares: np.ndarray  # the share of the spectra in which each is strong
    positions: np.ndarray  # of the peaks that are measured
    shares: np.ndarray  # the share of the spectra that have each

    @classmethod
    def fit(cls, axis: np.ndarray, X: np.ndarray, half_window: int) -> Self:
        """Align the rows of `X` with each other, and keep the peaks that 5% of them have."""
        # Drawn at random, since every k-th row could be of one class.
        rows = [X[i] for i in np.random.default_rng(0).permutation(len(X))[:N_ENOUGH]]
        peaks = [locate_peaks(row, half_window) for row in rows]
        strong = [_strong(row, found) for row, found in zip(rows, peaks, strict=True)]
        warper = _agree(strong, axis, half_window)
        warps = map(warper.find, strong)
        aligned = [warper.to_reference(p, warp.terms) for p, warp in zip(peaks, warps, strict=True)]
        positions, shares = _gather(aligned, len(axis), half_window)
        return cls(
            axis=axis,
            half_window=half_window,
            anchors=warper.positions,
            anchor_shares=warper.shares,
            positions=positions,
            shares=shares,
        )

    @property
    def mz(self) -> np.ndarray:
        """The m/z value of each measured peak."""
        return np.interp(self.positions, self._warper.points, self.axis)

    def warp(self, row: np.ndarray) -> Warp:
        """Find how a spectrum has drifted."""
        return self._warper.find(_strong(row, locate_peaks(row, self.half_window)))

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Give each spectrum's intensity at each peak, after warping."""
        warper = self._warper
        heights = np.empty((len(X), len(self.positions)))
        for i, row in enumerate(X):
            where = warper.to_spectrum(self.positions, self.warp(row).terms)
            heights[i] = np.interp(where, warper.points, row)
        return heights

    @cached_property
    def _warper(self) -> Warper:
        return Warper(self.axis, self.half_window, self.anchors, self.anchor_shares)


def locate_peaks(row: np.ndarray, half_window: int) -> np.ndarray:
    """Give the positions of a spectrum's peaks, to a fraction of a point, the highest first."""
    # SNIP runs along the troughs, so noise alone stands higher above it than its deviation says.
    some = thinned(row)
    floor = SIGNAL_TO_NOISE * max(noise_level(some), median(some))
    peaks = find_peaks(row, half_window, min(floor, ALWAYS_A_PEAK * row.max()))
    peaks = peaks[(peaks > 0) & (peaks < len(row) - 1)]
    peaks = peaks[np.argsort(-row[peaks], kind="stable")]
    rise, fall = row[peaks] - row[peaks - 1], row[peaks] - row[peaks + 1]
    return peaks + (rise - fall) / (rise + fall) / 2  # the top of the parabola through the three


def _strong(row: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """Keep the peaks by which a spectrum is aligned, of those that `locate_peaks` gave."""
    heights = row[np.rint(peaks).astype(np.intp)]
    return peaks[heights >= LEAST_STRONG * heights.max(initial=0)][:N_STRONG]


def _agree(peaks: Sequence[np.ndarray], axis: np.ndarray, width: int) -> Warper:
    """Find the reference peaks that some spectra agree on, at their median calibration."""

    def towards(lists: Sequence[np.ndarray]) -> Warper:
        return Warper(axis, width, *_gather(lists, len(axis), width))

    # Start from one spectrum: pooling two days' spectra could list every peak twice.
    pooled = towards(peaks)
    warper = towards([max(peaks, key=lambda found: pooled.credit(found).sum())])
    for _ in range(2):
        warps = [warper.find(found) for found in peaks]
        known = [warp.terms for warp in warps if warp.drift is not None]
        usual = np.median(known, axis=0) if known else 0
        warper = towards(
            [
                found if warp.drift is None else warper.to_reference(found, warp.terms - usual)
                for found, warp in zip(peaks, warps, strict=True)
            ]
        )
    return warper


def _gather(peaks: Sequence[np.ndarray], size: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Find where the peaks of several spectra crowd, and the share of spectra in each crowd."""
    pooled = np.sort(np.concatenate(peaks))
    pooled = pooled[(pooled >= 0) & (pooled <= size - 1)]
    reach = max(width // 2, 1)
    counts = np.bincount(np.rint(pooled).astype(np.intp), minlength=size)
    density = np.convolve(counts, np.bartlett(2 * reach + 3))[reach + 1 : reach + 1 + size]
    centres = find_peaks(density, max(round(LEAST_SEPARATION * width), 1), 0.0)
    starts = np.searchsorted(pooled, centres - reach - 0.5)
    stops = np.searchsorted(pooled, centres + reach + 0.5)
    common = stops - starts >= max(MIN_SHARE * len(peaks), min(len(peaks), 2))
    starts, stops = starts[common], stops[common]
    medians = (pooled[(starts + stops - 1) // 2] + pooled[(starts + stops) // 2]) / 2
    return medians, np.minimum((stops - starts) / len(peaks), 1)
