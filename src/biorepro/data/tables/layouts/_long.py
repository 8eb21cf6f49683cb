"""Long tables, which have a row for each sample and analyte."""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import islice

import numpy as np

from biorepro._errors import InputError, OpenQuestionsError, Question, some
from biorepro.data._dataset import Note
from biorepro.data._labels import fold
from biorepro.data.tables._cells import NUMBER, Cells
from biorepro.data.tables._grid import Grid, note_names, note_rows
from biorepro.data.tables._limits import check_cells
from biorepro.data.tables.columns._columns import Columns
from biorepro.data.tables.layouts._header import name_columns
from biorepro.data.tables.layouts._structure import FEWEST_ROWS, MOSTLY, Structure, pair

type ReadColumns = Callable[[Grid, list[str]], Columns]  # with the study's gaps and decimal mark

NOT_LONG = "no"
_WIDEST = 100  # columns
_FEWEST_SAMPLES = 6
_MOST_NAMING = 3  # the columns that together name a sample, as a patient and a visit do
_MOST_REPLICATES = 6
_MANY_ANALYTES = 30  # more than there are visits
_OMICS = 200  # more analytes than there are levels of anything else
_FEW_VALUES = 4  # such as a result, its limits and its raw signal
_MOST_VALUES = 12
_SPARSEST = 0.25  # the share of all pairs of a sample and an analyte that must be there


def refuse_long(grid: Grid, label: str) -> None:
    """Ask for the columns of a table that looks long."""
    if len(grid.header) > _WIDEST:
        return
    table, label = Structure(grid), grid.find(label)
    analytes = sorted(table.naming, key=lambda name: (name in table.numeric, -table.sizes[name]))
    tried = ((name, _values_if_long(table, name, label)) for name in analytes)
    found = dict(islice(((name, values) for name, values in tried if values), _FEW_VALUES))
    if not found:
        return
    first = next(iter(found))
    naming, samples = table.find_samples(first)
    evidence = (
        f'{grid.where} looks like a long table: {samples.max() + 1} samples ("{naming[0]}") have '
        f'a row for each "{first}", of which there are {table.sizes[first]}. Are those analytes?'
    )
    choices = [(name, values[0]) for name, values in found.items()]
    choices += [(first, value) for value in found[first][1:_FEW_VALUES]]
    answers = [
        f'--long "{analyte}={value}"  if "{analyte}" names them and "{value}" holds their values'
        for analyte, value in choices
    ]
    answers.append(f"--long {NOT_LONG}  if each row is a sample of its own, such as a visit")
    raise OpenQuestionsError([Question(evidence, answers)])


def _values_if_long(table: Structure, analyte: str, label: str) -> list[str]:
    """List the columns that may hold the values, if a column may name a long table's analytes."""
    codes, size, n = table.codes[analyte], table.sizes[analyte], len(table.grid.rows)
    is_word = analyte not in table.numeric  # numbers, such as m/z values, more often count cells
    fewest_analytes = 2 if is_word else _MANY_ANALYTES
    most_numeric = _MANY_ANALYTES if is_word else _MOST_VALUES
    if not fewest_analytes <= size <= n / 2:
        return []
    if len(table.numeric) > most_numeric and size < _OMICS:
        return []
    if table.sizes[label] > 1 and table.agreement(label, codes) >= MOSTLY:
        return []  # it names the samples

    naming, samples = table.find_samples(analyte)
    n_samples, n_pairs = samples.max() + 1, pair(samples, codes).max() + 1
    is_crossed = n_pairs >= max(n / _MOST_REPLICATES, _SPARSEST * n_samples * size)
    samples_repeat = _FEWEST_SAMPLES <= n_samples <= n_pairs / FEWEST_ROWS
    if not is_crossed or not samples_repeat or len(naming) > _MOST_NAMING:
        return []
    if table.agreement(label, samples) < MOSTLY:
        return []

    values = table.find_values(analyte, samples)
    is_each_once = n_pairs >= MOSTLY * n
    is_named = label not in naming or len(naming) == 1  # not just by a class and a replicate
    if len(values) == 1 and is_each_once and is_named:
        return values
    enough = _MANY_ANALYTES if len(values) <= _FEW_VALUES else _OMICS
    if is_word and is_named and size >= enough:
        return values
    # Beside a few levels, several columns of measurements are more likely visits.
    if len(values) > (_MOST_VALUES if is_named else 1):
        return []
    n_scaled = sum(table.has_own_scales(analyte, name) for name in values)
    return values if 2 * n_scaled > len(values) else []


def split_long(long: str | None) -> tuple[str, str] | None:
    """Give the columns of analytes and of values that `long` names, or None if it says no."""
    if not long or fold(long) in (NOT_LONG, "false"):  # which is what YAML makes of a bare no
        return None
    analyte, _, value = map(str.strip, long.partition("="))
    if not analyte or not value or fold(analyte) == fold(value):
        raise InputError(
            f'--long is "{long}". Give the column of analytes and the column of values, as '
            f"Assay=NPX, or {NOT_LONG} for a table that is not long."
        )
    return analyte, value


