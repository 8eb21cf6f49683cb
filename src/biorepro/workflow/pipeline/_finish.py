"""`biorepro track`, the last stage: log to MLflow, and tell the user what came out."""

import json
from pathlib import Path

import yaml

from biorepro._errors import InputError, some
from biorepro._files import shown
from biorepro.report import write_index
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.tracking._tracking import track


def finish() -> None:
    """Log this pipeline's results, print a line for each study, and fail if any setting did."""
    workspace = Workspace.find()
    studies = {}
    for name in yaml.safe_load(workspace.params.read_bytes())["studies"]:
        path = workspace.runs(name)
        if not path.exists():
            raise InputError(f'Study "{name}" has no results yet. Run `dvc repro`.')
        studies[name] = json.loads(path.read_bytes())
    if not studies:
        return
    write_index(workspace.root / "reports")
    track(workspace, [record for runs in studies.values() for record in runs["records"]])
    lines = [runs["headline"] for runs in studies.values()]
    table = [list(lines[0]), *(list(line.values()) for line in lines)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    print("\nAccuracy under the strict protocol (95% interval)")
    for cells in table:
        print(
            "  ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True)).rstrip()
        )
    print()
    point_to(workspace.root / "reports")
    raise_failures(
        {f"{name}: {k}": v for name, runs in studies.items() for k, v in runs["failures"].items()}
    )


def point_to(folder: Path) -> None:
    """Say where to look next."""
    print(f"Open {shown(folder / 'index.html')}, or compare runs with `biorepro ui`.")


def raise_failures(failures: dict[str, str]) -> None:
    """End a command with an error that names the settings which failed."""
    if failures:
        count = f"{len(failures)} setting{'s' * (len(failures) > 1)}"
        raise InputError(
            f"{count} failed, and any others are reported: {some(failures)}.\n"
            f"The first error: {next(iter(failures.values()))}"
        )
