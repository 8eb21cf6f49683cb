"""From finished trials to a study's result, and to the records that MLflow gets."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from biorepro._digests import digest
from biorepro.evaluation import METRICS, Row, Setting
from biorepro.model import Model
from biorepro.study import Result, StudyConfig, summarise
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cache._fingerprint import foreign_code
from biorepro.workflow.cache._prepare import raw_folder
from biorepro.workflow.cache._trials import TrialSet, instantiate_estimator
from biorepro.workflow.pipeline._configure import basis, data_name
from biorepro.workflow.tracking._records import PIPELINE, Delivery, Record
from biorepro.workflow.upkeep._outputs import FORMULA


def score(study: StudyConfig, trials: TrialSet, source: Path, model: Model | None = None) -> Result:
    """Evaluate the trials that are in `source`. With a model, the result is the pipeline's."""
    workspace, saved = trials.workspace, source / FORMULA
    result = summarise(
        study,
        trials.prepared.dataset,
        trials.orders,
        *trials.collect(source),
        build=partial(instantiate_estimator, workspace),
        base=raw_folder(workspace, study),
        model=model,
        formula=saved.read_text(encoding="utf-8") if saved.exists() else None,
    )
    code = result.provenance.code_hash
    if users := foreign_code(workspace, [order.setting.estimator for order in trials.orders]):
        code = digest([code, sorted(set(users))])
    provenance = replace(result.provenance, code_hash=code, indexed=model is not None)
    return replace(result, provenance=provenance)


def deliver(
    study: StudyConfig,
    trials: TrialSet,
    result: Result,
    folder: Path,
    *,
    sweep: str = PIPELINE,
    command: str = "dvc repro",
    as_in_file: StudyConfig | None = None,
) -> Delivery:
    """Describe a result, whose report is in `folder`, for MLflow.

    `as_in_file` is the study without a sweep's overrides, if that has any.
    """
    workspace, headline = trials.workspace, result.evaluation.headline
    settings = [order.setting for order in trials.orders]
    rows: dict[str, list[Row]] = {}
    for row in result.evaluation.rows:
        rows.setdefault(row.setting.name, []).append(row)
    records = [
        _record(study, result, setting, rows.get(setting.name, []), name, list(keys))
        for setting, name, keys in zip(settings, _names(settings), trials.by_order, strict=True)
        if setting.name in rows or setting.name in result.provenance.failures
    ]
    finals = [s.name for s in settings if s.matches({"method": "auto", "protocol": "strict"})]
    for index, record in enumerate(records):
        if result.model and record.setting in finals[:1]:
            records[index] = replace(record, model=result.model.hash)
    return Delivery(
        study=study.name,
        basis=basis(workspace, as_in_file or study),
        sweep=sweep,
        command=command,
        data=data_name(study),
        headline=headline.text if headline else "",
        report=_from_root(workspace, folder / "index.html"),
        model=_from_root(workspace, workspace.model(study.name)),
        records=records,
    )


def _names(settings: list[Setting]) -> list[str]:
    """Put first the parts that tell the settings apart: a narrow column shows only the start."""
    split = [_parts(setting) for setting in settings]
    differing = {
        key
        for key in set().union(*split)
        if len({parts[key] for parts in split if key in parts}) > 1
    }
    return [
        " ".join(parts[key] for key in sorted(parts, key=lambda key: key not in differing))
        for parts in split
    ]


def _parts(setting: Setting) -> dict[str, str]:
    method, rest = setting.name.split(" ", 1)
    values, _, protocol = rest.rpartition(" ")
    pairs = {key: f"{key}={value}" for key, value in _pairs(values)}
    return {"method": method} | pairs | {"protocol": protocol}


def _pairs(text: str) -> Iterable[tuple[str, str]]:
    """Split a setting's options, such as ``max_iter=2 weights=[1, 2]``."""
    return re.findall(r"([^\s=]+)=(.*?)(?= [^\s=]+=|$)", text)


def _record(
    study: StudyConfig,
    result: Result,
    setting: Setting,
    rows: list[Row],
    name: str,
    trials: list[str],
) -> Record:
    provenance = result.provenance
    metrics: dict[str, float] = {}
    confusions = {}
    for row in rows:
        prefix = "" if row.task == "overall" else f"{row.task}_"
        published = {"published_accuracy": row.published.accuracy} if row.published else {}
        metrics |= {prefix + k: round(float(v), 6) for k, v in (row.scores | published).items()}
        counts = row.confusion.round(3).tolist()
        confusions[f"{prefix}confusion_matrix"] = {"classes": row.classes, "counts": counts}
    scores = [
        f"{row.task.capitalize()} {METRICS[row.metric].title}: "
        f"{METRICS[row.metric].describe(row.lead)}."
        for row in rows
    ]
    # The UI often hides the columns of scores, but never a run's name.
    overall = [row for row in rows if row.task == "overall"] or rows
    name = " ".join([name, *(METRICS[row.metric].format(row.lead.value) for row in overall)])
    return Record(
        setting=setting.name,
        name=f"{name} (simulated)" if study.simulated else name,
        params=_params(study, setting, rows),
        tags={
            "data_hash": provenance.data_hash,
            "code_hash": provenance.code_hash,
            "estimator": json.dumps(setting.estimator),
        },
        metrics=dict(sorted(metrics.items())),  # the UI plots the first: accuracy
        confusions=confusions,
        description=" ".join([f"{setting.title}.", *(scores or ["It failed."])]),
        trials=trials,
        error=provenance.failures.get(setting.name, ""),
    )


def _params(study: StudyConfig, setting: Setting, rows: list[Row]) -> dict[str, str]:
    # MLflow allows few characters in a parameter's name.
    params: dict[str, Any] = {re.sub(r"[^\w.-]", "_", k): v for k, v in _pairs(setting.options)}
    params |= {key: value for key, value in setting.key.items() if value not in (None, "")}
    params |= {"study": study.name, "positive": study.positive, "simulated": study.simulated}
    if rows:
        design = rows[0].design
        params |= {"design": design.kind, "n_seeds": rows[0].n_seeds}
        if design.kind == "kfold":
            params |= {"n_splits": design.n_splits, "n_repeats": design.n_repeats}
    return {key: str(value) for key, value in params.items() if value is not None}


def _from_root(workspace: Workspace, path: Path) -> str:
    inside = path.is_relative_to(workspace.root)
    return (path.relative_to(workspace.root) if inside else path).as_posix()
