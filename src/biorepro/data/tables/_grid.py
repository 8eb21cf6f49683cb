"""Turn a table file of any supported format into a header and rows of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np

from biorepro._errors import InputError, some, suggest
from biorepro.data._dataset import Note
from biorepro.data._labels import fold

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".arff", *WORKBOOKS)
MAX_BYTES = 500_000_000
MAX_WORKBOOK_BYTES = 100_000_000
MAX_CELLS = 30_000_000
TOP = 50  # the header lies within this many filled rows
FEW_ROWS = 8

Rows = list[tuple[int, list[str]]]  # the filled rows, each with its number in the file


@dataclass(frozen=True, kw_only=True)
class Grid:
    """A table as text.

    Attributes
    ----------
    where : str
        The file, and the sheet if there are several, as messages name them.
    header : list of str
        Distinct names. An unnamed third column is "column 3"; a second "CEA" is "CEA (2)".
    cells : object array of str, of shape (n_rows, n_columns)
        Stripped of spaces. An empty cell is "".
    rows : int array of shape (n_rows,)
        The number that an editor or a spreadsheet shows for each row.
    """

    where: str
    header: list[str]
    cells: np.ndarray
    rows: np.ndarray
    sheet: str | None = None
    texts: set[str] | None = None  # a workbook's cells that are stored as text
    nominal: list[str] = field(default_factory=list)  # the columns that the file declares nominal
    notes: list[Note] = field(default_factory=list)

    @cached_property
    def _positions(self) -> dict[str, int]:
        folded = Counter(map(fold, self.header))
        loose = {fold(name): j for j, name in enumerate(self.header) if folded[fold(name)] == 1}
        return loose | {name: j for j, name in enumerate(self.header)}

    def __contains__(self, name: str) -> bool:
        return name in self._positions or fold(name) in self._positions

    def position(self, name: str) -> int:
        """Find a column, whatever the case and spacing of its name."""
        if name not in self:
            raise InputError(f'{self.where} has no column "{name}". {suggest(name, self.header)}')
        return self._positions[name if name in self._positions else fold(name)]

    def find(self, name: str) -> str:
        """Spell a column's name as the header does."""
        return self.header[self.position(name)]

    def column(self, name: str) -> list[str]:
        """Give the cells of a column."""
        return self.cells[:, self.position(name)].tolist()

    def is_stored_as_number(self, cell: str) -> bool:
        """Tell whether a cell is a workbook's own number, whose point is always a decimal mark."""
        return self.texts is not None and cell not in self.texts

    def take(self, rows: np.ndarray) -> Self:
        """Keep some rows, given as indices or a mask."""
        return replace(self, cells=self.cells[rows], rows=self.rows[rows])


def decode(data: bytes) -> str:
    """Turn a file's bytes into text: by its byte-order mark, else as UTF-8, else as Windows-1252.

    >>> decode("Contrôle;µg".encode("cp1252"))
    'Contrôle;µg'
    """
    from bs4 import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def read_grid(
    path: Path, *, sheet: str | None = None, wanted: Collection[str] = (), prefer: str | None = None
) -> Grid:
    """Read delimited text, a workbook or an ARFF file.

    Parameters
    ----------
    sheet : str, optional
        A workbook's sheet. By default, the only one that has data, or a `wanted` column.
    wanted : collection of str
        Names of columns that the table may have. They help to find the sheet and the header.
    prefer : str, optional
        The sheet to take if several would do.
    """
    suffix, keys = path.suffix.lower(), {fold(name) for name in wanted}
    if suffix not in SUFFIXES:
        raise InputError(f"{path.name} is not a table. Save it as .csv, .tsv, .xlsx or .arff.")
    limit = MAX_WORKBOOK_BYTES if suffix in WORKBOOKS else MAX_BYTES
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path.name} is over the limit of {limit // 10**6} MB. {_SHRINK}")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    if suffix in WORKBOOKS:
        return _read_workbook(data, path.name, keys, sheet, prefer)
    text = decode(data)
    if "\0" in text or (data and not text):
        raise InputError(f"{path.name} is not text. Save it as CSV UTF-8, or as .xlsx.")
    if suffix == ".arff":
        return _read_arff(text, path.name)
    return _read_text(text, path.name, keys)


_SHRINK = "Remove the rows and columns that the study does not need."


def _filled(rows: Iterable[tuple[int, Iterable[str]]], where: str) -> Rows:
    kept, size = [], 0
    for number, row in rows:
        cells = list(map(str.strip, row))
        if any(cells):
            kept.append((number, cells))
            _check_size(size := size + len(cells), where)
    return kept


def _check_size(n_cells: int, where: str) -> None:
    if n_cells > MAX_CELLS:
        raise InputError(f"{where} is over the limit of {MAX_CELLS:,} cells. {_SHRINK}")


def _read_text(text: str, where: str, keys: set[str]) -> Grid:
    stream = io.StringIO(text, newline=None)

    def split(delimiter: str) -> Iterator[tuple[int, list[str]]]:
        stream.seek(0)
        lines = map(str.strip, stream) if delimiter == " " else stream
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        number = 1
        try:
            for row in reader:
                yield number, row
                number = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{where}, row {number}: a quotation mark is out of place or never closed. "
                "Correct it, or save the table again from a spreadsheet."
            ) from error

    def regularity(delimiter: str) -> int:
        """Count the first rows that a delimiter cuts into the same number of cells."""
        reader = csv.reader(top, delimiter=delimiter, skipinitialspace=True)
        try:
            return max(Counter(len(row) for row in reader if len(row) > 1).values(), default=0)
        except csv.Error:  # the wrong delimiter makes one huge cell of a wide row
            return 0

    # Quoted text may hold any mark, and a tab beside a comma or a semicolon is padding.
    start = re.sub(r'"[^"]*"', "text", "".join(islice(stream, 2 * TOP)))
    top = re.sub(r"\t(?=[,;])|(?<=[,;])\t", "", start).split("\n")
    # Commas come last and spaces count half, since both also occur inside cells.
    scores = {mark: float(regularity(mark)) for mark in ";\t|,"} | {" ": regularity(" ") / 2}
    delimiter = max(scores, key=scores.__getitem__)
    rows = _filled(split(delimiter), where)
    if delimiter != "," and _has_row_names(rows):  # a decimal comma would look the same
        rows[0][1].insert(0, "")
    return _build(rows, where, keys)


