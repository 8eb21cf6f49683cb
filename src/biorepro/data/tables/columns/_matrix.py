"""From columns to a model's matrix, the same way for a study's rows and for new ones."""

from dataclasses import replace

import numpy as np

from biorepro.data._dataset import Layout, Note, Samples
from biorepro.data._labels import level_key, sort_levels
from biorepro.data.tables._grid import Grid, note_names
from biorepro.data.tables._numbers import read_number
from biorepro.data.tables.columns._column import Column
from biorepro.data.tables.columns._columns import Columns

_MAX_NOTES = 30  # on cells. More than these are counted by their kind.
_LOWEST = 5  # the lowest values of a column, whose spread shows whether zero belongs with them


def lay_out(
    columns: Columns, features: list[str], nominal: list[str], naming: str | None
) -> Layout:
    """Record all that is needed to read the same features from another table."""
    recipe: dict[str, object] = {
        "id": naming,
        "forms": {c.name: c.form for c in columns.unusual(features) if c.form != "number"},
        "bounds": columns.bounds(features),
    }
    if not columns.grid.has_header:
        recipe["unnamed_columns"] = len(columns.grid.header)
    levels = {name: sort_levels(set(columns[name].texts) - {""}) for name in nominal}
    return Layout(features=features, levels=levels, recipe=recipe)


def encode(columns: Columns, layout: Layout) -> Samples:
    """Give the features' values and levels. A cell that is no number is infinite."""
    grid, X = columns.grid, columns.matrix(layout.features)
    numeric = [name for name in layout.features if name not in layout.levels]
    notes = grid.notes + _note_cells(columns.unusual(numeric))
    doubts: dict[int, str] = {}
    is_unticked = np.zeros(X.shape, dtype=bool)
    for j, name in enumerate(layout.features):
        if name not in layout.levels:
            continue
        texts = columns[name].texts
        known = {level_key(level): code for code, level in enumerate(layout.levels[name])}
        codes = {text: known.get(level_key(text), np.nan) for text in set(texts)}
        X[:, j] = [codes[text] for text in texts]
        for i in np.flatnonzero(np.isnan(X[:, j])).tolist():
            if texts[i]:
                doubts.setdefault(i, f'"{name}" is "{texts[i]}", which training never saw')
        if columns[name].is_tick:
            is_unticked[:, j] = [text == "no" for text in texts]

    ticks = [column.name for column in columns.unusual(layout.levels) if column.is_tick]
    notes += note_names("column", ticks, "a tick is yes, and a blank is no", "reinterpreted")
    if 0 < len(ticks) < len(layout.features):  # on a form that is all blank, a box says nothing
        X[(np.isnan(X) | is_unticked).all(axis=1)] = np.nan

    naming = next((n for n in (layout.recipe.get("id"), grid.naming) if n and n in grid), None)
    ids = grid.column(naming) if naming else [""] * len(grid.rows)
    names = [text or grid.place(i) for i, text in enumerate(ids)]
    return Samples(X=X, names=names, notes=notes, doubts=doubts)


def _note_cells(columns: list[Column]) -> list[Note]:
    """Give the columns' notes on their cells, or in a wide table one for each kind of reading."""
    notes = [note for column in columns for note in column.notes]
    if len(notes) <= _MAX_NOTES:
        return notes
    kinds: dict[str, list[Note]] = {}
    for note in notes:
        kinds.setdefault(note.reason.partition(" (")[0], []).append(note)
    counts = {reason: sum(note.count or 0 for note in found) for reason, found in kinds.items()}
    return [
        Note("reinterpreted", f"{n} cells of {len(kinds[reason])} columns", reason, n)
        for reason, n in counts.items()
    ]


def note_zeros(X: np.ndarray, layout: Layout) -> list[Note]:
    """Note the features whose zeros lie far below their other values, as codes for a gap would."""
    has_ones = (X == 1).any(axis=0)  # as counts and levels have
    suspects = []
    for j in np.flatnonzero((np.fmin.reduce(X) == 0) & ~has_ones).tolist():
        levels = np.unique(X[X[:, j] > 0, j])
        if len(levels) >= 2 * _LOWEST and levels[0] > levels[_LOWEST - 1] - levels[0]:
            suspects.append(layout.features[j])
    if not suspects:
        return []
    reason = (
        "zeros lie far below all other values. If they mean that nothing was measured, "
        f'use --missing "{suspects[0]}=0", or --missing 0 for every feature'
    )
    return note_names("column", suspects, reason, "flagged")


def percentages_as_fractions(grid: Grid) -> Grid:
    """Read 51% as 0.51, which is how a model of format 1 learned it from a workbook."""

    def convert(text: str) -> str:
        is_percentage = text.endswith("%") and read_number(text) < np.inf
        return f"{read_number(text) / 100:.14e}" if is_percentage else text

    if grid.sheet is None:
        return grid
    return replace(grid, cells=replace(grid.cells, texts=list(map(convert, grid.cells.texts))))
