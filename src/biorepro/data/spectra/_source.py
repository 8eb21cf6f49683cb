"""A folder of mass spectra."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Self

from biorepro._errors import InputError, suggest
from biorepro.data._dataset import Layout, Note
from biorepro.data._labels import encode_labels
from biorepro.data._source import Hints
from biorepro.data._steps import has_peaks
from biorepro.data.evidence._cohort import key
from biorepro.data.folders._files import Measured
from biorepro.data.folders._listing import BRUKER_FILE, list_files
from biorepro.data.folders._source import FolderSource
from biorepro.data.folders._zips import on_disk
from biorepro.data.spectra import _fixed as fixed
from biorepro.data.spectra import _profiles as profiles
from biorepro.data.spectra._quality import note_outliers, raw_quality
from biorepro.data.spectra._reader import Extent, Reader
from biorepro.data.spectra.formats._bruker import parameter_file
from biorepro.data.spectra.formats._files import SUFFIXES
from biorepro.data.spectra.formats._xml import POLARITIES
from biorepro.features.spectra._align import Spectrum, are_profiles, choose_bins

ALIGNMENTS = ("peaks", "intersect", "bin")
MAX_VALUES = 250_000_000  # in the matrix: 2 GB
LONGEST_USUAL = 1_000_000  # points in a spectrum
MAX_WINDOW = 10_000  # points


@dataclass(kw_only=True)
class SpectraSource(FolderSource):
    """Mass spectra, one to a file: two columns of text, mzML, mzXML or Bruker's `fid`."""

    kind: ClassVar[str] = "spectra"
    suffixes: ClassVar[tuple[str, ...]] = SUFFIXES

    align: str = key(
        "peaks: remove the baseline, undo drift, and measure the peaks. "
        "intersect: keep the m/z values that all spectra have. "
        "bin: put them into bins, and scale by total ion current.",
        "intersect",
    )
    mz_min: float | None = key("Leave out all below this m/z, such as the matrix's peaks.")
    mz_max: float | None = key("Leave out all above this m/z.")
    polarity: str = key("The scans to read from a file with positive and negative.", "positive")
    level_baseline: bool = key("For peaks: flatten the baseline before the square root.", True)
    smoothing_half_window: int | None = key("For peaks, in points. Unset, peak width decides.")
    baseline_iterations: int | None = key("For peaks: SNIP's reach, in points. Likewise.")
    peak_half_window: int | None = key("For peaks: their least distance, in points. Likewise.")
    bin_width: float | None = key("For bins, in m/z. Unset, the spectra's spacing decides.")
    peak_lists: bool | None = key("For bins: true for lists of peaks, false for profiles.")

    @classmethod
    def accepts(cls, path: Path) -> bool:
        """Tell whether a folder mostly holds spectra, and not, say, a few tables."""
        if not super().accepts(path):
            return False
        paths = [on_disk(path) / name for name in cls._own(list_files(path))]
        return any(path.name == BRUKER_FILE for path in paths) or bool(Reader(paths).probe())

    @classmethod
    def infer(cls, path: Path, hints: Hints, base: Path) -> Self:
        source = super().infer(path, hints, base)
        entries, _ = source.entries(base)
        kept = encode_labels([entry.label for entry in entries], exclude=source.exclude).kept
        reader = Reader([on_disk(entries[i].path) for i in kept])
        probes = reader.probe()
        if profiles.have_peaks(probes):
            source.align = "peaks"
        elif not fixed.share_most_values(replace(reader, required=_usual(probes)).spectra()):
            source.align = "bin"
            source.bin_width, source.peak_lists = choose_bins(probes)
        return source

    def files(self, base: Path) -> list[Path]:
        paths = super().files(base)
        calibrations = (parameter_file(path) for path in paths if path.name == BRUKER_FILE)
        return sorted([*paths, *filter(None, calibrations)])

    def measure(
        self, paths: list[Path], names: list[str], layout: Layout | None, n_jobs: int
    ) -> Measured:
        self._check_keys()
        reader = Reader(paths, self.polarity, threads=n_jobs != 1, mz_range=self._mz_range)
        if layout is None:
            reader, measured = self._measure_own(reader, names)
        elif has_peaks(layout):
            measured = profiles.measure_new_profiles(reader, layout)
        else:
            measured = fixed.measure_new_fixed(reader, names, layout)
        quality = raw_quality(list(reader.kept.values())) | measured.quality
        if measured.layout.recipe.get("peak_lists"):
            del quality["noise"]  # a list holds none between its peaks
        outliers = note_outliers(quality, [names[i] for i in reader.kept])
        return replace(
            measured,
            unreadable=reader.unreadable,
            notes=reader.notes(names) + measured.notes + outliers,
            batches=reader.batches(),
            quality=quality,
        )

    def _measure_own(self, reader: Reader, names: list[str]) -> tuple[Reader, Measured]:
        """Read a study's spectra, without those that are cut off."""
        probes = reader.probe()
        required = None if self.peak_lists else _usual(probes)
        reader = replace(reader, required=required)
        measured = self._measure_whole(reader, names, probes)
        if required is None:
            return reader, measured

        extents = [facts.extent for facts in reader.facts.values()]
        usual = Extent.usual(extents)
        if not (usual.covers(required) and required.covers(usual)):  # the few probes misled
            reader = replace(reader, required=usual)
            measured = self._measure_whole(reader, names, reader.probe())
        longer = sum(not usual.covers(extent) for extent in extents)
        if longer:
            what = f"all outside {usual} in {longer:,} of the spectra"
            measured.notes.append(Note("dropped", what, "many of the others end there"))
        return reader, measured

    def _measure_whole(self, reader: Reader, names: list[str], probes: list[Spectrum]) -> Measured:
        required = reader.required
        whole = [probe for probe in probes if not required or Extent.of(probe[0]).covers(required)]
        if self.align == "peaks" and whole:
            if required is None:
                raise InputError(f'{self.path} holds lists of peaks. Set align to "bin".')
            layout = profiles.plan_profiles(
                whole, required, self._windows, level=self.level_baseline
            )
            self._check_size(len(names), len(layout.features))
            return profiles.measure_profiles(reader, layout)

        bins: fixed.Bins = {}
        if self.align == "bin":
            width, peak_lists = choose_bins(probes)
            bins["width"] = width if self.bin_width is None else self.bin_width
            bins["peak_lists"] = peak_lists if self.peak_lists is None else self.peak_lists
        if len(names) * LONGEST_USUAL > MAX_VALUES:
            self._check_size(len(names), len(fixed.align(whole, bins)[0]))
        return fixed.measure_fixed(reader, names, bins)

    @property
    def _mz_range(self) -> tuple[float, float]:
        low = -math.inf if self.mz_min is None else self.mz_min
        high = math.inf if self.mz_max is None else self.mz_max
        return low, high

    @property
    def _windows(self) -> dict[str, int]:
        """The fields of `Windows` that the study file sets."""
        windows = {
            "smoothing": self.smoothing_half_window,
            "baseline": self.baseline_iterations,
            "peak": self.peak_half_window,
        }
        return {name: size for name, size in windows.items() if size is not None}

    def _check_keys(self) -> None:
        for name, allowed in (("align", ALIGNMENTS), ("polarity", POLARITIES)):
            if (value := getattr(self, name)) not in allowed:
                raise InputError(f'{name} cannot be "{value}". {suggest(value, allowed)}')
        low, high = self._mz_range
        if not low < high:
            raise InputError(f"mz_min must be below mz_max, and they are {low:g} and {high:g}.")
        least = {"smoothing_half_window": 0, "baseline_iterations": 1, "peak_half_window": 1}
        for name, lowest in least.items():
            size = getattr(self, name)
            if size is not None and not lowest <= size <= MAX_WINDOW:
                raise InputError(f"{name} must be from {lowest} to {MAX_WINDOW:,}, and is {size}.")

    def _check_size(self, n_spectra: int, n_columns: int) -> None:
        """Refuse a matrix that is too large, before all files are read."""
        if n_spectra * n_columns > MAX_VALUES:
            raise InputError(
                f"{self.path}: {n_spectra:,} spectra of {n_columns:,} m/z values are over the "
                f"limit of {MAX_VALUES:,} numbers. Set mz_min and mz_max, or set align to "
                '"bin" with a wider bin_width.'
            )


def _usual(probes: list[Spectrum]) -> Extent | None:
    """Give the range that a whole profile covers. A list of peaks may end anywhere."""
    return Extent.usual([Extent.of(mz) for mz, _ in probes]) if are_profiles(probes) else None
