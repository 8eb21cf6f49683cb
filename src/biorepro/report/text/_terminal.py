"""The summary that ends a run in the terminal."""

import textwrap

from biorepro.evaluation import METRICS, Evaluation
from biorepro.report.tables._scores import OF_CLASS, methods_table
from biorepro.report.tables._table import Cell, Line, Table
from biorepro.report.text._answer import answer, cautions, positive_class
from biorepro.report.text._overview import Overview
from biorepro.report.text._paper import judge_paper
from biorepro.report.text._wording import counted, listed, paragraph, shorten

WIDTH = 100
MIN_LABEL = 24
MAX_ROWS = 12
MAX_PANELS = 4
N_WITH_INTERVALS = 2


def summary_text(evaluation: Evaluation) -> str:
    """Give a study's answer, its leading rows and its warnings, at most 100 columns wide."""
    view = Overview(evaluation)
    if view.headline is None:
        return _wrap(f"{view.title}: no setting finished.")
    said, paper = answer(view), judge_paper(view)
    top = [view.title, paper.verdict] if paper else [view.title]
    top.append(paragraph([said.score, said.qualification, said.missed, said.versus]))

    panels = view.front[:MAX_PANELS]
    limit = MAX_ROWS // len(panels)
    tables = [methods_table(view, panel, limit) for panel in panels]
    parts = ["\n".join(map(_wrap, top))]
    shown, cut = [], []
    for panel, table in zip(panels, tables, strict=True):
        lines, n_columns = _align(_narrowed(table).grid)
        parts.append("\n".join([_wrap(panel.name), *lines]).lstrip("\n"))
        shown += table.columns[:n_columns]
        cut += table.columns[n_columns:]

    notes = [positive_class(view)] if view.study.positive_by != "convention" else []
    if view.protocols != ["strict"]:
        notes.append(f"A protocol's column gives the {METRICS[view.headline.metric].title}.")
    if any(column.startswith(OF_CLASS) for column in shown):
        notes.append("A class's column gives its sensitivity.")
    if cut:
        names = listed(f'"{column}"' for column in dict.fromkeys(cut))
        notes.append(f"The report also has {names}.")
    n_shown = sum(len(entry.rows) for panel in panels for entry in panel.top(limit))
    if hidden := len(view.rows) - n_shown:
        notes.append(f"results.csv has {counted(hidden, 'more row')}.")
    bottom = [paragraph(notes), *(f"Note: {caveat}" for caveat in view.study.caveats)]
    bottom += [f"{caution.topic}: {caution.text}" for caution in cautions(view, {})]
    parts.append("\n".join(map(_wrap, filter(None, bottom))))
    # Plain signs, since a redirected console may not be able to encode the others.
    return "\n\n".join(parts).replace("–", "-").replace("−", "-")


def _narrowed(table: Table) -> Table:
    """Shorten the headings and keep only the first few intervals, so that more columns fit."""
    with_intervals = [name for name in table.columns if name != "Published"][:N_WITH_INTERVALS]
    lines = []
    for line in table.lines:
        cells = {
            name.removeprefix(OF_CLASS): cell if name in with_intervals else Cell(cell.value)
            for name, cell in line.cells.items()
        }
        lines.append(Line(line.name, cells))
    return Table("", "", lines)


def _align(grid: list[list[str]]) -> tuple[list[str], int]:
    """Lay out as many columns as fit beside the rows' names, from the left, and count them."""
    first, *widths = (max(map(len, column)) for column in zip(*grid, strict=True))
    while min(first, MIN_LABEL) + sum(width + 2 for width in widths) > WIDTH:
        widths.pop()
    first = min(first, WIDTH - sum(width + 2 for width in widths))
    lines = []
    for label, *cells in grid:
        fitting = map(str.rjust, cells, widths, strict=False)
        lines.append("  ".join([shorten(label, first).ljust(first), *fitting]).rstrip())
    return lines, len(widths)


def _wrap(text: str) -> str:
    return textwrap.fill(text, WIDTH)
