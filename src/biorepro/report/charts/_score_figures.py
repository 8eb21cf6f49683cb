"""Figures of how well the methods did."""

from collections.abc import Iterator, Sequence, Sized

import numpy as np

from biorepro.evaluation import (
    ROC_GRID,
    Row,
    calibration_curve,
    roc_curve,
    score_repeats,
    wilson_interval,
)
from biorepro.report.charts._axes import Axis
from biorepro.report.charts._charts import (
    COLOURS,
    MAX_CLASSES,
    Curve,
    Heading,
    line_chart,
    matrix_chart,
    row_chart,
)
from biorepro.report.text._overview import Overview, grouped
from biorepro.report.text._wording import case_name, design_name, protocol_name, sentence_case

Drawn = Iterator[tuple[str, str]]

MAX_ROWS = 30
MAX_CURVES = 6
MAX_TICKS = 15
SERIES = {"published": COLOURS.index("#222222"), "paper": 1, "strict": 0}
WITH_INTERVALS = "With 95% intervals."


def heading(view: Overview, title: str, *notes: str) -> Heading:
    """Head a figure of this study. Each note becomes a sentence."""
    subtitle = " ".join(f"{sentence_case(note).rstrip('.')}." for note in notes if note)
    return Heading(title, subtitle, view.study.simulated)


def showing(shown: Sized, every: Sized) -> str:
    """Give a note if a figure leaves something out."""
    return f"Showing {len(shown)} of {len(every)}" * (len(shown) < len(every))


def file_name(row: Row) -> str:
    """Name the file of a figure that shows one row."""
    return f"{row.setting.method} {row.setting.base or ''} {_case_file(row)}"


def accuracies(view: Overview) -> Drawn:
    """Published, paper and strict accuracy side by side."""
    for panel in (panel for panel in view.panels if panel.leading):
        rows = []
        for entry in panel.top(MAX_ROWS):
            published = entry.row.published
            marks = {SERIES["published"]: [published.accuracy]} if published else {}
            marks |= {_series(p): _accuracy(entry.rows[p]) for p in sorted(entry.rows)}
            rows.append((entry.label, marks))
        values = [value for _, marks in rows for mark in marks.values() for value in mark]
        head = heading(
            view,
            "Accuracy of each method",
            panel.name,
            WITH_INTERVALS,
            showing(rows, panel.entries),
            *(view.study.caveats if panel.published else []),
        )
        legend = _legend(["published"] * panel.published + panel.protocols)
        x = Axis.around("Accuracy", values, share=True)
        task = panel.entries[0].row.task
        yield "" if task == "overall" else task, row_chart("intervals", head, rows, x, legend)


def confusions(view: Overview) -> Drawn:
    """Counts of true against predicted classes, for the leading methods."""
    for row in view.featured:
        if len(row.classes) <= MAX_CLASSES:
            n_repeats = row.design.n_repeats * row.n_seeds
            unit = f"Mean counts over {n_repeats} repeats" if n_repeats > 1 else "Counts"
            head = heading(view, view.label(row), case_name(row, protocol=True), unit)
            yield file_name(row), matrix_chart(head, row.classes, row.confusion)


def repeats(view: Overview) -> Drawn:
    """The scores of each repeat or seed."""
    for row in _under_headline_protocol(view):
        scores = score_repeats(row.predictions, row.positive)
        if (n := len(scores["accuracy"])) > 1:
            curves = [Curve(k.capitalize(), list(enumerate(v, 1))) for k, v in scores.items()]
            unit = "Repeat" if row.design.n_repeats > 1 else "Seed"
            each = Axis(unit, [(i, str(i)) for i in range(1, n + 1)])
            x = each if n <= MAX_TICKS else Axis.around(unit, [1, n], whole=True)
            # The axis spans the interval too, so that small wobbles look small.
            y = Axis.around("Score", np.concatenate([_accuracy(row), *scores.values()]), share=True)
            head = heading(view, view.label(row), case_name(row, protocol=True), design_name(row))
            yield file_name(row), line_chart(head, curves, x, y)


