"""Find a page's header, or find that it has none, and name each column."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from biorepro._errors import InputError, some
from biorepro.data._dataset import Note
from biorepro.data._labels import fold
from biorepro.data.tables._cells import Cells
from biorepro.data.tables._grid import TOP, Grid, Page, as_slice, ends, note_names, note_rows
from biorepro.data.tables._numbers import is_number, is_word, read_number

_REACH = 3  # a value may lie this many times its column's range beyond that range
_FEWEST_VALUES = 3  # that show a range
_ODDS = 3  # a row of data has this many times more cells that fit their columns than that do not
_LONG_RUN = 8  # so many numbers do not rise by chance


def build_grid(page: Page, keys: set[str]) -> Grid:
    """Put the rows under their header. `keys` are folded names that the header may hold."""
    start = _find_header(page, keys)
    has_header = page.starts_with_header or not _is_data(page.cells[start : start + TOP], keys)
    if has_header:
        start, first, names = _read_header(page, start, keys)
    else:
        start = first = page.start
        names = [""] * page.cells.shape[1]
    notes = page.notes + note_rows(page.rows[:start], "text above the header")
    if not has_header:
        reason = 'there is no header, so it is a sample, and the columns are "column 1" and so on'
        notes += note_rows([page.rows[start]], reason, "reinterpreted")

    body, left_out = _find_body(page, start, first, names)
    if not len(body):
        raise InputError(
            f"{page.where} has no data. A table needs a header and a row for each sample."
        )
    cells = page.cells[as_slice(body)]
    # Without a header, a column is known by its place, so an empty one must keep it.
    is_named = np.array([bool(name) or not has_header for name in names])
    used = np.flatnonzero(cells.filled.any(axis=0) | is_named)
    header, renamed = name_columns([names[j] for j in used])
    return Grid(
        where=page.where,
        header=header,
        cells=cells[:, as_slice(used)],
        rows=page.rows[body],
        has_header=has_header,
        is_turned=page.is_turned,
        sheet=page.sheet,
        nominal=[" ".join(name.split()) for name in page.nominal],
        naming=page.naming,
        notes=notes + left_out + renamed,
    )


def check_lengths(page: Page, start: int, first: int) -> None:
    """Refuse rows from `first` on that are longer than the header, which begins at `start`."""
    if page.lengths is None:
        return
    width = page.lengths[start:first].max(initial=page.lengths[start])
    if len(long := page.rows[first:][page.cells[first:, width:].filled.any(axis=1)]):
        raise InputError(
            f"{page.where}: more cells than the header's {width} in row {some(long)}. "
            "Put quotation marks around a cell that holds the separator, as a decimal comma does."
        )


def note_short_rows(page: Page, header: int, body: np.ndarray) -> list[Note]:
    """Note the rows that end before the header's last name, as those of a cut file do."""
    if page.lengths is None:
        return []
    n_named = np.flatnonzero(page.cells[header].filled)[-1] + 1
    short = page.rows[body[page.lengths[body] < n_named]]
    return note_rows(short, "fewer cells than the header, so the last are gaps", "flagged")


def name_columns(names: Sequence[str]) -> tuple[list[str], list[Note]]:
    """Make names distinct.

    >>> name_columns(["CEA", "", "CEA"])[0]
    ['CEA', 'column 2', 'CEA (2)']
    """
    header: dict[str, None] = {}
    copies: Counter[str] = Counter()
    renamed = []
    for j, written in enumerate(names, 1):
        name = base = " ".join(written.split()) or f"column {j}"
        while name in header:
            copies[base] += 1
            name = f"{base} ({copies[base] + 1})"
        if name != base:
            renamed.append(name)
        header[name] = None
    reason = "a number tells it from an earlier column of that name"
    return list(header), note_names("column", renamed, reason, "reinterpreted")


def _find_header(page: Page, keys: set[str]) -> int:
    """Pick the first row that is mostly filled and holds a wanted name, or the next best."""
    sizes = page.sizes
    order = sorted(range(len(sizes)), key=lambda i: 2 * sizes[i] <= max(sizes))
    return next((i for i in order if keys and not keys.isdisjoint(page.words(i))), page.start)


