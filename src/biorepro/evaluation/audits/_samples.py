"""Checks of the samples: copies, thin classes, and a test set that overlaps or lies far off."""

import numpy as np

from biorepro._errors import some
from biorepro.data import UNLABELED, Dataset
from biorepro.evaluation.audits._audit import Audit
from biorepro.evaluation.designs._replicates import find_replicates
from biorepro.evaluation.designs._splits import outside_test_set
from biorepro.evaluation.designs._units import find_duplicates, find_identical, units_per_class
from biorepro.evaluation.novelty._envelope import Envelope

SUSPICIOUS_SHIFT = 0.25  # a share of the test set
FEW_SAMPLES = 10
MAX_TWINS_NAMED = 3  # of one set of copies


def audit_duplicates(dataset: Dataset) -> Audit:
    """Look for samples that are exact copies."""
    copies = find_duplicates(dataset.X)
    if not copies:
        text = "No sample is an exact copy of another."
        if alike := sum(map(len, find_identical(dataset.X))):
            text = (
                f"{alike} samples match another in every feature. With so few possible values that "
                "can be chance, so they count as different patients."
            )
        return Audit("Duplicates", False, text)
    named = some(
        " = ".join(dataset.names[row] for row in rows[:MAX_TWINS_NAMED]) for rows in copies
    )
    text = f"{sum(map(len, copies))} samples have an identical twin ({named})"
    if mixed := sum(len(set(dataset.y[rows]) - {UNLABELED}) > 1 for rows in copies):
        text += f", and in {mixed} of the sets the labels differ"
    finding = f"{text}. Each set counts as one patient."
    return Audit.flag("Duplicates", finding, "Remove any sample that was entered twice.")


def audit_replicates(dataset: Dataset) -> list[Audit]:
    """Look for near copies that no identifier joins."""
    groups = dataset.groups or range(len(dataset.y))
    pairs = sorted(
        {(min(a, b), max(a, b)) for a, b in find_replicates(dataset) if groups[a] != groups[b]}
    )
    if not pairs:
        return []
    named = some(f"{dataset.names[a]} and {dataset.names[b]}" for a, b in pairs)
    text = (
        f"{len(np.unique(pairs))} samples are nearly identical to one not marked as the "
        f"same patient ({named}). Each set counts as one patient, but noisier repeats go unnoticed."
    )
    advice = "If they are repeat measurements, name the patient with --group."
    return [Audit.flag("Replicates", text, advice)]


def audit_class_sizes(dataset: Dataset, units: np.ndarray) -> Audit:
    """Look for classes that are scored on few patients."""
    scored = slice(None) if dataset.test is None else np.array(dataset.test)
    counts = units_per_class(dataset.y[scored], units[scored], len(dataset.classes))
    if counts.min() >= FEW_SAMPLES:
        text = f"Every class is scored on at least {counts.min()} independent samples."
        return Audit("Class sizes", False, text)
    few = some(
        f"{c} ({n})" for c, n in zip(dataset.classes, counts, strict=True) if n < FEW_SAMPLES
    )
    text = (
        f"Fewer than {FEW_SAMPLES} independent samples are scored in {few}. The score of such a "
        "class is rough."
    )
    advice = "Quote its interval, or merge it with another class (--class OLD=NEW)."
    return Audit.flag("Class sizes", text, advice)


def audit_test_set(dataset: Dataset, units: np.ndarray) -> list[Audit]:
    """Set a fixed test set against the samples that are learnt from, if there are both."""
    if dataset.test is None or all(dataset.test):
        return []
    held, envelope = np.array(dataset.test), Envelope.fit(dataset, units)
    return [_overlap(dataset, units, held), *audit_shift(envelope, dataset, held)]


def _overlap(dataset: Dataset, units: np.ndarray, held: np.ndarray) -> Audit:
    shared = np.flatnonzero(~outside_test_set(dataset, units) & ~held)
    if not len(shared):
        text = "No patient or duplicate is in both the test set and the rest."
        return Audit("Test set", False, text)
    text = (
        f"{len(shared):,} samples outside the test set share a group with, or are copies of, "
        f"samples in it ({some(dataset.names[row] for row in shared)}). The strict protocol does "
        "not train on them."
    )
    return Audit.flag("Test set", text, "Split by patient to use them all.")


def audit_shift(envelope: Envelope, dataset: Dataset, held: np.ndarray) -> list[Audit]:
    """Check whether the samples that `held` marks lie outside a model's training data."""
    X, advice = dataset.X[held], "Check their units and source."
    if whole := envelope.shift(X, dataset.layout):
        text = f"In the {len(X):,} test samples, {whole}."
        return [Audit.flag("Shift", text, advice)]
    doubts = envelope.doubts(X, dataset.layout)
    if len(doubts) < SUSPICIOUS_SHIFT * len(X):
        return []
    row, doubt = next(iter(doubts.items()))
    text = (
        f"{len(doubts):,} of the {len(X):,} test samples lie far outside the training data. In "
        f"{dataset.names[np.flatnonzero(held)[row]]}, {doubt}."
    )
    return [Audit.flag("Shift", text, advice)]
