"""The one form that every kind of data takes once it has been read."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from biorepro._errors import Question

UNLABELED = -1
_DIGEST_LENGTH = 20  # hexadecimal digits, too many for two data sets to share by chance


@dataclass(frozen=True)
class Note:
    """Something that was left out or reinterpreted while reading, and why."""

    action: str  # "dropped", "reinterpreted" or "flagged"
    what: str  # such as 'column "stage"' or "3 files"
    reason: str  # such as "it is filled for one class only"
    count: int | None = None

    def __str__(self) -> str:
        return f"{self.action.capitalize()} {self.what}: {self.reason}."


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What the columns of a matrix mean: all that is needed to read new samples the same way."""

    features: list[str]
    levels: dict[str, list[str]] = field(default_factory=dict)  # of the nominal features
    axis: list[float] | None = None  # the m/z value of each feature of a spectrum
    views: list[list[int]] | None = None  # two natural sets of columns, for Co-training
    recipe: dict[str, Any] = field(default_factory=dict)  # the reader's own choices, as JSON


@dataclass(frozen=True, kw_only=True)
class Samples:
    """New samples to predict, in input order and in a trained study's columns."""

    X: np.ndarray
    names: list[str]
    notes: list[Note] = field(default_factory=list)
    doubts: dict[int, str] = field(default_factory=dict)  # row -> such as an unseen level
    unreadable: dict[int, str] = field(default_factory=dict)  # row -> why it gets no prediction
    metadata: dict[str, list[str]] = field(default_factory=dict)  # the columns that are no features


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """Samples, their labels, and what is known of how they belong together.

    Attributes
    ----------
    X : float64 array of shape (n_samples, n_features)
        A nominal feature holds the index of its level. NaN is missing.
    y : int array of shape (n_samples,)
        Indices into `classes`, or `UNLABELED`.
    groups : list of str, optional
        The patient or cell behind each sample.
    batches : dict
        For each site or batch column, its value in each sample.
    test : list of bool, optional
        Marks the samples of a fixed test set.
    subgroups : dict
        For each column to score within, its level in each sample. "" is no level.
    compare : dict
        For each existing test, its score in each sample, or None.
    quality : dict
        For each measure of a sample's quality, its value in each sample, or None.
    questions : list of Question
        What neither the data nor the study file settles. The cautious answer has been taken.
    """

    kind: str  # "table", "spectra" or "images"
    X: np.ndarray
    y: np.ndarray
    classes: list[str]
    names: list[str]
    layout: Layout
    groups: list[str] | None = None
    batches: dict[str, list[str]] = field(default_factory=dict)
    test: list[bool] | None = None
    subgroups: dict[str, list[str]] = field(default_factory=dict)
    compare: dict[str, list[float | None]] = field(default_factory=dict)
    quality: dict[str, list[float | None]] = field(default_factory=dict)
    questions: list[Question] = field(default_factory=list)
    independent: bool = False  # the user says that every sample is another patient
    grouping: str = ""  # a sentence on who counts as one patient, and why
    origin: str = ""  # the name of the file or folder that was read, with its worksheet
    notes: list[Note] = field(default_factory=list)
    description: str = ""  # how the features were made, in words for a methods section
    raw_mean: list[float] | None = None  # of spectra, on the axis, before preprocessing
    contact_sheet: bytes | None = None  # a JPEG of cell outlines

    @property
    def class_counts(self) -> dict[str, int]:
        """The number of labeled samples in each class."""
        counts = np.bincount(self.y[self.y != UNLABELED], minlength=len(self.classes))
        return dict(zip(self.classes, counts.tolist(), strict=True))

    def save(self, folder: Path) -> None:
        """Write the data set into an existing folder. Equal data gives equal bytes."""
        np.save(folder / "X.npy", np.ascontiguousarray(self.X))
        if self.contact_sheet:
            (folder / "outlines.jpg").write_bytes(self.contact_sheet)
        (folder / "dataset.json").write_text(self._describe(), encoding="utf-8")

    def digest(self) -> str:
        """Hash all that the data set holds."""
        content = self._describe() + self.values_digest()
        return hashlib.sha256(content.encode()).hexdigest()[:_DIGEST_LENGTH]

    def values_digest(self) -> str:
        """Hash the matrix alone."""
        return hashlib.sha256(np.ascontiguousarray(self.X).data).hexdigest()[:_DIGEST_LENGTH]

    def _describe(self) -> str:
        rest = {k: value for k, value in vars(self).items() if k not in ("X", "contact_sheet")}
        rest |= {"y": self.y.tolist(), "layout": vars(self.layout)}
        return json.dumps(rest, default=asdict)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read what `save` wrote. The matrix is mapped, so that workers share one copy."""
        rest = json.loads((folder / "dataset.json").read_text(encoding="utf-8"))
        sheet = folder / "outlines.jpg"
        rest |= {
            "X": np.asarray(np.load(folder / "X.npy", mmap_mode="r")),
            "y": np.array(rest["y"], dtype=np.intp),
            "layout": Layout(**rest["layout"]),
            "notes": [Note(**note) for note in rest["notes"]],
            "questions": [Question(**question) for question in rest["questions"]],
            "contact_sheet": sheet.read_bytes() if sheet.exists() else None,
        }
        return cls(**rest)
