"""The commands that dvc.yaml calls.

DVC cannot see through Hydra's composition or into an installed package. So `configure` runs first,
every time, and writes for each stage all that decides its result. Each stage depends on that file.
"""

import json
import shutil
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from biorepro._digests import code_digest, digest, versions
from biorepro._errors import InputError
from biorepro._files import shown, write_whole
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cache import _prepare
from biorepro.workflow.cache._fingerprint import estimator_inputs
from biorepro.workflow.cache._prepare import Prepared
from biorepro.workflow.config._compose import Job, compose_jobs, compose_study, read_params
from biorepro.workflow.config._table import Catalogue, check_keys_are_used, expand, final_setting


def configure() -> None:
    """Check every study of this pipeline, and write down the inputs of each stage."""
    workspace = Workspace.find()
    catalogue, choice = Catalogue(workspace), read_params(workspace)
    jobs = [Job(compose_study(workspace, name), choice) for name in choice.studies]
    tables = [expand(catalogue, job) for job in jobs]
    check_keys_are_used(jobs, [order for orders in tables for order in orders])
    for folder in (".settings", ".runs"):  # DVC expects both, even with no study
        (workspace.params.parent / folder).mkdir(exist_ok=True)
    for job, orders in zip(jobs, tables, strict=True):
        study = job.study
        trials = [
            (estimator_inputs(workspace, order.setting.estimator), [asdict(p) for p in order.plans])
            for order in orders
        ]
        auto = final_setting(catalogue, study, "auto", choice.seed)
        model = estimator_inputs(workspace, auto.estimator)
        failed = any(workspace.data("trials", study.name).glob("*.error"))
        try:
            raw = _prepare.fetch_inputs(workspace, study)
        except InputError as error:  # its own fetch stage says so, and other studies can still run
            raw = {"error": str(error)}
        inputs: dict[str, Any] = {
            "fetch": raw,
            "preprocess": _prepare.read_inputs(study),
            "train": {
                "trials": digest(trials),
                "model": [
                    model,
                    code_digest("model", "evaluation/novelty"),
                ],
                "study": [
                    raw,
                    _prepare.read_inputs(study),
                    study.positive,
                    study.normal,
                    choice.seed,
                ],
                "retry": time.time() if failed else None,  # a failure may not happen again
            },
            "evaluate": {
                "study": asdict(study.about),
                "settings": digest([asdict(order.setting) for order in orders]),
                "code": [
                    _prepare.read_inputs(study)["code"],
                    code_digest("evaluation"),
                    code_digest("report", "workflow/pipeline/_results.py"),
                    versions("biorepro"),
                ],
            },
        }
        for stage, found in inputs.items():
            path = workspace.params.parent / ".settings" / study.name / f"{stage}.json"
            write_whole(path, json.dumps(found, indent=1))


def fetch(overrides: list[str]) -> None:
    """Download or simulate a study's raw files. They stay outside DVC, so reruns keep them."""
    workspace, job = _one_job(overrides)
    _prepare.fetch(workspace, job.study)
    receipt = digest(_prepare.fetch_inputs(workspace, job.study))
    write_whole(workspace.data("fetched", job.study.name) / "digest.txt", receipt)


def preprocess(overrides: list[str]) -> None:
    """Read the raw files into a data set."""
    workspace, job = _one_job(overrides)
    prepared = _prepare.prepare(workspace, job.study, job.choice.n_jobs)
    folder, dataset = workspace.data("prepared", job.study.name), prepared.dataset
    _prepare.check_study(job.study, dataset)
    if prepared.folder != folder:
        shutil.copytree(prepared.folder, _emptied(folder), dirs_exist_ok=True)
    print(f"{job.study.name}: {len(dataset.y):,} samples, {dataset.X.shape[1]:,} features.")
    for note in dataset.notes:
        print(f"  {note}")
    if dataset.contact_sheet:
        print(f"  Check the cell outlines in {shown(folder / 'outlines.jpg')}")


def train(overrides: list[str]) -> None:
    """Run the study's trials, and fit the model that predicts new samples."""
    from biorepro.workflow.cache._launch import run_locally
    from biorepro.workflow.cache._models import FinalFit
    from biorepro.workflow.cache._trials import TrialSet, record_failure, trial_file

    workspace, job = _one_job(overrides)
    catalogue, name = Catalogue(workspace), job.study.name
    orders = expand(catalogue, job)
    prepared = _prepare.prepare(workspace, job.study, job.choice.n_jobs)
    _prepare.check_study(job.study, prepared.dataset)
    trials = TrialSet(workspace, prepared, orders)
    from biorepro.study import final_order

    order = final_order(catalogue, job.study, "auto", job.choice.seed)
    final = FinalFit(workspace, job.study, prepared.folder, order)
    run_locally([*trials.missing(), final], job.choice.n_jobs)
    write_whole(workspace.model(name), final.model().to_bytes())
    folder = _emptied(workspace.data("trials", name))
    for key in trials.keys:
        done = trial_file(workspace, key)
        if not done.exists() and not done.with_suffix(".error").exists():
            record_failure(workspace, key, RuntimeError("its worker died, perhaps short of memory"))
        shutil.copy(done if done.exists() else done.with_suffix(".error"), folder)


def evaluate(overrides: list[str]) -> None:
    """Score the trials and write the report."""
    from biorepro.report import summary_text
    from biorepro.workflow.cache._trials import TrialSet
    from biorepro.workflow.pipeline._results import headline, publish

    workspace, job = _one_job(overrides)
    name = job.study.name
    data, done = (workspace.data(step, name) for step in ("prepared", "trials"))
    if not (data.exists() and done.exists()):
        raise InputError(f'Study "{name}" has not been trained. Run `dvc repro`.')
    trials = TrialSet(workspace, Prepared(data), expand(Catalogue(workspace), job))
    results = publish(job.study, trials, done, workspace.report(name))
    line = headline(results.evaluation)
    runs = {"records": results.records, "failures": results.failures, "headline": line}
    write_whole(workspace.runs(name), json.dumps(runs))
    print(summary_text(results.evaluation))


def _one_job(overrides: list[str]) -> tuple[Workspace, Job]:
    workspace = Workspace.find()
    return workspace, compose_jobs(workspace, overrides, multirun=False)[0]


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder
