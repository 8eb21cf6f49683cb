"""Figures that set a study's methods and settings side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import batched

import numpy as np

from biorepro.evaluation import Row, score_repeats
from biorepro.report.charts._axes import Axis
from biorepro.report.charts._charts import COLOURS, Curve, Heading, line_chart, row_chart
from biorepro.report.charts._headings import (
    MAX_ROWS,
    WITH_INTERVALS,
    Drawn,
    case_file,
    file_name,
    heading,
    mark,
    showing,
)
from biorepro.report.tables._table import title
from biorepro.report.text._overview import Overview, grouped
from biorepro.report.text._wording import case_name, joined, protocol_name

Lines = Sequence[list[Row]]

MAX_CURVES = 6
MIN_REPEATS = 10  # fewer show no spread
SERIES = {"published": COLOURS.index("#222222"), "paper": 1, "strict": 0}
OTHER_PROTOCOL = 2  # the colour of a protocol of the user's own


def accuracies(view: Overview) -> Drawn:
    """Each method's leading score: published, under the paper's protocol, and strict."""
    panels = [panel for panel in view.panels if panel.leading]
    entries = [entry for panel in panels for entry in panel.top(MAX_ROWS)]
    if len(entries) < 2:
        return
    published = [entry.published for entry in entries if entry.published is not None]
    x = _score_axis([row for entry in entries for row in entry.rows.values()], published)
    for panel in panels:
        rows = []
        for entry in panel.top(MAX_ROWS):
            marks = {} if entry.published is None else {SERIES["published"]: [entry.published]}
            marks |= {_series(p): mark(entry.rows[p].lead) for p in sorted(entry.rows)}
            rows.append((entry.label, marks))
        first = panel.entries[0].row
        head = heading(
            view,
            f"{title(first.metric)} of each method",
            panel.name,
            WITH_INTERVALS,
            showing(rows, panel.entries),
            *(view.study.caveats if panel.published else []),
        )
        series = ["published", *panel.protocols] if panel.published else panel.protocols
        legend = _legend(series) if series != ["strict"] else None
        name = "" if first.task == "overall" else first.task
        yield name, row_chart("intervals", head, rows, x, legend)


def repeats(view: Overview) -> Drawn:
    """The scores of each repeat, which papers show, if there are enough to show a spread."""
    rows = [row for row in view.examined if row.design.n_repeats * row.n_seeds >= MIN_REPEATS]
    if not view.study.paper or not rows:
        return
    scores = {row: score_repeats(row.predictions, row.positive) for row in rows}
    # The axis spans the intervals too, so that small wobbles look small.
    y = _score_axis(rows, [v for row in rows for values in scores[row].values() for v in values])
    y = replace(y, label="Score (%)")
    for row in rows:
        curves = [Curve(title(k), list(enumerate(v, 1))) for k, v in scores[row].items()]
        x = Axis.around("Repeat", [1, len(curves[0].points)], whole=True)
        head = heading(view, view.label(row), case_name(row, protocol=True), row.design_name)
        yield file_name(row), line_chart(head, curves, x, y)


def thresholds(view: Overview) -> Drawn:
    """The score, and the number of clusters if there are any, against the threshold."""
    rows = [row for row in view.distinct if isinstance(row.setting.threshold, int | float)]
    families = grouped(rows, lambda r: (r.task, r.setting.protocol, view.method_name(r)))
    parts = [
        part
        for family in families
        for part in _charts_of_lines(view, family, "threshold", "labeled_ratio")
    ]
    drawn = [row for part in parts for line in part for row in line]
    clusters = [0, *(row.scores.get("clusters", 0) for row in drawn)]
    for part in parts:
        first, every = part[0][0], [row for line in part for row in line]
        case = case_name(first, protocol=True, ratio=False)
        names = [joined(case_name(line[0]), view.variant(line[0])) for line in part]
        x = Axis.around("Threshold", (row.setting.threshold or 0 for row in every))
        head = heading(view, view.method_name(first), case, WITH_INTERVALS)
        yield file_name(first), _score_chart(head, names, part, "threshold", x, drawn)
        if all("clusters" in row.scores for row in every):
            curves = [
                Curve(label, [(r.setting.threshold or 0, r.scores["clusters"]) for r in line])
                for label, line in zip(names, part, strict=True)
            ]
            y = Axis.around("Clusters", clusters, whole=True)
            head = heading(view, view.method_name(first), case, "Mean over the training sets")
            yield f"clusters {file_name(first)}", line_chart(head, curves, x, y)


def ratios(view: Overview) -> Drawn:
    """The score against the labeled ratio: each base learner beside the methods that wrap it."""
    rows = [r for r in view.distinct if view.in_table(r) and r.setting.labeled_ratio is not None]
    rows = [row for row in rows if not row.setting.baseline]
    bases = {row.setting.base for row in rows}

    def base_of(row: Row) -> str | None:
        return row.setting.method if row.setting.method in bases else row.setting.base

    for family in grouped(rows, lambda r: (r.task, r.setting.protocol, base_of(r))):
        for part in _charts_of_lines(view, family, "labeled_ratio", "method", "threshold"):
            first, base = part[0][0], base_of(part[0][0])
            name = _base_title(view, base) if base else f"{title(first.metric)} by labeled ratio"
            head = heading(view, name, case_name(first, protocol=True, ratio=False), WITH_INTERVALS)
            shares = (row.setting.labeled_ratio or 0 for line in part for row in line)
            x = Axis.around("Labeled ratio", shares, share=True)
            names = [view.label(line[0]) for line in part]
            chart = _score_chart(head, names, part, "labeled_ratio", x, rows)
            yield f"{base or ''} {case_file(first)}", chart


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
        lanes = []
        for same in by_ratio[:MAX_ROWS]:
            marks = {
                _series(part[0].setting.protocol): _quartiles([spreads[row] for row in part])
                for part in grouped(same, lambda row: row.setting.protocol)
            }
            lanes.append((case_name(same[0]), marks))
        base = str(family[0].setting.base)
        note = "Median, quartiles and range over the methods that wrap it and their repeats"
        x = Axis.around("Accuracy", np.concatenate(list(spreads.values())), share=True)
        legend = _legend(sorted({row.setting.protocol for row in family}))
        head = heading(view, _base_title(view, base), note)
        yield base, row_chart("boxes", head, lanes, x, legend)


def _charts_of_lines(view: Overview, rows: list[Row], along: str, *apart: str) -> Iterator[Lines]:
    """Join the rows that differ only along one setting, and give as many lines as a chart holds."""
    rows = sorted(rows, key=lambda row: getattr(row.setting, along))
    lines = grouped(rows, lambda r: (view.variant(r), *(getattr(r.setting, k) for k in apart)))
    varied = [line for line in lines if len({getattr(row.setting, along) for row in line}) > 1]
    return batched(varied, MAX_CURVES, strict=False)


def _score_chart(
    head: Heading, names: list[str], lines: Lines, along: str, x: Axis, span: list[Row]
) -> str:
    """Draw the leading score along a setting, on a scale that fits all the rows of `span`."""
    curves = [
        Curve(name, [(getattr(row.setting, along), *mark(row.lead)) for row in line])
        for name, line in zip(names, lines, strict=True)
    ]
    return line_chart(head, curves, x, _score_axis(span))


def _score_axis(rows: list[Row], also: Sequence[float] = ()) -> Axis:
    values = [value for row in rows for value in mark(row.lead)]
    return Axis.around(title(rows[0].metric), [*values, *also], share=True)


def _quartiles(parts: list[list[float]]) -> Sequence[float]:
    return np.quantile(np.concatenate(parts), [0, 0.25, 0.5, 0.75, 1]).tolist()


def _base_title(view: Overview, base: str) -> str:
    alone = (view.method_name(row) for row in view.rows if row.setting.method == base)
    return f"Base learner: {next(alone, base)}"


def _series(protocol: str) -> int:
    return SERIES.get(protocol, OTHER_PROTOCOL)


def _legend(protocols: list[str]) -> dict[int, str]:
    return {_series(name): protocol_name(name) for name in protocols}
