"""Lay out stand-alone SVG charts. They know of numbers and labels, and nothing of studies."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from biorepro.report._templates import render
from biorepro.report.charts._axes import Axis
from biorepro.report.charts._lettering import LETTER, text_width, wrap

Marks = Mapping[int, Sequence[float]]
Rows = Sequence[tuple[str, Marks]]

WIDTH = 460
MARGIN = 12
LINE = 17  # of a heading or a legend
LABEL_LINE = 13
PLOT_HEIGHT = 210
BELOW_PLOT = 46
LABEL_WIDTH = 185
LEGEND_KEY = 44  # the room of a sample of the line, and the gap before the next
MIN_CELL, MAX_CELL, CELL_HEIGHT = 42, 104, 38
TOTALS_WIDTH = 48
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
    labels: Sequence[tuple[float, float, str]] = (),
) -> str:
    """Draw curves, with a band if there are one or two, and with whiskers if there are more.

    A `dense` chart, such as of spectra, is twice as wide and has thin lines that show through.
    Each of `labels` is (x, y, text), and is written above the plot with a line down to its point.
    """
    width = 2 * WIDTH if dense else WIDTH
    names = [curve.name for curve in curves] + ([guide.name] if guide else [])
    frame = _frame(heading, dict(enumerate(names)), width)
    left, inset = MARGIN + 24 + LETTER * y.label_length, 12 if markers else 0
    x = x.between(left + inset, width - MARGIN - inset - 4 * x.label_length)
    flags = _stagger(labels, x)
    top = frame["top"] + LABEL_LINE * len({level for *_, level in flags})
    y = y.between(top + PLOT_HEIGHT, top)
    marks = {"curves": curves, "markers": markers, "guide": guide, "inset": inset, "dense": dense}
    return render("lines.svg", **frame, **marks, flags=flags, x=x, y=y, height=y.start + BELOW_PLOT)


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
    lane = {"intervals": 8, "boxes": 16, "bars": 12}[kind]
    least = lane * max(len(marks) for _, marks in rows) + 10
    labels = [wrap(label, LABEL_WIDTH) for label, _ in rows]
    edges = _row_edges(frame["top"], labels, least)
    x = x.between(MARGIN + 10 + _widest(labels), WIDTH - MARGIN - 4 * x.label_length)
    sizes = {"lane": lane, "edges": edges, "height": edges[-1] + BELOW_PLOT}
    return render("rows.svg", **frame, **sizes, kind=kind, rows=rows, labels=labels, x=x)


def matrix_chart(heading: Heading, classes: Sequence[str], counts: Iterable[Any]) -> str:
    """Draw a confusion matrix with its totals. Each cell also gives its share of its true class.

    Names that are too long to head a column are numbered, and stand whole beside their rows.
    """
    rows = [[float(count) for count in row] for row in counts]
    names = columns = [str(name) for name in classes]
    longest = max(map(text_width, names))
    room = WIDTH - 2 * MARGIN - 28 - min(longest, LABEL_WIDTH) - TOTALS_WIDTH
    cell = round(min(max(room / len(names), MIN_CELL), MAX_CELL))
    if longest > cell + LETTER:  # widths are overestimated, so one letter more still fits
        columns = [f"({number})" for number in range(1, len(names) + 1)]
        names = [f"{number} {name}" for number, name in zip(columns, names, strict=True)]
    labels = [wrap(name, LABEL_WIDTH) for name in names]
    left = MARGIN + 28 + _widest(labels)
    frame = _frame(heading, {}, max(WIDTH, round(left + cell * len(names) + TOTALS_WIDTH + MARGIN)))
    edges = _row_edges(frame["top"] + 2 * LINE, labels, CELL_HEIGHT)
    sizes = {"left": left, "cell": cell, "edges": edges, "height": edges[-1] + LINE + MARGIN}
    return render("matrix.svg", **frame, **sizes, labels=labels, columns=columns, rows=rows)


def confusion_svg(classes: Sequence[str], counts: Iterable[Any], title: str) -> str:
    """Draw a confusion matrix, with true classes in rows and predicted ones in columns.

    >>> ">17<" in confusion_svg(["normal", "cancer"], [[17, 3], [1, 19]], "1-NN")
    True
    """
    return matrix_chart(Heading(title), classes, counts)


def _widest(labels: list[list[str]]) -> float:
    return max(text_width(line) for lines in labels for line in lines)


def _row_edges(top: int, labels: list[list[str]], least: int) -> list[int]:
    """Stack rows, each as tall as its label needs."""
    heights = (max(least, LABEL_LINE * len(lines) + 8) for lines in labels)
    return list(accumulate(heights, initial=top))


def _stagger(
    labels: Sequence[tuple[float, float, str]], x: Axis
) -> list[tuple[float, float, str, int]]:
    """Give each label the lowest level on which it touches no other."""
    ends: dict[int, float] = {}  # where the last label of each level ends
    flags = []
    for at, height, text in sorted(labels):
        half = text_width(text) / 2
        level = next((i for i, end in ends.items() if end < x(at) - half), len(ends))
        ends[level] = x(at) + half
        flags.append((at, height, text, level))
    return flags


def _frame(heading: Heading, series: dict[int, str], width: int) -> dict[str, Any]:
    """Stack the title, the subtitle and the legend, and find where the plot can start."""
    room = width - 2 * MARGIN
    subtitle = f"Simulated data. {heading.subtitle}" if heading.simulated else heading.subtitle
    lines = [(text, True) for text in wrap(heading.title, 0.82 * room)]  # bold, and larger
    if subtitle:
        lines += [(text, False) for text in wrap(subtitle, 1.08 * room)]  # prose runs narrow
    below_heading = MARGIN + LINE * len(lines)
    x, y = MARGIN, below_heading + LINE
    legend: list[tuple[int, list[str], int, int]] = []
    for index, name in series.items():
        if name:
            texts = wrap(name, room - LEGEND_KEY)
            length = round(LEGEND_KEY + text_width(name))
            if legend and x + length > width:
                x, y = MARGIN, y + LINE
            legend.append((index, texts, x, y))
            x, y = x + length, y + LABEL_LINE * (len(texts) - 1)
    return {
        "heading": heading,
        "subtitle": subtitle,
        "lines": lines,
        "below_heading": below_heading,
        "legend": legend,
        "top": y + (LINE if legend else 0),
        "width": width,
        "colours": COLOURS,
    }