def _has_row_names(rows: Rows) -> bool:
    """Spot R's tables, whose header has no cell above the first column."""
    body = [cells for _, cells in rows[1:]]
    return (
        any(cells[-1] for cells in body)
        and all(len(cells) == len(rows[0][1]) + 1 for cells in body)
        and len({cells[0] for cells in body}) == len(body)
    )


def _spell(value: object) -> str:
    """Write a typed cell as a text file would hold it."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(getattr(value, "value", value))  # an error, as "#DIV/0!"


def _read_workbook(
    data: bytes, name: str, keys: set[str], sheet: str | None, prefer: str | None
) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook

    def rows_of(title: str, limit: int | None = None) -> Rows:
        has_merges = not name.lower().endswith(".ods")
        page = book.get_sheet_by_name(title, load_merged_cells=has_merges)
        top, left = page.start or (0, 0)
        _check_size(page.height * page.width, name)
        values: list[list[Any]] = page.to_python(nrows=limit, preserve_errors=True)
        texts.update(value.strip() for row in values for value in row if type(value) is str)
        # A cell that is merged down several rows, such as a patient's, holds for each of them.
        for (first, j), (last, right) in page.merged_cell_ranges if has_merges else []:
            if j == right and first >= top and 0 <= j - left < page.width:
                for row in values[first - top : last - top + 1]:
                    row[j - left] = values[first - top][j - left]
        return _filled(enumerate((map(_spell, row) for row in values), top + 1), name)

    texts: set[str] = set()
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = book.sheet_names
        if sheet is None and len(titles) > 1:
            sheet = _choose_sheet(
                {title: rows_of(title, TOP) for title in titles}, name, keys, prefer
            )
        title = {fold(title): title for title in titles}.get(fold(sheet or titles[0]))
        if title is None:
            raise InputError(f'{name} has no sheet "{sheet}". {suggest(str(sheet), titles)}')
        rows = rows_of(title)
    except CalamineError as error:
        raise InputError(
            f"{name} cannot be opened as a workbook ({error}). Save it again, with no password."
        ) from error
    where = f'{name}, sheet "{title}"' if len(titles) > 1 else name
    return replace(_build(rows, where, keys), sheet=title, texts=texts)


def _choose_sheet(tops: dict[str, Rows], name: str, keys: set[str], prefer: str | None) -> str:
    def matches(rows: Rows) -> int:
        # A data dictionary also names the columns, but down a column, not in its header.
        return len(keys.intersection(map(fold, rows[_find_header(rows, set())][1])))

    def mentions(rows: Rows) -> int:
        return max(len(keys.intersection(map(fold, cells))) for _, cells in rows)

    # A legend of the classes has their column's name too, but only a few rows.
    scores = {t: (matches(r), mentions(r), len(r) > FEW_ROWS) for t, r in tops.items() if r[1:]}
    best = [title for title, score in scores.items() if score == max(scores.values())]
    if prefer in best:
        return str(prefer)
    if len(best) > 1:
        listed = some(f'"{title}"' for title in best)
        raise InputError(f"{name} has several sheets of data: {listed}. Choose one with --sheet.")
    return best[0] if best else next(iter(tops))


def _read_arff(text: str, where: str) -> Grid:
    import arff

    # The reader knows no dates, which we need only as text.
    text = re.sub(r"""(?im)^(\s*@attribute\s+(?:'.*?'|".*?"|\S+)\s+)date\b.*""", r"\1string", text)
    lines = text.splitlines()
    try:
        table = arff.load([line.replace("\t", " ").strip() for line in lines])
    except (arff.ArffException, ValueError, IndexError) as error:
        line = getattr(error, "line", -1)
        raise InputError(
            f"{where}{f', row {line}' * (line > 0)} is not valid ARFF ({type(error).__name__}). "
            "Check that each row has one declared value for each attribute."
        ) from error
    numbers = [n for n, line in enumerate(lines, 1) if line.strip()[:1] not in ("", "%")]
    names, kinds = zip(*table["attributes"], strict=True)
    values = (map(_spell, row) for row in [names, *table["data"]])
    rows = _filled(zip(numbers[-len(table["data"]) - 1 :], values, strict=True), where)
    grid = _build(rows, where, set())
    nominal = [n for n, kind in zip(grid.header, kinds, strict=True) if isinstance(kind, list)]
    return replace(grid, nominal=nominal)


def _find_header(rows: Rows, keys: set[str]) -> int:
    """Pick the first row that is mostly filled and holds a wanted name, or the next best."""
    top = [cells for _, cells in rows[:TOP]]
    filled = [len(cells) - cells.count("") for cells in top]
    order = sorted(range(len(top)), key=lambda i: 2 * filled[i] <= max(filled))
    return next((i for i in order if keys and not keys.isdisjoint(map(fold, top[i]))), order[0])


def _continues_header(upper: list[str], lower: list[str], keys: set[str]) -> bool:
    """Spot the lower row of a header in which one title spans several columns."""
    pairs = list(zip(upper, lower, strict=False))
    return (
        len(upper) == len(lower)
        and any(below and not above for above, below in pairs)
        and any(fold(above) in keys and below in ("", above) for above, below in pairs)
        and not any(re.fullmatch(r"[-+.,\d]+", cell) for cell in lower)
    )


def _build(rows: Rows, where: str, keys: set[str]) -> Grid:
    start = _find_header(rows, keys) if rows else 0
    if len(rows) < start + 2:
        raise InputError(f"{where} has no data. A table needs a header and a row for each sample.")
    names, body = rows[start][1], rows[start + 1 :]
    notes = note_rows([n for n, _ in rows[:start]], "text above the header")
    if body[1:] and _continues_header(names, body[0][1], keys):
        names = [lower or upper for upper, lower in zip(names, body.pop(0)[1], strict=True)]
    width = len(names)
    _check_size(width * len(body), where)
    if long := [n for n, cells in body if any(cells[width:])]:
        raise InputError(
            f"{where}: more cells than the header's {width} in row {some(long)}. "
            "Put quotation marks around a cell that holds the separator, as a decimal comma does."
        )
    notes += note_rows([n for n, cells in body if cells == names], "a repeat of the header")
    body = [(n, cells) for n, cells in body if cells != names]
    end = len(body)
    while end > 1 and sum(map(bool, names)) > 2 and sum(map(bool, body[end - 1][1])) == 1:
        end -= 1
    notes += note_rows([n for n, _ in body[end:]], "a lone cell below the table")
    body = body[:end]
    short = [n for n, cells in body if any(names[len(cells) :])]
    notes += note_rows(short, "fewer cells than the header, so the last are gaps", "flagged")

    table = np.full((len(body), width), "", dtype=object)
    for i, (_, cells) in enumerate(body):
        table[i, : len(cells)] = cells[:width]
    used = [j for j, name in enumerate(names) if name or table[:, j].any()]
    header, renamed = _name_columns([names[j] for j in used])
    return Grid(
        where=where,
        header=header,
        cells=table[:, used],
        rows=np.array([n for n, _ in body], dtype=np.intp),
        notes=notes + renamed,
    )


def _name_columns(names: list[str]) -> tuple[list[str], list[Note]]:
    header: dict[str, None] = {}
    copies: Counter[str] = Counter()
    notes = []
    for j, written in enumerate(names, 1):
        name = base = " ".join(written.split()) or f"column {j}"
        while name in header:
            copies[base] += 1
            name = f"{base} ({copies[base] + 1})"
        if name != base:
            notes.append(Note("reinterpreted", f'another column "{base}"', f'it is now "{name}"'))
        header[name] = None
    return list(header), notes


def note_rows(numbers: Collection[int], reason: str, action: str = "dropped") -> list[Note]:
    """Write the note, if any, that counts some rows and gives their numbers."""
    what = f"row{'s' * (len(numbers) > 1)} {some(numbers)}"
    return [Note(action, what, reason, len(numbers))] if len(numbers) else []
