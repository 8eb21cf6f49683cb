"""Remove the rows of a table that are no samples: units under the header, and summaries."""

import re
from collections import Counter
from functools import partial

import numpy as np

from biorepro.data._labels import DASHES
from biorepro.data.tables._grid import TOP, Grid, note_rows
from biorepro.data.tables._numbers import is_number, is_word, read_number

SUMMARY = re.compile(
    r"(?:(?:grand|sub|overall|group) ?)?(?:totals?|sum|summe|gesamt|mean|average|avg|moyenne"
    r"|mittelwert|median|médiane|sd|sem|std\.? ?(?:dev)?|stdev|standard deviation|min(?:imum)?"
    r"|max(?:imum)?|count|n)(?: ?[:(±].*| (?:of|for) .*)?",
    re.IGNORECASE,
)
_STATISTICS = (np.min, np.max, np.mean, np.median, np.sum, partial(np.std, ddof=1), len)
_MAX_SUMMARIES = 200  # so many rows that start with such a word are samples
_MAX_FOOTERS = 10  # rows, one for each statistic
_INITIALS = 3  # letters, as in "SD" or "Max"
_FEW_LEVELS, _LEVELS_PER_ROW = 3, 1 / 4  # a column with more values than these allow holds names
_MANY_VALUES = 8  # a column with fewer values meets its own statistics by chance
_FEWEST_COLUMNS = 3  # fewer agree on a statistic by chance
_ROUNDING = 0.02  # how far, as a share of its column's spread, a written statistic may be off


def trim_margins(grid: Grid, label: str) -> Grid:
    """Keep the rows that are samples, and note the others. The label column may be absent."""
    searches = {
        "units or descriptions under the header": _find_units,
        "a summary of other rows": _find_summaries,
        "a summary below the table, with no name and no label": _find_footers,
    }
    for reason, find in searches.items():
        labels = grid.column(label) if label in grid else [""] * len(grid.rows)
        if found := find(grid, labels):
            notes = note_rows(grid.rows[found], reason)
            grid = grid.take(np.delete(np.arange(len(labels)), found)).noting(notes)
    return grid


def _find_units(grid: Grid, labels: list[str]) -> list[int]:
    columns = [grid.cells[:TOP, j].spell() for j in range(min(TOP, len(grid.header)))]
    is_in_a_class = labels[0] and labels.count(labels[0]) > 1
    if is_in_a_class or any(read_number(first) < np.inf for first, *_ in columns):
        return []
    is_nameless = not columns[0][0]
    for first, *rest in columns:
        is_unit = is_word(first) or (first in DASHES and is_nameless)
        if is_unit and 2 * sum(map(is_number, rest)) > sum(map(bool, rest)):
            return [0]
    return []


def _find_summaries(grid: Grid, labels: list[str]) -> list[int]:
    """Find rows that start with a word such as "Mean", where it is no level, class or initials."""
    firsts = grid.cells[:, :TOP].filled.argmax(axis=1)
    line = grid.cells[np.arange(len(labels)), firsts]
    found = np.flatnonzero(line.texts_that(SUMMARY.fullmatch)).tolist()
    if not 0 < len(found) <= _MAX_SUMMARIES:
        return []
    openers = dict(zip(found, line[found].spell(), strict=True))
    counts = Counter(openers.values())
    rest = np.delete(np.arange(len(labels)), found)
    classes, last = {labels[i] for i in rest} - {""}, rest.max(initial=-1)
    most_levels = _FEW_LEVELS + _LEVELS_PER_ROW * len(rest)
    holds_names = {
        j: len(set(grid.cells[rest, j].spell())) > most_levels for j in set(firsts[found])
    }

    def is_summary(i: int) -> bool:
        if labels[i] in classes:  # the summary of one class, unless these are initials
            return holds_names[firsts[i]] and len(openers[i]) > _INITIALS
        stands_alone_below = counts[openers[i]] == 1 and i > last and len(rest) >= _MANY_VALUES
        return stands_alone_below or (holds_names[firsts[i]] and not labels[i])

    return list(filter(is_summary, found))


def _find_footers(grid: Grid, labels: list[str]) -> list[int]:
    """Find the last rows that hold nothing but numbers, if they sum up the rows above."""
    cells, n = grid.cells[:, :TOP], len(labels)
    end = n
    while end > max(_MANY_VALUES, n - _MAX_FOOTERS) and not labels[end - 1]:
        if any(map(is_word, cells[end - 1].spell())):
            break
        end -= 1
    if end == n:
        return []
    columns = [cells[:, j].spell() for j in range(cells.shape[1])]
    names = [c for c in columns if all(c[:end]) and len(set(c[:end])) == end and is_word(c[0])]
    readings = [  # the decimal mark is not known yet
        np.array([[read_number(cell, mark) for cell in column] for column in columns])
        for mark in ".,"
    ]
    for i in range(end, n):
        is_set_off = grid.rows[i] > grid.rows[i - 1] + 1
        lacks_name = any(not any(column[i:]) for column in names)
        if (is_set_off and lacks_name) or any(_sums_up(values[:, : i + 1]) for values in readings):
            return list(range(i, n))
    return []


def _sums_up(columns: np.ndarray) -> bool:
    """Tell whether each column's last value is one and the same statistic of its others."""
    agreements = []
    for column in columns[np.isfinite(columns[:, -1])]:
        above = column[:-1][np.isfinite(column[:-1])]
        if len(np.unique(above)) >= _MANY_VALUES:
            expected = np.array([statistic(above) for statistic in _STATISTICS])
            agreements.append(np.abs(expected - column[-1]) <= _ROUNDING * above.std())
    return len(agreements) >= _FEWEST_COLUMNS and bool(np.all(agreements, axis=0).any())
