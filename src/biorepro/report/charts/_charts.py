"""Lay out stand-alone SVG charts. They know of numbers and labels, and nothing of studies."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from biorepro.report._templates import render
from biorepro.report.charts._axes import Axis
from biorepro.report.text._wording import shorten

Marks = Mapping[int, Sequence[float]]
Rows = Sequence[tuple[str, Marks]]

WIDTH = 460
MARGIN = 12
LETTER = 6.6  # the mean width of a character at 12 px, on the generous side
LINE = 17
PLOT_HEIGHT = 210
BELOW_PLOT = 46
MAX_LABEL = 28
MAX_CLASSES = 30  # of a confusion matrix that is drawn
# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers and dashes differ too.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#888888"]


@dataclass(frozen=True)
class Heading:
    """What a chart says of itself, so that it can be pasted elsewhere."""

    title: str
    subtitle: str = ""
    simulated: bool = False


@dataclass(frozen=True)
class Curve:
    """Points of (x, y), or of (x, y, low, high) for a line with intervals."""

    name: str
    points: Sequence[Sequence[float]]


def line_chart(
    heading: Heading,
    curves: Sequence[Curve],
    x: Axis,
    y: Axis,
    *,
    markers: bool = True,
    guide: Curve | None = None,
    dense: bool = False,
) -> str:
    """Draw curves, with a band if there are one or two, and with whiskers if there are more.

    A `dense` chart, such as of spectra, is twice as wide and has thin lines that show through.
    """
    width = 2 * WIDTH if dense else WIDTH
    names = [curve.name for curve in curves] + ([guide.name] if guide else [])
    frame = _frame(heading, dict(enumerate(names)), width)
    bottom = frame["top"] + PLOT_HEIGHT
    left, inset = MARGIN + 24 + LETTER * y.label_length, 12 * markers
    x = x.between(left + inset, width - MARGIN - inset - 4 * x.label_length)
    y = y.between(bottom, frame["top"])
    marks = {"curves": curves, "markers": markers, "guide": guide, "inset": inset, "dense": dense}
    return render("lines.svg", **frame, **marks, x=x, y=y, height=bottom + BELOW_PLOT)


def row_chart(
    kind: str,
    heading: Heading,
    rows: Rows,
    x: Axis,
    series: dict[int, str] | None = None,
) -> str:
    """Draw labelled rows, each with a mark for some series, which are numbered by their colours.

    A mark of "intervals" is (value) or (value, low, high), one of "boxes" is its five quantiles,
    and one of "bars" is (value).
    """
    frame = _frame(heading, series or {}, WIDTH)
    lanes = max(len(marks) for _, marks in rows)
    lane = {"intervals": 8, "boxes": 16, "bars": 12}[kind]
    labels = [_label_lines(label) for label, _ in rows]
    pitch = max(lanes * lane + 10, 13 * max(map(len, labels)) + 8)
    left = MARGIN + 10 + max(_width(line) for lines in labels for line in lines)
    x = x.between(left, WIDTH - MARGIN - 4 * x.label_length)
    bottom = frame["top"] + pitch * len(rows)
    sizes = {"lane": lane, "pitch": pitch, "bottom": bottom, "height": bottom + BELOW_PLOT}
    return render("rows.svg", **frame, **sizes, kind=kind, rows=rows, labels=labels, x=x)


def matrix_chart(heading: Heading, classes: Sequence[str], counts: Iterable[Any]) -> str:
    """Draw a confusion matrix. Each cell is shaded by its share of its true class."""
    rows = [[float(count) for count in row] for row in counts]
    names = [shorten(str(name), 20) for name in classes]
    longest = max(map(_width, names))
    left = MARGIN + 28 + longest
    cell = min(max((WIDTH - MARGIN - left) // len(names), 34), 104)
    width = max(WIDTH, round(left + cell * len(names) + MARGIN))
    frame = _frame(heading, {}, width)
    tall, upright = min(cell, 46), longest <= cell
    bottom = frame["top"] + tall * len(names)
    height = round(bottom + BELOW_PLOT + (0 if upright else 0.7 * longest))
    sizes = {"left": left, "cell": cell, "tall": tall, "bottom": bottom, "height": height}
    return render("matrix.svg", **frame, **sizes, names=names, rows=rows, upright=upright)


def confusion_svg(classes: Sequence[str], counts: Iterable[Any], title: str) -> str:
    """Draw a confusion matrix, with true classes in rows and predicted ones in columns.

    >>> ">17<" in confusion_svg(["normal", "cancer"], [[17, 3], [1, 19]], "1-NN")
    True
    """
    return matrix_chart(Heading(title), classes, counts)


def _width(text: str) -> float:
    return LETTER * (len(text) + 0.3 * sum(map(str.isupper, text)))


def _label_lines(label: str) -> list[str]:
    first, *rest = textwrap.wrap(label, MAX_LABEL) or [""]
    return [first, shorten(" ".join(rest), MAX_LABEL)] if rest else [first]


def _frame(heading: Heading, series: dict[int, str], width: int) -> dict[str, Any]:
    """Stack the title, the subtitle and the legend, and find where the plot can start."""
    room = width - 2 * MARGIN
    subtitle = "Simulated data. " * heading.simulated + heading.subtitle
    lines = [(text, True) for text in textwrap.wrap(heading.title, int(room / 8), max_lines=3)]
    lines += [(text, False) for text in textwrap.wrap(subtitle, int(room / 6.2), max_lines=10)]
    x, y = MARGIN, MARGIN + LINE * (len(lines) + 1)
    legend: list[tuple[int, str, int, int]] = []
    for index, name in series.items():
        if name := shorten(name, 56):
            length = 44 + 0.92 * _width(name)
            if legend and x + length > width:
                x, y = MARGIN, y + LINE
            legend.append((index, name, x, y))
            x += round(length)
    return {
        "heading": heading,
        "lines": lines,
        "legend": legend,
        "top": y + (LINE if legend else 0),
        "width": width,
        "colours": COLOURS,
    }
