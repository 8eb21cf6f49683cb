"""Turn a table's columns into facts, and pick the few of a wide table that deserve a look."""

from collections.abc import Sequence

import numpy as np

from biorepro.data._dataset import UNLABELED
from biorepro.data.evidence._facts import Fact
from biorepro.data.evidence._giveaways import NARROW
from biorepro.data.evidence._likeness import MAX_COLUMNS, Likeness, unit_length
from biorepro.data.tables.columns._columns import Columns

EDGE = 30  # columns at either end, where what describes a sample usually stands
BEST = 10  # columns that each screen passes on
MAX_ROWS = 300  # whose nearest neighbour is sought
_POOL = 4 * MAX_COLUMNS  # the columns that `Likeness` gets to choose from


def as_fact(name: str, tables: Sequence[Columns]) -> Fact:
    """Give a column through one or more tables. Where it is absent, its cells are gaps."""
    found = [table[table.grid.find(name)] if name in table.grid else None for table in tables]
    pairs = list(zip(found, (len(table.grid.rows) for table in tables), strict=True))

    def cells() -> list[str]:
        return [text for column, n in pairs for text in (column.texts if column else [""] * n)]

    if not all(column.is_numeric for column in found if column):
        return Fact(name, cells)
    values = [column.values if column else np.full(n, np.nan) for column, n in pairs]
    return Fact(name, cells, np.concatenate(values))


def thin(names: Sequence[str]) -> list[str]:
    """Take columns from all over a table, as many as show how alike its rows are."""
    return list(names[:: 1 + len(names) // _POOL])


def screen(columns: Columns, y: np.ndarray) -> list[str]:
    """List the columns that may be more than a measurement. In a narrow table, all may."""
    names = np.array(columns.names, dtype=object)
    if len(names) <= NARROW:
        return columns.names
    is_picked = ~columns.is_numeric
    is_picked[:EDGE] = is_picked[-EDGE:] = True

    # A patient's number or a batch agrees between similar rows, and a leak within a class.
    rows = np.arange(len(y))[:: 1 + len(y) // MAX_ROWS]
    similar = _nearest(Likeness(columns.matrix(thin(names[columns.is_numeric].tolist())), y), rows)
    by_class = np.argsort(y, kind="stable")
    classmate = np.roll(by_class, 1)[np.argsort(by_class)][rows]
    stranger = np.random.default_rng(0).permutation(len(y))[rows]
    scores, is_one_sided = [], []
    for _, values in columns.blocks():
        values[np.isinf(values)] = np.nan
        with_similar, with_classmate, by_chance = (
            np.mean(values[rows] == values[others], axis=0)
            for others in (similar, classmate, stranger)
        )
        counting = np.mean(np.diff(values, axis=0) == 1, axis=0)
        scores.append([with_similar - by_chance, with_classmate - by_chance, counting])
        is_one_sided.append(_is_filled_in_one_class(values, y))
    for score in np.hstack(scores):
        is_picked[np.argsort(-score, kind="stable")[:BEST]] = True
    is_picked |= np.concatenate(is_one_sided) & (columns.n_levels > 1)
    return names[is_picked].tolist()


def _nearest(likeness: Likeness, rows: np.ndarray) -> np.ndarray:
    vectors = unit_length(likeness.rows)
    cosines = vectors[rows] @ vectors.T
    cosines[np.arange(len(rows)), rows] = -np.inf
    return cosines.argmax(axis=1)


def _is_filled_in_one_class(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Mark the columns whose filled cells, but for one, are of one class."""
    labels = set(y) - {UNLABELED}
    if len(labels) < 2:
        return np.zeros(values.shape[1], dtype=bool)
    counts = np.array([np.sum(~np.isnan(values[y == label]), axis=0) for label in labels])
    return counts.sum(axis=0) - counts.max(axis=0) <= 1
