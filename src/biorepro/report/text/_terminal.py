"""The table that ends a run in the terminal."""

import textwrap

from biorepro.evaluation import Evaluation
from biorepro.report.text._overview import Entry, Overview, Panel
from biorepro.report.text._wording import counted, estimate, percent, sentence_case, shorten

WIDTH = 100
MAX_ROWS = 12
MAX_PANELS = 4


def summary_text(evaluation: Evaluation) -> str:
    """Give the leading rows of a study as plain text, at most 100 columns wide."""
    view = Overview(evaluation)
    if view.headline is None:
        return _wrap([f"{view.title}: no setting finished."])
    panels = view.front[:MAX_PANELS]
    whole = Panel("", [entry for panel in panels for entry in panel.entries], leading=True)
    header = ["", *map(sentence_case, whole.protocols), "Balanced"]
    table, shown = [header + ["Published"] * whole.published], 0
    for panel in panels:
        entries = panel.top(MAX_ROWS // len(panels))
        shown += sum(len(entry.rows) for entry in entries)
        table += [[panel.name]] * bool(panel.name)
        table += [_cells(entry, whole, indent=bool(panel.name)) for entry in entries]
    notes = [f"Note: {caveat}" for caveat in view.study.caveats]
    if flagged := dict.fromkeys(audit.check for audit in evaluation.audits if audit.flagged):
        notes.append(f"Audits to read in the report: {', '.join(flagged)}.")
    if hidden := len(view.rows) - shown:
        notes.append(f"results.csv has {counted(hidden, 'more row')}.")
    title = _wrap([f"{view.title}: accuracy (95% interval)"])
    # A plain hyphen, since a redirected console may not be able to encode a dash.
    return "\n".join(filter(None, [title, *_align(table), _wrap(notes)])).replace("–", "-")


def _cells(entry: Entry, whole: Panel, *, indent: bool) -> list[str]:
    scores = [estimate(entry.rows[p].scores) if p in entry.rows else "" for p in whole.protocols]
    cells = ["  " * indent + entry.label, *scores, percent(entry.row.scores["balanced_accuracy"])]
    return cells + [percent(getattr(entry.row.published, "accuracy", None))] * whole.published


def _align(table: list[list[str]]) -> list[str]:
    full = [cells for cells in table if len(cells) > 1]
    first, *widths = (max(map(len, column)) for column in zip(*full, strict=True))
    first = min(first, WIDTH - sum(width + 2 for width in widths))
    return [
        "  ".join([shorten(label, first).ljust(first), *map(str.rjust, cells, widths)]).rstrip()
        if cells
        else shorten(label, WIDTH)
        for label, *cells in table
    ]


def _wrap(paragraphs: list[str]) -> str:
    return "\n".join(textwrap.fill(text, WIDTH, subsequent_indent="  ") for text in paragraphs)
