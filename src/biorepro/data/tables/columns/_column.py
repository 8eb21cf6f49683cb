"""Read one column: as numbers, as titres or durations, or as a tick box."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from biorepro._errors import InputError, some
from biorepro.data._dataset import Note
from biorepro.data._labels import DASHES, level_key, unify, words
from biorepro.data.evidence._facts import MANY
from biorepro.data.tables._cells import BLANK, Cells
from biorepro.data.tables._grid import Grid
from biorepro.data.tables._numbers import (
    LIMIT,
    UNCLEAR,
    is_above_range,
    is_below_range,
    is_number,
    is_word,
    read_duration,
    read_number,
    read_titre,
)

LARGEST = 1e30  # beyond it, single-precision learners overflow
SENTINELS = (-999, -9999)  # codes for a gap, where no other value comes near
_NEAR_SENTINELS = -99.9  # among values below this, those two may be values too
TICKS = frozenset({"x", "×", "✓", "✔", "√", "☑", "☒", "+", "1", "y", "yes", "true", "checked"})
_UNTICKED = frozenset({"", "0", "n", "no", "false", "unchecked", "☐"})
_DURATION_NAME = re.compile(r"\b(?:duration|dur[eé]e|length|elapsed|time (?:to|in|since))\b|dauer")
_TISSUE_TYPE = re.compile(r"\d\d:\d\d(?::0[1-9])?")  # such as 24:02 or 02:01:01
_DAWN = 6 * 60  # in minutes. Samples are rarely taken earlier, so such times are durations.
_DAY = 24 * 60
_THOUSANDS_FROM = 100  # among smaller values, "1,234" is as likely a slip for 1.234
_QUOTED = 40  # the characters of a cell that a message shows
_FORM_READINGS = {
    "titre": "a titre is taken as its dilution, as 40 for 1:40",
    "duration": "a duration is taken in minutes, as 90 for 1:30",
}


class Spelling(NamedTuple):
    """How a column is written."""

    gaps: frozenset[str]  # the keys of the texts that mean a gap
    codes: list[float]  # the numbers that do
    mark: str  # the decimal mark, or "" if it is unknown
    is_mark_certain: bool
    form: str  # "number", "titre", "duration" or "tick"
    bounds: tuple[float, float] | None  # what stands for <LOD and >ULOQ, if training has decided


@dataclass(frozen=True)
class Column:
    """One column's cells, and what they give as numbers."""

    name: str
    grid: Grid
    gaps: frozenset[str]
    values: np.ndarray  # NaN for a gap, infinity for a cell that is no number
    form: str = "number"
    bounds: tuple[float, float] | None = None  # what stands for <LOD and >ULOQ, if it has either
    unclear: list[int] = field(default_factory=list)  # may be decimals or thousands
    notes: list[Note] = field(default_factory=list)  # they apply only if it is read as numbers

    @cached_property
    def texts(self) -> list[str]:
        """The cells as levels: one spelling for each, and "" for a gap."""
        cells = self.grid.column(self.name)
        if self.is_tick:
            answers = dict.fromkeys(TICKS, "yes") | dict.fromkeys(_UNTICKED, "no")
            cells = [answers.get(level_key(cell), cell) for cell in cells]
        return unify(cells, self.gaps)

    @property
    def is_tick(self) -> bool:
        """Whether it is a tick box. A blank is "no", and a tick is "yes" or its own word."""
        return self.form == "tick"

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
                "Correct them, and write <LOD where there was too little to measure. Or use "
                "--missing COL=TEXT, --nominal COL or --drop COL (also keys of a study file).",
            )
        if self.unclear:
            raise self._error(
                self.unclear,
                ("is ambiguous", "are ambiguous"),
                "The mark may be a decimal mark or a thousands separator: save the numbers without "
                "separators, or use --decimal (`decimal` in a study file).",
            )
        return self.values

    def faults(self) -> dict[int, str]:
        """Say of each cell that gives no one number why not, and what to do."""
        cells = self.grid.column(self.name)
        reasons = dict.fromkeys(self.unclear, "may be a decimal or thousands; write no separator")
        for i in np.flatnonzero(np.isinf(self.values)).tolist():
            reasons[i] = "is not a number; correct it, or leave it blank"
        return {
            i: f'"{self.name}" is "{cells[i][:_QUOTED]}", which {why}' for i, why in reasons.items()
        }

    def _error(self, rows: Collection[int], fault: tuple[str, str], advice: str) -> InputError:
        cells, line = self.grid.column(self.name), "row" if self.grid.is_turned else "column"
        found = some(f'{self.grid.place(i)} holds "{cells[i][:_QUOTED]}"' for i in rows)
        count = f"1 cell {fault[0]}" if len(rows) == 1 else f"{len(rows)} cells {fault[1]}"
        return InputError(f'{self.grid.where}, {line} "{self.name}": {count} ({found}).\n{advice}')


