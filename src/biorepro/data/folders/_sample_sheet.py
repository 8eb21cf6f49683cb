"""Find a folder's sample sheet, and match its rows to the folder's files."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from biorepro._errors import InputError, some
from biorepro.data._dataset import Note
from biorepro.data._labels import fold, words
from biorepro.data._text import open_text
from biorepro.data.evidence._facts import GAP, Fact
from biorepro.data.evidence._headers import is_batch_name, is_identifier_name
from biorepro.data.folders._listing import split_suffix, spot_depth
from biorepro.data.tables._file import LABEL_NAMES
from biorepro.data.tables._grid import Grid
from biorepro.data.tables._read import read_grid
from biorepro.data.tables.columns._columns import Columns
from biorepro.data.tables.columns._screen import as_fact
from biorepro.data.tables.formats._any import TEXTS, is_table

PEEK = 2048  # characters, which tell a spectrum from a sheet
_PEEK_ROWS = 20  # of numbers, which tell whether they name files
# In a table these may be features. A sheet has none, so there they can only be the class.
_LIKELY_LABELS = (
    "class (?:label|name)|group|condition|(?:disease )?status|disease|category|(?:cell )?type"
    "|phenotype"
)


def _key(name: str) -> str:
    """Ignore case, spacing, and the leading zeros that a spreadsheet takes from a number."""
    return re.sub(r"^0+(?=\d+$)", "", fold(name).replace("\\", "/").removeprefix("./"))


class FileIndex:
    """Look up files as people write them: with or without their folders and extension.

    >>> index = FileIndex(["ill/007.txt", "ill/a.txt", "well/a.txt"])
    >>> index.find("7"), index.find("C:/data/well/A.txt"), index.find("a")
    (['ill/007.txt'], ['well/a.txt'], ['ill/a.txt', 'well/a.txt'])
    """

    def __init__(self, names: Collection[str]) -> None:
        self._files = {name: [name] for name in names}
        if (spot := spot_depth(names)) is not None:  # Bruker's spectra go by their folders
            for name, depth in product(names, range(max(spot, 1), spot + 3)):
                self._files.setdefault("/".join(name.split("/")[:depth]), []).append(name)
        self.names = set(self._files)
        self._whole: dict[str, list[str]] = defaultdict(list)
        self._tails: dict[str, list[str]] = defaultdict(list)
        for name in self._files:
            for whole in {name, split_suffix(name)[0]}:
                self._whole[_key(whole)].append(name)
                for tail in self._tails_of(whole):
                    self._tails[tail].append(name)

    @staticmethod
    def _tails_of(path: str) -> list[str]:
        parts = re.split(r"[/\\]", path)
        return [_key("/".join(parts[i:])) for i in range(1, len(parts))]

    def files_of(self, found: str) -> list[str]:
        """Give the files behind a result of `find`, which may be a folder."""
        return self._files[found]

    def find(self, text: str) -> list[str]:
        """Give the files that a cell may mean."""
        if text in self.names:
            return [text]
        key = _key(text)
        longer = (self._whole[tail] for tail in self._tails_of(text) if tail in self._whole)
        return self._whole.get(key) or self._tails.get(key) or next(longer, [])


def file_column(grid: Grid, index: FileIndex) -> str | None:
    """Find the column that names the most files, if one names any."""

    def score(column: str) -> tuple[int, bool, bool]:
        found = {name for cell in grid.column(column) for name in index.find(cell)}
        # With files called 1.txt, 2.txt and so on, a row counter or a patient number matches too.
        return len(found), "file" in words(column), is_identifier_name(column)

    scores = {column: score(column) for column in grid.header}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best][0] else None


def find_sheets(folder: Path, names: Sequence[str], index: FileIndex) -> list[str]:
    """List the tables at the top of a folder that name its files."""

    def mentions_files(path: Path) -> bool:
        # A glance spares us from parsing each of a thousand spectra as a table.
        with path.open("rb") as stream:
            head = open_text(stream).read(PEEK)
        lines = [line for line in head.splitlines() if line.strip()]
        numeric = [line for line in lines if re.fullmatch(r"[-+\d.,;eE\s]+", line)]
        if 2 * len(numeric) <= len(lines):
            return True
        rows = [re.split(r"[,;\s]+", line) for line in numeric[:_PEEK_ROWS]]
        return 2 * sum(any(map(index.find, row)) for row in rows) > len(rows)

    def is_sheet(name: str) -> bool:
        try:
            if split_suffix(name)[1] in TEXTS and not mentions_files(folder / name):
                return False
            grid = read_grid(folder / name)
        except (InputError, OSError) as error:
            if re.search("sample ?s(?:heet)?$|labels|meta ?data", words(split_suffix(name)[0])):
                raise InputError(str(error)) from error
            return False  # it is counted with the other files that are not samples
        if (column := file_column(grid, index)) is None:
            return False
        # A spectrum's counts may be the names of numbered files, too.
        numbers = all(re.fullmatch(r"[-+\d.,eE]+", cell) for cell in grid.row(-1))
        return not numbers or is_identifier_name(column)

    return [n for n in names if "/" not in n and is_table(n) and is_sheet(n)]


def label_column(grid: Grid, columns: Sequence[str], *, required: bool) -> str | None:
    """Pick, among some columns, the one that is plainly the class."""
    columns = [name for name in columns if not (is_identifier_name(name) or is_batch_name(name))]
    for pattern in "|".join(LABEL_NAMES), _LIKELY_LABELS:
        if named := [column for column in columns if re.fullmatch(pattern, words(column))]:
            columns, required = named, True
            break
    if not columns or not required:
        return None
    if len(columns) > 1:
        listed = some(f'"{column}"' for column in columns)
        raise InputError(f"{grid.where}: which column holds the class? Give --label, of {listed}.")
    return columns[0]


def sheet_facts(grids: Sequence[Grid | None], rows: Sequence[int | None]) -> dict[str, Fact]:
    """Give the columns of the sheets, from each file's sheet and its row there."""
    distinct = list({id(grid): grid for grid in grids if grid}.values())
    if not distinct:
        return {}
    tables = [Columns(grid, grid.header) for grid in distinct]
    starts = np.cumsum([0, *(len(grid.rows) for grid in distinct)])
    start_of = {id(grid): start for grid, start in zip(distinct, starts, strict=False)}
    places = [start_of.get(id(g), GAP) + (row or 0) for g, row in zip(grids, rows, strict=True)]
    return {name: as_fact(name, tables).take(np.array(places)) for name in distinct[0].header}


