"""Read many columns at once. Those of plain numbers, which most are, are read in blocks."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from biorepro.data._dataset import Layout
from biorepro.data._labels import GAPS, level_key
from biorepro.data.tables._cells import BLANK
from biorepro.data.tables._grid import Grid, as_slice
from biorepro.data.tables._numbers import UNCLEAR, decimal_marks, read_number
from biorepro.data.tables.columns._column import (
    LARGEST,
    SENTINELS,
    Column,
    Spelling,
    bounds_beyond,
    find_form,
    read_column,
)

BLOCK = 250_000  # cells
_VOTERS = 500  # the columns that are asked for the table's decimal mark
_PLAIN = re.compile(r"[-+]?[0-9]+(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?")


def split_missing(entry: str) -> tuple[str | None, str]:
    """Split an entry of `missing` into its column, if it names one, and its text.

    >>> split_missing("BMI=0"), split_missing("ND"), split_missing("<=5")
    (('BMI', '0'), (None, 'ND'), (None, '<=5'))
    """
    name, _, text = str(entry).rpartition("=")
    if any(map(str.isalnum, name)):
        return name.strip(), text.strip()
    return None, str(entry)


class Columns(Mapping[str, Column]):
    """Some columns of a grid, as numbers as far as they go. They help to settle "1,234".

    Parameters
    ----------
    missing : collection of str
        Texts that mean a gap, each for all columns or as COL=TEXT.
    decimal : str, optional
        The decimal mark, if it is known.
    trained : Layout, optional
        Read each column in the form that it had in training, whatever these rows suggest.
    """

    def __init__(
        self,
        grid: Grid,
        names: Iterable[str],
        *,
        missing: Collection[str] = (),
        decimal: str | None = None,
        trained: Layout | None = None,
    ) -> None:
        self.grid, self.names = grid, list(names)
        self._decimal, self._trained = decimal, trained
        self._index = {name: j for j, name in enumerate(self.names)}
        self._positions = np.array([grid.position(name) for name in self.names], dtype=np.intp)
        self._read: dict[str, Column] = {}
        entries = [split_missing(entry) for entry in missing]
        self._shared_gaps = [text for name, text in entries if name is None]
        self._own_gaps: dict[int, list[str]] = {}  # by position in the grid
        for name, text in entries:
            if name is not None and name in grid:
                self._own_gaps.setdefault(grid.position(name), []).append(text)

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __contains__(self, name: object) -> bool:
        return name in self._index

    def __getitem__(self, name: str) -> Column:
        if name not in self._read:
            j = self._index[name]
            if self._is_plain[j]:
                values = self._plain_block(self._positions[j : j + 1])[:, 0]
                self._read[name] = Column(name, self.grid, self._usual_gaps, values)
            else:
                self._read[name] = read_column(name, self.grid, self._spelling(name))
        return self._read[name]

    def blocks(self, names: Sequence[str] | None = None) -> Iterator[tuple[list[str], np.ndarray]]:
        """Give some columns' names and values, a few at a time. See `Column.values`."""
        names = self.names if names is None else names
        for span in self._spans(len(names)):
            some_names = list(names[span])
            indices = np.array([self._index[name] for name in some_names])
            values = self._plain_block(self._positions[indices])
            for k in np.flatnonzero(~self._is_plain[indices]):
                values[:, k] = self[some_names[k]].values
            yield some_names, values

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        """Give some columns' values as a new array of shape (n_rows, n_names)."""
        matrix = np.empty((len(self.grid.rows), len(names)))
        for span, (_, values) in zip(self._spans(len(names)), self.blocks(names), strict=True):
            matrix[:, span] = values
        return matrix

    def unusual(self, names: Iterable[str]) -> list[Column]:
        """Give those of some columns that hold more than plain numbers and gaps."""
        return [self[name] for name in names if name in self._unusual]

    @cached_property
    def is_numeric(self) -> np.ndarray:
        """For each column, whether each cell is a number or a gap."""
        is_numeric = np.ones(len(self.names), dtype=bool)
        for column in self.unusual(self.names):
            is_numeric[self._index[column.name]] = column.is_numeric
        return is_numeric

    @cached_property
    def n_levels(self) -> np.ndarray:
        """For each column, the number of distinct values."""
        n_levels = np.empty(len(self.names), dtype=np.intp)
        for span, (_, values) in zip(self._spans(len(self.names)), self.blocks(), strict=True):
            ordered = np.sort(np.ascontiguousarray(values.T))
            n_filled = np.count_nonzero(~np.isnan(ordered), axis=1)
            n_levels[span] = n_filled - (ordered[:, 1:] == ordered[:, :-1]).sum(axis=1)
        for column in self.unusual(self.names):
            n_levels[self._index[column.name]] = column.n_levels
        return n_levels

    def bounds(self, names: Sequence[str]) -> list[list[float]]:
        """Give, for some columns, what stands for <LOD, and what stands for >ULOQ."""
        pieces = []
        for some_names, values in self.blocks(names):
            values[np.isinf(values)] = np.nan
            piece = bounds_beyond(np.fmin.reduce(values), np.fmax.reduce(values))
            for column in self.unusual(some_names):
                if column.bounds:
                    piece[:, some_names.index(column.name)] = column.bounds
            pieces.append(piece)
        return np.hstack(pieces).tolist() if pieces else [[], []]

    def _spans(self, n_columns: int) -> list[slice]:
        width = max(1, BLOCK // max(1, len(self.grid.rows)))
        return [slice(start, start + width) for start in range(0, n_columns, width)]

    @cached_property
    def _usual_gaps(self) -> frozenset[str]:
        return GAPS.union(map(level_key, self._shared_gaps))

    @cached_property
    def _plain_values(self) -> np.ndarray:
        """Each text's value if it is a number in any column; NaN for a gap; else infinity."""
        cells = self.grid.cells
        has_commas = "," in (self._decimal, cells.mark) or "," in decimal_marks(
            "\n".join(text for text in cells.texts if "," in text)
        )

        def read(text: str) -> float:
            if not _PLAIN.fullmatch(text):
                return np.nan if text.lower() in self._usual_gaps else np.inf
            for mark in ".," if has_commas else ",":
                if mark in text and UNCLEAR[mark].match(text):
                    return np.inf
            return float(text.replace(",", "."))

        return np.array([read(text) for text in cells.texts])

    def _plain_block(self, positions: np.ndarray) -> np.ndarray:
        cells = self.grid.cells[:, as_slice(positions)]
        values, is_text = cells.numbers.copy(), cells.codes > BLANK
        if is_text.any():
            values[is_text] = self._plain_values[cells.codes[is_text]]
        for code in _gap_codes(self._shared_gaps):
            values[values == code] = np.nan
        return values

    @cached_property
    def _is_plain(self) -> np.ndarray:
        is_plain = ~np.isin(self._positions, list(self._own_gaps))
        for span in self._spans(len(self.names)):
            values = self._plain_block(self._positions[span])
            low, high = np.fmin.reduce(values), np.fmax.reduce(values)
            may_be_ticks = (low == 1) & (high == 1)
            may_hold_codes = np.isin(low, SENTINELS)
            is_plain[span] &= ~(may_be_ticks | may_hold_codes | (high > LARGEST) | (low < -LARGEST))
        for name in self._trained_forms.keys() & self._index.keys():
            is_plain[self._index[name]] = False
        return is_plain

    @cached_property
    def _unusual(self) -> set[str]:
        return {self.names[j] for j in np.flatnonzero(~self._is_plain)}

    @property
    def _trained_forms(self) -> dict[str, str]:
        return self._trained.recipe.get("forms", {}) if self._trained else {}

    def _spelling(self, name: str) -> Spelling:
        position = self.grid.position(name)
        texts = self._shared_gaps + self._own_gaps.get(position, [])
        gaps = GAPS.union(map(level_key, texts))
        bounds = None
        if not self._trained:
            form = find_form(name, self.grid, gaps)
        else:
            form = self._trained_forms.get(name, "number")
            if known := self._trained.recipe.get("bounds"):
                bounds = known[0][self._index[name]], known[1][self._index[name]]
        mark = self._decimal or self._find_mark(name)
        return Spelling(gaps, _gap_codes(texts), mark, bool(self._decimal), form, bounds)

    def _find_mark(self, name: str) -> str:
        line = self.grid.cells[:, self.grid.position(name)]
        if not line.texts_that(lambda text: UNCLEAR["."].match(text) or "," in text).any():
            return ""  # no cell depends on it
        marks = decimal_marks("\n".join(line.spell()))
        return marks if len(marks) == 1 else self._usual_mark

    @cached_property
    def _usual_mark(self) -> str:
        texts = ["\n".join(self.grid.column(name)) for name in self.names[:_VOTERS]]
        votes = Counter(mark for text in texts for mark in decimal_marks(text))
        if votes[","] and not votes["."]:
            # One slip of the hand among three-decimal values must not make thousands of them.
            dotted = sum(bool(UNCLEAR["."].search(text)) for text in texts if "." in text)
            return "," if votes[","] >= dotted else ""
        return "." if votes["."] and not votes[","] else ""


def _gap_codes(texts: Iterable[str]) -> list[float]:
    """Give the numbers among the texts that mean a gap. "<0.5" is not the number 0.5."""
    return [read_number(text) for text in texts if _PLAIN.fullmatch(text)]
