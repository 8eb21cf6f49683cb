"""Join a table to its sample sheet, whichever way the table lies."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from biorepro._errors import InputError, some
from biorepro.data._labels import fold
from biorepro.data.tables._grid import TOP, Grid, Page, ends, note_names
from biorepro.data.tables._numbers import is_number
from biorepro.data.tables.layouts._header import build_grid
from biorepro.data.tables.layouts._turned import turn_by_samples

_WORDS_WEIGH = 4  # times as much as numbers, as evidence that two lines name the same samples


class _Match(NamedTuple):
    """How well a column of the sheet names a line of the table."""

    strength: float
    is_namesake: bool  # the line has the column's name
    is_across: bool  # the line is a row
    line: int  # of the page if it is a row, else of the grid
    column: str


def name_key(name: str) -> str:
    """Give equal keys to a sample's name as typed, as R rewrites it, and as a spreadsheet does.

    >>> name_key("007 a") == name_key("X007.A"), name_key("007") == name_key("7")
    (True, True)
    """
    return re.sub(r"^(?:x(?=\d))?(?:0+(?=\d))?", "", fold(re.sub(r"[-_. ]+", ".", name)))


def join_sheet(page: Page, sheet: Grid, keys: set[str], label: str) -> Grid:
    """Give the samples that a sheet names, with its columns after the table's own."""
    grid = build_grid(page, keys | set(map(fold, sheet.header)))
    match = _find_match(page, grid, sheet)
    rows = _index_rows(sheet, match.column)
    if match.is_across:
        picked = np.flatnonzero([name_key(name) in rows for name in page.row(match.line)])
        grid = build_grid(turn_by_samples(page, match.line, picked), set())
        # The corner says what the features are, as "gene" does.
        corner = match.column if match.column not in grid.header[1:] else grid.header[0]
        grid, naming = replace(grid, header=[corner, *grid.header[1:]]), corner
    else:
        naming = grid.header[match.line]

    names = grid.column(naming)
    found = np.array([rows.get(name_key(name), -1) for name in names])
    unlisted = dict.fromkeys(names[i] or grid.place(i) for i in np.flatnonzero(found < 0).tolist())
    listed = sheet.column(match.column)
    absent = [listed[i] for i in np.setdiff1d(list(rows.values()), found)]
    notes = [replace(note, what=f"{note.what} of {sheet.where}") for note in sheet.notes]
    notes += note_names("sample", unlisted, f"it is in {grid.where}, but not in {sheet.where}")
    notes += note_names("sample", absent, f"it is in {sheet.where}, but not in {grid.where}")
    grid = grid.take(found >= 0)

    # Where both have a column, the table's stands, but for the label.
    if label in sheet and label in grid and grid.find(label) != naming:
        own = np.delete(np.arange(len(grid.header)), grid.position(label))
        grid = replace(grid, header=[grid.header[j] for j in own], cells=grid.cells[:, own])
    added = [name for name in sheet.header if name != match.column and name not in grid]
    columns = sheet.cells[found[found >= 0]][:, [sheet.position(name) for name in added]]
    return replace(
        grid,
        header=grid.header + added,
        cells=grid.cells.beside(columns),
        nominal=grid.nominal + [name for name in sheet.nominal if name in added],
        naming=naming if len(set(found[found >= 0])) == len(grid.rows) else None,
        annotations=added,
        notes=grid.notes + notes,
    )


def _find_match(page: Page, grid: Grid, sheet: Grid) -> _Match:
    """Find the column of the sheet and the row or column of the table that hold the same names."""
    candidates = {}
    for column in sheet.header[:TOP]:
        names = list(filter(None, sheet.column(column)))
        if 2 * len(set(names)) > len(names):
            candidates[column] = set(map(name_key, names))

    of_words = np.flatnonzero(~page.cells[: len(page.sizes), :TOP].T.numeric_columns()).tolist()
    lines = {(False, j): grid.cells[:, j].spell() for j in ends(len(grid.header))}
    lines |= {(True, i): page.row(i) for i in [page.start, *of_words]}
    matches = []
    for (is_across, line), cells in lines.items():
        present = {name_key(cell) for cell in set(cells) if cell}
        title = cells[0] if is_across else grid.header[line]
        for column, listed in candidates.items():
            shared, is_namesake = present & listed, fold(title) == fold(column)
            # Numbers also agree by chance, as ages and counts do.
            are_words = not all(map(is_number, shared))
            n_expected = min(len(present), len(listed)) if is_across else len(present)
            if shared and (are_words or is_namesake or 2 * len(shared) > n_expected):
                strength = len(shared) ** 2 / len(present) * (_WORDS_WEIGH if are_words else 1)
                matches.append(_Match(strength, is_namesake, is_across, line, column))
    if not matches:
        raise _mismatch(page, sheet, next(iter(candidates), sheet.header[0]))
    return max(matches, key=lambda match: (match.strength, match.is_namesake))


def _mismatch(page: Page, sheet: Grid, column: str) -> InputError:
    listed, header = list(filter(None, sheet.column(column))), page.row(page.start)
    longer = [name for name in header if listed and fold(listed[0]) in fold(name)]
    down = page.cells[page.start + 1 :, 0][:2].spell()
    examples = longer[::-1] or [*header[1:3], *down]
    return InputError(
        f"{sheet.where} names none of the samples in {page.where}. It has "
        f"{some(map(repr, listed[:2]))}; the table has {some(map(repr, examples))}. "
        "Write each sample's name in the sheet just as the table has it."
    )


def _index_rows(sheet: Grid, column: str) -> dict[str, int]:
    rows: dict[str, int] = {}
    for i, name in enumerate(sheet.column(column)):
        first = rows.setdefault(name_key(name), i) if name else i
        if first != i and sheet.row(first) != sheet.row(i):
            raise InputError(
                f"{sheet.where}: rows {sheet.rows[first]} and {sheet.rows[i]} both name "
                f'"{name}", and differ. Keep one row for each sample.'
            )
    return rows
