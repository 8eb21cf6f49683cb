"""Tables with a column for each sample and a row for each feature."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from biorepro._errors import InputError
from biorepro.data._dataset import Note
from biorepro.data._labels import class_in, fold
from biorepro.data.tables._cells import Cells
from biorepro.data.tables._grid import TOP, Page, as_slice, ends, note_names, note_rows
from biorepro.data.tables._numbers import is_word, read_number
from biorepro.data.tables.layouts._header import check_lengths, note_short_rows
from biorepro.data.tables.layouts._margins import SUMMARY

_FEWEST_SAMPLES = 4  # two classes of two
_ROUNDING = 0.01  # how far a written total may be off
_FEWEST_NUMBERS = 0.1  # their share in a sample's column, whose other cells are categories
_MANY_SAMPLES = 1000  # enough to tell classes from names


def turn_by_label(page: Page, keys: set[str]) -> Page | None:
    """Turn a page in which one of some folded names heads a row of classes, not a column."""
    sides = ends(page.cells.shape[1])
    is_wanted = page.cells[:, sides].texts_that(lambda text: fold(text) in keys)
    for i, k in np.argwhere(is_wanted)[:TOP].tolist():
        j = sides[k]
        others = np.delete(np.arange(page.cells.shape[1]), j)[:_MANY_SAMPLES]
        classes = list(filter(None, page.cells[i, others].spell()))
        repeats = len(classes) >= max(_FEWEST_SAMPLES, 2 * len(set(classes)))
        names = page.cells[page.start :, j][:TOP].spell()
        is_named_above = i > page.start and not keys.isdisjoint(page.words(page.start))
        if repeats and 2 * len(set(names)) > len(names) and not is_named_above:
            return turn(page, j, has_names=i > page.start)
    return None


def turn_by_pattern(page: Page, pattern: str) -> Page | None:
    """Turn a page in whose header, and in none of whose columns, a pattern finds classes."""

    def has_classes(names: list[str]) -> bool:
        found = list(filter(None, (class_in(name, pattern) for name in names)))
        return 2 * len(found) > len(names) and 1 < len(set(found)) <= len(found) / 2

    body = page.cells[page.start + 1 :]
    if any(has_classes(body[:, j].spell()) for j in ends(body.shape[1])):
        return None
    return turn(page, 0) if has_classes(page.row(page.start)) else None


def turn_by_features(page: Page, keys: set[str]) -> Page | None:
    """Turn a page that lists a model's features down a column, each once."""
    rows = range(min(page.start + 2, len(page.sizes)))
    across = max(len(keys.intersection(map(fold, page.row(i)))) for i in rows)
    if 2 * across > len(keys):
        return None
    columns = {j: page.cells[:, j].spell() for j in ends(page.cells.shape[1])}
    found = {j: [key for key in map(fold, cells) if key in keys] for j, cells in columns.items()}
    j = max(found, key=lambda j: len(set(found[j])))
    down = len(set(found[j]))
    if down <= across or len(found[j]) >= 2 * down:
        return None
    has_names = fold(columns[j][page.start]) not in keys
    titles = [title for k, title in enumerate(page.row(page.start)) if k != j and is_word(title)]
    if has_names and not keys.isdisjoint(map(fold, titles)):
        return None  # a column names the samples, so it is a long table of one
    return turn(page, j, has_names=has_names)


def turn_by_samples(page: Page, header: int, samples: np.ndarray) -> Page:
    """Turn a page in whose row `header` a sample sheet has picked some columns."""
    body = page.cells[header + 1 :]
    is_words = ~body.numeric_columns()

    def merit(j: int) -> tuple[bool, int]:
        return is_words[j], len(set(body[:, j].spell()) - {""})

    sides = [j for j in ends(body.shape[1]) if j < samples[0] or is_words[j]]
    if sides := [j for j in sides if j not in samples and body[:, j].filled.any()]:
        return turn(page, max(sides, key=merit), header, samples)
    numbers = page.rows if page.starts_with_header else np.arange(len(page.rows)) - header
    names = ["" if i <= header else f"feature {number}" for i, number in enumerate(numbers)]
    named = Cells.of(names).reshape(-1, 1).beside(page.cells)
    return turn(replace(page, cells=named), 0, header, samples + 1)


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
        The columns that are samples. By default, those beyond `side` that hold numbers.
    """
    header = page.start if header is None else header
    check_lengths(page, header, header + 1)
    cells = page.cells[header:]
    has_values = cells.filled.sum(axis=1) > cells.filled[:, side]
    notes = page.notes + note_rows(page.rows[:header], "text above the header")
    notes += note_rows(page.rows[header:][~has_values], "a name with no value")
    features = np.flatnonzero(has_values)
    if _ends_with_total(cells, features, side):
        notes += note_rows([page.rows[header + features[-1]]], "a summary of other rows")
        features = features[:-1]
    notes += note_short_rows(page, header, header + features)
    if len(features) < 2:
        raise InputError(f"{page.where} has no data. With samples in columns, it needs features.")
    cells = cells[as_slice(features)]

    names = np.array(cells[0].spell(), dtype=object)
    is_measured = cells[1:].numeric_columns(_FEWEST_NUMBERS)
    others = np.delete(np.arange(len(names)), side)
    beyond = others[others > side] if 2 * side < len(names) else others[others < side]
    if not is_measured[beyond].any():  # every feature is a category
        is_measured[beyond] = cells[1:, beyond].filled.any(axis=0)
    samples = beyond[is_measured[beyond]] if picked is None else np.array(picked)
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


def _ends_with_total(cells: Cells, rows: np.ndarray, side: int) -> bool:
    """Spot a last row such as "Total" by its values too, since a feature may have such a name."""
    if not len(rows) or not cells[rows[-1:], side].texts_that(SUMMARY.fullmatch).any():
        return False
    middle = np.array([read_number(cell) for cell in cells[rows[1:], cells.shape[1] // 2].spell()])
    values = middle[np.isfinite(middle)]
    if len(values) < 2:
        return False
    expected = values[:-1].sum(), values[:-1].mean()
    return bool(np.isclose(expected, values[-1], rtol=_ROUNDING).any())