def bounds_beyond(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Give round numbers below and above the measured values, of shape (2, n_columns).

    Below positive values that is about half the least, as is usual for a limit of detection.
    They are round so that a model, which keeps them, holds no patient's value.

    >>> bounds_beyond(np.array([0.7, -3.2]), np.array([42.0, 1.5])).T.tolist()
    [[0.3, 50.0], [-4.0, 2.0]]
    """
    step = np.where(high > low, high - low, 1) / 10
    bounds = np.nan_to_num([np.where(low > 0, low / 2, low - step), high + step])
    unit = 10 ** np.floor(np.log10(np.where(bounds == 0, 1, np.abs(bounds))))
    digits = np.array([np.floor(bounds[0] / unit[0]), np.ceil(bounds[1] / unit[1])])
    return np.where(unit < 1, digits / np.round(1 / np.minimum(unit, 1)), digits * unit)


def find_form(name: str, grid: Grid, gaps: frozenset[str]) -> str:
    """Tell from a column's cells whether it is a tick box, titres, durations or anything else."""
    line = grid.cells[:, grid.position(name)]
    texts = {line.texts[code] for code in set(line.codes.tolist()) if code > BLANK}
    numbers = set(line.numbers[line.codes < BLANK].tolist())
    if len(texts) + len(numbers) <= len(TICKS) and not line.filled.all():
        keys = {level_key(cell) for cell in set(line.spell())} - gaps
        if keys and keys <= TICKS:
            return "tick"
        if _is_word_or_blank(line, keys) and not _describes_another(name, grid):
            return "tick"
    pairs = [text for text in texts if ":" in text or "/" in text]
    pairs = [text for text in pairs if level_key(text) not in gaps and text not in DASHES]
    # Among plain numbers, "1/2" is a slip, and "01:40:00" a titre that a spreadsheet has mangled.
    if not pairs or any(numbers) or any(is_number(text) and read_number(text) for text in texts):
        return "number"
    minutes = np.array([read_duration(text) for text in pairs])
    may_be_durations = np.isfinite(minutes).all()
    if may_be_durations and _DURATION_NAME.search(words(name)):
        return "duration"
    if all(read_titre(text) < np.inf for text in pairs):
        return "titre"
    if not may_be_durations or (np.median(minutes) >= _DAWN and minutes.max() < _DAY):
        return "number"
    may_be_tissue_types = all(map(_TISSUE_TYPE.fullmatch, pairs))
    return "number" if may_be_tissue_types else "duration"


def _is_word_or_blank(line: Cells, keys: set[str]) -> bool:
    """Spot a tick in any language: one word and blanks, too many of each to be strays."""
    if len(keys) != 1:
        return False
    [key] = keys
    if not key.isalpha() or not is_word(key) or key in _UNTICKED:
        return False
    n_ticked = line.texts_that(lambda text: level_key(text) == key).sum()
    return bool(min(n_ticked, np.count_nonzero(~line.filled)) >= MANY)


def _describes_another(name: str, grid: Grid) -> bool:
    """Spot a column that is filled just where another has numbers, as their unit or assay is."""
    filled = grid.cells[:, [grid.position(name)]].filled
    return bool((grid.cells.are_numbers() == filled).all(axis=0).any())


def read_column(name: str, grid: Grid, spelling: Spelling) -> Column:
    """Read a column as numbers, as far as it goes."""
    line = grid.cells[:, grid.position(name)]
    if spelling.form == "tick":
        return Column(name, grid, spelling.gaps, np.full(line.shape, np.inf), "tick")
    at = np.flatnonzero(line.codes > BLANK)
    cells = line[at].spell()
    counts = Counter(cells)
    read = {cell: _read_cell(cell, spelling) for cell in counts}
    numbers = [cell for cell, value in read.items() if np.isfinite(value)]
    percentages = [cell for cell in numbers if cell.endswith("%")]
    if len(percentages) < len(numbers) or (line.codes < BLANK).any():
        read |= dict.fromkeys(percentages, np.inf)  # is 0.5 beside 12% a half, or half a percent?

    values = np.where(np.abs(line.numbers) > LARGEST, np.inf, line.numbers)
    values[at] = [read[cell] for cell in cells]
    values[np.isin(values, spelling.codes)] = np.nan
    separator = "." if spelling.mark == "," else ","
    thousands = {cell for cell in numbers if UNCLEAR[separator].match(cell)}

    def where(test: Callable[[str], object]) -> np.ndarray:
        found = {cell for cell in counts if test(cell)}
        return at[[cell in found for cell in cells]] if found else at[:0]

    grouped = where(thousands.__contains__)
    others = np.abs(np.delete(values, grouped))
    others = others[np.isfinite(others)]
    reaches_thousands = not len(others) or others.max() >= _THOUSANDS_FROM
    is_clear = spelling.is_mark_certain or (spelling.mark and reaches_thousands)

    readings = {
        f'"{separator}" separates thousands': grouped,
        "a dash is a gap": where(DASHES.__contains__),
    }
    censored = [cell for cell in numbers if re.match(LIMIT, cell)]
    if censored and spelling.form == "number":
        reason = f'a censored value is taken at its limit (as for "{censored[0]}")'
        readings[reason] = where(set(censored).__contains__)
    if reading := _FORM_READINGS.get(spelling.form):
        readings[reading] = where(lambda cell: np.isfinite(read[cell]))
    readings |= _blank_sentinels(values)
    below = where(lambda cell: read[cell] == np.inf and is_below_range(cell))
    above = where(lambda cell: read[cell] == np.inf and is_above_range(cell))
    bounds = _find_bounds(values, spelling) if len(below) + len(above) else None
    if bounds:
        values[below], values[above] = bounds
        readings[f"too little to measure lies below every value ({bounds[0]:g})"] = below
        readings[f"too much to measure lies above every value ({bounds[1]:g})"] = above

    notes = [_note_cells(len(found), name, why) for why, found in readings.items() if len(found)]
    unclear = [] if is_clear else grouped.tolist()
    return Column(name, grid, spelling.gaps, values, spelling.form, bounds, unclear, notes)


def _read_cell(cell: str, spelling: Spelling) -> float:
    if level_key(cell) in spelling.gaps or cell in DASHES:
        return np.nan
    value = read_number(cell, spelling.mark or ".")
    if value == np.inf and spelling.form != "number":
        value = read_titre(cell) if spelling.form == "titre" else read_duration(cell)
    return np.inf if abs(value) > LARGEST else value


def _blank_sentinels(values: np.ndarray) -> dict[str, np.ndarray]:
    """Make gaps of the codes for one. Returns the reading, with the cells that it applies to."""
    is_code = np.isin(values, SENTINELS)
    if not is_code.any() or (values[~is_code] < _NEAR_SENTINELS).any():
        return {}
    reading = f"{values[is_code][0]:g} is a code for a gap"
    values[is_code] = np.nan
    return {reading: np.flatnonzero(is_code)}


def _find_bounds(values: np.ndarray, spelling: Spelling) -> tuple[float, float] | None:
    measured = values[np.isfinite(values)]
    if spelling.bounds or not len(measured):
        return spelling.bounds
    low, high = bounds_beyond(measured.min(keepdims=True), measured.max(keepdims=True))[:, 0]
    return float(low), float(high)


def _note_cells(n: int, name: str, reason: str) -> Note:
    cells = f"{n} cells" if n > 1 else "1 cell"
    return Note("reinterpreted", f'{cells} of column "{name}"', reason, n)
