"""Tell the user what was understood of their data."""

import textwrap

from biorepro._errors import some
from biorepro.data import UNLABELED, Dataset
from biorepro.data._steps import has_peaks
from biorepro.evaluation import Design, count_set_aside, find_units
from biorepro.study import StudyConfig

MAX_LISTED = 60
WIDTH = 100
CHOSEN_BY = {
    "user": "",
    "name": " (from the classes' names; --positive changes it)",
    "convention": " (by convention only: check it, and change it with --positive)",
}


def print_reading(study: StudyConfig, dataset: Dataset) -> None:
    """Print a line for each thing that decides the score, then all that was left out."""
    samples = f"{len(dataset.y):,}"
    if n_unlabeled := int((dataset.y == UNLABELED).sum()):
        samples += f", of which {n_unlabeled:,} unlabeled"
    positive = "none, so each class gets its own sensitivity; --positive names one"
    if study.positive is not None:
        positive = study.positive + CHOSEN_BY[study.positive_by]
    lines = {
        "Read": dataset.origin,
        "Samples": samples,
        "Classes": ", ".join(f"{label} ({n:,})" for label, n in dataset.class_counts.items()),
        "Features": _features(dataset),
        "Nominal": ", ".join(dataset.layout.levels),
        "Groups": _groups(dataset),
        "Batches": ", ".join(dataset.batches),
        "Scoring": _scoring(study.design, dataset),
        "Positive": positive,
        "Normal": study.normal,
    }
    for title, text in lines.items():
        if text:
            print(textwrap.fill(f"{title:<9} {text}", WIDTH, subsequent_indent=" " * 10))
    for note in dataset.notes:
        print(note)


def _features(dataset: Dataset) -> str:
    features, axis = dataset.layout.features, dataset.layout.axis
    if axis and has_peaks(dataset.layout):
        return f"the peaks from m/z {axis[0]:z,.0f} to {axis[-1]:,.0f}, found in each training fold"
    listable = dataset.kind == "table" and len(features) <= MAX_LISTED
    return f"{len(features):,}: {', '.join(features) if listable else some(features)}"


def _groups(dataset: Dataset) -> str:
    n_units = int(find_units(dataset).max()) + 1
    if n_units == len(dataset.y):
        return "none: every sample counts as a different patient"
    reasons = [dataset.grouping] if dataset.groups else []
    if n_units < len(set(dataset.groups or range(len(dataset.y)))):
        reasons.append("Samples with (nearly) identical values stay together.")
    return f"{n_units:,}, each within one fold. {' '.join(reasons)}"


def _scoring(design: Design, dataset: Dataset) -> str:
    if dataset.test is not None:
        text = f"a fixed test set of {sum(dataset.test):,} samples"
        if aside := count_set_aside(dataset, find_units(dataset)):
            text += f"; {aside:,} other samples of its patients are not trained on"
        return text
    text = f"{design.n_splits}-fold cross-validation, {design.n_repeats} times"
    if design.n_splits < Design().n_splits:
        text += f" (the smallest class has only {design.n_splits} independent samples)"
    return text
