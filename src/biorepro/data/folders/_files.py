"""Which files of a folder are samples, and how a kind of data turns them into rows."""

from abc import abstractmethod
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

import numpy as np

from biorepro._errors import InputError
from biorepro.data._dataset import Layout, Note
from biorepro.data._source import Source
from biorepro.data.folders._listing import ending, list_files, note_files
from biorepro.data.folders._zips import on_disk


@dataclass(frozen=True, kw_only=True)
class Measured:
    """What a reader made of a list of files. The dicts' keys are positions in that list."""

    X: np.ndarray  # a row for each file that is not unreadable, in order
    layout: Layout
    unreadable: dict[int, str] = field(default_factory=dict)  # such as "it is empty"
    doubts: dict[int, str] = field(default_factory=dict)  # about new samples
    notes: list[Note] = field(default_factory=list)
    description: str = ""
    raw_mean: list[float] | None = None  # of spectra, before preprocessing
    # These two have a value for each row of X.
    batches: dict[str, list[str]] = field(default_factory=dict)  # such as "run date" or "camera"
    quality: dict[str, list[float | None]] = field(default_factory=dict)


@dataclass(kw_only=True)
class FolderFiles(Source):
    """A subclass sets `kind` and `suffixes`, and turns files into rows in `measure`."""

    kind: ClassVar[str]  # "spectra" or "images"
    suffixes: ClassVar[tuple[str, ...]]  # as `ending` gives them

    @abstractmethod
    def measure(
        self, paths: list[Path], names: list[str], layout: Layout | None, n_jobs: int
    ) -> Measured:
        """Turn files into rows: a study's own if `layout` is None, else new ones in its columns.

        A file that cannot be used goes into `unreadable`, even if that is true of them all.
        """

    @classmethod
    def accepts(cls, path: Path) -> bool:
        """Tell whether this kind of file is the commonest in a folder or zip."""
        if not on_disk(path).is_dir():
            return False
        counts = Counter(map(ending, list_files(path)))
        own = sum(counts.pop(suffix, 0) for suffix in cls.suffixes)
        return own >= max(counts.values(), default=1)

    @classmethod
    def _own(cls, names: list[str]) -> list[str]:
        return [name for name in names if ending(name) in cls.suffixes]

    def _choose(self, where: Path, names: list[str]) -> tuple[list[str], list[Note]]:
        own, endings = self._own(names), ", ".join(self.suffixes)
        if not own:
            raise InputError(f"{where} holds no {self.kind}. Their names must end in {endings}.")
        return own, note_files(sorted(set(names) - set(own)), f"{self.kind} end in {endings}")
