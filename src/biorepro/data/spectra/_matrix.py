"""Spectra that come as one matrix with no header, and their labels in a second file."""

import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from biorepro._errors import InputError
from biorepro.data._dataset import Dataset, Layout, Samples
from biorepro.data._labels import encode_labels
from biorepro.data._source import Hints, Source
from biorepro.data._text import decode
from biorepro.data.tables._limits import MAX_BYTES


@dataclass(kw_only=True)
class MatrixSource(Source):
    """Comma-separated intensities, with a line for each sample and no m/z axis."""

    labels: str = field(metadata={"help": "A file with the class of each row, one to a line."})

    @classmethod
    def accepts(cls, path: Path) -> bool:
        """Say no: nothing in a bare matrix tells where its labels are."""
        return False

    @classmethod
    def discover(
        cls, path: Path, hints: Hints, base: Path, *, n_jobs: int = 1
    ) -> tuple[Self, Dataset]:
        raise InputError(f"{path} is a bare matrix. Name it and its labels in a study file.")

    def files(self, base: Path) -> list[Path]:
        return sorted([base / self.path, base / self.labels])

    def read(self, base: Path, *, n_jobs: int = 1) -> Dataset:
        X = _read_matrix(base / self.path)
        raw = _read_text(base / self.labels).rstrip().splitlines()
        if len(raw) != len(X):
            raise InputError(
                f"{self.labels} has {len(raw)} labels, but {self.path} has {len(X)} rows. "
                "Give one label for each row, with no header."
            )
        labels = encode_labels(raw, exclude=self.exclude, class_names=self.class_names)
        return Dataset(
            kind="spectra",
            X=X[labels.kept],
            y=labels.y,
            classes=labels.classes,
            names=[str(i + 1) for i in labels.kept],
            layout=Layout(features=[f"feature {j + 1}" for j in range(X.shape[1])]),
            notes=labels.notes,
        )

    def read_new(
        self, path: Path, layout: Layout, *, sheet: str | None = None, n_jobs: int = 1
    ) -> Samples:
        X = _read_matrix(path)
        if X.shape[1] != len(layout.features):
            raise InputError(
                f"{path.name} has {X.shape[1]} columns. Give the study's {len(layout.features)}."
            )
        return Samples(X=X, names=[str(i + 1) for i in range(len(X))])


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path.name} is over the limit of {MAX_BYTES // 10**6} MB.")
        text = decode(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    if not text.strip():
        raise InputError(f"{path.name} is empty, or is not text.")
    return text


def _read_matrix(path: Path) -> np.ndarray:
    stream = io.StringIO(_read_text(path), newline=None)
    try:
        X = np.loadtxt(stream, delimiter=",", ndmin=2, comments=None)
    except ValueError as error:
        cause = str(error).partition("; use `usecols`")[0].rstrip(".")
        raise InputError(
            f"{path.name} must be comma-separated numbers with no header: {cause}."
        ) from error
    if not np.isfinite(X).all():
        row, column = np.argwhere(~np.isfinite(X))[0] + 1
        raise InputError(f"{path.name}, row {row}, column {column}: not a finite number.")
    return X
