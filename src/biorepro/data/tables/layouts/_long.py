"""Long tables, which have a row for each sample and analyte."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from biorepro._errors import InputError, OpenQuestionsError, Question, some
from biorepro.data._dataset import Note
from biorepro.data._labels import fold
from biorepro.data.tables._cells import BLANK
from biorepro.data.tables._grid import TOP, Grid, note_names, note_rows
from biorepro.data.tables._limits import check_cells
from biorepro.data.tables._numbers import is_number, is_word, read_number
from biorepro.data.tables.layouts._header import name_columns

NOT_LONG = "no"
_WIDEST = 100  # columns
_FEWEST_SAMPLES = 6
_FEWEST_ROWS = 1.5  # of the average sample
_MOST_NAMING = 3  # the columns that together name a sample, as a patient and a visit do
_MANY_ANALYTES = 30  # more than there are visits, or levels of anything else
_FEW_VALUES = 4  # such as a result, its limits and its raw signal
_MOSTLY = 0.9  # the share that must agree, which leaves room for controls and repeats
_SPARSEST = 0.25  # the share of all pairs of a sample and an analyte that must be there
_OWN_SCALE = 0.7  # the share of the values' variance in rank that lies between analytes


@dataclass(frozen=True)
class _Structure:
    """How a grid's columns repeat."""

    grid: Grid

    @cached_property
    def codes(self) -> dict[str, np.ndarray]:
        """For each column, the same number from 0 up for equal cells, and -1 for a blank."""
        codes = {}
        for j, name in enumerate(self.grid.header[:_WIDEST]):
            line = self.grid.cells[:, j]
            numbers = np.unique(np.nan_to_num(line.numbers), return_inverse=True)[1]
            keys = np.where(line.codes < BLANK, -1 - numbers, line.codes)
            codes[name] = np.full(len(keys), -1)
            codes[name][line.filled] = np.unique(keys[line.filled], return_inverse=True)[1]
        return codes

    @cached_property
    def numeric(self) -> list[str]:
        """The columns that hold more numbers than words."""
        spread = self.grid.cells[:: len(self.grid.rows) // (10 * TOP) + 1, :_WIDEST]
        n_numbers = ((spread.codes < BLANK) | spread.texts_that(is_number)).sum(axis=0)
        is_numeric = n_numbers > spread.texts_that(is_word).sum(axis=0)
        return [self.grid.header[j] for j in np.flatnonzero(is_numeric)]

    def size(self, name: str) -> int:
        """Count a column's distinct values."""
        return int(self.codes[name].max()) + 1

    def agreement(self, name: str, sets: np.ndarray) -> float:
        """Give the share of a column's later cells that equal the first in their set of rows."""
        filled = self.codes[name] >= 0
        codes = self.codes[name][filled]
        _, firsts, which = np.unique(sets[filled], return_index=True, return_inverse=True)
        n_later = len(codes) - len(firsts)
        return 1 - np.count_nonzero(codes != codes[firsts][which]) / max(n_later, 1)

    def find_samples(self, analyte: str, barred: Collection[str]) -> tuple[list[str], np.ndarray]:
        """Pick the columns that together give each analyte once, and number the samples."""
        analytes, n = self.codes[analyte], len(self.grid.rows)

        def fit(samples: np.ndarray) -> float:
            n_pairs = _pair(samples, analytes).max() + 1
            return (n_pairs / n) ** 2 * n_pairs / ((samples.max() + 1) * self.size(analyte))

        free = [
            name
            for name, codes in self.codes.items()
            if name != analyte and name not in barred and np.mean(codes >= 0) >= _MOSTLY
        ]
        free.sort(key=lambda name: name in self.numeric)  # of equals, a name is taken
        chosen, samples = [], np.zeros(n, dtype=np.intp)
        while free:
            best = max(free, key=lambda name: fit(_pair(samples, self.codes[name])))
            finer = _pair(samples, self.codes[best])
            if fit(finer) <= fit(samples):
                break
            chosen.append(best)
            free.remove(best)
            samples = finer
        return chosen, samples

    def find_values(self, analyte: str, samples: np.ndarray) -> list[str]:
        """List the numeric columns that belong neither to the sample nor to the analyte."""
        sets = samples, self.codes[analyte]
        found = [n for n in self.numeric if max(self.agreement(n, s) for s in sets) < _MOSTLY]
        return [name for name in found if not self._counts_rows(name)]

    def _counts_rows(self, name: str) -> bool:
        first = self.grid.cells[:TOP, self.grid.position(name)].spell()
        return all(map(str.isdigit, first)) and bool((np.diff(list(map(int, first))) == 1).all())

    def has_own_scales(self, analyte: str, value: str) -> bool:
        """Tell whether each analyte's values lie apart from the others', as visits' do not."""
        values = np.array([read_number(cell) for cell in self.grid.column(value)])
        known = np.isfinite(values) & (self.codes[analyte] >= 0)
        ranks = np.searchsorted(np.sort(values[known]), values[known])
        which = np.unique(self.codes[analyte][known], return_inverse=True)[1]
        means = np.bincount(which, ranks) / np.bincount(which)
        return bool(known.any() and means[which].var() > _OWN_SCALE * ranks.var())


def _pair(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Number the distinct pairs of two codes."""
    return np.unique(first * (second.max() + 2) + second + 1, return_inverse=True)[1]


def refuse_long(grid: Grid, label: str) -> None:
    """Ask for the columns of a table that looks long."""
    if len(grid.header) > _WIDEST:
        return
    table, label = _Structure(grid), grid.find(label) if label in grid else ""
    analytes = sorted(table.codes, key=table.size, reverse=True)
    found = {name: values for name in analytes if (values := _values_if_long(table, name, label))}
    if not found:
        return
    first = next(iter(found))
    naming, samples = table.find_samples(first, [label])
    evidence = (
        f'{grid.where} looks like a long table: {samples.max() + 1} samples ("{naming[0]}") have '
        f'a row for each "{first}", of which there are {table.size(first)}. Are those analytes?'
    )
    answers = [
        f'--long "{analyte}={value}"  if "{analyte}" names them and "{value}" holds their values'
        for analyte in list(found)[:_FEW_VALUES]
        for value in found[analyte][:_FEW_VALUES]
    ]
    answers.append(f"--long {NOT_LONG}  if each row is a sample of its own, such as a visit")
    raise OpenQuestionsError([Question(evidence, answers)])


def _values_if_long(table: _Structure, analyte: str, label: str) -> list[str]:
    """List the columns that may hold the values, if a column may name a long table's analytes."""
    codes, size = table.codes[analyte], table.size(analyte)
    has_many = size >= _MANY_ANALYTES
    if analyte in table.numeric:  # such as m/z values, unless it counts a patient's cells
        may_name = has_many and len(table.numeric) <= 2 * _FEW_VALUES
    else:
        may_name = has_many or (size > 1 and len(table.numeric) <= _MANY_ANALYTES)
    if not may_name or 2 * size > len(codes) or np.mean(codes >= 0) < _MOSTLY:
        return []
    if label and table.agreement(label, codes) >= _MOSTLY:
        return []  # it names the samples

    naming, samples = table.find_samples(analyte, [label])
    n_samples, n_pairs = samples.max() + 1, _pair(samples, codes).max() + 1
    is_crossed = n_pairs >= max(_MOSTLY * len(codes), _SPARSEST * n_samples * size)
    samples_repeat = _FEWEST_SAMPLES <= n_samples <= len(codes) / _FEWEST_ROWS
    if not (is_crossed and samples_repeat) or len(naming) > _MOST_NAMING:
        return []
    if label and table.agreement(label, samples) < _MOSTLY:
        return []

    # Several columns of measurements beside a few levels are more likely visits.
    values = sorted(table.find_values(analyte, samples), key=table.size, reverse=True)
    if len(values) == 1 or has_many:
        return values
    is_few = len(values) <= _FEW_VALUES
    return values if is_few and all(table.has_own_scales(analyte, n) for n in values) else []


def split_long(long: str) -> tuple[str, str]:
    """Give the columns of analytes and of values that `long` names."""
    analyte, _, value = map(str.strip, long.partition("="))
    if not analyte or not value or fold(analyte) == fold(value):
        raise InputError(
            f'--long is "{long}". Give the column of analytes and the column of values, as '
            f"Assay=NPX, or {NOT_LONG} for a table that is not long."
        )
    return analyte, value


def widen_by_features(grid: Grid, features: Collection[str], long: str | None) -> Grid:
    """Widen new samples if one of their columns lists a model's features."""
    keys = set(map(fold, features))
    across = len(keys.intersection(map(fold, grid.header)))
    if 2 * across > len(keys) or len(grid.header) > _WIDEST:
        return grid
    down = {name: len(keys.intersection(map(fold, set(grid.column(name))))) for name in grid.header}
    analyte = max(down, key=down.__getitem__)
    if down[analyte] <= across:
        return grid
    value = split_long(long)[1] if long and long != NOT_LONG else None
    if value is None or value not in grid:
        table = _Structure(grid)
        samples = table.find_samples(analyte, [])[1]
        values = table.find_values(analyte, samples)
        if len(values) != 1:
            listed = some(f'"{name}"' for name in values or table.numeric or grid.header)
            raise InputError(
                f'{grid.where} is a long table, with the analytes in "{analyte}", but which of '
                f"{listed} holds their values? Delete the others."
            )
        value = values[0]
    return widen(grid, analyte, value, expected=[name for name in features if name not in grid])


def widen(grid: Grid, analyte: str, value: str, expected: Collection[str] = ()) -> Grid:
    """Give each sample one row, and each analyte a column, as are those `expected` but absent."""
    analyte, value = grid.find(analyte), grid.find(value)
    if len(grid.header) > _WIDEST:
        raise InputError(f"{grid.where} has over {_WIDEST} columns, too many for a long table.")
    is_named = grid.cells[:, grid.position(analyte)].filled
    if not is_named.any():
        raise InputError(f'{grid.where}, column "{analyte}" is empty, so it names no analytes.')
    notes = note_rows(grid.rows[~is_named], f'it has no "{analyte}"')
    grid = grid.take(is_named)
    table = _Structure(grid)
    naming, samples = table.find_samples(analyte, [value])
    samples, sample_rows = _in_order(samples)
    analytes, analyte_rows = _in_order(table.codes[analyte])
    firsts = np.unique(_pair(samples, analytes), return_index=True)[1]
    if len(firsts) < len(samples) * _MOSTLY**2:
        raise InputError(
            f'{grid.where}: no column tells apart the rows with the same "{analyte}". '
            "A long table needs a column that names the samples."
        )
    repeats = np.delete(grid.rows, firsts)
    notes += note_rows(repeats, f'an earlier row has the same sample and "{analyte}"')

    names = grid.cells[analyte_rows, grid.position(analyte)].spell()
    present = set(map(fold, names))
    absent = [name for name in expected if fold(name) not in present]
    notes += note_names("analyte", absent, "no row has it, so it is a gap", "flagged")
    check_cells(len(sample_rows) * (len(names) + len(absent)), grid.where)
    source = np.full((len(sample_rows), len(names) + len(absent)), -1)
    source[samples[firsts], analytes[firsts]] = firsts
    measured = grid.cells[source, grid.position(value)].blank(source < 0)

    others = [name for name in grid.header if name not in (analyte, value)]
    kept = [name for name in others if table.agreement(name, samples) >= _MOSTLY]
    varying = [name for name in others if name not in kept]
    notes += note_names("column", varying, "it differs between the rows of one sample")
    source = np.repeat(sample_rows[:, None], len(kept), axis=1)
    for k, name in enumerate(kept):
        filled = np.flatnonzero(table.codes[name] >= 0)
        which, at = np.unique(samples[filled], return_index=True)
        source[which, k] = filled[at]
    described = grid.cells[source, np.array([grid.position(name) for name in kept], dtype=int)]

    header, renamed = name_columns(kept + names + absent)
    reading = f'it has {len(sample_rows)} samples, and each "{analyte}" is a column'
    return replace(
        grid,
        header=header,
        cells=described.beside(measured),
        rows=grid.rows[sample_rows],
        nominal=[name for name in grid.nominal if name in kept],
        naming=naming[0] if len(naming) == 1 else None,
        annotations=[name for name in grid.annotations if name in kept],
        notes=[*grid.notes, Note("reinterpreted", grid.where, reading), *notes, *renamed],
    )


def _in_order(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Renumber codes in the order in which they first appear, and give those first rows."""
    _, firsts, which = np.unique(codes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[which], np.sort(firsts)
