"""Figures of the data itself. They hold summaries of classes, and never a single sample."""

import numpy as np

from biorepro.report.charts._axes import Axis
from biorepro.report.charts._charts import COLOURS, Curve, line_chart, row_chart
from biorepro.report.charts._score_figures import MAX_ROWS, Drawn, file_name, heading, showing
from biorepro.report.files._results import selection_shares
from biorepro.report.text._overview import Overview
from biorepro.report.text._wording import case_name

MIN_SUMMARISED = 5  # a summary of fewer samples would give their own values away
N_MARKERS = 6
N_SPECTRUM_BINS = 450
MAX_SELECTED = 15


def class_sizes(view: Overview) -> Drawn:
    """The number of labeled samples in each class."""
    counts = view.dataset.class_counts
    rows = [(f"{name} ({n:,})", {0: [n]}) for name, n in counts.items()][:MAX_ROWS]
    x = Axis.around("Samples", [0, *counts.values()], whole=True)
    note = showing(rows, counts)
    yield "", row_chart("bars", heading(view, "Samples in each class", note), rows, x)


def mean_spectra(view: Overview) -> Drawn:
    """Each class's mean spectrum, thinned so that every peak and trough stays."""
    data = view.dataset
    if data.kind != "spectra" and data.layout.axis is None:
        return
    positions = np.array(data.layout.axis or range(1, data.X.shape[1] + 1))
    curves = []
    for label, name in list(enumerate(data.classes))[: len(COLOURS)]:
        inside = (data.y == label)[:, None] & np.isfinite(data.X)
        known = np.flatnonzero((sizes := inside.sum(axis=0)) >= MIN_SUMMARISED)
        if len(known):
            known = known[np.argsort(positions[known], kind="stable")]
            mean = data.X.sum(axis=0, where=inside)[known] / sizes[known]
            kept = _extremes(mean)
            curves.append(Curve(name, np.c_[positions[known][kept], mean[kept]].tolist()))
    if curves:
        x = Axis.around("m/z" if data.layout.axis else "Feature", positions)
        y = Axis.around("Mean intensity", (point[1] for curve in curves for point in curve.points))
        head = heading(view, "Mean spectrum of each class", showing(curves, data.classes))
        yield "", line_chart(head, curves, x, y, markers=False, dense=True)


def markers(view: Overview) -> Drawn:
    """How the best numeric features are distributed in each class."""
    data = view.dataset
    numeric = [
        feature
        for feature in view.evaluation.features
        if data.layout.features[feature.column] not in data.layout.levels
    ]
    for feature in numeric[:N_MARKERS]:
        column = data.X[:, feature.column]
        rows = []
        for label, name in list(enumerate(data.classes))[:MAX_ROWS]:
            values = column[(data.y == label) & np.isfinite(column)]
            if len(values) >= MIN_SUMMARISED:
                quantiles = np.quantile(values, [0.1, 0.25, 0.5, 0.75, 0.9]).tolist()
                rows.append((name, {label % len(COLOURS): quantiles}))
        if rows:
            x = Axis.around(
                "Value", (q for _, marks in rows for box in marks.values() for q in box)
            )
            title = f"m/z {feature.name}" if data.layout.axis else feature.name
            note = "Median, quartiles, and 10th to 90th percentile"
            head = heading(view, title, note, showing(rows, data.classes))
            yield feature.name, row_chart("boxes", head, rows, x)


def rankings(view: Overview) -> Drawn:
    """The best single features, and how steadily they stay among the best."""
    features = view.evaluation.features
    rows = [(f.name, {0: [f.auc], 4: [f.stability]}) for f in features]
    legend = {0: "AUC", 4: "Stability over training sets"}
    head, x = (
        heading(view, "The best single features"),
        Axis.around("AUC or stability", [0, 1], share=True),
    )
    yield "", row_chart("bars", head, rows, x, legend)


def selections(view: Overview) -> Drawn:
    """How often a feature selector kept each feature. Learners that share a selector share one."""
    seen = []
    for row in view.distinct:
        shares = selection_shares(row)
        if shares and (row.task, shares) not in seen:
            seen.append((row.task, shares))
            rows = [(name, {0: [share]}) for name, share in shares.items()][:MAX_SELECTED]
            note = showing(rows, shares)
            title = f"Features selected by {view.label(row)}"
            head = heading(view, title, case_name(row, protocol=True), note)
            x = Axis.around("Training sets", [0, 1], share=True)
            yield file_name(row), row_chart("bars", head, rows, x)


def _extremes(values: np.ndarray) -> np.ndarray:
    """Give the positions of the lowest and the highest value in each of some even bins."""
    bins = np.array_split(np.arange(len(values)), min(N_SPECTRUM_BINS, len(values)))
    return np.unique([part[pick(values[part])] for part in bins for pick in (np.argmin, np.argmax)])
