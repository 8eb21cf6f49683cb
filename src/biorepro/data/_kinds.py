"""The kinds of data, and which of them a user's file or folder is."""

from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

lazy import pandas as pd

from biorepro import data
from biorepro._errors import InputError, suggest
from biorepro.data.folders._zips import holding_file
lazy from biorepro.data import Dataset, Hints, Source

# These are tried in order. A new kind of input needs its class, and a line here.
SOURCES = {
    "table": "TableSource",
    "images": "ImageSource",
    "spectra": "SpectraSource",
    "matrix": "MatrixSource",
}


def source_class(kind: str) -> type[Source]:
    """Give the class whose fields are the keys of a `data` block of this kind."""
    if kind not in SOURCES:
        raise InputError(f'data.kind is "{kind}". {suggest(kind, SOURCES)}')
    return getattr(data, SOURCES[kind])


def source_of(block: dict[str, Any]) -> Source:
    """Give the reader of a `data` block whose keys are known to be right."""
    return source_class(block["kind"])(**{k: v for k, v in block.items() if k != "kind"})


def as_input(found: Any) -> Path | pd.DataFrame:
    """Take a DataFrame, or a path that exists, if only inside a zip."""
    if hasattr(found, "columns"):
        return found
    if not isinstance(found, str | PathLike):
        raise InputError(f"Give a DataFrame or a path, and not a {type(found).__name__}.")
    path = Path(found).expanduser()
    if not holding_file(path).exists():
        raise InputError(f"{path} does not exist.")
    return path


def discover(
    found: Any, hints: Hints, base: Path, *, n_jobs: int = 1
) -> tuple[dict[str, Any], Dataset]:
    """Read a user's file, folder or DataFrame. Also give the `data` block that reads it again."""
    found = as_input(found)
    kind = _kind_of(found) if isinstance(found, Path) else "table"
    source, dataset = source_class(kind).discover(found, hints, base, n_jobs=n_jobs)
    return {"kind": kind} | asdict(source), dataset


def _kind_of(path: Path) -> str:
    for kind in SOURCES:
        if source_class(kind).accepts(path):
            return kind
    raise InputError(
        f"{path} is not a table (delimited text, a workbook, ARFF, SPSS, Stata, SAS or Parquet), "
        "or a folder or zip of spectra (text, mzML, mzXML or Bruker) or of images (JPEG, PNG, BMP "
        "or TIFF)."
    )
