"""Write tables that are safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from math import isfinite
from numbers import Integral, Real
from pathlib import Path
from typing import Any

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


def write_csv(path: Path, rows: Iterable[Mapping[str, Any]], columns: Sequence[str] = ()) -> None:
    """Write rows as UTF-8, with floats rounded to six decimals and None or NaN left empty.

    Text that a spreadsheet would run as a formula, such as ``=1+1``, gets a leading apostrophe.
    `columns` come first, and give a table without rows its header.
    """
    rows = list(rows)
    names = list(dict.fromkeys([*columns, *(name for row in rows for name in row)]))
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_cell, names))
        writer.writerows([_cell(row.get(name)) for name in names] for row in rows)


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return rounded(value)
    text = f"'{value}" if FORMULA.match(value) and not NUMBER.fullmatch(value) else value
    # The writer quotes only its own line ending, and a bare carriage return would start a row.
    return text.replace("\r\n", "\n").replace("\r", "\n")
