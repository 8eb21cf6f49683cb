"""`biorepro run`: one setting, a study's table or a sweep, outside the DVC pipeline."""

import shlex
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import yaml

from biorepro import report
from biorepro._digests import digest
from biorepro._errors import InputError
from biorepro._files import check_folder, hide_from_git, replacing, shown, write_whole
from biorepro.study import Job, Order, Result, check_study, expand
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cache._launch import compute
from biorepro.workflow.cache._prepare import prepare
from biorepro.workflow.cache._trials import TrialSet
from biorepro.workflow.cache._usage import prune
from biorepro.workflow.config._compose import compose_jobs, compose_study
from biorepro.workflow.config._table import Catalogue, check_keys_are_used
from biorepro.workflow.pipeline._finish import failures_text, point_to
from biorepro.workflow.pipeline._results import deliver, score
from biorepro.workflow.tracking._tracking import track
from biorepro.workflow.upkeep._outputs import RUN_FILE, adopt_old_run


@dataclass(frozen=True)
class Reported:
    """One report of a run: a study, with the settings of all jobs that share it."""

    job: Job
    trials: TrialSet
    result: Result
    folder: Path


def run(overrides: list[str], multirun: bool) -> None:
    """Run what the overrides ask for, report it, and log it to MLflow."""
    workspace = Workspace.find()
    launcher = [item for item in overrides if item.lstrip("+").startswith(("hydra/", "hydra."))]
    # Not left to Hydra, whose grammar refuses many ordinary folder names.
    outs = [item.removeprefix("out=").strip("'\"") for item in overrides if item.startswith("out=")]
    keys = [item for item in overrides if item not in launcher and not item.startswith("out=")]
    jobs = compose_jobs(workspace, keys, multirun=multirun)
    sweep = f"{jobs[0].study.name}-{digest(keys)[:6]}"
    out = Path(outs[-1]).expanduser().resolve() if outs else workspace.root / "runs" / sweep

    reports = run_jobs(workspace, jobs, out, launcher)
    command = shlex.join(["biorepro", "run", *(["-m"] if multirun else []), *overrides])
    deliveries = []
    for item in reports:
        study = item.job.study
        deliveries.append(
            deliver(
                study,
                item.trials,
                item.result,
                item.folder,
                sweep=sweep,
                command=command,
                as_in_file=compose_study(workspace, study.name) if item.job.variant else None,
            )
        )
    track(workspace, deliveries)
    prune(workspace)

    failures: dict[str, str] = {}
    for item in reports:
        print(report.summary_text(item.result.evaluation), end="\n\n")
        failures |= item.result.provenance.failures
    point_to(out)
    if multirun:
        print(f"There, this sweep's runs are those with tags.`sweep.{sweep}` = 'true'.")
    if failures:
        raise InputError(failures_text(failures))


def run_jobs(
    workspace: Workspace, jobs: list[Job], out: Path, launcher: list[str]
) -> list[Reported]:
    """Compute the jobs' trials together, and write one report for each study into `out`."""
    catalogue = Catalogue(workspace)
    tables = [expand(catalogue, job) for job in jobs]
    check_keys_are_used(jobs, [order for orders in tables for order in orders])
    _check_out(workspace, out)

    merged: dict[str, tuple[Job, dict[str, Order]]] = {}
    for job, orders in zip(jobs, tables, strict=True):
        study = job.study
        alike = digest([asdict(study.about), asdict(study.fetch), study.data])
        merged.setdefault(alike, (job, {}))[1].update({o.setting.name: o for o in orders})
    studies = []
    for job, by_name in merged.values():
        prepared = prepare(workspace, job.study, job.choice.n_jobs)
        check_study(job.study, prepared.dataset)
        studies.append((job, TrialSet(workspace, prepared, list(by_name.values()))))
    named = [(job.study.name, trials) for job, trials in studies]
    compute(workspace, named, jobs[0].choice.n_jobs, launcher=launcher)

    reports, names = [], [name for name, _ in named]
    for number, (job, trials) in enumerate(studies, 1):
        name = job.study.name if names.count(job.study.name) == 1 else f"{job.study.name}-{number}"
        result = score(job.study, trials, workspace.cache / "trials")
        reports.append(Reported(job, trials, result, out if len(studies) == 1 else out / name))
    _write(jobs, reports, out)
    return reports


def _write(jobs: list[Job], reports: list[Reported], out: Path) -> None:
    asked = [{"study": job.study.name} | vars(replace(job.choice, studies=[])) for job in jobs]
    asked = [
        {key: value for key, value in keys.items() if value not in (None, [], {})} for keys in asked
    ]
    with replacing(out) as fresh:
        listing = yaml.safe_dump(asked, default_flow_style=None, sort_keys=False)
        write_whole(fresh / RUN_FILE, listing)
        hide_from_git(fresh)
        for item in reports:
            place = fresh / item.folder.relative_to(out)
            report.write_report(item.result.evaluation, item.result.provenance, place)
        if len(reports) > 1:
            tables = [report.results_table(item.result.evaluation) for item in reports]
            report.write_csv(fresh / "results.csv", [row for table in tables for row in table])
            report.write_index(fresh)


def _check_out(workspace: Workspace, out: Path) -> None:
    """Refuse a folder that belongs to the pipeline, or that holds anything but earlier results."""
    kept = [workspace.root / "data", workspace.root / "models"]
    kept += [workspace.report(name) for name in workspace.options("study")]
    if any(out.is_relative_to(folder) or folder.is_relative_to(out) for folder in kept):
        raise InputError(
            f"out={shown(out)} belongs to the DVC pipeline. Choose another, such as runs/try."
        )
    adopt_old_run(out)
    check_folder(out)
