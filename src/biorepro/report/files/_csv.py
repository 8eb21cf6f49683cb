"""Write tables that are safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from math import isfinite
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from biorepro._files import write_whole

DECIMALS = 6
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
NUMBER = re.compile(r"-(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)


def rounded(value: Any) -> Any:
    """Round every float within a value, so that machines agree. NaN becomes None.

    >>> rounded({"scores": [2 / 3, -1e-9, float("nan")], "n": 3})
    {'scores': [0.666667, 0.0, None], 'n': 3}
    """
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [rounded(item) for item in value]
    if isinstance(value, Real) and not isinstance(value, Integral):
        return round(float(value), DECIMALS) + 0.0 if isfinite(value) else None
    return value


def write_csv(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write the table of `csv_bytes` whole."""
    write_whole(path, csv_bytes(rows))


def csv_bytes(rows: Iterable[Mapping[str, Any]], columns: Sequence[str] = ()) -> bytes:
    """Encode the table of `csv_text` as UTF-8 that Excel reads rightly.

    Excel needs a byte-order mark to see UTF-8. Plain ASCII gets none, so that any program reads it.
    """
    text = csv_text(rows, columns)
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def csv_text(rows: Iterable[Mapping[str, Any]], columns: Sequence[str] = ()) -> str:
    """Lay out rows, with floats rounded to six decimals and None or NaN left empty.

    Text that a spreadsheet would run as a formula, such as ``=1+1``, gets a leading apostrophe.
    `columns` come first, and give a table without rows its header.
    """
    rows = list(rows)
    names = list(dict.fromkeys([*columns, *(name for row in rows for name in row)]))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, names))
    writer.writerows([_cell(row.get(name)) for name in names] for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return rounded(value)
    text = f"'{value}" if FORMULA.match(value) and not NUMBER.fullmatch(value) else value
    # The writer quotes only its own line ending, and a bare carriage return would start a row.
    return text.replace("\r\n", "\n").replace("\r", "\n")
