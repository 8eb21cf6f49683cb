"""Read a table of any supported format."""

import gzip
import zlib
from collections.abc import Collection
from pathlib import Path

lazy import pandas as pd

from biorepro._errors import InputError
from biorepro.data._text import open_text
from biorepro.data.tables._grid import Page
from biorepro.data.tables._limits import check_bytes
from biorepro.data.tables.formats._arff import read_arff
from biorepro.data.tables.formats._delimited import read_delimited
from biorepro.data.tables.formats._typed import PACKAGES, read_frame, read_package, read_parquet
from biorepro.data.tables.formats._workbook import read_workbook

type Table = Path | pd.DataFrame

TEXTS = (".csv", ".tsv", ".tab", ".txt", ".data", ".arff")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (*TEXTS, *(f"{suffix}.gz" for suffix in TEXTS), *WORKBOOKS, *PACKAGES, ".parquet")
_CHUNK = 2**20  # bytes


def is_table(name: str) -> bool:
    """Tell whether a file's name is that of a table.

    >>> is_table("counts.TSV.gz"), is_table("Sheet 1")
    (True, False)
    """
    return name.lower().endswith(SUFFIXES)


def read_page(
    table: Table,
    *,
    sheet: str | None = None,
    wanted: Collection[str] = (),
    prefer: str | None = None,
    skip: str | None = None,
) -> Page:
    """Read the filled rows of a file or a DataFrame.

    Parameters
    ----------
    sheet : str, optional
        A workbook's sheet. By default, the only one that shows data, or `wanted` names.
    wanted : collection of str
        Names that the table may hold.
    prefer, skip : str, optional
        The sheet to take if several would do, and one not to take.
    """
    if not isinstance(table, Path):
        page = read_frame(table)
    elif not is_table(table.name):
        raise InputError(
            f"{table.name} is not a table. Save it as .csv, .tsv, .xlsx, .sav, .dta or .parquet."
        )
    else:
        suffix = table.suffix.lower()
        try:
            check_bytes(table.stat().st_size, table.name, is_workbook=suffix in WORKBOOKS)
            if suffix in WORKBOOKS:
                page = read_workbook(table, sheet, wanted, prefer, skip)
            elif suffix in PACKAGES:
                page = read_package(table)
            elif suffix == ".parquet":
                page = read_parquet(table)
            else:
                page = _read_text(table)
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise InputError(f"{table.name} is damaged or cut short ({error}).") from error
        except OSError as error:
            raise InputError(f"{table} cannot be read: {error.strerror}.") from error
    if not page.cells.filled.any():
        raise InputError(f"{page.where} has no data. A table needs a row for each sample.")
    return page


def _read_text(path: Path) -> Page:
    name = path.name.lower()
    is_packed = name.endswith(".gz")
    with gzip.open(path) if is_packed else path.open("rb") as stream:
        if is_packed:
            while stream.read(_CHUNK):
                check_bytes(stream.tell(), f"{path.name}, unpacked,")
            stream.seek(0)
        text = open_text(stream)
        if "\0" in text.read(_CHUNK):
            raise InputError(f"{path.name} is not text: it holds NUL bytes. Save it as CSV UTF-8.")
        text.seek(0)
        read = read_arff if name.removesuffix(".gz").endswith(".arff") else read_delimited
        return read(text, path.name)
