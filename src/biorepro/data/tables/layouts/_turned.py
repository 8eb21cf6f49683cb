"""Tables with a column for each sample and a row for each feature."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from biorepro.data._dataset import Note
from biorepro.data._labels import class_in, fold
from biorepro.data.tables._cells import BLANK, Cells
from biorepro.data.tables._grid import TOP, Page, as_slice, note_names, note_rows
from biorepro.data.tables._numbers import is_number, is_word

SIDE = 10  # the names of a table's rows lie within this many columns
_FEWEST_SAMPLES = 4


def turn_by_label(page: Page, keys: set[str]) -> Page | None:
    """Turn a page in which one of some folded names heads a row of classes, not a column."""
    side = page.cells[:, :SIDE]
    for i, j in np.argwhere(side.texts_that(lambda text: fold(text) in keys))[:TOP].tolist():
        classes = list(filter(None, page.cells[i, j + 1 :].spell()))
        repeats = len(classes) >= max(_FEWEST_SAMPLES, 2 * len(set(classes)))
        names = page.cells[page.start :, j][:TOP].spell()
        is_named_above = i > page.start and not keys.isdisjoint(map(fold, page.top[page.start]))
        if repeats and 2 * len(set(names)) > len(names) and not is_named_above:
            return turn(page, j, has_names=i > page.start)
    return None


def turn_by_pattern(page: Page, pattern: str) -> Page | None:
    """Turn a page in whose header, and in none of whose columns, a pattern finds classes."""

    def has_classes(names: list[str]) -> bool:
        found = list(filter(None, (class_in(name, pattern) for name in names)))
        return 2 * len(found) > len(names) and 1 < len(set(found)) <= len(found) / 2

    body = page.cells[page.start + 1 :, :SIDE]
    if any(has_classes(body[:, j].spell()) for j in range(body.shape[1])):
        return None
    return turn(page, 0) if has_classes(page.top[page.start]) else None


def turn_by_features(page: Page, keys: set[str]) -> Page | None:
    """Turn a page that lists a model's features down a column, each once."""
    across = max(len(keys.intersection(map(fold, row))) for row in page.top[: page.start + 2])
    if 2 * across > len(keys):
        return None
    columns = [page.cells[:, j].spell() for j in range(min(SIDE, page.cells.shape[1]))]
    found = [[key for key in map(fold, column) if key in keys] for column in columns]
    j = max(range(len(found)), key=lambda j: len(set(found[j])))
    down = len(set(found[j]))
    if down <= across or len(found[j]) >= 2 * down:
        return None
    return turn(page, j, has_names=fold(columns[j][page.start]) not in keys)


def turn_by_samples(page: Page, header: int, samples: np.ndarray) -> Page:
    """Turn a page in whose row `header` a sample sheet has picked some columns."""
    body = page.cells[header + 1 :]

    def merit(j: int) -> tuple[bool, int]:
        names = set(body[:, j].spell()) - {""}
        return 2 * sum(map(is_word, names)) > len(names), len(names)

    if samples[0] == 0:  # the features have no names
        rows = Cells.of(f"row {number}" for number in page.rows).reshape(-1, 1)
        return turn(replace(page, cells=rows.beside(page.cells)), 0, header, samples + 1)
    return turn(page, max(range(min(SIDE, samples[0])), key=merit), header, samples)


def turn(
    page: Page,
    side: int,
    header: int | None = None,
    picked: Collection[int] | None = None,
    *,
    has_names: bool = True,
) -> Page:
    """Make rows of a page's columns.

    Parameters
    ----------
    side : int
        The column that names the features.
    header : int, optional
        The first row of the table. It names the samples, if `has_names`.
    picked : collection of int, optional
        The columns that are samples. By default, those after `side` that hold numbers.
    """
    header = page.start if header is None else header
    cells = page.cells[header:]
    has_values = cells.filled.sum(axis=1) > cells.filled[:, side]
    notes = page.notes + note_rows(page.rows[:header], "text above the header")
    notes += note_rows(page.rows[header:][~has_values], "a name with no value")
    cells = cells[as_slice(np.flatnonzero(has_values))]

    names = np.array(cells[0].spell(), dtype=object)
    spread = cells[1 :: len(cells.codes) // (10 * TOP) + 1]
    n_numbers = ((spread.codes < BLANK) | spread.texts_that(is_number)).sum(axis=0)
    is_measured = n_numbers > spread.texts_that(is_word).sum(axis=0)
    others = np.delete(np.arange(len(names)), side)
    samples = others[is_measured[others] & (others > side)] if picked is None else np.array(picked)
    others = np.setdiff1d(others, samples)
    others = others[cells[:, others].filled.any(axis=0)]
    reason = "it describes the features" if picked is None else "the sample sheet does not name it"
    notes += note_names("column", list(names[others[is_measured[others]]]), reason)
    notes += note_names("column", list(names[others[~is_measured[others]]]), "it is no sample")
    notes.append(Note("reinterpreted", page.where, "each column is a sample, each row a feature"))

    kept = np.append(side, samples)
    cells = cells[:, as_slice(kept)].T
    naming = (" ".join(names[side].split()) or "sample") if has_names else None
    if has_names and not names[side]:
        codes = cells.codes.copy()
        codes[0, 0] = len(cells.texts)
        cells = replace(cells, codes=codes, texts=[*cells.texts, "sample"])
    return Page(
        where=page.where,
        cells=cells,
        rows=kept + 1,
        starts_with_header=True,
        is_turned=True,
        sheet=page.sheet,
        naming=naming,
        notes=notes,
    )
