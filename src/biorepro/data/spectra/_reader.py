"""Read a cohort's spectra one at a time, and keep what there is to say about each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
from tqdm import tqdm

from biorepro.data._dataset import Note
from biorepro.data.folders._listing import note_files
from biorepro.data.spectra.formats._files import read_spectrum
from biorepro.data.spectra.formats._recording import UnreadableError
from biorepro.features.spectra._align import Spectrum
from biorepro.features.spectra._chain import point_noise
from biorepro.features.spectra._warp import MAX_DRIFT

N_PROBES = 9  # spectra from which the settings for all are chosen
MAX_PROBED_FILES = 200
MIN_WITH_RANGE = 0.25  # of the spectra: a shorter range is then a setting, and not a fault
SPARE_POINTS = 2  # that a whole spectrum may lack at either end, on top of a drift
MIN_PER_AXIS = 5  # spectra on average, or the axes tell of single files and not of batches
NO_SIGNAL = "it has no signal at any of the study's m/z values"


@dataclass(frozen=True)
class Extent:
    """The m/z values that a spectrum spans."""

    low: float
    high: float
    n_points: int

    @classmethod
    def of(cls, mz: np.ndarray) -> Self:
        """Measure a spectrum's m/z values, or an axis."""
        return cls(float(mz[0]), float(mz[-1]), len(mz))

    @classmethod
    def usual(cls, extents: Sequence[Extent]) -> Self:
        """Find the range that most spectra cover, so that a few short ones do not narrow it."""
        low = np.quantile([e.low for e in extents], 1 - MIN_WITH_RANGE, method="lower")
        high = np.quantile([e.high for e in extents], MIN_WITH_RANGE, method="higher")
        return cls(float(low), float(high), int(np.median([e.n_points for e in extents])))

    def covers(self, other: Extent) -> bool:
        """Tell whether this reaches both ends of another, but for what drift explains."""
        spare = SPARE_POINTS * (other.high - other.low) / other.n_points
        starts = self.low <= other.low + MAX_DRIFT * abs(other.low) + spare
        ends = self.high >= other.high - MAX_DRIFT * abs(other.high) - spare
        return starts and ends

    def __str__(self) -> str:
        return f"m/z {self.low:z,.0f} to {self.high:,.0f}"


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What is kept of a spectrum once its points have been passed on."""

    extent: Extent
    axis_sum: float  # equal in spectra with the same m/z values
    ion_current: float
    noise: float
    remarks: list[str]
    about: dict[str, str]


@dataclass
class Reader:
    """Gives the spectra in some files. The dicts' keys are positions in `paths`."""

    paths: list[Path]
    polarity: str = "positive"
    threads: bool = False
    mz_range: tuple[float, float] = (-np.inf, np.inf)  # the rest of a spectrum is trimmed off
    required: Extent | None = None  # a spectrum that does not cover it is cut off
    facts: dict[int, Facts] = field(default_factory=dict, init=False)
    unreadable: dict[int, str] = field(default_factory=dict, init=False)

    def __iter__(self) -> Iterator[tuple[int, Spectrum]]:
        bar = tqdm(self.paths, "Reading spectra", unit="file", disable=None, leave=False, delay=1)
        for i, path in enumerate(bar):
            try:
                yield i, self._read(i, path)
            except UnreadableError as error:
                self.unreadable[i] = str(error)

    def spectra(self) -> Iterator[Spectrum]:
        """Give the spectra without their positions."""
        return (spectrum for _, spectrum in self)

    def probe(self) -> list[Spectrum]:
        """Read a few files from all over the list."""
        step = max(len(self.paths) // N_PROBES, 1)
        spread = [path for start in range(step) for path in self.paths[start::step]]
        return list(islice(replace(self, paths=spread[:MAX_PROBED_FILES]).spectra(), N_PROBES))

    @property
    def kept(self) -> dict[int, Facts]:
        """The facts of the spectra that can be used."""
        return {i: facts for i, facts in self.facts.items() if i not in self.unreadable}

    def notes(self, names: list[str]) -> list[Note]:
        """Name the files in which something had to be reinterpreted."""
        named = defaultdict(list)
        for i, facts in self.kept.items():
            for remark in facts.remarks:
                named[remark].append(names[i])
        return [n for why, files in named.items() for n in note_files(files, why, "reinterpreted")]

    def batches(self) -> dict[str, list[str]]:
        """Give each fact of the acquisition in which the kept spectra differ."""
        kept = self.kept.values()
        keys = dict.fromkeys(key for facts in kept for key in facts.about)
        batches = {key: [facts.about.get(key, "") for facts in kept] for key in keys}
        if MIN_PER_AXIS * len({facts.axis_sum for facts in kept}) <= len(kept):
            extents = [facts.extent for facts in kept]
            batches["m/z axis"] = [f"{e.n_points} points, {e.low:g} to {e.high:g}" for e in extents]
        return {key: values for key, values in batches.items() if len(set(values) - {""}) > 1}

    def _read(self, i: int, path: Path) -> Spectrum:
        (mz, intensity), remarks, about = read_spectrum(
            path, polarity=self.polarity, threads=self.threads
        )
        low, high = self.mz_range
        inside = slice(np.searchsorted(mz, low), np.searchsorted(mz, high, side="right"))
        mz, intensity = mz[inside], intensity[inside]
        if not intensity.any():
            raise UnreadableError("it has no signal between mz_min and mz_max")
        extent = Extent.of(mz)
        self.facts[i] = Facts(
            extent=extent,
            axis_sum=float(mz.sum()),
            ion_current=float(intensity.sum()),
            noise=point_noise(intensity),
            remarks=remarks,
            about=about,
        )
        if self.required and not extent.covers(self.required):
            raise UnreadableError(
                f"it is cut off: it spans {extent}, and the others {self.required} "
                "(mz_min and mz_max set a narrower range for all)"
            )
        return mz, intensity
