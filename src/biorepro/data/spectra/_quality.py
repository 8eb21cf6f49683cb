"""Describe each spectrum's quality, and name those that stand out."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from biorepro.data._dataset import Note
from biorepro.data._steps import UNALIGNED
from biorepro.data.folders._listing import note_files
from biorepro.data.spectra._reader import Facts
from biorepro.features.spectra._chain import noise_level
from biorepro.features.spectra._peaks import ReferencePeaks, locate_peaks

type Quality = dict[str, list[float | None]]

DRIFT = "drift (ppm)"
MIN_COMPARED = 8  # spectra, for one to stand out
OUTLYING_DEVIATIONS = 5
OUTLYING_FACTOR = 3  # among very alike spectra, many deviations may still be a small difference


def raw_quality(kept: Sequence[Facts]) -> Quality:
    """Give the measures that any spectrum has."""
    return {
        "ion current": [facts.ion_current for facts in kept],
        "noise": [facts.noise for facts in kept],
    }


def peak_quality(reference: ReferencePeaks, X: np.ndarray) -> Quality:
    """Give the measures of preprocessed spectra. One that cannot be aligned has no drift."""
    drifts = [reference.warp(row).drift for row in X]
    return {
        DRIFT: [None if drift is None else round(drift, 1) for drift in drifts],
        "peaks": [len(locate_peaks(row, reference.half_window)) for row in X],
    }


def note_outliers(quality: Quality, names: Sequence[str]) -> list[Note]:
    """Name the spectra that are far from the others. They stay: the cause may be the disease."""
    notes = []
    for measure, values in quality.items():
        if measure == DRIFT:
            unaligned = [name for name, drift in zip(names, values, strict=True) if drift is None]
            notes += note_files(unaligned, UNALIGNED, "flagged")
            continue
        sizes = np.array(values, dtype=float)
        if len(sizes) < MIN_COMPARED or np.median(sizes) <= 0:
            continue
        logs = np.log(np.maximum(sizes / np.median(sizes), np.finfo(float).tiny))
        limit = max(OUTLYING_DEVIATIONS * noise_level(logs), np.log(OUTLYING_FACTOR))
        less = "fewer" if measure == "peaks" else "less"
        for amount, is_outlying in (("more", logs > limit), (less, logs < -limit)):
            reason = f"it has far {amount} {measure} than the others"
            notes += note_files(list(compress(names, is_outlying)), reason, "flagged")
    return notes
