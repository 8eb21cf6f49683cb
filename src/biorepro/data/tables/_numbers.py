"""Read a table's columns as numbers, however people and spreadsheets write them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biorepro._errors import InputError, some
from biorepro.data._dataset import Note
from biorepro.data._labels import DASHES, GAPS, level_key, unify
from biorepro.data.tables._grid import Grid

LARGEST = 1e30  # beyond it, single-precision learners overflow
SENTINELS = (-999, -9999)  # codes for a gap, where no other value comes near

_LIMIT = r"(?:[<>]=?|[≤≥＜＞])"
_BEFORE, _AFTER = rf"(?m)^{_LIMIT}? *[-+−]?", r"(?:[eE][-+]?\d+)? ?%?$"
_TWO_WAYS = r"[1-9]\d{0,2}[MARK]\d{3} ?%?$"  # 1,234 is a decimal or a thousand
_UNCLEAR = {mark: re.compile(_BEFORE + _TWO_WAYS.replace("MARK", mark)) for mark in ".,"}
_DECIMAL = {
    mark: re.compile(
        rf"{_BEFORE}(?!{_TWO_WAYS.replace('MARK', mark)})[\d{other}' ]*[{mark}]\d+{_AFTER}"
    )
    for mark, other in (".,", ",.")
}
_NUMBER = re.compile(
    rf"{_LIMIT}? *(?P<sign>[-+]?)"
    r"(?:(?P<grouped>[1-9]\d{0,2}(?P<by>[.,'’ ])\d{3}(?:(?P=by)\d{3})*)|(?P<plain>\d*))"
    r"(?:(?!(?P=by))[.,](?P<fraction>\d*))?(?P<power>[eE][-+]?\d+)? ?%?"
)
_PLAIN_SIGNS = str.maketrans("−–\xa0\u202f\u2009", "--   ", "\u200b\ufeff")
_PLAIN_SIGNS |= {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # full-width characters


def read_number(cell: str, mark: str = ".") -> float:
    """Read one cell, or give infinity if it is no number. `mark` settles cells such as "1,234".

    >>> [read_number(cell) for cell in ("<0.5", "1,5", "1,234", "1.234,5", "1.2.5")]
    [0.5, 1.5, 1234.0, 1234.5, inf]
    """
    match = _NUMBER.fullmatch(cell.translate(_PLAIN_SIGNS))
    if not match or not (match["grouped"] or match["plain"] or match["fraction"]):
        return np.inf
    whole, fraction = match["plain"], match["fraction"]
    if match["grouped"]:
        parts = match["grouped"].split(match["by"])
        if fraction is None and match["by"] in ({".", ","} if match["power"] else {mark}):
            if len(parts) > 2:
                return np.inf  # what a spreadsheet makes of a decimal in another locale
            parts, fraction = parts[:1], parts[1]
        whole = "".join(parts)
    return float(f"{match['sign']}{whole}.{fraction or 0}{match['power'] or ''}")


@dataclass(frozen=True)
class Column:
    """One column's cells, and what they give as numbers."""

    name: str
    grid: Grid
    gaps: frozenset[str]
    values: np.ndarray  # NaN for a gap, infinity for a cell that is no number
    unclear: list[int]  # the cells that may be decimals or thousands
    notes: list[Note]  # of the numbers, so they apply only if it is read as numbers

    @cached_property
    def texts(self) -> list[str]:
        """The cells as levels: one spelling for each, and "" for a gap."""
        return unify(self.grid.column(self.name), self.gaps)

    @cached_property
    def numbers(self) -> np.ndarray:
        """The values of the cells that are numbers."""
        return self.values[np.isfinite(self.values)]

    @cached_property
    def is_numeric(self) -> bool:
        """Whether each cell is a number or a gap."""
        return not np.isinf(self.values).any()

    @cached_property
    def is_whole(self) -> bool:
        """Whether each cell is a whole number or a gap."""
        return self.is_numeric and not (self.numbers % 1).any()

    @cached_property
    def filled(self) -> np.ndarray:
        """A mask of the cells that are not gaps."""
        return ~np.isnan(self.values) if self.is_numeric else np.array(self.texts, object) != ""

    @cached_property
    def codes(self) -> np.ndarray:
        """For each filled cell, the index of its value among the distinct values."""
        if self.is_numeric:
            return np.unique(self.numbers, return_inverse=True)[1]
        seen: dict[str, int] = {}
        return np.array([seen.setdefault(text, len(seen)) for text in self.texts if text])

    @cached_property
    def n_levels(self) -> int:
        """The number of distinct values."""
        return int(self.codes.max(initial=-1)) + 1

    def require_numbers(self) -> np.ndarray:
        """Give the values, or say which cells stand in the way."""
        if not self.is_numeric:
            raise self._error(
                np.flatnonzero(np.isinf(self.values)),
                ("is not a number", "are not numbers"),
                "Correct them, or use --missing TEXT, --nominal COL or --drop COL "
                "(keys of the same names in a study file).",
            )
        if self.unclear:
            raise self._error(
                self.unclear,
                ("is ambiguous", "are ambiguous"),
                "The mark may be a decimal mark or a thousands separator: save the numbers without "
                "separators, or use --decimal (`decimal` in a study file).",
            )
        return self.values

    def _error(self, rows: Collection[int], fault: tuple[str, str], advice: str) -> InputError:
        cells = self.grid.column(self.name)
        found = some(f'row {self.grid.rows[i]} holds "{cells[i][:40]}"' for i in rows)
        count = f"1 cell {fault[0]}" if len(rows) == 1 else f"{len(rows)} cells {fault[1]}"
        return InputError(f'{self.grid.where}, column "{self.name}": {count} ({found}).\n{advice}')


