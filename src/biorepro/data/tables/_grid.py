"""A table as its file holds it, and as rows of samples under a header."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from biorepro._errors import InputError, some, suggest
from biorepro.data._dataset import Note
from biorepro.data._labels import fold
from biorepro.data.tables._cells import BLANK, Cells

TOP = 50  # a header lies within this many filled rows
SIDE = 10  # the names of a table's rows lie within this many columns of either end


@dataclass(frozen=True, kw_only=True)
class Page:
    """The filled rows of a file or a worksheet, however they are laid out.

    Attributes
    ----------
    where : str
        The file, and the sheet if there are several, as messages name them.
    rows : int array of shape (n_rows,)
        The number that an editor or a spreadsheet shows for each row.
    lengths : int array of shape (n_rows,), optional
        How many cells each row had, in a format whose rows may differ in that.
    starts_with_header : bool
        Whether the first row is known to be the header.
    """

    where: str
    cells: Cells
    rows: np.ndarray
    lengths: np.ndarray | None = None
    starts_with_header: bool = False
    is_turned: bool = False  # the rows were columns in the file
    sheet: str | None = None
    nominal: list[str] = field(default_factory=list)  # the columns that the file declares nominal
    naming: str | None = None  # the column that is known to name the samples
    notes: list[Note] = field(default_factory=list)

    @cached_property
    def sizes(self) -> list[int]:
        """The number of filled cells in each of the rows among which the header lies."""
        return self.cells[: 1 if self.starts_with_header else TOP].filled.sum(axis=1).tolist()

    @cached_property
    def start(self) -> int:
        """The index of the first row that is mostly filled, as a title is not."""
        return next(i for i, size in enumerate(self.sizes) if 2 * size > max(self.sizes))

    def row(self, i: int) -> list[str]:
        """Give the cells of a row."""
        return self.cells[i].spell()

    def words(self, i: int) -> Iterator[str]:
        """Give the folded texts of a row, which is quick for a row of numbers."""
        codes = self.cells.codes[i]
        return (fold(self.cells.texts[code]) for code in codes[codes > BLANK].tolist())


@dataclass(frozen=True, kw_only=True)
class Grid:
    """A table with a header and a row for each sample. It shares some fields with `Page`.

    Attributes
    ----------
    header : list of str
        Distinct names. An unnamed third column is "column 3"; a second "CEA" is "CEA (2)".
    annotations : list of str
        The columns that came from a sample sheet.
    """

    where: str
    header: list[str]
    cells: Cells
    rows: np.ndarray
    has_header: bool = True  # in the file
    is_turned: bool = False
    sheet: str | None = None
    nominal: list[str] = field(default_factory=list)
    naming: str | None = None
    annotations: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {name: j for j, name in enumerate(self.header)}

    @cached_property
    def _loose(self) -> dict[str, int]:
        keys = list(map(fold, self.header))
        counts = Counter(keys)
        return {key: j for j, key in enumerate(keys) if counts[key] == 1}

    def __contains__(self, name: str) -> bool:
        return name in self._exact or fold(name) in self._loose

    def position(self, name: str) -> int:
        """Find a column, whatever the case and spacing of its name."""
        if name in self._exact:
            return self._exact[name]
        if name not in self:
            raise InputError(f'{self.where} has no column "{name}". {suggest(name, self.header)}')
        return self._loose[fold(name)]

    def find(self, name: str) -> str:
        """Spell a column's name as the header does."""
        return self.header[self.position(name)]

    def column(self, name: str) -> list[str]:
        """Give the cells of a column."""
        return self.cells[:, self.position(name)].spell()

    def row(self, i: int) -> list[str]:
        """Give the cells of a row."""
        return self.cells[i].spell()

    def place(self, i: int) -> str:
        """Say where in its file a sample is."""
        return f"{'column' if self.is_turned else 'row'} {self.rows[i]}"

    def take(self, rows: np.ndarray) -> Self:
        """Keep some rows, given as indices or a mask."""
        indices = np.arange(len(self.rows))[rows]
        run = as_slice(indices)
        return replace(self, cells=self.cells[run], rows=self.rows[run])

    def noting(self, notes: list[Note]) -> Self:
        """Add some notes."""
        return replace(self, notes=self.notes + notes) if notes else self


def as_slice(indices: np.ndarray) -> np.ndarray | slice:
    """Give consecutive indices as a slice, which takes them from an array without a copy."""
    if len(indices) and (np.diff(indices) == 1).all():
        return slice(indices[0], indices[-1] + 1)
    return indices


def ends(n: int, reach: int = SIDE) -> list[int]:
    """Give the indices near either end of a line.

    >>> ends(9, 2)
    [0, 1, 7, 8]
    """
    return sorted({*range(min(reach, n)), *range(max(0, n - reach), n)})


def note_rows(numbers: Collection[int], reason: str, action: str = "dropped") -> list[Note]:
    """Write the note, if any, that counts some rows and gives their numbers."""
    what = f"{'rows' if len(numbers) > 1 else 'row'} {some(numbers)}"
    return [Note(action, what, reason, len(numbers))] if len(numbers) else []


def note_names(
    kind: str, names: Collection[str], reason: str, action: str = "dropped"
) -> list[Note]:
    """Write the note, if any, that counts some columns, samples or sheets and names them."""
    listed = some(f'"{name}"' for name in names)
    what = f"{len(names)} {kind}s ({listed})" if len(names) > 1 else f"{kind} {listed}"
    return [Note(action, what, reason, len(names))] if names else []
