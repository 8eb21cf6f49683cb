"""Figures that look into one method: its errors, its probabilities and what it relies on."""

from collections.abc import Sequence

import numpy as np

from biorepro.evaluation import ROC_GRID, Row, calibration_curve, roc_curve, wilson_interval
from biorepro.report.charts._axes import Axis
from biorepro.report.charts._charts import (
    COLOURS,
    MAX_CLASSES,
    Curve,
    line_chart,
    matrix_chart,
    row_chart,
)
from biorepro.report.charts._headings import (
    MAX_ROWS,
    WITH_INTERVALS,
    Drawn,
    file_name,
    heading,
    mark,
    showing,
)
from biorepro.report.tables._table import Cell
from biorepro.report.text._overview import Overview
from biorepro.report.text._wording import count_unit, counting, percent

MAX_IMPORTANCES = 12


def confusions(view: Overview) -> Drawn:
    """Counts of true against predicted classes, for the leading methods."""
    for row in view.featured:
        if len(row.classes) <= MAX_CLASSES:
            title = f"True and predicted classes: {view.label(row)}"
            note = f"{count_unit(row)}, and shares of each true class"
            head = heading(view, title, view.case(row), note, _pooled(row))
            yield file_name(row), matrix_chart(head, row.classes, row.confusion)


def roc_curves(view: Overview) -> Drawn:
    """ROC curves of the leading methods, with one for each class if there are three or more."""
    x, y = (Axis.around(name, [0, 1], share=True) for name in ("1 − specificity", "Sensitivity"))
    for row in view.examined:
        labels = _roc_classes(row)
        found = {
            row.classes[c]: roc_curve(row.predictions, row.design, c)
            for c in labels[: len(COLOURS)]
        }
        curves = [
            Curve(name, [(0, 0), *zip(ROC_GRID, curve, strict=True)])
            for name, curve in found.items()
            if curve is not None
        ]
        if curves and (auc := row.by_sample.estimates.get("auc")):
            notes = [f"AUC {Cell.of('auc', auc)}"]
            if len(row.classes) > 2:
                notes = [f"Each class against the rest, mean {notes[0]}", showing(curves, labels)]
            head = heading(
                view, f"ROC curve: {view.label(row)}", view.case(row), *notes, _pooled(row)
            )
            guide = Curve("Chance", [(0, 0), (1, 1)])
            yield file_name(row), line_chart(head, curves, x, y, markers=False, guide=guide)


def calibrations(view: Overview) -> Drawn:
    """Stated probabilities against how often they came true."""
    x, y = (Axis.around(name, [0, 1], share=True) for name in ("Stated probability", "Observed"))
    for row in view.examined:
        if (bins := calibration_curve(row.predictions, row.positive)) is not None:
            name = "The predicted class" if row.positive is None else row.classes[row.positive]
            units = bins[:, 2] * row.scores["n_independent"] / row.scores["n"]
            points = [
                (stated, observed, *wilson_interval(observed, n))
                for (stated, observed, _), n in zip(bins, units, strict=True)
            ]
            title = f"Calibration: {view.label(row)}"
            head = heading(view, title, view.case(row), "With rough 95% intervals")
            guide = Curve("Perfect calibration", [(0, 0), (1, 1)])
            yield file_name(row), line_chart(head, [Curve(name, points)], x, y, guide=guide)


def decision_curve(view: Overview) -> Drawn:
    """The net benefit of acting on the model, beside acting on everyone and on no one."""
    curve = view.evaluation.decision_curve
    if curve is None or view.headline is None:
        return
    # A loss is of no interest beyond being one, and that of acting on everyone has no bound.
    y = Axis.around("Net benefit", [-curve.prevalence / 10, curve.prevalence])
    floor = y.ticks[0][0]
    model, everyone = (
        np.c_[curve.thresholds, np.maximum(benefit, floor)].tolist()
        for benefit in (curve.model, curve.treat_all)
    )
    n_visible = np.count_nonzero(curve.treat_all > floor) + 1
    curves = [Curve(view.label(view.headline), model), Curve("Everyone", everyone[:n_visible])]
    x = Axis.around("Risk at which one would act", [0, *curve.thresholds], share=True)
    guide = Curve("No one", [(0, 0), (curve.thresholds[-1], 0)])
    note = f'For "{curve.positive}" at a prevalence of {percent(curve.prevalence)}'
    head = heading(view, "Decision curve", note, "Losses are cut off at the bottom")
    yield "", line_chart(head, curves, x, y, markers=False, guide=guide)


def panel_curve(view: Overview) -> Drawn:
    """The panel's held-out AUC against the number of its markers."""
    panel = view.evaluation.panel
    if panel and len(panel.auc) > 1:
        points = [(size, *mark(auc)) for size, auc in sorted(panel.auc.items())]
        x = Axis.around("Markers", panel.auc, whole=True)
        y = Axis.around("AUC", (value for _, *values in points for value in values))
        note = "Markers were chosen inside each training set"
        head = heading(view, "Held-out AUC of panels of each size", note, WITH_INTERVALS)
        yield "", line_chart(head, [Curve("", points)], x, y)


def importances(view: Overview) -> Drawn:
    """How much worse the held-out predictions get when a feature's values are swapped."""
    every = view.evaluation.importances
    rows = []
    for feature in every[:MAX_IMPORTANCES]:
        alike = f" and {feature.n_alike:,} like it" if feature.n_alike else ""
        rows.append((view.feature(feature.name) + alike, {0: mark(feature.loss)}))
    if rows and view.headline:
        x = Axis.around("Rise in the Brier score", [0, *(v for _, m in rows for v in m[0])])
        note = "Held-out error added when a feature takes other patients' values"
        title = f"What {view.label(view.headline)} relies on"
        head = heading(view, title, note, WITH_INTERVALS, showing(rows, every))
        yield "", row_chart("intervals", head, rows, x)


def subgroups(view: Overview) -> Drawn:
    """The AUC within each subgroup, and in each batch that was left out of training."""
    parts = {
        "AUC in each subgroup": view.evaluation.subgroups,
        "AUC in a batch that the model never saw": view.evaluation.left_out,
    }
    charts = {
        title: [
            (f"{group.column} = {group.level}", {0: mark(auc)})
            for group in groups
            if (auc := group.card.estimates.get("auc"))
        ]
        for title, groups in parts.items()
    }
    values = [value for rows in charts.values() for _, marks in rows for value in marks[0]]
    for name, (title, rows) in zip(("", "left out"), charts.items(), strict=True):
        if len(rows) > 1:
            head = heading(view, title, WITH_INTERVALS, showing(rows[:MAX_ROWS], rows))
            x = Axis.around("AUC", [0.5, 1, *values])
            yield name, row_chart("intervals", head, rows[:MAX_ROWS], x)


def _pooled(row: Row) -> str:
    """Warn that a figure's numbers are not counted as the row's leading scores are."""
    return f"By sample, and not {counting(row)}" if counting(row) else ""


def _roc_classes(row: Row) -> Sequence[int]:
    if len(row.classes) == 2:
        return [1 if row.positive is None else row.positive]
    return range(len(row.classes))
