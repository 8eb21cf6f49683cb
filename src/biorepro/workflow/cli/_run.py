"""`biorepro run`: one setting, a study's table or a sweep, outside the DVC pipeline."""

from dataclasses import asdict, replace
from pathlib import Path

import yaml

from biorepro import report
from biorepro._digests import digest
from biorepro._errors import InputError
from biorepro._files import shown, write_whole
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cache._launch import run_launcher, run_locally
from biorepro.workflow.cache._prepare import check_study, prepare
from biorepro.workflow.cache._trials import TrialSet
from biorepro.workflow.config._compose import Job, compose_jobs
from biorepro.workflow.config._table import Catalogue, Order, check_keys_are_used, expand
from biorepro.workflow.pipeline._finish import point_to, raise_failures
from biorepro.workflow.pipeline._results import Results, publish
from biorepro.workflow.tracking._tracking import track

MARKER = "run.yaml"


def run(overrides: list[str], multirun: bool) -> None:
    """Run what the overrides ask for, report it, and log it to MLflow."""
    workspace = Workspace.find()
    launcher = [item for item in overrides if item.lstrip("+").startswith(("hydra/", "hydra."))]
    # Not left to Hydra, whose grammar refuses many ordinary folder names.
    outs = [item.removeprefix("out=").strip("'\"") for item in overrides if item.startswith("out=")]
    keys = [item for item in overrides if item not in launcher and not item.startswith("out=")]
    jobs = compose_jobs(workspace, keys, multirun=multirun)
    default = workspace.root / "runs" / f"{jobs[0].study.name}-{digest(keys)[:6]}"
    out = Path(outs[-1]).expanduser().resolve() if outs else default

    results = run_jobs(workspace, jobs, out, launcher)
    track(workspace, [record for result in results for record in result.records])
    for result in results:
        print(report.summary_text(result.evaluation), end="\n\n")
    point_to(out)
    raise_failures({name: text for result in results for name, text in result.failures.items()})


def run_jobs(
    workspace: Workspace, jobs: list[Job], out: Path, launcher: list[str]
) -> list[Results]:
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
        studies.append((job.study, TrialSet(workspace, prepared, list(by_name.values()))))

    batches = [batch for _, trials in studies for batch in trials.missing()]
    if launcher:
        run_launcher(workspace, batches, launcher)
    else:
        run_locally(batches, jobs[0].choice.n_jobs)

    asked = [{"study": job.study.name} | vars(replace(job.choice, studies=[])) for job in jobs]
    asked = [
        {key: value for key, value in keys.items() if value not in (None, [], {})} for keys in asked
    ]
    write_whole(out / MARKER, yaml.safe_dump(asked, default_flow_style=None, sort_keys=False))
    write_whole(out / ".gitignore", "# Reports can name samples.\n*\n")
    results, names = [], [study.name for study, _ in studies]
    for number, (study, trials) in enumerate(studies):
        name = study.name if names.count(study.name) == 1 else f"{study.name}-{number + 1}"
        folder = out if len(studies) == 1 else out / name
        results.append(publish(study, trials, workspace.cache / "trials", folder))
    if len(studies) > 1:
        rows = [row for result in results for row in report.results_table(result.evaluation)]
        report.write_csv(out / "results.csv", rows)
        report.write_index(out)
    return results


def _foreign(folder: Path) -> list[Path]:
    return [
        path for path in folder.iterdir() if path.name != ".DS_Store" and path.suffix != ".partial"
    ]


def _check_out(workspace: Workspace, out: Path) -> None:
    """Refuse a folder that belongs to the pipeline, or that holds anything but earlier results."""
    kept = [workspace.root / "data", workspace.root / "models"]
    kept += [workspace.report(name) for name in workspace.options("study")]
    if any(out.is_relative_to(folder) or folder.is_relative_to(out) for folder in kept):
        raise InputError(
            f"out={shown(out)} belongs to the DVC pipeline. Choose another, such as runs/try."
        )
    if out.exists() and not (out / MARKER).exists() and (out.is_file() or any(_foreign(out))):
        raise InputError(f"out={shown(out)} holds other files. Choose a new or empty folder.")
