"""`biorepro remove`: a study, and all that was derived from it. Never its raw data."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from biorepro._errors import InputError, some, suggest
from biorepro._files import RECEIPT, files_in, own_files, shown
from biorepro.report import write_index
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cache._usage import erase
from biorepro.workflow.tracking._tracking import forget
from biorepro.workflow.upkeep._outputs import (
    adopt_old_run,
    output_folders,
    own_outputs,
    studies_run_into,
)
from biorepro.workflow.upkeep._studies import data_paths, unlist_study


def remove(name: str) -> None:
    """Delete a study's file, results, model, caches and runs. What a user wrote there stays."""
    workspace = Workspace.find()
    # A study whose file was deleted by hand still has results to remove.
    known = {*workspace.options("study"), *(p.name for p in workspace.root.glob("data/fetched/*"))}
    if name not in known:
        raise InputError(f'There is no study "{name}". {suggest(name, known)}')
    data = [path.resolve() for path in data_paths(workspace, name)]
    folders, files = output_folders(workspace, name), own_outputs(workspace, name)
    for sweep in workspace.root.glob("runs/**/"):
        if name in (studies := studies_run_into(sweep)):
            adopt_old_run(sweep)
            # A sweep over several studies has a folder for each, numbered if the name repeats.
            pattern = rf"{re.escape(name)}(-\d+)?"
            parts = [path for path in sweep.iterdir() if re.fullmatch(pattern, path.name)]
            parts = [sweep] if studies == {name} else parts
            files += [path for path in own_files(sweep) if any(map(path.is_relative_to, parts))]
            folders += parts
    for pipeline in workspace.pipelines:
        folders.append(pipeline / ".settings" / name)
        files += [*folders[-1].glob("*.json"), pipeline / ".runs" / f"{name}.json"]

    forget(workspace, name)
    erase(workspace, name)
    unlist_study(workspace, name)
    for path in files:
        if not any(path.resolve().is_relative_to(place) for place in data):
            path.unlink(missing_ok=True)
    for folder in folders:
        _remove_if_empty(folder)
    workspace.option_file("study", name).unlink(missing_ok=True)
    if (workspace.root / "reports").is_dir():
        write_index(workspace.root / "reports")

    print(f'Removed study "{name}", with its results, model, caches and runs.')
    if kept := [*data, *(path for folder in folders for path in files_in(folder))]:
        print(f"Your own files stay: {some(map(shown, dict.fromkeys(kept)))}.")
    print("So does what you exported, wrote outside runs/, or pushed to git or a DVC remote.")


def _remove_if_empty(folder: Path) -> None:
    if folder.is_dir():
        (folder / RECEIPT).unlink(missing_ok=True)
        for unfinished in folder.glob(".*.partial/"):
            shutil.rmtree(unfinished)
        for path in [*sorted(folder.rglob("*/"), reverse=True), folder]:
            with suppress(OSError):
                path.rmdir()
