"""The commands that dvc.yaml calls for each study. Each imports only what it needs.

DVC stops at the first stage that fails. So under DVC a study's stage records its error in place of
its outputs, its later stages pass that on, and `track` ends the pipeline with it.
"""

import json
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from biorepro._digests import digest
from biorepro._errors import InputError
from biorepro._files import adopt, replacing, shown, write_whole
from biorepro.report import REPORT_FILES
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.pipeline._summary import Summary
from biorepro.workflow.upkeep._outputs import FAILURE, FORMULA, check_outputs, clear_step
lazy from biorepro.model import load_model
lazy from biorepro.report import summary_text, write_report
lazy from biorepro.study import Job, Order, check_study, expand, final_order, panel_formula
lazy from biorepro.workflow.cache._launch import compute
lazy from biorepro.workflow.cache._models import FinalFit
lazy from biorepro.workflow.cache._prepare import Prepared, fetch_files, fetch_inputs, prepare
lazy from biorepro.workflow.cache._trials import (
    TrialSet,
    instantiate_estimator,
    record_failure,
    trial_file,
)
lazy from biorepro.workflow.config._compose import compose_jobs
lazy from biorepro.workflow.config._table import Catalogue
lazy from biorepro.workflow.pipeline._results import deliver, score

STAGES = ("fetch", "preprocess", "train", "evaluate")
STEPS = ("fetched", "prepared", "trials")  # the folder in data/ that each but the last one fills


def fetch(overrides: list[str]) -> None:
    """Download or simulate a study's raw files. They stay outside DVC, so reruns keep them."""
    _run("fetch", _fetch, overrides)


def preprocess(overrides: list[str]) -> None:
    """Read the raw files into a data set."""
    _run("preprocess", _preprocess, overrides)


def train(overrides: list[str]) -> None:
    """Run the study's trials, and fit the model that predicts new samples."""
    _run("train", _train, overrides)


def evaluate(overrides: list[str]) -> None:
    """Score the trials and write the report."""
    _run("evaluate", _evaluate, overrides)


def run_by_dvc() -> bool:
    """Tell whether this command is a stage of a pipeline run."""
    return "DVC_STAGE" in os.environ


def _run(stage: str, work: Callable[[Workspace, list[str]], None], overrides: list[str]) -> None:
    workspace, name = Workspace.find(), _study_name(overrides)
    check_outputs(workspace, name)
    if not run_by_dvc():
        work(workspace, overrides)
        return
    number = STAGES.index(stage)
    if number and (earlier := workspace.data(STEPS[number - 1], name) / FAILURE).exists():
        _record_failure(workspace, name, stage, earlier.read_text(encoding="utf-8"))
        return
    try:
        work(workspace, overrides)
    except (InputError, OSError, MemoryError) as error:
        text = str(error) or "There was not enough memory."
        print(f"Error: {text}\nThe other studies go on.", file=sys.stderr)
        _record_failure(workspace, name, stage, text)


def _record_failure(workspace: Workspace, name: str, stage: str, text: str) -> None:
    """Leave every output that DVC expects. An earlier model and report stay."""
    if stage != "evaluate":
        folder = workspace.data(STEPS[STAGES.index(stage)], name)
        write_whole(clear_step(folder) / FAILURE, text)
        workspace.model(name).parent.mkdir(parents=True, exist_ok=True)
        return
    folder = workspace.report(name)
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    absent = [folder / file for file in REPORT_FILES if not (folder / file).exists()]
    notice = "This study has no report yet. `dvc repro` says why.\n"
    for path in absent:
        write_whole(path, {".json": "{}", ".html": notice, ".md": notice}.get(path.suffix, ""))
    adopt(folder, absent)
    Summary(inputs=_settings(workspace, name, stage).get("all", ""), error=text).write(
        workspace, name
    )


def _fetch(workspace: Workspace, overrides: list[str]) -> None:
    name = _study_name(overrides)
    inputs = _settings(workspace, name, "fetch").get("inputs", {}) if run_by_dvc() else {}
    if "error" in inputs:
        raise InputError(inputs["error"])
    if "files" not in inputs:  # else `configure` has just found the user's files
        study = _job(workspace, overrides).study
        fetch_files(workspace, study)
        inputs = fetch_inputs(workspace, study)
    write_whole(clear_step(workspace.data("fetched", name)) / "digest.txt", digest(inputs))