def gap_keys(missing: Iterable[str]) -> frozenset[str]:
    """Add the user's own texts for a gap to the usual ones."""
    return GAPS | {level_key(str(text)) for text in missing}


def read_columns(
    grid: Grid, names: Iterable[str], *, missing: Collection[str] = (), decimal: str | None = None
) -> dict[str, Column]:
    """Read columns as numbers, as far as they go. The columns help each other to settle "1,234"."""
    texts = {name: "\n".join(grid.column(name)) for name in names}
    marks = {name: _decimal_marks(text) for name, text in texts.items()}
    votes = Counter(mark for found in marks.values() for mark in found)
    if votes[","] and not votes["."]:
        # One slip of the hand in a table of three-decimal values must not make thousands of them.
        dotted = sum(bool(_UNCLEAR["."].search(text)) for text in texts.values() if "." in text)
        usual = "," if votes[","] >= dotted else ""
    else:
        usual = "." if votes["."] and not votes[","] else ""
    gaps = gap_keys(missing)
    codes = [read_number(str(text)) for text in missing]
    columns = {}
    for name, text in texts.items():
        mark = decimal or (marks[name] if len(marks[name]) == 1 else usual)
        column = _read_column(name, grid, text, gaps, mark, certain=bool(decimal))
        if codes:
            column.values[np.isin(column.values, codes) & np.isfinite(column.values)] = np.nan
        if "-999" in text or "−999" in text:
            _blank_sentinels(column)
        columns[name] = column
    return columns


def _blank_sentinels(column: Column) -> None:
    coded = np.isin(column.values, SENTINELS)
    if (n := int(coded.sum())) and not (column.values[~coded] < max(SENTINELS) / 10).any():
        reason = f"{column.values[coded][0]:g} is a code for a gap"
        column.notes.append(_note_cells(n, column.name, reason))
        column.values[coded] = np.nan


def _note_cells(n: int, name: str, reason: str) -> Note:
    return Note("reinterpreted", f'{n} cell{"s" * (n > 1)} of column "{name}"', reason, n)


def _decimal_marks(text: str) -> str:
    return "".join(mark for mark in ".," if mark in text and _DECIMAL[mark].search(text))


_COMMON_GAPS = dict.fromkeys(("", "?", "NA", "N/A", "n/a"), "nan")


def _read_column(
    name: str, grid: Grid, text: str, gaps: frozenset[str], mark: str, *, certain: bool
) -> Column:
    """Read a column whose decimal mark is `mark`, or unknown if that is empty."""
    separator = "." if mark == "," else ","
    if separator not in text and "_" not in text and text.count("\n") + 1 == len(grid.rows):
        cells = text.replace(",", ".").split("\n")
        try:  # most columns are this plain, and need no pattern matched against each cell
            values = np.fromiter(map(float, map(_COMMON_GAPS.get, cells, cells)), float, len(cells))
        except ValueError:
            pass
        else:
            values[np.abs(values) > LARGEST] = np.inf
            return Column(name, grid, gaps, values, [], [])

    cells = grid.column(name)
    counts = Counter(cells)
    stored = set(filter(grid.is_stored_as_number, counts))
    read = {cell: read_number(cell, "." if cell in stored else mark or ".") for cell in counts}
    for cell, value in read.items():
        if abs(value) > LARGEST:
            read[cell] = np.nan if cell in DASHES or level_key(cell) in gaps else np.inf
    numbers = [cell for cell, value in read.items() if np.isfinite(value)]
    percentages = [cell for cell in numbers if cell.endswith("%")]
    if len(percentages) < len(numbers):  # is 0.5 beside 12% a half, or half a percent?
        read |= dict.fromkeys(percentages, np.inf)

    thousands = {cell for cell in numbers if _UNCLEAR[separator].match(cell)} - stored
    # Among values that stay below 100, "1,234" is as likely a slip for 1.234.
    others = [abs(read[cell]) for cell in numbers if cell not in thousands]
    is_clear = certain or (mark and max(others, default=100) >= 100)
    unclear = [] if is_clear else [i for i, cell in enumerate(cells) if cell in thousands]

    readings = {
        "a value such as <0.5 is taken at its limit": [c for c in numbers if re.match(_LIMIT, c)],
        f'"{separator}" separates thousands': thousands,
        "a dash is a gap": DASHES & counts.keys(),
    }
    notes = [
        _note_cells(n, name, reason)
        for reason, found in readings.items()
        if (n := sum(counts[cell] for cell in found))
    ]
    return Column(name, grid, gaps, np.array([read[cell] for cell in cells]), unclear, notes)
