"""The part of making features that learns from samples, and so is fitted in each fold."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from biorepro._errors import InputError
from biorepro.data._dataset import Layout
from biorepro.features.spectra._peaks import ReferencePeaks

UNALIGNED = "its peaks do not match the reference peaks, so it could not be aligned"
LEARNED = ("anchors", "anchor_shares", "positions", "shares")  # the fields of `ReferencePeaks`


@dataclass(frozen=True)
class Step:
    """Warps preprocessed spectra to reference peaks, and measures them there."""

    peaks: ReferencePeaks

    @property
    def layout(self) -> Layout:
        """A column for each peak, named by its m/z with as many decimals as tell them apart."""
        mz = self.peaks.mz
        closest = np.diff(mz).min(initial=1)
        decimals = 1 - int(np.floor(np.log10(closest)))
        return Layout(features=[f"{value:.{decimals}f}" for value in mz], axis=mz.tolist())

    @property
    def state(self) -> dict[str, Any]:
        """The arrays from which `load_step` builds it again. They hold no sample's row."""
        return {name: getattr(self.peaks, name) for name in LEARNED}

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Give each spectrum's intensity at each peak, in multiples of its mean intensity.

        A row's result does not depend on the other rows.
        """
        return self.peaks.transform(X) * np.ptp(self.peaks.axis)

    def doubts(self, X: np.ndarray) -> dict[int, str]:
        """Mark the spectra that cannot be aligned."""
        return {i: UNALIGNED for i, row in enumerate(X) if self.peaks.warp(row).drift is None}


def has_peaks(layout: Layout) -> bool:
    """Tell whether a layout's rows are preprocessed spectra, whose peaks are still to be found."""
    return "windows" in layout.recipe


def fit_peaks(layout: Layout, X: np.ndarray) -> ReferencePeaks:
    """Find the peaks of preprocessed spectra."""
    peaks = ReferencePeaks.fit(np.array(layout.axis), X, layout.recipe["windows"]["peak"])
    if not len(peaks.positions):
        raise InputError('The spectra have no peak in common. Set align to "bin".')
    return peaks


def fit_step(layout: Layout, X: np.ndarray) -> Step | None:
    """Fit a layout's step to training rows, or give None if it has none. No label is used."""
    return Step(fit_peaks(layout, X)) if has_peaks(layout) else None


def load_step(layout: Layout, state: dict[str, Any]) -> Step:
    """Build a step again from its `state` and the layout that it was fitted with."""
    learned = {name: np.asarray(state[name], dtype=np.float64) for name in LEARNED}
    half_window = layout.recipe["windows"]["peak"]
    return Step(ReferencePeaks(axis=np.array(layout.axis), half_window=half_window, **learned))