def _is_data(rows: Cells, keys: set[str]) -> bool:
    """Tell whether the first of some rows is like the others, as a header is not."""
    edges = ends(rows.shape[1], TOP)
    columns = [rows[:, j].spell() for j in edges]
    wanted = [cells for cells in columns if fold(cells[0]) in keys]
    # One wanted name may be the first sample's class, given by a user who took it for the header.
    if len({cells[0] for cells in wanted}) > 1 or any(c[0] not in c[1:] for c in wanted):
        return False
    second = rows[1, edges].spell() if rows.shape[0] > 1 else []
    if _is_axis([cells[0] for cells in columns]) and not _is_axis(second):
        return False
    votes = Counter(_fits(cells[0], list(filter(None, cells[1:]))) for cells in columns)
    return votes[True] > _ODDS * votes[False]


def _is_axis(row: list[str]) -> bool:
    """Spot numbers that name columns: 1, 2, 3, or a long rising run such as wavelengths."""
    steps = np.diff([read_number(cell) for cell in row if is_number(cell)])
    counts_up = len(steps) > 1 and (steps == 1).all()
    runs_one_way = (steps > 0).all() or (steps < 0).all()
    return bool(counts_up or (len(steps) >= _LONG_RUN and runs_one_way))


def _fits(cell: str, below: list[str]) -> bool | None:
    """Tell whether a cell is like those below it, or None if that cannot be told."""
    numbers = [read_number(text) for text in below if is_number(text)]
    words = [text for text in below if is_word(text)]
    if is_word(cell):
        if len(numbers) > len(words):
            return False
        if cell in words:
            return True
        holds_levels = 2 * len(set(words)) <= len(words)
        return False if holds_levels else None
    if not is_number(cell) or len(words) > len(numbers):
        return None
    if len(set(numbers)) < _FEWEST_VALUES:
        return True
    reach = _REACH * (max(numbers) - min(numbers))
    return min(numbers) - reach <= read_number(cell) <= max(numbers) + reach


def _read_header(page: Page, at: int, keys: set[str]) -> tuple[int, int, list[str]]:
    """Give the header's first row, the row after its last, and its names."""
    if page.starts_with_header:
        return at, at + 1, page.row(at)
    for start in (at, at - 1):
        if 0 <= start < len(page.rows) - 2 and _is_one_header(page.cells[start : start + 2], keys):
            pairs = zip(page.row(start), page.row(start + 1), strict=True)
            return start, start + 2, [below or above for above, below in pairs]
    return at, at + 1, page.row(at)


def _is_one_header(rows: Cells, keys: set[str]) -> bool:
    """Spot a header of two rows, in which one title spans several columns."""
    if not (rows[1].filled & ~rows[0].filled).any() or rows[1].are_numbers().any():
        return False
    pairs = zip(rows[0].spell(), rows[1].spell(), strict=True)
    return any(fold(above) in keys and below in ("", above) for above, below in pairs)


def _find_body(
    page: Page, start: int, first: int, names: list[str]
) -> tuple[np.ndarray, list[Note]]:
    """Give the indices of the rows from `first` on that may be samples, and notes on the others."""
    cells, body = page.cells, np.arange(first, len(page.rows))
    filled = cells.filled
    check_lengths(page, start, first)

    is_repeat = np.zeros(len(body), dtype=bool)
    if first > start:
        alike = np.flatnonzero((cells.codes[first:] == cells.codes[start]).all(axis=1))
        is_repeat[alike] = [cells[first + i].spell() == names for i in alike]
    notes = note_rows(page.rows[body[is_repeat]], "a repeat of the header")
    body = body[~is_repeat]

    end, sizes = len(body), filled.sum(axis=1)
    has_many_columns = sizes[start:].max() > 2
    while end > 1 and has_many_columns and sizes[body[end - 1]] == 1:
        end -= 1
    notes += note_rows(page.rows[body[end:]], "a lone cell below the table")
    body = body[:end]
    return body, notes + note_short_rows(page, start, body)
