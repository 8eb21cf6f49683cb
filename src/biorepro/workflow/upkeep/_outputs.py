"""Tell what the pipeline wrote from what a user put in its way."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path

from biorepro._errors import InputError, some
from biorepro._files import RECEIPT, adopt, files_in, own_files, shown
from biorepro.report import REPORT_FILES
from biorepro.workflow._workspace import Workspace

FAILURE = "stage.error"  # in place of a stage's results, when it failed
# The files of each step in data/. They have no receipt, since they can be large and many.
STEP_FILES = {
    "fetched": r"digest\.txt",
    "prepared": r"key\.txt|X\.npy|dataset\.json|outlines\.jpg",
    "trials": r"[0-9a-f]{20}\.(npz|error)",
}
# Version 0.1.0 wrote no receipts, so its results are known by their content.
OLD_MODEL = "auto.skops"
OLD_REPORT = (
    *("index.html", "README.md", "data.json", "metrics.json", "confusion.json"),
    *("results.csv", "comparisons.csv", "features.csv", "confusion.csv", "scores.csv"),
)


def output_folders(workspace: Workspace, study: str) -> list[Path]:
    """List the folders that the pipeline fills for a study."""
    steps = [workspace.data(step, study) for step in STEP_FILES]
    return [*steps, workspace.model(study).parent, workspace.report(study)]


def own_outputs(workspace: Workspace, study: str) -> list[Path]:
    """List the files that the pipeline wrote for a study, and that nobody has changed."""
    models, report = workspace.model(study).parent, workspace.report(study)
    _adopt_old_model(models)
    _adopt_report(workspace, report)
    found = [path for step in STEP_FILES for path in _step_files(workspace.data(step, study))]
    return [*found, *own_files(models), *own_files(report)]


def check_outputs(workspace: Workspace, study: str) -> None:
    """Refuse a study if one of its stages, or DVC before it, would remove a user's file."""
    places = [workspace.data(step, study) for step in STEP_FILES]
    places += [workspace.report(study) / name for name in REPORT_FILES]
    places.append(workspace.model(study))
    present = {path for place in places for path in files_in(place)}
    if foreign := sorted(present - set(own_outputs(workspace, study))):
        raise InputError(
            f'The results of study "{study}" would replace what biorepro did not write, or what '
            f"was edited since: {some(map(shown, foreign))}.\n"
            "Move that elsewhere, or give the study another name."
        )


def check_data_place(workspace: Workspace, study: str, data: Iterable[Path]) -> None:
    """Refuse data that lies where biorepro clears up, or that a study's results would land in."""
    scratch = [workspace.cache, workspace.root / ".settings", workspace.root / ".runs"]
    for path in data:
        for folder in [*output_folders(workspace, study), *scratch]:
            mine, ours = path.resolve(), folder.resolve()
            if mine.is_relative_to(ours) or ours.is_relative_to(mine):
                raise InputError(
                    f'Study "{study}" cannot have its data in {shown(path)}, because biorepro '
                    f"writes to {shown(folder)}. Move the data to a folder of its own, such as "
                    f"data/raw/{study}."
                )


def clear_step(folder: Path) -> Path:
    """Remove an earlier run's files from a study's folder in data/."""
    for path in sorted(_step_files(folder), key=lambda path: path.name == "key.txt"):
        path.unlink()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def old_report_files(folder: Path) -> list[Path]:
    """List the files of a report that has no receipt, if the folder holds one."""
    try:
        about = json.loads((folder / "data.json").read_bytes())
        page = (folder / "index.html").read_bytes()
    except (OSError, ValueError):
        return []
    if not (isinstance(about, dict) and about.keys() >= {"study", "audits", "data_hash"}):
        return []
    figures = [name.decode() for name in re.findall(rb'href="(figures/[\w-]+\.svg)"', page)]
    return [folder / name for name in (*OLD_REPORT, *figures) if (folder / name).is_file()]


def dvc_object(workspace: Workspace, md5: str) -> Path:
    """Give the place of a file in DVC's cache."""
    return workspace.root / ".dvc" / "cache" / "files" / "md5" / md5[:2] / md5[2:]


def _step_files(folder: Path) -> list[Path]:
    step = folder.parent.name
    files = [path for path in files_in(folder) if path.parent == folder]
    # X.npy is a common name. It is ours only beside the key, which is written first.
    keyed = step != "prepared" or (folder / "key.txt").exists()
    return [
        path
        for path in files
        if path.name == FAILURE or (keyed and re.fullmatch(STEP_FILES[step], path.name))
    ]


def _adopt_old_model(folder: Path) -> None:
    model = folder / OLD_MODEL
    if model.is_file() and b"biorepro.methods._auto" in model.read_bytes():
        adopt(folder, [model])


def _adopt_report(workspace: Workspace, folder: Path) -> None:
    """Vouch for files that DVC checked out, and for a report from before there were receipts."""

    def in_dvc_cache(path: Path) -> bool:
        md5 = hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest()
        return dvc_object(workspace, md5).exists()

    present = {path for name in REPORT_FILES for path in files_in(folder / name) if path.exists()}
    known = list(filter(in_dvc_cache, present - set(own_files(folder))))
    if not known and not (folder / RECEIPT).exists():
        known = old_report_files(folder)
    adopt(folder, known)