def read_cells(path: Path, names: Sequence[str]) -> dict[str, list[str]]:
    """Give each column's cell for each of some files, but for the column that names them."""
    grid, index = read_grid(path), FileIndex(names)
    file = file_column(grid, index)
    if file is None:
        raise InputError(f"{grid.where} has no column of file names, such as {names[0]}.")
    rows, _ = match_rows(grid, index, file, None, strict=False)
    columns = {name: [*grid.column(name), ""] for name in grid.header if name not in (file, "file")}
    return {key: [cells[rows.get(name, -1)] for name in names] for key, cells in columns.items()}


def match_rows(
    grid: Grid, index: FileIndex, file: str, label: str | None, *, strict: bool = True
) -> tuple[dict[str, int], list[Note]]:
    """Give the row of each file that the sheet names, and a note on the rows that name none."""
    labels = grid.column(label) if label else [""] * len(grid.rows)
    rows: dict[str, int] = {}
    missing = []
    for i, cell in enumerate(grid.column(file)):
        found = index.find(cell)
        if len(found) > 1:
            found = index.find(f"{labels[i]}/{cell}") or found
        if len(found) > 1:
            if not strict:
                continue
            raise InputError(
                f'{grid.where}, row {grid.rows[i]}: "{cell}" could be {some(found)}. '
                "Write the file's folder and extension too."
            )
        if not found:
            missing.append(cell or f"row {grid.rows[i]}")
            continue
        first = rows.setdefault(found[0], i)
        if grid.row(first) != grid.row(i):
            raise InputError(
                f"{grid.where}: rows {grid.rows[first]} and {grid.rows[i]} both name "
                f"{found[0]}, and differ. Keep one row for each file."
            )
    if not rows and strict:
        raise InputError(
            f'{grid.where}, column "{file}" names none of the files. '
            f"It has {some(missing[:2])}; the folder has {some(sorted(index.names)[:2])}."
        )
    rows = {name: row for found, row in rows.items() for name in index.files_of(found)}
    noun = "rows" if len(missing) > 1 else "row"
    what = f"{len(missing)} {noun} of {grid.where} ({some(missing)})"
    return rows, [Note("dropped", what, "there is no such file", len(missing))] if missing else []
