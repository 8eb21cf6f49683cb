"""Each sample's held-out answer, and the samples that most deserve a second look."""

from dataclasses import dataclass

import numpy as np

from biorepro.data import Dataset
from biorepro.evaluation.metrics._rows import Row
from biorepro.evaluation.trials._outcome import SYNTHETIC


@dataclass(frozen=True, kw_only=True)
class HeldOut:
    """One entry for each scored sample, in the data's order, averaged over the repeats."""

    classes: list[str]
    rows: list[int]
    samples: list[str]
    patients: list[str]  # a patient with no identifier goes by the name of their first sample
    actual: list[str]
    predicted: list[str]  # the answer of most repeats
    proba: np.ndarray  # of shape (n, n_classes); NaN if the method gives none
    wrong: np.ndarray  # the share of repeats


@dataclass(frozen=True, kw_only=True)
class Doubt:
    """A held-out sample that was called wrongly, or whose label the model finds unlikely."""

    row: int
    sample: str
    patient: str
    actual: str
    predicted: str
    p_actual: float
    p_predicted: float
    wrong: float  # the share of repeats


def hold_out(dataset: Dataset, row: Row) -> HeldOut:
    """Gather a row's predictions by sample."""
    scored = row.predictions.select(row.predictions.row != SYNTHETIC)
    rows, first, sample, times = np.unique(
        scored.row, return_index=True, return_inverse=True, return_counts=True
    )
    proba, votes = np.zeros((2, len(rows), len(row.classes)))
    np.add.at(proba, sample, scored.proba)
    np.add.at(votes, (sample, scored.predicted), 1)
    proba /= times[:, None]
    truth = scored.truth[first]
    # A tie goes to the class whose probability is the largest for its share of the cohort.
    relative = np.nan_to_num(proba) / np.maximum(np.bincount(truth, minlength=proba.shape[1]), 1)
    predicted = np.where(votes == votes.max(axis=1, keepdims=True), relative, -1).argmax(axis=1)
    _, first_of_unit, unit = np.unique(row.units, return_index=True, return_inverse=True)
    patients = dataset.groups or [dataset.names[i] for i in first_of_unit[unit]]
    return HeldOut(
        classes=row.classes,
        rows=rows.tolist(),
        samples=[dataset.names[i] for i in rows],
        patients=[patients[i] for i in rows],
        actual=[row.classes[label] for label in truth],
        predicted=[row.classes[label] for label in predicted],
        proba=proba,
        wrong=1 - votes[np.arange(len(rows)), truth] / times,
    )


def review(held: HeldOut) -> list[Doubt]:
    """List the samples that any repeat got wrong, the least likely label first.

    Without probabilities, those that were wrong most often come first.
    """
    index = {name: label for label, name in enumerate(held.classes)}
    doubts = [
        Doubt(
            row=held.rows[i],
            sample=held.samples[i],
            patient=held.patients[i],
            actual=held.actual[i],
            predicted=held.predicted[i],
            p_actual=float(held.proba[i, index[held.actual[i]]]),
            p_predicted=float(held.proba[i, index[held.predicted[i]]]),
            wrong=float(held.wrong[i]),
        )
        for i in np.flatnonzero(held.wrong > 0)
    ]
    return sorted(doubts, key=lambda doubt: (np.nan_to_num(doubt.p_actual), -doubt.wrong))
