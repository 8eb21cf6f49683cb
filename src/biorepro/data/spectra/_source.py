"""A folder of mass spectra."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from tqdm import tqdm

from biorepro._errors import InputError, some, suggest
from biorepro.data._dataset import Layout, Note
from biorepro.data._labels import encode_labels
from biorepro.data._source import Hints
from biorepro.data.folders._files import Measured
from biorepro.data.folders._listing import list_files, note_files
from biorepro.data.folders._source import FolderSource
from biorepro.data.spectra._files import SUFFIXES, UnreadableError, read_spectrum
from biorepro.features.spectra._align import (
    Spectrum,
    align_spectra,
    bin_spectra,
    choose_bins,
    sample_spectrum,
)

ALIGNMENTS = ("intersect", "bin")
MAX_VALUES = 250_000_000  # in the matrix: 2 GB
LONGEST_USUAL = 1_000_000  # points in a spectrum
ENOUGH_SHARED = 0.5  # of a typical spectrum's points or range
MANY_LACKING = 0.1  # of a study's m/z values


class _Reader:
    """Reads files one at a time, and keeps what there is to say about them."""

    def __init__(self, paths: list[Path], n_jobs: int = 1) -> None:
        self.paths, self.n_jobs = paths, n_jobs
        self.unreadable: dict[int, str] = {}
        self.remarks: dict[str, list[int]] = defaultdict(list)
        self.rows: list[int] = []  # the files that were read
        self.sizes: list[int] = []
        self.ranges: list[tuple[float, float]] = []

    def __iter__(self) -> Iterator[Spectrum]:
        bar = tqdm(self.paths, "Reading spectra", unit="file", disable=None, leave=False, delay=1)
        for i, path in enumerate(bar):
            try:
                (mz, intensity), remarks = read_spectrum(path, threads=self.n_jobs != 1)
            except UnreadableError as error:
                self.unreadable[i] = str(error)
                continue
            for remark in remarks:
                self.remarks[remark].append(i)
            self.rows.append(i)
            self.sizes.append(len(mz))
            self.ranges.append((mz[0], mz[-1]))
            yield mz, intensity

    def notes(self, names: list[str]) -> list[Note]:
        named = {remark: [names[i] for i in rows] for remark, rows in self.remarks.items()}
        return [n for why, files in named.items() for n in note_files(files, why, "reinterpreted")]


@dataclass(kw_only=True)
class SpectraSource(FolderSource):
    """Mass spectra, one to a file, as two columns of text or as mzML."""

    kind: ClassVar[str] = "spectra"
    suffixes: ClassVar[tuple[str, ...]] = SUFFIXES

    align: str = field(
        default="intersect",
        metadata={
            "help": "intersect: keep the m/z values that all spectra have. "
            "bin: put them into bins, and scale by total ion current."
        },
    )
    bin_width: float | None = field(
        default=None, metadata={"help": "In m/z. If it is not set, the spectra's spacing decides."}
    )
    peak_lists: bool | None = field(
        default=None, metadata={"help": "For bins: true for lists of peaks, false for profiles."}
    )

    @classmethod
    def accepts(cls, path: Path) -> bool:
        """Tell whether a folder mostly holds spectra, and not, say, a few tables."""
        if not super().accepts(path):
            return False
        return any(True for _ in _some_spectra([path / n for n in cls._own(list_files(path))]))

    @classmethod
    def infer(cls, path: Path, hints: Hints, base: Path) -> Self:
        source = super().infer(path, hints, base)
        entries, _ = source.entries(base)
        kept = encode_labels([entry.label for entry in entries], exclude=source.exclude).kept
        reader = _Reader([entries[i].path for i in kept])
        shared = None
        for mz, _ in reader:
            shared = mz if shared is None else np.intersect1d(shared, mz, assume_unique=True)
            if len(shared) < ENOUGH_SHARED * np.median(reader.sizes[:100]):
                source.align = "bin"
                source.bin_width, source.peak_lists = choose_bins([*_some_spectra(reader.paths)])
                break
        return source

    def measure(
        self, paths: list[Path], names: list[str], layout: Layout | None, n_jobs: int
    ) -> Measured:
        reader = _Reader(paths, n_jobs)
        if layout:
            return _measure_new(reader, names, layout)
        bins = self._bins(paths)
        self._check_size(paths, bins)
        axis, X = _align(reader, bins)
        notes = reader.notes(names)
        if reader.rows:
            notes += self._describe_axis(axis, bins.get("width"), reader, names)
            blank = [names[i] for i, row in zip(reader.rows, X, strict=True) if not row.any()]
            notes += note_files(blank, "every intensity that is kept is zero", "flagged")
        values = axis.tolist()
        layout = Layout(features=list(map(repr, values)), axis=values, recipe=bins)
        description = (
            f"Each spectrum was put into bins {bins['width']:g} m/z wide and scaled by its total "
            "ion current."
            if bins
            else "Features were the unscaled intensities at the m/z values that all spectra had."
        )
        return Measured(
            X=X, layout=layout, unreadable=reader.unreadable, notes=notes, description=description
        )

    def _bins(self, paths: list[Path]) -> dict[str, Any]:
        """Give the options for `bin_spectra`, or none if the spectra are intersected."""
        if self.align not in ALIGNMENTS:
            raise InputError(f'align cannot be "{self.align}". {suggest(self.align, ALIGNMENTS)}')
        if self.align == "intersect":
            return {}
        width, peak_lists = choose_bins([*_some_spectra(paths)])
        return {
            "width": width if self.bin_width is None else self.bin_width,
            "peak_lists": peak_lists if self.peak_lists is None else self.peak_lists,
        }

    def _check_size(self, paths: list[Path], bins: dict[str, Any]) -> None:
        """Refuse a matrix that is too large, judging by a few files before all are read."""
        if len(paths) * LONGEST_USUAL <= MAX_VALUES:
            return
        axis, _ = _align(_some_spectra(paths), bins)
        if len(paths) * len(axis) > MAX_VALUES:
            raise InputError(
                f"{self.path}: {len(paths):,} spectra of {len(axis):,} m/z values are over the "
                f'limit of {MAX_VALUES:,} numbers. Set align to "bin", with a wider bin_width.'
            )

    def _describe_axis(
        self, axis: np.ndarray, width: float | None, reader: _Reader, names: list[str]
    ) -> list[Note]:
        if width is None:
            if not len(axis):
                raise InputError(
                    f'{self.path}: the spectra share no m/z value. Set align to "bin".'
                )
            most, least = max(reader.sizes), min(reader.sizes)
            shortest = names[reader.rows[reader.sizes.index(least)]]
            what = f"all but {len(axis):,} m/z values (the longest spectrum has {most:,})"
            reason = f"some spectrum lacks them (the shortest, {shortest}, has {least:,})"
            return [Note("dropped", what, reason)] * (len(axis) < most)

        ranges = np.array(reader.ranges)
        low, high = np.median(ranges, axis=0)
        if len(axis) < max(2, ENOUGH_SHARED * (high - low) / width):
            overlap = np.minimum(ranges[:, 1], high) - np.maximum(ranges[:, 0], low)
            worst = np.flatnonzero(overlap <= overlap.min() + 0.05 * (high - low))
            raise InputError(
                f"{self.path}: most spectra span m/z {low:g} to {high:g}, but too little of that "
                f"is common to all. Check {some(names[reader.rows[i]] for i in worst)}, "
                f"and the bin width of {width:g}."
            )
        reason = (
            f"they are put into {len(axis):,} bins of {width:g} from m/z {axis[0]:g} to "
            f"{axis[-1]:g}, and scaled by total ion current"
        )
        return [Note("reinterpreted", "the spectra", reason)]


def _some_spectra(paths: list[Path]) -> Iterator[Spectrum]:
    """Read a few files from all over a list."""
    step = max(len(paths) // 9, 1)
    return islice(_Reader([path for i in range(step) for path in paths[i::step]][:200]), 9)


def _align(spectra: Iterable[Spectrum], bins: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    if not bins:
        return align_spectra(spectra)
    try:
        return bin_spectra(spectra, **bins)
    except ValueError as error:
        raise InputError(f"bin_width: {error}") from error


def _measure_new(reader: _Reader, names: list[str], layout: Layout) -> Measured:
    axis, bins = np.array(layout.axis), layout.recipe
    rows, doubts, lacks = [], {}, {}
    for mz, intensity in reader:
        i = reader.rows[-1]
        if not bins:
            row = sample_spectrum((mz, intensity), axis)
            n_lacking = int(np.isnan(row).sum())
        else:
            row = _align([(mz, intensity)], bins | {"axis": axis})[1][0]
            outside = (axis < mz[0] - bins["width"]) | (axis > mz[-1] + bins["width"])
            n_lacking = 0 if bins["peak_lists"] else int(outside.sum())
        if not (row := np.nan_to_num(row)).any():
            reader.unreadable[i] = "it has no signal at any of the study's m/z values"
            continue
        rows.append(row)
        if n_lacking:
            lacks[f"{names[i]}: {n_lacking:,}"] = n_lacking
        if n_lacking > MANY_LACKING * len(axis):
            doubts[i] = f"it lacks {n_lacking:,} of the study's {len(axis):,} m/z values"

    notes = reader.notes(names)
    if total := sum(lacks.values()):
        what = f"{total:,} missing m/z value{'s' * (total > 1)} ({some(lacks)})"
        notes.append(Note("reinterpreted", what, "the intensity there is taken as zero", total))
    X = np.reshape(rows, (-1, len(axis)))
    return Measured(X=X, layout=layout, unreadable=reader.unreadable, doubts=doubts, notes=notes)