def widen_by_features(
    grid: Grid, features: Collection[str], long: str | None, read: ReadColumns
) -> Grid:
    """Widen new samples if one of their columns lists a model's features."""
    expected = [name for name in features if name not in grid]
    if not expected or len(grid.header) > _WIDEST:
        return grid
    keys = set(map(fold, expected))
    down = {name: len(keys.intersection(map(fold, set(grid.column(name))))) for name in grid.header}
    analyte = max(down, key=down.__getitem__)
    if 2 * down[analyte] < min(len(keys), _FEW_VALUES):
        return grid
    _, value = split_long(long) or ("", "")
    if value not in grid:
        table = Structure(grid)
        samples = table.find_samples(analyte)[1]
        values = table.find_values(analyte, samples) if samples.any() else table.numeric
        if len(values) != 1:
            listed = some(f'"{name}"' for name in values or table.numeric or grid.header)
            raise InputError(
                f'{grid.where} is a long table, with the analytes in "{analyte}", but which of '
                f"{listed} holds their values? Delete the others."
            )
        value = values[0]
    return widen(grid, analyte, value, read, expected)


def widen(
    grid: Grid, analyte: str, value: str, read: ReadColumns, expected: Collection[str] = ()
) -> Grid:
    """Give each sample one row, and each analyte a column, as are those `expected` but absent."""
    analyte, value = grid.find(analyte), grid.find(value)
    if len(grid.header) > _WIDEST:
        raise InputError(f"{grid.where} has over {_WIDEST} columns, too many for a long table.")
    is_named = grid.cells[:, grid.position(analyte)].filled
    if not is_named.any():
        raise InputError(f'{grid.where}, column "{analyte}" is empty, so it names no analytes.')
    grid = grid.take(is_named).noting(note_rows(grid.rows[~is_named], f'it has no "{analyte}"'))
    table = Structure(grid)
    naming, samples = table.find_samples(analyte, [value])
    samples, sample_rows = _in_order(samples)
    analytes, analyte_rows = _in_order(table.codes[analyte])

    names = grid.cells[analyte_rows, grid.position(analyte)].spell()
    present = set(map(fold, names))
    absent = [name for name in expected if fold(name) not in present]
    shape = len(sample_rows), len(names) + len(absent)
    check_cells(shape[0] * shape[1], grid.where)
    measured, notes = _spread(read(grid, [value]), samples * shape[1] + analytes, shape)

    others = [name for name in grid.header if name not in (analyte, value)]
    kept = [name for name in others if table.agreement(name, samples) >= MOSTLY]
    source = np.repeat(sample_rows[:, None], len(kept), axis=1)
    for k, name in enumerate(kept):
        filled = np.flatnonzero(table.codes[name] >= 0)
        which, at = np.unique(samples[filled], return_index=True)
        source[which, k] = filled[at]
    described = grid.cells[source, np.array([grid.position(name) for name in kept], dtype=int)]

    header, renamed = name_columns(kept + names + absent)
    reading = f'it has {len(sample_rows)} samples, and each "{analyte}" is a column'
    notes += note_names("analyte", absent, "no row has it, so it is a gap", "flagged")
    varying = [name for name in others if name not in kept]
    notes += note_names("column", varying, "it differs between the rows of one sample")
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


def _spread(
    columns: Columns, places: np.ndarray, shape: tuple[int, int]
) -> tuple[Cells, list[Note]]:
    """Put each row's value in its place in a flattened matrix. Replicates give their mean."""
    grid, [value] = columns.grid, columns.names
    taken, firsts, counts = np.unique(places, return_index=True, return_counts=True)
    if len(places) > _MOST_REPLICATES * len(taken):
        raise InputError(
            f"{grid.where}: no column tells apart the rows of one analyte. "
            "A long table needs a column that names the samples."
        )
    source = np.full(shape[0] * shape[1], -1)
    source[taken] = firsts
    cells = grid.cells[source, grid.position(value)].blank(source < 0)
    repeated = taken[counts > 1]
    if len(repeated):
        column = columns[value]
        known = np.isfinite(column.values) & np.isin(places, repeated)
        known[column.unclear] = False
        averaged, which = np.unique(places[known], return_inverse=True)
        cells.numbers[averaged] = np.bincount(which, column.values[known]) / np.bincount(which)
        cells.codes[averaged] = NUMBER
    reason = "it repeats an earlier row's sample and analyte, so their mean is taken"
    return cells.reshape(*shape), note_rows(np.delete(grid.rows, firsts), reason, "reinterpreted")


def _in_order(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Renumber codes in the order in which they first appear, and give those first rows."""
    _, firsts, which = np.unique(codes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[which], np.sort(firsts)
