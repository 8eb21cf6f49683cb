"""`biorepro verify`: run the paper studies again, and compare with the committed results."""

import csv
import shutil
from dataclasses import replace
from pathlib import Path

from biorepro._errors import InputError, some
from biorepro._files import shown
from biorepro.evaluation import Setting
from biorepro.study import Choice, Job
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cli.workspace._run import run_jobs
from biorepro.workflow.config._compose import checked, compose_study, read_yaml

KEY = (*Setting.KEY[:-1], "task")  # whatever the seed
SCORES = ("accuracy", "balanced_accuracy")


def verify(studies: list[str], tolerance: float) -> None:
    """Fail unless every row is there, on as many samples, with scores within the tolerance."""
    # An empty cache of its own, or the committed results would only be compared with themselves.
    workspace = replace(Workspace.find(), cache_name=".cache/verify")
    shutil.rmtree(workspace.cache, ignore_errors=True)
    params = workspace.root / "pipelines" / "papers" / "params.yaml"
    params = params if params.exists() else workspace.params
    choice, problems = checked(Choice, read_yaml(params), shown(params)), []
    for name in studies or choice.studies:
        job = Job(compose_study(workspace, name), choice)
        out = workspace.root / "runs" / "verify" / name
        if not (committed := workspace.report(name) / "results.csv").exists():
            raise InputError(f"There is no {shown(committed)} to compare with.")
        run_jobs(workspace, [job], out, [])
        old, new = _read_rows(committed), _read_rows(out / "results.csv")
        gaps = {
            key: max(abs(float(old[key][c]) - float(new[key][c])) for c in ("n", *SCORES))
            for key in old.keys() & new.keys()
        }
        wrong = sorted(
            (old.keys() ^ new.keys()) | {k for k, gap in gaps.items() if gap > tolerance}
        )
        problems += [f"{name} {key}" for key in wrong]
        largest = max(gaps.values(), default=0)
        print(
            f"{name}: {len(wrong)} of {len(old)} rows differ. The largest gap is {largest:.4f}.",
            flush=True,
        )
    shutil.rmtree(workspace.cache, ignore_errors=True)  # it holds a copy of each study's data
    if problems:
        raise InputError(
            f"Rows are missing or off by more than {tolerance}: {some(problems)}.\n"
            "The new results are in runs/verify."
        )


def _read_rows(path: Path) -> dict[str, dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return {" ".join(row[c] for c in KEY if row[c]): row for row in csv.DictReader(stream)}
