"""Exports in which a patient's first row holds what does not change, and later rows the visits."""

from dataclasses import replace

import numpy as np

from biorepro.data._labels import unify
from biorepro.data.tables._grid import Grid, ends, note_names
from biorepro.data.tables.layouts._structure import MOSTLY

_FEWEST_PATIENTS = 4  # with later rows


def find_visits(grid: Grid, patient: str | None = None) -> str | None:
    """Find the patient column, if most patients have some column filled on their first row alone.

    `patient` is tried first, and then the columns at either end.
    """
    filled = grid.cells.filled
    if filled.all():
        return None
    best, n_best = None, 0
    candidates = [grid.header[j] for j in ends(len(grid.header))]
    if patient and patient in grid:
        candidates.insert(0, grid.find(patient))
    for name in candidates:
        if filled[:, grid.position(name)].mean() < MOSTLY:
            continue
        firsts = _first_rows(grid, name)
        later = np.flatnonzero(firsts != np.arange(len(firsts)))
        returning = np.unique(firsts[later])
        # A measurement repeats too, but only a few of its values, and in no order.
        stay_together = (firsts[later] == firsts[later - 1]).all()
        most_return = 2 * len(returning) >= len(firsts) - len(later)
        if len(returning) < _FEWEST_PATIENTS or not (stay_together or most_return):
            continue
        is_constant = ~filled[later].any(axis=0) & (filled[returning].mean(axis=0) >= 1 / 2)
        if is_constant.sum() > n_best:
            best, n_best = name, is_constant.sum()
    return best


def carry_forward(grid: Grid, patient: str) -> Grid:
    """Copy to a patient's later rows each column that is filled on first rows alone."""
    firsts, filled = _first_rows(grid, patient), grid.cells.filled
    later = np.flatnonzero(firsts != np.arange(len(firsts)))
    carried = np.flatnonzero(~filled[later].any(axis=0) & filled[firsts[later]].any(axis=0))
    if not len(carried):
        return grid
    codes, numbers = grid.cells.codes.copy(), grid.cells.numbers.copy()
    for array in codes, numbers:
        array[:, carried] = array[:, carried][firsts]
    reason = f'filled only on the first row of each "{patient}", so it holds for the later rows'
    notes = note_names("column", [grid.header[j] for j in carried], reason, "reinterpreted")
    return replace(grid, cells=replace(grid.cells, codes=codes, numbers=numbers)).noting(notes)


def _first_rows(grid: Grid, patient: str) -> np.ndarray:
    """Give, for each row, the first row of its patient."""
    seen: dict[str, int] = {}
    names = unify(grid.column(patient))
    return np.array([seen.setdefault(name, i) if name else i for i, name in enumerate(names)])
