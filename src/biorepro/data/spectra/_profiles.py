"""`align: peaks`: preprocess profile spectra on one axis. Their peaks are learned in each fold."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from biorepro._errors import InputError
from biorepro.data._dataset import Layout, Note
from biorepro.data._steps import fit_peaks
from biorepro.data.folders._files import Measured
from biorepro.data.spectra._quality import peak_quality
from biorepro.data.spectra._reader import NO_SIGNAL, Extent, Reader
from biorepro.features.spectra._align import (
    MIN_PROFILE_POINTS,
    Spectrum,
    are_profiles,
    regular_axis,
    resample,
)
from biorepro.features.spectra._chain import (
    Windows,
    level_baseline,
    peak_width,
    preprocess_spectrum,
)
from biorepro.features.spectra._peaks import MIN_SHARE

MIN_WIDTH = 2.0  # points. Narrower "peaks" are noise, or are sampled too coarsely to be aligned
ENOUGH_WIDTH = 10  # points to a peak, and
ENOUGH_POINTS = 20_000  # points to a spectrum: finer spectra are averaged down towards these


def have_peaks(probes: Sequence[Spectrum]) -> bool:
    """Tell whether spectra are curves with peaks that can be aligned."""
    return are_profiles(probes) and peak_width([y for _, y in probes]) >= MIN_WIDTH


def plan_profiles(
    probes: Sequence[Spectrum], extent: Extent, given: dict[str, int], *, level: bool
) -> Layout:
    """Choose the axis, and the windows that are not given, from a few whole spectra."""
    mz = max((mz for mz, _ in probes), key=len)
    mz = mz[(mz >= extent.low) & (mz <= extent.high)]
    if len(mz) < MIN_PROFILE_POINTS:
        raise InputError("The spectra have too little of their m/z ranges in common.")
    axis = regular_axis(mz)
    width = max(peak_width([resample(probe, axis) for probe in probes]), MIN_WIDTH)
    # Windows that the user gave count the spectra's own points.
    stride = 1 if given else max(int(min(width / ENOUGH_WIDTH, len(axis) / ENOUGH_POINTS)), 1)
    windows = replace(Windows.for_width(width / stride), **given)
    values = axis[::stride].tolist()
    recipe = {"windows": asdict(windows), "level_baseline": level}
    return Layout(features=list(map(repr, values)), axis=values, recipe=recipe)


def measure_profiles(reader: Reader, layout: Layout) -> Measured:
    """Preprocess a study's own spectra."""
    X, raw_mean = _preprocess(reader, layout)
    if not len(X):
        return Measured(X=X, layout=layout)
    # These peaks describe the spectra. No score rests on them, since each fold finds its own.
    reference = fit_peaks(layout, X)
    extent = Extent.of(reference.axis)
    reason = (
        f"they are smoothed, freed of their baseline and aligned from {extent}, "
        f"and give about {len(reference.positions):,} peaks"
    )
    return Measured(
        X=X,
        layout=layout,
        notes=[Note("reinterpreted", "the spectra", reason)],
        description=_describe(extent, layout.recipe),
        raw_mean=raw_mean.tolist(),
        quality=peak_quality(reference, X),
    )


def measure_new_profiles(reader: Reader, layout: Layout) -> Measured:
    """Preprocess new spectra on a study's axis, and mark those that do not cover it."""
    X, _ = _preprocess(reader, layout)
    wanted = Extent.of(np.array(layout.axis))
    doubts = {
        i: f"it is cut off: it spans {facts.extent}, and the study {wanted}"
        for i, facts in reader.kept.items()
        if not facts.extent.covers(wanted)
    }
    return Measured(X=X, layout=layout, doubts=doubts)


def _preprocess(reader: Reader, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Give the preprocessed spectra, and their mean before it."""
    axis, windows = np.array(layout.axis), Windows(**layout.recipe["windows"])
    X, total = np.empty((len(reader.paths), len(axis))), np.zeros(len(axis))
    n_rows = 0
    for i, (mz, intensity) in reader:
        inside = intensity[(mz >= axis[0]) & (mz <= axis[-1])]
        if not len(inside) or inside.min() == inside.max():
            reader.unreadable[i] = NO_SIGNAL
            continue
        raw = resample((mz, intensity), axis)
        levelled = level_baseline(raw, windows) if layout.recipe["level_baseline"] else raw
        X[n_rows] = preprocess_spectrum(axis, levelled, windows)
        total += raw
        n_rows += 1
    return X[:n_rows], total / max(n_rows, 1)


def _describe(extent: Extent, recipe: dict[str, Any]) -> str:
    windows = Windows(**recipe["windows"])
    levelled = " levelled," if recipe["level_baseline"] else ""
    return (
        f"Each spectrum was trimmed to {extent},{levelled} square-root transformed, smoothed "
        f"(cubic Savitzky-Golay, half window {windows.smoothing} points), freed of its baseline "
        f"(SNIP, {windows.baseline} iterations) and scaled by its total ion current. Spectra were "
        "warped to the peaks of the training spectra, and features were the intensities at the "
        f"peaks (half window {windows.peak} points) that at least {MIN_SHARE:.0%} of the training "
        "spectra had."
    )