def _preprocess(workspace: Workspace, overrides: list[str]) -> None:
    job = _job(workspace, overrides)
    prepared = prepare(workspace, job.study, job.choice.n_jobs)
    folder, dataset = workspace.data("prepared", job.study.name), prepared.dataset
    check_study(job.study, dataset)
    if prepared.folder != folder:
        clear_step(folder)
        # The key first: it marks the other files as ours, even if the copy is cut short.
        for path in sorted(prepared.folder.iterdir(), key=lambda path: path.name != "key.txt"):
            shutil.copyfile(path, folder / path.name)
    (folder / FAILURE).unlink(missing_ok=True)
    print(f"{job.study.name}: {len(dataset.y):,} samples, {dataset.X.shape[1]:,} features.")
    for note in dataset.notes:
        print(f"  {note}")
    if dataset.contact_sheet:
        print(f"  Check the cell outlines in {shown(folder / 'outlines.jpg')}")


def _train(workspace: Workspace, overrides: list[str]) -> None:
    job = _job(workspace, overrides)
    study, choice = job.study, job.choice
    prepared = prepare(workspace, study, choice.n_jobs)
    check_study(study, prepared.dataset)
    catalogue = Catalogue(workspace)
    trials = TrialSet(workspace, prepared, expand(catalogue, job))
    order = final_order(catalogue, study, "auto", choice.seed)
    final = FinalFit(workspace, study, prepared.folder, order)
    folder = clear_step(workspace.data("trials", study.name))
    panels = [order for order in trials.orders if order.setting.method == "panel"]
    formulas = [partial(_fit_formula, workspace, prepared.folder, o, folder) for o in panels[:1]]
    compute(workspace, [(study.name, trials)], choice.n_jobs, also=[final, *formulas])
    for key in trials.keys:
        done = trial_file(workspace, key)
        if not done.exists() and not done.with_suffix(".error").exists():
            record_failure(workspace, key, RuntimeError("its worker died, perhaps short of memory"))
        shutil.copy(done if done.exists() else done.with_suffix(".error"), folder)

    path = workspace.model(study.name)
    with replacing(path.parent) as fresh:
        final.model().save(fresh / path.name)


def _fit_formula(workspace: Workspace, data: Path, order: Order, folder: Path) -> None:
    """Fit the panel's formula in a worker, which spares `evaluate` the import of scikit-learn."""
    build = partial(instantiate_estimator, workspace)
    with suppress(InputError):  # then its trials fail too, and the report says why
        write_whole(folder / FORMULA, panel_formula(Prepared(data).dataset, order, build))


def _evaluate(workspace: Workspace, overrides: list[str]) -> None:
    job = _job(workspace, overrides)
    name, folder = job.study.name, workspace.report(job.study.name)
    data, done = workspace.data("prepared", name), workspace.data("trials", name)
    if not all(path.exists() for path in (data / "key.txt", done, workspace.model(name))):
        raise InputError(f'Study "{name}" has not been trained. Run `dvc repro`.')
    trials = TrialSet(workspace, Prepared(data), expand(Catalogue(workspace), job))
    result = score(job.study, trials, done, model=load_model(workspace.model(name)))
    with replacing(folder) as fresh:
        write_report(result.evaluation, result.provenance, fresh)
    (folder / "figures").mkdir(exist_ok=True)  # DVC expects it, even with no figure
    Summary(
        inputs=_settings(workspace, name, "evaluate").get("all", ""),
        failures=result.provenance.failures,
        simulated=job.study.simulated,
        delivery=deliver(job.study, trials, result, folder),
    ).write(workspace, name)
    print(summary_text(result.evaluation))


def _job(workspace: Workspace, overrides: list[str]) -> Job:
    return compose_jobs(workspace, overrides, multirun=False)[0]


def _study_name(overrides: list[str]) -> str:
    names = [item.removeprefix("study=") for item in overrides if item.startswith("study=")]
    if not names:
        raise InputError("Name a study, as study=NAME.")
    return names[-1].strip("'\"")


def _settings(workspace: Workspace, name: str, stage: str) -> dict[str, Any]:
    path = workspace.settings(name, stage)
    return dict(json.loads(path.read_bytes())) if path.exists() else {}