def thresholds(view: Overview) -> Drawn:
    """Accuracy, and the number of clusters if there are any, against the threshold."""
    rows = [row for row in view.distinct if isinstance(row.setting.threshold, int | float)]
    for family in grouped(rows, lambda r: (r.task, r.setting.protocol, view.method_name(r))):
        lines = _lines(view, family, "threshold", "labeled_ratio")
        for part in _in_parts(lines):
            first, every = part[0][0], [row for line in part for row in line]
            case = case_name(first, protocol=True, ratio=False)
            names = [_join(case_name(line[0]), view.variant(line[0])) for line in part]
            x = Axis.around("Threshold", (row.setting.threshold or 0 for row in every))
            name = file_name(first)
            head = heading(view, view.method_name(first), case, WITH_INTERVALS)
            yield name, _accuracy_chart(head, names, part, "threshold", x, every)
            if all("clusters" in row.scores for row in every):
                curves = [
                    Curve(label, [(r.setting.threshold or 0, r.scores["clusters"]) for r in line])
                    for label, line in zip(names, part, strict=True)
                ]
                y = Axis.around("Clusters", [0, *(r.scores["clusters"] for r in every)], whole=True)
                head = heading(view, view.method_name(first), case, "Mean over the training sets")
                yield f"clusters {name}", line_chart(head, curves, x, y)


def ratios(view: Overview) -> Drawn:
    """Accuracy against the labeled ratio: each base learner beside the methods that wrap it."""
    rows = [r for r in view.distinct if view.in_table(r) and r.setting.labeled_ratio is not None]
    rows = [row for row in rows if not row.setting.baseline]
    bases = {row.setting.base for row in rows}

    def base_of(row: Row) -> str | None:
        return row.setting.method if row.setting.method in bases else row.setting.base

    for family in grouped(rows, lambda r: (r.task, r.setting.protocol, base_of(r))):
        for part in _in_parts(_lines(view, family, "labeled_ratio", "method", "threshold")):
            first, base = part[0][0], base_of(part[0][0])
            title = _base_title(view, base) if base else "Accuracy by labeled ratio"
            head = heading(
                view, title, case_name(first, protocol=True, ratio=False), WITH_INTERVALS
            )
            shares = (row.setting.labeled_ratio or 0 for line in part for row in line)
            x = Axis.around("Labeled ratio", shares, share=True)
            names = [view.label(line[0]) for line in part]
            chart = _accuracy_chart(head, names, part, "labeled_ratio", x, rows)
            yield f"{base or ''} {_case_file(first)}", chart


def boxes(view: Overview) -> Drawn:
    """For each base learner, the spread of the methods that wrap it at each labeled ratio."""
    rows = [r for r in view.distinct if view.in_table(r) and r.setting.base]
    rows = [row for row in rows if row.setting.labeled_ratio is not None and row.task == "overall"]
    spreads = {row: score_repeats(row.predictions, None)["accuracy"] for row in rows}
    for family in grouped(rows, lambda row: row.setting.base):
        family.sort(key=lambda row: (row.setting.labeled_ratio, row.setting.protocol))
        by_ratio = grouped(family, lambda row: row.setting.labeled_ratio)
        if len(by_ratio) < 2 or len(family) == len(by_ratio):
            continue
        lanes = [
            (
                case_name(same[0]),
                {
                    _series(part[0].setting.protocol): _quartiles([spreads[row] for row in part])
                    for part in grouped(same, lambda row: row.setting.protocol)
                },
            )
            for same in by_ratio[:MAX_ROWS]
        ]
        base = str(family[0].setting.base)
        note = "Median, quartiles and range over the methods that wrap it and their repeats"
        x = Axis.around("Accuracy", np.concatenate(list(spreads.values())), share=True)
        legend = _legend(sorted({row.setting.protocol for row in family}))
        yield (
            base,
            row_chart("boxes", heading(view, _base_title(view, base), note), lanes, x, legend),
        )


