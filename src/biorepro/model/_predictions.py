"""Apply a model to new samples, and mark each answer that should not be trusted."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from biorepro._errors import InputError, some
from biorepro.data import Samples, as_input
from biorepro.evaluation import Envelope
from biorepro.model._adapt import adaptation
from biorepro.model._explain import deciding_gaps, reasons
from biorepro.model._model import Model
from biorepro.model._patients import Answers, answer_columns, count_cells, pool_samples
lazy from biorepro.data.images._source import BOX


@dataclass(frozen=True)
class Predictions:
    """The rows of a predictions file, and what there is to say about them."""

    rows: list[dict[str, Any]]
    notes: list[str]
    samples: list[dict[str, Any]]  # a row for each sample, also where `rows` has one a patient
    unknown: set[int]  # the positions in `samples` of the cells that are unlike every class


def predict(
    model: Model,
    data: Any,
    *,
    sheet: str | None = None,
    explain: bool = False,
    all_cells: bool = False,
    by_patient: bool = False,
    adapt: str | PathLike[str] | None = None,
    n_jobs: int = 1,
) -> Predictions:
    """Classify the samples at a path, or in a DataFrame."""
    for_images = all_cells or adapt is not None
    _check_options(model, explain=explain, by_patient=by_patient, for_images=for_images)
    data = as_input(data)
    if not isinstance(data, Path) and model.data["kind"] != "table":
        raise InputError(f"This model reads {model.data['kind']}: give it a file or a folder.")
    source: Any = model.source  # only a source of images takes the options for images
    layout = model.layout
    if adapt is not None:
        layout, local = source.read_laboratory(as_input(adapt), layout, n_jobs=n_jobs)
    reading = {"all_cells": True} if all_cells else {}
    samples = source.read_new(data, layout, sheet=sheet, n_jobs=n_jobs, **reading)
    rows = _readable(samples, data)
    X = model.features(samples.X[rows])
    notes = list(map(str, samples.notes))
    envelope = model.envelope
    if adapt is not None:
        adapted = adaptation(envelope, local, lambda cells: model.classifier.answer(cells)[1])
        X, envelope = adapted(X), envelope.widened(adapted(local))
        notes.append(
            f"Adapted to the {len(local):,} cells of {adapt}. Only labeled cells from there can "
            "show how well that worked."
        )

    labels, proba = model.classifier.answer(X)
    warnings = _warnings(model, envelope, samples, rows, X, labels)
    answers = Answers(rows, labels, proba, envelope.unknown(X), warnings)
    table = _sample_rows(model, samples, answers, X, explain)
    if all_cells:
        for row, cell in enumerate(table):
            cell["file"] = samples.metadata["file"][row]
            box = {key: samples.metadata[key][row] for key in BOX}
            cell |= {key: int(text) if text else None for key, text in box.items()}
    notes += _summary(model, samples, answers)
    if shift := envelope.shift(X, model.classifier.layout):
        notes.append(f"All are marked, because {shift}.")
        if envelope.centres is not None and adapt is None:
            notes.append("--adapt FOLDER fits the model to another laboratory's unlabeled cells.")
    unknown = set(rows[answers.unknown].tolist())
    if not by_patient:
        return Predictions(table, notes, table, unknown)
    patients = source.patients_of(samples)
    pool = count_cells if model.data["kind"] == "images" else pool_samples
    inputs = samples.metadata["file"] if all_cells else samples.names
    notes.append(_patients_found(patients, len(set(inputs))))
    return Predictions(pool(model, patients, answers), notes, table, unknown)


def _patients_found(patients: list[str], n_inputs: int) -> str:
    """Say who counts as one patient, and how to tell if nothing did."""
    n_patients = len(set(patients))
    if n_patients == n_inputs > 1:
        return (
            "Nothing shows two rows or files to be of one patient, so each counts as another. A "
            'column "patient", in the table or in a --sheet, would join them.'
        )
    return f"Patients: {n_patients:,} ({some(dict.fromkeys(patients))})."


def _check_options(model: Model, *, explain: bool, by_patient: bool, for_images: bool) -> None:
    if explain and by_patient:
        raise InputError("--explain is for single samples. Leave out either it or --by-patient.")
    if for_images and model.data["kind"] != "images":
        raise InputError("--all-cells and --adapt are for models of cell images. Leave them out.")
    if explain and model.values is None:
        raise InputError("This model is too old for --explain. `dvc repro` fits a new one.")


def _readable(samples: Samples, data: Any) -> np.ndarray:
    rows = np.setdiff1d(np.arange(len(samples.names)), list(samples.unreadable))
    if not len(rows):
        where = data if isinstance(data, Path) else "The table"
        why = some(dict.fromkeys(samples.unreadable.values()))
        raise InputError(f"{where} has no sample to predict{f': {why}' if why else ''}.")
    return rows


def _warnings(
    model: Model,
    envelope: Envelope,
    samples: Samples,
    rows: np.ndarray,
    X: np.ndarray,
    labels: np.ndarray,
) -> dict[int, str]:
    """Gather all that speaks against each sample's answer, or why it has none."""
    found = defaultdict(list, {row: [text] for row, text in samples.doubts.items()})
    for doubts in (
        model.step.doubts(samples.X[rows]) if model.step else {},
        envelope.doubts(X, model.classifier.layout),
        deciding_gaps(model.classifier, X, labels),
    ):
        for position, text in doubts.items():
            found[int(rows[position])].append(text)
    return {row: "; ".join(texts) for row, texts in found.items()} | samples.unreadable


def _sample_rows(
    model: Model, samples: Samples, answers: Answers, X: np.ndarray, explain: bool
) -> list[dict[str, Any]]:
    features = np.array(model.classifier.layout.features, dtype=object)
    blank = dict.fromkeys(answer_columns(model))
    table: list[dict[str, Any]] = [
        {"sample": name, **blank, "warning": answers.warnings.get(row), "imputed": None}
        for row, name in enumerate(samples.names)
    ]
    for row, label, proba, values in zip(
        answers.rows, answers.labels, answers.proba, X, strict=True
    ):
        predicted = model.classes[label]
        table[row] |= zip(blank, [predicted, *proba.tolist()], strict=True)
        table[row]["imputed"] = some(features[np.isnan(values)]) or None
        if explain:
            table[row]["explanation"] = reasons(model.classifier, values, label, predicted)
    return [row | {"model": model.hash} for row in table]


def _summary(model: Model, samples: Samples, answers: Answers) -> list[str]:
    counts = Counter(model.classes[label] for label in answers.labels[~answers.unknown])
    tally = [f"{label} ({count})" for label, count in sorted(counts.items())]
    if answers.unknown.any():
        tally.append(f"unlike every class ({answers.unknown.sum()})")
    trained = " trained on simulated data" if model.origin.simulated else ""
    lines = [
        f"Predicted {len(answers.rows)} of {len(samples.names)} samples with "
        f"{model.origin.title}{trained}, model {model.hash}: {', '.join(tally)}."
    ]
    unread = defaultdict(list)
    for row, reason in samples.unreadable.items():
        unread[reason].append(samples.names[row])
    lines += [f"No prediction for {some(names)}: {reason}." for reason, names in unread.items()]
    if marked := sorted(answers.warnings.keys() - samples.unreadable.keys()):
        lines.append(
            f"{len(marked)} of {len(answers.rows)} are marked: do not trust their predictions.\n"
            f'The "warning" column says why. For {samples.names[marked[0]]}: '
            f"{answers.warnings[marked[0]]}."
        )
    return lines
