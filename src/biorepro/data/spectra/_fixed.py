"""`align: intersect` and `align: bin`: the features are intensities at fixed m/z values."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from biorepro._errors import InputError, some
from biorepro.data._dataset import Layout, Note
from biorepro.data.folders._files import Measured
from biorepro.data.folders._listing import note_files
from biorepro.data.spectra._reader import NO_SIGNAL, Extent, Reader
from biorepro.features.spectra._align import Spectrum, align_spectra, bin_spectra, sample_spectrum

ENOUGH_SHARED = 0.5  # of a typical spectrum's points or range
MANY_LACKING = 0.1  # of a study's m/z values

type Bins = dict[str, Any]  # the options of `bin_spectra`, or none if the spectra are intersected


def share_most_values(spectra: Iterable[Spectrum]) -> bool:
    """Tell whether spectra have enough m/z values in common to be intersected."""
    shared = None
    sizes = []
    for mz, _ in spectra:
        shared = mz if shared is None else np.intersect1d(shared, mz, assume_unique=True)
        sizes.append(len(mz))
        if len(shared) < ENOUGH_SHARED * np.mean(sizes):
            return False
    return True


def align(spectra: Iterable[Spectrum], bins: Bins) -> tuple[np.ndarray, np.ndarray]:
    """Give the axis and the matrix."""
    if not bins:
        return align_spectra(spectra)
    try:
        return bin_spectra(spectra, **bins)
    except ValueError as error:
        raise InputError(f"bin_width: {error}") from error


def measure_fixed(reader: Reader, names: list[str], bins: Bins) -> Measured:
    """Put a study's own spectra on one axis."""
    axis, X = align(reader.spectra(), bins)
    extents = {names[i]: facts.extent for i, facts in reader.kept.items()}
    notes = []
    if extents:
        notes = _note_bins(axis, bins["width"], extents) if bins else _note_shared(axis, extents)
        blank = [name for name, row in zip(extents, X, strict=True) if not row.any()]
        notes += note_files(blank, "every intensity that is kept is zero", "flagged")
    values = axis.tolist()
    layout = Layout(features=list(map(repr, values)), axis=values, recipe=bins)
    description = (
        f"Each spectrum was put into bins {bins['width']:g} m/z wide and scaled by its total "
        "ion current."
        if bins
        else "Features were the unscaled intensities at the m/z values that all spectra had."
    )
    return Measured(X=X, layout=layout, notes=notes, description=description)


def measure_new_fixed(reader: Reader, names: list[str], layout: Layout) -> Measured:
    """Put new spectra on a study's axis, and count the m/z values that they lack."""
    axis, bins = np.array(layout.axis), layout.recipe
    rows, doubts, lacks = [], {}, {}
    for i, (mz, intensity) in reader:
        if bins:
            row = align([(mz, intensity)], bins | {"axis": axis})[1][0]
            outside = (axis < mz[0] - bins["width"]) | (axis > mz[-1] + bins["width"])
            n_lacking = 0 if bins["peak_lists"] else int(outside.sum())
        else:
            row = sample_spectrum((mz, intensity), axis)
            n_lacking = int(np.isnan(row).sum())
        row = np.nan_to_num(row)
        if not row.any():
            reader.unreadable[i] = NO_SIGNAL
            continue
        rows.append(row)
        if n_lacking:
            lacks[f"{names[i]}: {n_lacking:,}"] = n_lacking
        if n_lacking > MANY_LACKING * len(axis):
            doubts[i] = f"it lacks {n_lacking:,} of the study's {len(axis):,} m/z values"

    notes = []
    if total := sum(lacks.values()):
        what = f"{total:,} missing m/z {'value' if total == 1 else 'values'} ({some(lacks)})"
        notes.append(Note("reinterpreted", what, "the intensity there is taken as zero", total))
    return Measured(X=np.reshape(rows, (-1, len(axis))), layout=layout, doubts=doubts, notes=notes)


def _note_shared(axis: np.ndarray, extents: dict[str, Extent]) -> list[Note]:
    if not len(axis):
        raise InputError('The spectra share no m/z value. Set align to "peaks" or "bin".')
    sizes = {name: extent.n_points for name, extent in extents.items()}
    most, shortest = max(sizes.values()), min(sizes, key=sizes.__getitem__)
    if len(axis) == most:
        return []
    what = f"all but {len(axis):,} m/z values (the longest spectrum has {most:,})"
    reason = f"some spectrum lacks them (the shortest, {shortest}, has {sizes[shortest]:,})"
    return [Note("dropped", what, reason)]


def _note_bins(axis: np.ndarray, width: float, extents: dict[str, Extent]) -> list[Note]:
    usual = Extent.usual(list(extents.values()))
    if len(axis) < max(2, ENOUGH_SHARED * (usual.high - usual.low) / width):
        raise InputError(
            f"Most spectra span {usual}, but too little of that is common to all in bins of "
            f"{width:g}. Set a narrower bin_width."
        )
    reason = (
        f"they are put into {len(axis):,} bins of {width:g} from m/z {axis[0]:g} to "
        f"{axis[-1]:g}, and scaled by total ion current"
    )
    return [Note("reinterpreted", "the spectra", reason)]
