"""Checks of the data for the usual reasons why a score misleads."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtr

from biorepro._errors import some
from biorepro.data import UNLABELED, Dataset
from biorepro.evaluation.audits._ranking import Feature
from biorepro.evaluation.designs._replicates import find_replicates
from biorepro.evaluation.designs._splits import count_set_aside
from biorepro.evaluation.designs._units import find_duplicates, find_identical, units_per_class
from biorepro.evaluation.novelty._envelope import Envelope

SUSPICIOUS_AUC = 0.95
SUSPICIOUS_GAIN = 0.05
SUSPICIOUS_LINK = 0.2  # the phi coefficient
SUSPICIOUS_SHIFT = 0.25
SIGNIFICANCE = 0.01
FEW_SAMPLES = 10


@dataclass(frozen=True)
class Audit:
    """One check, as a sentence with its evidence."""

    check: str
    flagged: bool
    text: str


def audit_data(dataset: Dataset, units: np.ndarray, features: list[Feature]) -> list[Audit]:
    """Look for duplicates, giveaway columns and gaps, confounded batches and thin classes."""
    labeled = dataset.y != UNLABELED
    y = dataset.y[labeled]
    audits = [
        _duplicates(dataset),
        _columns(dataset, units, features),
        _class_sizes(dataset, units),
    ]
    audits += _replicates(dataset)
    if dataset.test is not None:
        audits += [_test_set(dataset, units), *_test_shift(dataset, units)]
    gaps = np.isnan(dataset.X)[labeled]
    if gaps.any():
        pattern = [row.tobytes().hex() for row in np.packbits(gaps, axis=1)]
        advice = "Gaps are filled inside each fold, but a filled value can still show a gap."
        audits.append(_predicts("Gaps", "The pattern of gaps", pattern, y, advice))
    for name, values in dataset.batches.items():
        advice = "It is no feature, but differences between batches can pass for the disease."
        audits.append(_predicts("Batch", f'"{name}"', np.array(values)[labeled], y, advice))
    return audits


def _duplicates(dataset: Dataset) -> Audit:
    copies = find_duplicates(dataset.X)
    if not copies:
        text = "No sample is an exact copy of another."
        if alike := sum(map(len, find_identical(dataset.X))):
            text = (
                f"{alike} samples match another in every feature. With so few possible values that "
                "can be chance, so they count as different patients."
            )
        return Audit("Duplicates", False, text)
    named = some(" = ".join(dataset.names[row] for row in rows[:3]) for rows in copies)
    text = f"{sum(map(len, copies))} samples have an identical twin ({named})."
    if mixed := sum(len(set(dataset.y[rows]) - {UNLABELED}) > 1 for rows in copies):
        text += f" In {mixed} of the sets the labels differ."
    return Audit("Duplicates", True, f"{text} The strict protocol keeps each set in one fold.")


def _replicates(dataset: Dataset) -> list[Audit]:
    groups = dataset.groups or range(len(dataset.y))
    pairs = sorted(
        {(min(a, b), max(a, b)) for a, b in find_replicates(dataset) if groups[a] != groups[b]}
    )
    if not pairs:
        return []
    named = some(f"{dataset.names[a]} and {dataset.names[b]}" for a, b in pairs)
    text = (
        f"{len(np.unique(pairs))} samples are nearly identical to one not marked as the "
        f"same patient ({named}). The strict protocol keeps each set in one fold. If they are "
        "repeat measurements, name the patient as `group`, since noisier repeats go unnoticed."
    )
    return [Audit("Replicates", True, text)]


def _test_shift(dataset: Dataset, units: np.ndarray) -> list[Audit]:
    held = dataset.X[np.array(dataset.test)]
    doubts = Envelope.fit(dataset, units).doubts(held, dataset.layout)
    if len(doubts) < SUSPICIOUS_SHIFT * len(held):
        return []
    text = (
        f"{len(doubts):,} of the {len(held):,} test samples lie far outside the training data. In "
        f"the first, {next(iter(doubts.values()))}. Check their units and source."
    )
    return [Audit("Shift", True, text)]


def _test_set(dataset: Dataset, units: np.ndarray) -> Audit:
    if not (shared := count_set_aside(dataset, units)):
        return Audit(
            "Test set", False, "No patient or duplicate is in both the test set and the rest."
        )
    text = (
        f"{shared:,} samples outside the test set share a group with, or are copies of, samples in "
        "it. The strict protocol does not train on them."
    )
    return Audit("Test set", True, text)


def _columns(dataset: Dataset, units: np.ndarray, features: list[Feature]) -> Audit:
    counts = units_per_class(dataset.y, units, len(dataset.classes))

    def beyond_chance(feature: Feature) -> bool:
        inside = counts[dataset.classes.index(feature.best_class)]
        error = np.sqrt((1 / inside + 1 / (counts.sum() - inside)) / 12)
        return bool(2 * ndtr((0.5 - feature.auc) / error) * dataset.X.shape[1] < SIGNIFICANCE)

    suspects = [f for f in features if f.auc >= SUSPICIOUS_AUC and beyond_chance(f)]
    if not suspects:
        best = f'the best, "{features[0].name}", has an AUC of {features[0].auc:.2f}'
        return Audit("Single features", False, f"No feature gives the label away: {best}.")
    named = some(f'"{f.name}" (AUC {f.auc:.2f} for {f.best_class})' for f in suspects[:3])
    text = (
        f"Some features nearly tell a class by themselves, led by {named}. They are kept: check "
        "that each was measured before, and without knowledge of, the diagnosis."
    )
    return Audit("Single features", True, text)


def _class_sizes(dataset: Dataset, units: np.ndarray) -> Audit:
    scored = slice(None) if dataset.test is None else np.array(dataset.test)
    counts = units_per_class(dataset.y[scored], units[scored], len(dataset.classes))
    if counts.min() >= FEW_SAMPLES:
        text = f"Every class is scored on at least {counts.min()} independent samples."
        return Audit("Class sizes", False, text)
    few = some(
        f"{c} ({n})" for c, n in zip(dataset.classes, counts, strict=True) if n < FEW_SAMPLES
    )
    text = f"Fewer than {FEW_SAMPLES} independent samples are scored in {few}."
    return Audit("Class sizes", True, f"{text} The score of such a class is rough.")


def _predicts(
    check: str, subject: str, values: list[str] | np.ndarray, y: np.ndarray, advice: str
) -> Audit:
    """Predict each label from the other samples that have the same value."""
    level = np.unique(values, return_inverse=True)[1]
    table = np.zeros((level.max() + 1, y.max() + 1))
    np.add.at(table, (level, y), 1)
    shares = table.sum(axis=0) / len(y)
    others = table[level] - np.eye(len(shares))[y]
    accuracy = np.mean((others + shares / 2).argmax(axis=1) == y)  # the shares only break ties
    expected = np.outer(table.sum(axis=1), shares)[:, shares > 0]
    chi_square = np.sum((table[:, shares > 0] - expected) ** 2 / expected)
    linked = chdtrc(np.prod(np.array(expected.shape) - 1), chi_square) < SIGNIFICANCE
    linked &= chi_square >= SUSPICIOUS_LINK**2 * len(y)  # with many rows, trifles are significant
    evidence = f"{accuracy:.0%} of the labels, against {shares.max():.0%} for the largest class"
    if linked and accuracy >= shares.max() + SUSPICIOUS_GAIN:
        return Audit(check, True, f"{subject} alone predicts {evidence}. {advice}")
    if linked:
        uneven = f"is unevenly spread over the classes, though alone it predicts only {evidence}"
        return Audit(check, True, f"{subject} {uneven}. {advice}")
    return Audit(
        check, False, f"{subject} shows no clear link to the label: it predicts {evidence}."
    )
