"""`biorepro track`, the last stage: log to MLflow, and tell the user what came out."""

from pathlib import Path

from biorepro._errors import InputError, some
from biorepro._files import shown
from biorepro.report import write_index
from biorepro.workflow._workspace import Workspace, load_yaml
from biorepro.workflow.cache._usage import prune
from biorepro.workflow.pipeline._summary import Summary
from biorepro.workflow.tracking._tracking import track
from biorepro.workflow.upkeep._outputs import has_old_pipeline


def finish() -> None:
    """Log this pipeline's results, print a line for each study, and fail if any part did."""
    workspace = Workspace.find()
    summaries = {}
    for name in load_yaml(workspace.params)["studies"] or []:
        if not (summary := Summary.read(workspace, name)):
            raise InputError(f'Study "{name}" has no results yet. Run `dvc repro`.')
        summaries[name] = summary
    if not summaries:
        return
    reports = workspace.root / "reports"
    for page in write_index(reports):
        print(f"biorepro did not write {shown(page)}, so it is left as it is.")
    track(workspace, [summary.delivery for summary in summaries.values() if summary.delivery])
    prune(workspace)

    print("\nHeld-out scores (95% interval)")
    print_table([_line(name, summary) for name, summary in summaries.items()])
    print()
    point_to(reports)
    if has_old_pipeline(workspace):
        print("dvc.yaml is from an earlier version. Bring it up to date with `biorepro init`.")
    errors = [f'Study "{name}" failed. {s.error}' for name, s in summaries.items() if s.error]
    failures = {
        f"{name}: {setting}": text
        for name, summary in summaries.items()
        for setting, text in summary.failures.items()
    }
    if failures:
        errors.append(failures_text(failures))
    if errors:
        raise InputError("\n".join(errors))


def print_table(rows: list[list[str]]) -> None:
    """Print rows of text in aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for cells in rows:
        padded = [cell.ljust(width) for cell, width in zip(cells, widths, strict=True)]
        print("  ".join(padded).rstrip())


def point_to(folder: Path) -> None:
    """Say where to look next."""
    print(f"Open {shown(folder / 'index.html')}, or compare runs with `biorepro ui`.")


def failures_text(failures: dict[str, str]) -> str:
    """Name the settings that failed, with the first one's error."""
    count = "1 setting" if len(failures) == 1 else f"{len(failures)} settings"
    return (
        f"{count} failed, and any others are reported: {some(failures)}.\n"
        f"The first error: {next(iter(failures.values()))}"
    )


def _line(name: str, summary: Summary) -> list[str]:
    if not summary.delivery:
        return [name, "failed: any report of it is from an earlier run"]
    return [f"{name} (simulated)" if summary.simulated else name, summary.delivery.headline or "-"]
