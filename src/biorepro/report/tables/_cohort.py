"""Who was studied: the flow of samples, and the cohort by class. No value of one sample shows."""

import re

import numpy as np

from biorepro.data import UNLABELED, Note
from biorepro.evaluation import count_set_aside
from biorepro.report.tables._table import Cell, Line, Table
from biorepro.report.text._overview import Overview
from biorepro.report.text._wording import number, sentence_case

MIN_SUMMARISED = 5  # a summary of fewer samples would give their own values away
MAX_FEATURES = 30
MAX_LEVELS = 8
MAX_CLASSES = 8
OF_SAMPLES = re.compile(r"class |[\d,]* ?(row|sample|file|spectr|image)")


def flow_table(view: Overview) -> Table:
    """Count the samples from the file to the score."""
    data = view.dataset
    dropped = [note for note in data.notes if _drops_samples(note)]
    steps = []
    if dropped:
        steps.append(("Found", len(data.y) + sum(note.count or 0 for note in dropped)))
        steps += [(f"Left out: {_kind(note)}{note.reason}", note.count or 0) for note in dropped]
    steps.append(("Analysed", len(data.y)))
    if unlabeled := int(np.sum(data.y == UNLABELED)):
        steps.append(("Without a label, and so not scored", unlabeled))
    if row := view.headline:
        if data.test is not None and not view.validates:
            aside = count_set_aside(data, row.units)
            if aside:
                steps.append(("Not used, being related to a test sample", aside))
            steps.append(("In the training set", len(data.y) - sum(data.test) - aside))
        steps.append(("Scored", row.by_sample.n))
        if row.card.n < row.by_sample.n:
            steps.append(("Scored within batches that hold two classes or more", row.card.n))
    lines = [Line(step, {"Samples": Cell(f"{n:,}")}) for step, n in steps]
    return Table("The flow of samples", "Step", lines)


def cohort_table(view: Overview) -> Table:
    """Describe each class by its size and its features: all of a few, or the most telling."""
    data = view.evaluation.measured
    members = {name: data.y == label for label, name in enumerate(data.classes[:MAX_CLASSES])}
    lines = [Line("Samples", {name: Cell(f"{rows.sum():,}") for name, rows in members.items()})]
    if view.has_groups:
        groups = np.array(data.groups)
        sizes = {name: Cell(f"{len(set(groups[rows])):,}") for name, rows in members.items()}
        lines.append(Line(f"{sentence_case(view.unit)}s", sizes))
    note = (
        "Numbers are given as median (quartiles), and levels and gaps as samples (share). "
        f"Fewer than {MIN_SUMMARISED} values are not summarised."
    )
    columns = list(range(data.X.shape[1]))
    if len(columns) > MAX_FEATURES:
        note += f" Of {len(columns):,} features, those that differ most between classes are shown."
        columns = list(dict.fromkeys(feature.column for feature in view.evaluation.features))
    if len(data.classes) > MAX_CLASSES:
        note += f" The first {MAX_CLASSES} of {len(data.classes)} classes are shown."
    for column in columns:
        lines += _feature_lines(view, column, members)
    return Table("The cohort by class", "", lines, note)


def features_table(view: Overview) -> Table:
    """Give the features that best tell a class from the rest, each by itself."""
    lines = [
        Line(
            view.feature(feature.name),
            {
                "AUC": Cell(f"{feature.auc:.3f}"),
                "Measured in": Cell(f"{feature.n:,}"),
                "Stability": Cell(f"{feature.stability:.0%}"),
                "Direction": Cell(
                    f"{'higher' if feature.higher else 'lower'} in {feature.best_class}"
                ),
            },
        )
        for feature in view.evaluation.features
    ]
    note = "Stability is the share of resampled cohorts in which a feature stays among the best."
    return Table("The best single features", "Feature", lines, note)


def two_values(column: np.ndarray) -> list[float] | None:
    """Give a column's values if it has just two, as one of 0 and 1 has."""
    values = np.unique(column[np.isfinite(column)])
    return values.tolist() if len(values) == 2 else None


def _drops_samples(note: Note) -> bool:
    return note.action == "dropped" and bool(note.count and OF_SAMPLES.match(note.what))


def _kind(note: Note) -> str:
    return f"{note.what}, since " if note.what.startswith("class") else ""


def _feature_lines(view: Overview, index: int, members: dict[str, np.ndarray]) -> list[Line]:
    data = view.evaluation.measured
    name, column = view.feature(data.layout.features[index]), data.X[:, index]
    known = {label: column[rows & np.isfinite(column)] for label, rows in members.items()}
    enough = {label: values for label, values in known.items() if len(values) >= MIN_SUMMARISED}
    levels: dict[float, str] = dict(enumerate(data.layout.levels.get(name, [])))
    if not levels and (pair := two_values(column)):
        levels = {pair[1]: number(pair[1])}
    commonest = sorted(levels, key=lambda code: -np.sum(column == code))[:MAX_LEVELS]
    lines = [
        Line(f"{name} = {level}", {label: _share(v == code) for label, v in enough.items()})
        for code, level in levels.items()
        if code in commonest
    ]
    if not levels:
        lines = [Line(name, {label: _quartiles(values) for label, values in enough.items()})]
    if (gaps := np.isnan(column)).any():
        shares = {label: _share(gaps[rows]) for label, rows in members.items() if rows.any()}
        lines.append(Line(f"{name}, missing", shares))
    return lines


def _share(marks: np.ndarray) -> Cell:
    return Cell(f"{marks.sum():,}", f"{marks.mean():.0%}")


def _quartiles(values: np.ndarray) -> Cell:
    low, median, high = map(number, np.quantile(values, [0.25, 0.5, 0.75]))
    return Cell(median, f"{low} to {high}")
