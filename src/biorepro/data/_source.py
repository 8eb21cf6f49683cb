"""What every kind of input has in common: the `data` block of a study file."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from biorepro._errors import InputError
from biorepro.data._hints import Hints
lazy from biorepro.data._dataset import Dataset, Layout, Samples
lazy from biorepro.data._label_sheets import add_labels
lazy from biorepro.data._labels import level_key


@dataclass(kw_only=True)
class Source(ABC):
    """Where a study's data is and how to read it.

    A subclass's fields are the keys of the `data` block, so they hold plain values that OmegaConf
    can check. Each field's ``metadata["help"]`` becomes its comment in a new study file.
    """

    path: str = field(metadata={"help": "The file or folder, from the top of the workspace."})
    exclude: list[str] = field(default_factory=list, metadata={"help": "Classes to leave out."})
    class_names: dict[str, str] = field(
        default_factory=dict, metadata={"help": 'Other names for the classes, as "1": control.'}
    )

    label_sheets: list[str] = field(
        default_factory=list, metadata={"help": "Sheets from `biorepro suggest`, with more labels."}
    )

    def load(self, base: Path, *, n_jobs: int = 1) -> Dataset:
        """Read the study's data, with the labels that have been added in sheets."""
        dataset = self.read(base, n_jobs=n_jobs)
        for sheet in self.label_sheets:
            dataset = add_labels(dataset, base / sheet, self.class_names, self.exclude)
        return dataset

    @classmethod
    @abstractmethod
    def accepts(cls, path: Path) -> bool:
        """Tell whether a file or folder looks like this kind of data."""

    @classmethod
    @abstractmethod
    def discover(
        cls, path: Path, hints: Hints, base: Path, *, n_jobs: int = 1
    ) -> tuple[Self, Dataset]:
        """Decide how to read a user's data, and read it. Paths are recorded from `base`."""

    @abstractmethod
    def files(self, base: Path) -> list[Path]:
        """List, sorted, the files whose content decides what `read` gives."""

    @abstractmethod
    def read(self, base: Path, *, n_jobs: int = 1) -> Dataset:
        """Read the study's data. Relative paths start at `base`."""

    @abstractmethod
    def read_new(
        self, path: Path, layout: Layout, *, sheet: str | None = None, n_jobs: int = 1
    ) -> Samples:
        """Read new samples, which need no labels, into the columns of a trained study."""

    def read_cohort(self, path: Path, layout: Layout, hints: Hints, *, n_jobs: int = 1) -> Dataset:
        """Read another labeled cohort into the columns of a trained study."""
        raise InputError("This kind of data has no labels in its file, so it cannot be validated.")

    def patients_of(self, samples: Samples) -> list[str]:
        """Give the patient behind each new sample."""
        return samples.names

    def _classes_for(self, raw: Iterable[str], hints: Hints) -> tuple[dict[str, str], list[str]]:
        """Give `class_names` and `exclude` for a cohort whose labels may lack some classes."""
        present = set(map(level_key, raw))
        names = {old: new for old, new in self.class_names.items() if level_key(old) in present}
        names |= hints.class_names
        present |= set(map(level_key, names.values()))
        exclude = [name for name in self.exclude if level_key(name) in present]
        return names, [*exclude, *hints.exclude]


def record_path(path: Path, base: Path) -> str:
    """Spell a path for a study file, so that data inside the workspace can move with it."""
    path, base = path.resolve(), base.resolve()
    return (path.relative_to(base) if path.is_relative_to(base) else path).as_posix()