def roc_curves(view: Overview) -> Drawn:
    """ROC curves of the leading methods, with one for each class if there are three or more."""
    x, y = (Axis.around(name, [0, 1], share=True) for name in ("1 − specificity", "Sensitivity"))
    for row in _under_headline_protocol(view):
        labels = _roc_classes(row)
        found = {row.classes[c]: roc_curve(row.predictions, row.design, c) for c in labels}
        curves = [
            Curve(name, [(0, 0), *zip(ROC_GRID, curve, strict=True)])
            for name, curve in found.items()
            if curve is not None
        ]
        if curves:
            left_out = showing(curves, row.classes) * (len(row.classes) > 2)
            auc = f"AUC {row.scores['auc']:.3f}"
            note = auc if len(row.classes) == 2 else f"Each class against the rest, mean {auc}"
            head = heading(
                view, f"ROC: {view.label(row)}", case_name(row, protocol=True), note, left_out
            )
            guide = Curve("Chance", [(0, 0), (1, 1)])
            yield file_name(row), line_chart(head, curves, x, y, markers=False, guide=guide)


def calibrations(view: Overview) -> Drawn:
    """Stated probabilities against how often they came true."""
    x, y = (Axis.around(name, [0, 1], share=True) for name in ("Stated probability", "Observed"))
    for row in _under_headline_protocol(view):
        if (bins := calibration_curve(row.predictions, row.positive)) is not None:
            name = "The predicted class" if row.positive is None else row.classes[row.positive]
            units = bins[:, 2] * row.scores["n_independent"] / row.scores["n"]
            points = [
                (stated, observed, *wilson_interval(observed, n))
                for (stated, observed, _), n in zip(bins, units, strict=True)
            ]
            title = f"Calibration: {view.label(row)}"
            head = heading(view, title, case_name(row, protocol=True), "With rough 95% intervals")
            guide = Curve("Perfect calibration", [(0, 0), (1, 1)])
            yield file_name(row), line_chart(head, [Curve(name, points)], x, y, guide=guide)


def _roc_classes(row: Row) -> Sequence[int]:
    if len(row.classes) == 2:
        return [1 if row.positive is None else row.positive]
    return range(len(row.classes))[:MAX_CURVES]


def _under_headline_protocol(view: Overview) -> list[Row]:
    first = view.featured[:1]
    alike = (row for row in view.featured if row.setting.protocol == first[0].setting.protocol)
    return [row for row in alike if not row.setting.baseline]


def _lines(view: Overview, rows: list[Row], along: str, *apart: str) -> list[list[Row]]:
    """Join the rows that differ only along one setting."""
    rows = sorted(rows, key=lambda row: getattr(row.setting, along))
    lines = grouped(rows, lambda r: (view.variant(r), *(getattr(r.setting, k) for k in apart)))
    return [line for line in lines if len({getattr(row.setting, along) for row in line}) > 1]


def _in_parts(lines: list[list[Row]]) -> Iterator[list[list[Row]]]:
    return (lines[start : start + MAX_CURVES] for start in range(0, len(lines), MAX_CURVES))


def _accuracy_chart(
    head: Heading, names: list[str], lines: list[list[Row]], along: str, x: Axis, span: list[Row]
) -> str:
    """Draw accuracy along a setting, on a scale that fits all the rows of `span`."""
    curves = [
        Curve(name, [(getattr(row.setting, along), *_accuracy(row)) for row in line])
        for name, line in zip(names, lines, strict=True)
    ]
    values = [value for row in span for value in _accuracy(row)]
    return line_chart(head, curves, x, Axis.around("Accuracy", values, share=True))


def _accuracy(row: Row) -> list[float]:
    return [row.scores[f"accuracy{end}"] for end in ("", "_low", "_high")]


def _quartiles(parts: list[list[float]]) -> Sequence[float]:
    return np.quantile(np.concatenate(parts), [0, 0.25, 0.5, 0.75, 1]).tolist()


def _base_title(view: Overview, base: str) -> str:
    alone = (view.method_name(row) for row in view.rows if row.setting.method == base)
    return f"Base learner: {next(alone, base)}"


def _series(protocol: str) -> int:
    return SERIES.get(protocol, 2)


def _legend(protocols: list[str]) -> dict[int, str]:
    return {_series(name): protocol_name(name) for name in protocols}


def _case_file(row: Row) -> str:
    return f"{'' if row.task == 'overall' else row.task} {row.setting.protocol}"


def _join(*parts: str) -> str:
    return ", ".join(filter(None, parts))
