"""Read tables whose columns have types: DataFrames, Parquet, and SPSS, Stata and SAS files."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.parquet as pq
lazy import pyreadstat

from biorepro._errors import InputError
from biorepro.data.tables._cells import BLANK, NUMBER, Cells, Vocabulary
from biorepro.data.tables._grid import Page
from biorepro.data.tables._limits import MAX_CELLS, check_bytes, check_cells

PACKAGES = {  # the function of pyreadstat for each suffix
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
_EXACT = 2**53  # a float holds no larger whole number exactly


def as_cell(value: object) -> str | float:
    """Give a typed value as a number or a text. A duration counts minutes.

    >>> [as_cell(value) for value in (3, True, timedelta(hours=1.5), None)]
    [3.0, 'True', 90.0, '']
    """
    if isinstance(value, str | float):
        return value
    if isinstance(value, timedelta):
        return value.total_seconds() / 60
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return float(value) if abs(int(value)) < _EXACT else str(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value)


def read_frame(frame: pd.DataFrame, where: str = "the DataFrame") -> Page:
    """Read a DataFrame. An index of names is a column, and a categorical column is nominal."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"A table is a path or a pandas DataFrame, not {type(frame).__name__}.")
    check_cells(frame.size, where)
    frame = frame.set_axis([_name(column) for column in frame.columns], axis=1)
    rows, naming = frame.index.to_numpy(), None
    if frame.index.name is not None or rows.dtype.kind not in "iu":
        names = [str(name or "sample") for name in frame.index.names]
        has_names = frame.index.nlevels == 1 and frame.index.is_unique
        naming = names[0] if has_names else None
        frame = frame.reset_index(names=names, allow_duplicates=True)
        rows = np.arange(len(frame))

    vocabulary, shape = Vocabulary(), (len(frame) + 1, frame.shape[1])
    codes, values = np.full(shape, BLANK, np.int32), np.full(shape, np.nan)
    codes[0] = vocabulary.encode(frame.columns)
    dtypes = frame.dtypes.tolist()
    is_number = np.array([dtype.kind in "fiu" for dtype in dtypes], dtype=bool)
    values[1:, is_number] = frame.iloc[:, is_number].to_numpy(float, na_value=np.nan)
    is_huge = ((values >= _EXACT) | (values <= -_EXACT)).any(axis=0)
    for j in np.flatnonzero(~is_number | is_huge):
        column = frame.iloc[:, j].astype(object)
        line = Cells.of(map(as_cell, column.where(column.notna(), None)))
        codes[1:, j] = vocabulary.encode(line.texts)[np.maximum(line.codes, BLANK)]
        values[1:, j] = line.numbers
    codes[~np.isnan(values)] = NUMBER
    return Page(
        where=where,
        cells=Cells(codes, values, vocabulary.texts()),
        rows=np.append(0, rows),
        starts_with_header=True,
        nominal=[n for n, t in zip(frame.columns, dtypes, strict=True) if t.name == "category"],
        naming=naming,
    )


def _name(column: object) -> str:
    return " ".join(map(str, column)) if isinstance(column, tuple) else str(column)


def _read_saved_frame(frame: pd.DataFrame, path: Path) -> Page:
    """Number the rows as a viewer of the file does."""
    return replace(read_frame(frame, path.name), rows=np.arange(len(frame) + 1))


def read_parquet(path: Path) -> Page:
    """Read a Parquet file."""
    try:
        about = pq.read_metadata(path)
        check_cells(about.num_rows * about.num_columns, path.name)
        sizes = [about.row_group(i).total_byte_size for i in range(about.num_row_groups)]
        check_bytes(sum(sizes), f"{path.name}, unpacked,")
        fields = about.schema.to_arrow_schema()
        # A text that many rows repeat is stored once, and must be read once.
        texts = [field.name for field in fields if field.type in (pa.string(), pa.large_string())]
        # Arrow's threads can outlive the interpreter, which then aborts.
        with pq.ParquetFile(path, pre_buffer=False, read_dictionary=texts) as file:
            frame = file.read(use_threads=False).to_pandas(use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path.name} cannot be opened as Parquet ({error}).") from error
    page = _read_saved_frame(frame, path)
    return replace(page, nominal=[name for name in page.nominal if name not in texts])


def catalog_of(path: Path) -> Path | None:
    """Find the file that holds the value labels of a SAS data set."""
    beside = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
    return next(filter(Path.is_file, beside), None) if path.suffix.lower() == ".sas7bdat" else None


def read_package(path: Path) -> Page:
    """Read an SPSS, Stata or SAS file. Its declared gaps are blank, and its codes are named."""
    read = getattr(pyreadstat, PACKAGES[path.suffix.lower()])
    try:
        _, about = read(path, metadataonly=True)
        check_cells((about.number_rows or 0) * about.number_columns, path.name)
        row_bytes = sum(about.variable_storage_width.values())
        check_bytes((about.number_rows or 0) * row_bytes, f"{path.name}, unpacked,")
        # Not every file declares its rows.
        frame, about = read(path, row_limit=MAX_CELLS // max(about.number_columns, 1) + 1)
        labels = about.variable_value_labels
        if catalog := catalog_of(path):
            formats = pyreadstat.read_sas7bcat(catalog)[1].value_labels
            labels = {name: formats.get(key, {}) for name, key in about.variable_to_label.items()}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"{path.name} cannot be opened ({error}). Save it again, or as CSV UTF-8."
        ) from error
    for name, words in labels.items():
        # A scale that has words for its ends alone stays a scale.
        if frame[name].dropna().isin(list(words)).all():
            frame[name] = frame[name].map(words).astype("category")
    return _read_saved_frame(frame, path)
