"""From the answers for single samples to one for each patient."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from biorepro.model._model import Model
lazy from biorepro.evaluation import wilson_interval

UNKNOWN = "unknown"


@dataclass(frozen=True)
class Answers:
    """A model's answers. The arrays have an entry for each sample that could be read."""

    rows: np.ndarray  # its position among all the samples
    labels: np.ndarray
    proba: np.ndarray
    unknown: np.ndarray  # whether it is unlike every class
    warnings: dict[int, str]  # by position among all the samples


def answer_columns(model: Model) -> list[str]:
    """Name the columns of a class and its probabilities."""
    return ["predicted", *(f"p_{name}" for name in model.classes)]


def pool_samples(model: Model, patients: list[str], answers: Answers) -> list[dict[str, Any]]:
    """Decide on each patient's mean probabilities. A marked sample counts only if all are."""
    marked = np.isin(answers.rows, list(answers.warnings))
    columns = answer_columns(model)
    table = []
    for patient, (own, warnings) in _by_patient(patients, answers).items():
        used = own if marked[own].all() else own[~marked[own]]
        row: dict[str, Any] = {"patient": patient} | dict.fromkeys(columns)
        if len(used):
            mean = answers.proba[used].mean(axis=0)
            label = model.classifier.decide(mean[None])[0]
            row |= zip(columns, [model.classes[label], *mean.tolist()], strict=True)
        warning = warnings[0] if warnings else None
        if warnings and not marked[own].all():
            warning = f"{len(warnings)} of its samples are left out, the first because {warning}"
        table.append(row | {"warning": warning, "n_samples": len(used), "model": model.hash})
    return table


def count_cells(model: Model, patients: list[str], answers: Answers) -> list[dict[str, Any]]:
    """Give each patient's differential count, with intervals. Unknown cells count apart."""
    kinds = [*model.classes, UNKNOWN]
    kind_of = np.where(answers.unknown, len(model.classes), answers.labels)
    table = []
    for patient, (own, warnings) in _by_patient(patients, answers).items():
        counts = np.bincount(kind_of[own], minlength=len(kinds)).tolist()
        warning = f"{len(warnings)} marked, the first because {warnings[0]}" if warnings else None
        for kind, count in zip(kinds, counts, strict=True):
            share = count / len(own) if len(own) else np.nan
            low, high = wilson_interval(share, len(own)) if len(own) else (np.nan, np.nan)
            table.append(
                {"patient": patient, "class": kind, "count": count, "n_cells": len(own)}
                | {"percent": 100 * share, "percent_low": 100 * low, "percent_high": 100 * high}
                | {"warning": warning, "model": model.hash}
            )
    return table


def _by_patient(patients: list[str], answers: Answers) -> dict[str, tuple[np.ndarray, list[str]]]:
    """Give each patient's positions among the answers, and its samples' warnings."""
    positions, warnings = defaultdict(list), defaultdict(list)
    for position, row in enumerate(answers.rows):
        positions[patients[row]].append(position)
    for row, text in sorted(answers.warnings.items()):
        warnings[patients[row]].append(text)
    return {p: (np.array(positions[p], dtype=int), warnings[p]) for p in dict.fromkeys(patients)}
