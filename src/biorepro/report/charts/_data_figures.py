"""Figures of the data itself. They hold summaries of classes, and never a single sample."""

import numpy as np

from biorepro.evaluation import Row
from biorepro.report.charts._axes import Axis
from biorepro.report.charts._charts import COLOURS, row_chart
from biorepro.report.charts._headings import MAX_ROWS, Drawn, file_name, heading, showing
from biorepro.report.tables._cohort import MIN_SUMMARISED, two_values
from biorepro.report.text._overview import Overview
from biorepro.report.text._wording import number

N_MARKERS = 6
MAX_SELECTED = 15
QUANTILES = [0.1, 0.25, 0.5, 0.75, 0.9]


def markers(view: Overview) -> Drawn:
    """The best numeric features in each class: as boxes, or as shares if they have two values."""
    data = view.evaluation.measured
    numeric = [
        feature
        for feature in view.evaluation.features
        if data.layout.features[feature.column] not in data.layout.levels
    ]
    for feature in numeric[:N_MARKERS]:
        column = data.X[:, feature.column]
        known = {}
        for label in range(min(len(data.classes), MAX_ROWS)):
            values = column[(data.y == label) & np.isfinite(column)]
            if len(values) >= MIN_SUMMARISED:
                known[label] = values
        if not known:
            continue
        if pair := two_values(column):
            kind, note = "bars", f"Share of samples with {number(pair[1])}, not {number(pair[0])}"
            marks = {label: [np.mean(values == pair[1])] for label, values in known.items()}
            x = Axis.around("Samples", [0, 1], share=True)
        else:
            kind, note = "boxes", "Median, quartiles, and 10th to 90th percentile"
            marks = {label: list(np.quantile(values, QUANTILES)) for label, values in known.items()}
            x = Axis.around("Value", np.concatenate(list(marks.values())))
        rows = [(data.classes[label], {label % len(COLOURS): m}) for label, m in marks.items()]
        head = heading(view, view.feature(feature.name), note, showing(rows, data.classes))
        yield feature.name, row_chart(kind, head, rows, x)


def selections(view: Overview) -> Drawn:
    """How often a feature selector kept each feature. Learners that share a selector share one."""
    seen = []
    for row in view.distinct:
        shares = row.choices.get("features")
        if shares and (row.task, shares) not in seen:
            seen.append((row.task, shares))
            yield file_name(row), _shares_chart(view, row, shares)


def panel_markers(view: Overview) -> Drawn:
    """How often the panel chose each marker."""
    if (panel := view.evaluation.panel) and panel.chosen:
        yield "", _shares_chart(view, panel.row, panel.chosen)


def _shares_chart(view: Overview, row: Row, shares: dict[str, float]) -> str:
    rows = [(view.feature(name), {0: [share]}) for name, share in shares.items()][:MAX_SELECTED]
    title = f"Features selected by {view.label(row)}"
    head = heading(view, title, view.case(row), showing(rows, shares))
    return row_chart("bars", head, rows, Axis.around("Training sets", [0, 1], share=True))
