"""From finished trials to a report on disk and the records that MLflow gets."""

import json
import os
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from biorepro import report
from biorepro._digests import NUMERIC, code_digest, digest, versions
from biorepro.evaluation import Evaluation, Row, evaluate, is_main
from biorepro.workflow.cache._fingerprint import estimator_inputs
from biorepro.workflow.cache._prepare import read_inputs
from biorepro.workflow.cache._trials import TrialSet
from biorepro.workflow.config._schema import StudyConfig


@dataclass(frozen=True)
class Results:
    """What a command still needs of a study once its report is written."""

    evaluation: Evaluation
    records: list[dict[str, Any]]
    failures: dict[str, str]


def publish(study: StudyConfig, trials: TrialSet, source: Path, folder: Path) -> Results:
    """Evaluate the trials that are in `source`, and write the report into `folder`."""
    workspace, prepared = trials.workspace, trials.prepared
    finished, failures = trials.collect(source)
    evaluation = evaluate(study.about, prepared.dataset, finished)
    shared_code = [read_inputs(study)["code"], code_digest("evaluation")]
    codes = {
        item.setting.name: digest(
            [shared_code, estimator_inputs(workspace, item.setting.estimator)["code"]]
        )
        for item in finished
    }
    outlines = prepared.folder / "outlines.jpg"
    provenance = report.Provenance(
        versions=versions("biorepro", *NUMERIC),
        data_hash=prepared.digest,
        code_hash=digest(sorted(set(codes.values()))),
        seed=trials.orders[0].setting.seed,
        reading=prepared.dataset.description,
        failures=failures,
        outlines=Path(os.path.relpath(outlines, folder)).as_posix() if outlines.exists() else None,
    )
    folder.mkdir(parents=True, exist_ok=True)
    report.write_report(evaluation, provenance, folder)
    records = [
        _record(evaluation, list(rows), {"data_hash": prepared.digest, "code_hash": codes[name]})
        for name, rows in groupby(evaluation.rows, lambda row: row.setting.name)
    ]
    return Results(evaluation, records, failures)


def headline(evaluation: Evaluation) -> dict[str, str]:
    """Give a study's line in the table that ends a pipeline run."""
    study = evaluation.study
    rows = [r for r in evaluation.rows if r.setting.protocol == "strict" and r.task == "overall"]

    def first(wanted: list[Row]) -> str:
        if not wanted:
            return "-"
        scores = wanted[0].scores
        return report.estimate(scores).replace("–", "-")

    main = [row for row in rows if is_main(study, row)] or rows[:1] * (len(rows) == 1)
    ratio = main[0].setting.labeled_ratio if main else None
    notes = ["simulated"] * study.simulated + ([f"{ratio:.0%} labeled"] if ratio else [])
    return {
        "study": study.name + (f" ({', '.join(notes)})" if notes else ""),
        "auto": first([row for row in rows if row.setting.method == "auto"]),
        "main method": f"{first(main)} {main[0].setting.method}" if main else "-",
        "majority": first([row for row in rows if row.setting.baseline]).split()[0],
    }


def _record(evaluation: Evaluation, rows: list[Row], hashes: dict[str, str]) -> dict[str, Any]:
    """Describe one setting, with all of its tasks, as one MLflow run."""
    study, setting, design = evaluation.study, rows[0].setting, rows[0].design
    params = setting.key | {"study": study.name, "design": design.kind, "n_seeds": rows[0].n_seeds}
    if design.kind == "kfold":
        params |= {"n_splits": design.n_splits, "n_repeats": design.n_repeats}
    params["simulated"] = study.simulated
    metrics: dict[str, float] = {}
    confusions = {}
    for row in rows:
        prefix = "" if row.task == "overall" else f"{row.task}_"
        published = {"published_accuracy": row.published.accuracy} if row.published else {}
        metrics |= {prefix + k: round(float(v), 6) for k, v in (row.scores | published).items()}
        counts = row.confusion.round(3).tolist()
        confusions[f"{prefix}confusion_matrix"] = {"classes": row.classes, "counts": counts}
    return {
        "study": study.name,
        "name": setting.name + (" (simulated)" if study.simulated else ""),
        "params": {key: str(value) for key, value in params.items() if value not in (None, "")},
        "metrics": dict(sorted(metrics.items())),  # the UI plots the first: accuracy
        "confusions": confusions,
        "tags": hashes | {"estimator": json.dumps(setting.estimator)},
    }
