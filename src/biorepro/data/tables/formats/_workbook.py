"""Read a sheet of an Excel or OpenDocument workbook as a spreadsheet shows it."""

import zipfile
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
lazy from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from biorepro._errors import InputError, some, suggest
from biorepro.data._labels import fold
from biorepro.data.tables._cells import Cells
from biorepro.data.tables._grid import TOP, Page, note_names, note_rows
from biorepro.data.tables._limits import check_cells
from biorepro.data.tables.formats._appearance import Appearance, check_unpacked, read_appearance
from biorepro.data.tables.formats._typed import as_cell

FEW_ROWS = 8  # as a legend of the classes has


def read_workbook(
    path: Path, sheet: str | None, wanted: Collection[str], prefer: str | None, skip: str | None
) -> Page:
    """Read the given sheet, or the one that holds the data. See `read_page`."""
    try:
        check_unpacked(path)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        titles = book.sheet_names
        if sheet is None:
            shown = [
                about.name
                for about in book.sheets_metadata
                if (about.visible, about.typ) == (SheetVisibleEnum.Visible, SheetTypeEnum.WorkSheet)
                and about.name != skip
            ]
            sheet = _choose_sheet(book, path, shown, set(map(fold, wanted)), prefer)
        title = {fold(title): title for title in titles}.get(fold(sheet))
        if title is None:
            raise InputError(f'{path.name} has no sheet "{sheet}". {suggest(sheet, titles)}')
        page = _read_sheet(book, path, title, read_appearance(path, title))
    except (CalamineError, zipfile.BadZipFile, ParseError, KeyError) as error:
        raise InputError(
            f"{path.name} cannot be opened as a workbook ({error}). "
            "Save it again, with no password."
        ) from error
    if others := [other for other in titles if other not in (title, skip)]:
        notes = note_names("sheet", others, f'only "{title}" was read')
        return replace(page, where=f'{path.name}, sheet "{title}"', notes=notes + page.notes)
    return page


def _read_sheet(
    book: CalamineWorkbook, path: Path, title: str, looks: Appearance, n_rows: int | None = None
) -> Page:
    has_merges = path.suffix.lower() != ".ods"
    sheet = book.get_sheet_by_name(title, load_merged_cells=has_merges)
    top, left = sheet.start or (0, 0)
    check_cells(sheet.height * sheet.width, path.name)
    values: list[list[Any]] = sheet.to_python(nrows=n_rows, preserve_errors=True)

    def holds(i: int, j: int) -> bool:
        return 0 <= i - top < len(values) and 0 <= j - left < sheet.width

    for i, j in looks.percentages:
        if holds(i, j) and type(value := values[i - top][j - left]) in (int, float):
            values[i - top][j - left] = f"{100 * value:.14g}%"
    # A cell that is merged down several rows, such as a patient's, holds for each of them.
    merges = sheet.merged_cell_ranges if has_merges else []
    for (first, j), (last, right) in merges:
        if j == right and holds(first, j):
            for row in values[first - top : last - top + 1]:
                row[j - left] = values[first - top][j - left]

    cells = Cells.of(
        value.value if isinstance(value, CellError) else as_cell(value)
        for row in values
        for value in row
    ).reshape(len(values), sheet.width)
    filled = np.flatnonzero(cells.filled.any(axis=1))
    hidden = [i + 1 for i in (filled + top).tolist() if i in looks.hidden_rows]
    return Page(
        where=path.name,
        cells=cells[filled],
        rows=filled + top + 1,
        sheet=title,
        notes=note_rows(hidden, "hidden in the sheet, and read all the same", "flagged"),
    )


def _choose_sheet(
    book: CalamineWorkbook, path: Path, titles: list[str], keys: set[str], prefer: str | None
) -> str:
    def score(title: str) -> tuple[int, int, bool] | None:
        page = _read_sheet(book, path, title, Appearance(), TOP)
        if len(page.rows) < 2:
            return None
        # A data dictionary also names the columns, but down a column, not in its header.
        in_header = keys.intersection(map(fold, page.row(page.start)))
        anywhere = keys & set().union(*map(page.words, range(len(page.sizes))))
        # A legend of the classes has their column's name too, but only a few rows.
        return len(in_header), len(anywhere), len(page.rows) > FEW_ROWS

    if not titles:
        raise InputError(f"{path.name} shows no sheet of data. Choose one with --sheet.")
    if len(titles) == 1:
        return titles[0]
    scores = {title: found for title in titles if (found := score(title))}
    best = [title for title, found in scores.items() if found == max(scores.values())]
    if prefer in best:
        return str(prefer)
    if len(best) > 1:
        listed = some(f'"{title}"' for title in best)
        raise InputError(
            f"{path.name} has several sheets of data: {listed}. Choose one with --sheet."
        )
    return best[0] if best else titles[0]
