"""`biorepro configure`, the first stage: check every study, and write down what decides it.

DVC cannot see through Hydra's composition or into an installed package. So this stage runs every
time, and writes for each later stage all that decides its result. That stage depends on the file.
"""

import json
import time
from dataclasses import asdict, dataclass
from typing import Any

from biorepro._digests import code_digest, digest, versions
from biorepro._errors import InputError
from biorepro._files import write_whole
from biorepro.study import Choice, Fetch, Job, Order, StudyConfig, expand, final_order
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cache._fingerprint import estimator_inputs
from biorepro.workflow.cache._prepare import fetch_inputs, read_inputs
from biorepro.workflow.cache._usage import locked_objects, note_use
from biorepro.workflow.config._compose import compose_study, read_params
from biorepro.workflow.config._table import Catalogue, check_keys_are_used
from biorepro.workflow.pipeline._stages import STAGES, run_by_dvc
from biorepro.workflow.pipeline._summary import Summary
from biorepro.workflow.upkeep._outputs import check_data_place, check_outputs, has_old_pipeline
from biorepro.workflow.upkeep._studies import data_paths, keep_studies_out_of_git


@dataclass(frozen=True)
class StudyInputs:
    """All that decides a study's results in a pipeline."""

    job: Job
    orders: list[Order]
    stages: dict[str, dict[str, Any]]

    @property
    def digest(self) -> str:
        """A hash of it all."""
        return digest(self.stages)

    @property
    def error(self) -> str:
        """Why the study's data cannot be had, if it cannot."""
        return str(self.stages["fetch"].get("error", ""))


def configure() -> None:
    """Write the inputs of each stage. Under DVC, a faulty study holds no other up."""
    workspace = Workspace.find()
    catalogue, choice = Catalogue(workspace), read_params(workspace)
    names = choice.studies
    for name in names:  # now, because DVC may clear a stage's outputs before the stage can look
        check_outputs(workspace, name)
    keep_studies_out_of_git(workspace)
    for folder in (".settings", ".runs"):  # DVC expects both, even with no study
        (workspace.params.parent / folder).mkdir(exist_ok=True)
    for stage in STAGES:
        for path in workspace.params.parent.glob(f".settings/*/{stage}.json"):
            if path.parent.name not in names:
                path.unlink()

    locked, sound = locked_objects(workspace), []
    for name in names:
        note_use(workspace, name, locked.get(name, []))  # before the lock file forgets them
        try:
            check_data_place(workspace, name, data_paths(workspace, name))
            sound.append(inputs := compose_inputs(workspace, catalogue, choice, name))
            stages, whole = inputs.stages, inputs.digest
        except InputError as error:
            if not run_by_dvc():
                raise
            stages, whole = {stage: {"error": str(error)} for stage in STAGES}, ""
        attempt = _attempt(workspace, name, whole)
        for stage, values in stages.items():
            settings = {"inputs": values, "attempt": attempt}
            if stage == "evaluate":
                settings["all"] = whole
            write_whole(workspace.settings(name, stage), json.dumps(settings, indent=1))
    if len(sound) == len(names):
        orders = [order for inputs in sound for order in inputs.orders]
        check_keys_are_used([inputs.job for inputs in sound], orders)


def compose_inputs(
    workspace: Workspace, catalogue: Catalogue, choice: Choice, name: str
) -> StudyInputs:
    """Compose a study as a pipeline with some parameters would run it."""
    study = compose_study(workspace, name)
    job = Job(study, choice)
    orders = expand(catalogue, job)
    final = final_order(catalogue, study, "auto", choice.seed)
    trials = [
        (estimator_inputs(workspace, order.setting.estimator), [asdict(p) for p in order.plans])
        for order in (*orders, final)
    ]
    raw, reading = _raw_inputs(workspace, study), read_inputs(study)
    stages = {
        "fetch": raw,
        "preprocess": reading,
        "train": {
            "data": digest([raw, reading]),
            "trials": digest(trials),
            "model": digest(asdict(study.about)),  # it carries its study's words and scores
            "code": [code_digest("evaluation", "model", "study"), versions("biorepro")],
        },
        "evaluate": {
            "settings": digest([asdict(order.setting) for order in orders]),
            "code": code_digest("report", "workflow/pipeline/_results.py"),
        },
    }
    return StudyInputs(job, orders, stages)


def basis(workspace: Workspace, study: StudyConfig) -> str:
    """Hash what all of a study's results rest on, whatever their method. A change outdates them."""
    question = [study.positive, study.normal, study.specificity, study.sensitivity]
    design = [asdict(study.design), study.n_seeds, study.prevalence]
    code = code_digest("methods", "evaluation")
    return digest([_raw_inputs(workspace, study), read_inputs(study), question, design, code])


def data_name(study: StudyConfig) -> str:
    """Say where a study's data comes from."""
    if study.fetch == Fetch():
        return str(study.data.get("path"))
    return f"download: {study.fetch.download}" if study.fetch.download else "simulated"


def _raw_inputs(workspace: Workspace, study: StudyConfig) -> dict[str, Any]:
    try:
        return fetch_inputs(workspace, study)
    except (InputError, OSError) as error:  # its own fetch stage says so
        return {"error": str(error)}


def _attempt(workspace: Workspace, name: str, inputs: str) -> str:
    """Give a stamp that changes whenever DVC must not take a study's earlier outputs as they are.

    That is so after a failure, which may not happen again. And with an old dvc.yaml, DVC would
    bring back only some of an earlier report's files when a change is undone.
    """
    stamp, summary = workspace.cache / "attempts" / name, Summary.read(workspace, name)
    failed = any(any(workspace.data(step, name).glob("*.error")) for step in ("fetched", "trials"))
    if summary:
        failed = failed or bool(summary.error or summary.failures)
    if failed or (summary and summary.inputs != inputs and has_old_pipeline(workspace)):
        write_whole(stamp, str(time.time_ns()))
    return stamp.read_text(encoding="ascii") if stamp.exists() else ""
