"""Remove the rows of a table that are no samples: units under the header, and summaries."""

import re
from dataclasses import replace

import numpy as np

from biorepro.data._labels import DASHES, GAPS, fold
from biorepro.data.tables._grid import TOP, Grid, note_rows
from biorepro.data.tables._numbers import read_number

_SUMMARY = re.compile(
    r"(?:(?:grand|sub|overall|group) ?)?(?:totals?|sum|summe|gesamt|mean|average|avg|moyenne"
    r"|mittelwert|median|médiane|sd|sem|std\.? ?(?:dev)?|stdev|standard deviation|min(?:imum)?"
    r"|max(?:imum)?|count|n)(?: ?[:(±].*| (?:of|for) .*)?",
    re.IGNORECASE,
)


def trim_margins(grid: Grid, label: str) -> Grid:
    """Keep the rows that are samples, and note the others. The label column may be absent."""
    labels = grid.column(label) if label in grid else [""] * len(grid.rows)
    units = [0] if _starts_with_units(grid, labels) else []
    summaries = [i for i in _find_summaries(grid, labels) if i not in units]
    if not units + summaries:
        return grid
    notes = note_rows(grid.rows[units], "units or descriptions under the header")
    notes += note_rows(grid.rows[summaries], "a summary of other rows")
    samples = grid.take(np.delete(np.arange(len(labels)), units + summaries))
    return replace(samples, notes=grid.notes + notes)


def _is_number(cell: str) -> bool:
    return bool(np.isfinite(read_number(cell)))


def _starts_with_units(grid: Grid, labels: list[str]) -> bool:
    first, below = grid.cells[0, :TOP], grid.cells[1:TOP, :TOP].T
    if any(map(_is_number, first)) or (labels[0] and labels.count(labels[0]) > 1):
        return False
    return any(
        fold(cell) not in GAPS | DASHES and 2 * sum(map(_is_number, rest)) > len(rest)
        for cell, rest in zip(first, below, strict=True)
    )


def _find_summaries(grid: Grid, labels: list[str]) -> list[int]:
    """Find rows that start with a word such as "Mean", where it is no level, class or initials."""
    firsts = (grid.cells[:, :TOP] != "").argmax(axis=1)
    openers = grid.cells[np.arange(len(labels)), firsts]
    matches = {text for text in set(openers) if _SUMMARY.fullmatch(text)}
    found = [i for i, text in enumerate(openers) if text in matches]
    rest = np.delete(np.arange(len(labels)), found)
    varied = {j: len(set(grid.cells[rest, j])) > len(rest) / 4 + 3 for j in set(firsts[found])}
    classes, last = {labels[i] for i in rest} - {""}, rest.max(initial=-1)

    def is_summary(i: int) -> bool:
        if labels[i] in classes:  # the summary of one class
            return varied[firsts[i]] and len(openers[i]) > 3
        is_alone = np.count_nonzero(openers == openers[i]) == 1
        return (varied[firsts[i]] and not labels[i]) or (is_alone and i > last >= 0)

    return [i for i in found if len(found) <= TOP * 4 and is_summary(i)]
