"""Read Weka's ARFF."""

import re
from typing import TextIO

import numpy as np
lazy import arff

from biorepro._errors import InputError
from biorepro.data.tables._cells import Cells
from biorepro.data.tables._grid import Page
from biorepro.data.tables._limits import check_cells

_DECLARATION = r"""(?i)^(@attribute\s+(?:'.*?'|".*?"|\S+)\s+)"""


def read_arff(text: TextIO, where: str) -> Page:
    """Read a stream that can be rewound. Attributes that are declared nominal stay so."""
    rows, n_attributes = [], 0
    for number, line in enumerate(text, 1):
        if line.lstrip().startswith("@"):
            n_attributes += line.lstrip().lower().startswith("@attribute")
        elif line.strip()[:1] not in ("", "%"):
            rows.append(number)
            check_cells(len(rows) * max(n_attributes, 1), where)
    text.seek(0)
    try:
        table = arff.load(map(_loosen, text))
    except (arff.ArffException, ValueError, IndexError) as error:
        number = getattr(error, "line", -1)
        place = f"{where}, row {number}" if number > 0 else where
        raise InputError(
            f"{place} is not valid ARFF ({type(error).__name__}). "
            "Check that each row has one declared value for each attribute."
        ) from error
    names = [name for name, _ in table["attributes"]]
    cells = Cells.of(
        "" if cell is None else cell for row in [names, *table["data"]] for cell in row
    )
    return Page(
        where=where,
        cells=cells.reshape(-1, len(names)),
        rows=np.array([0, *rows]),
        starts_with_header=True,
        nominal=[name for name, kind in table["attributes"] if isinstance(kind, list)],
    )


def _loosen(line: str) -> str:
    """Spare the reader tabs and dates, which it refuses, and integers, whose decimals it cuts."""
    line = line.replace("\t", " ").strip()
    line = re.sub(_DECLARATION + r"date\b.*", r"\1string", line)
    return re.sub(_DECLARATION + r"integer\b.*", r"\1numeric", line)
