"""Tell what the pipeline wrote from what a user put in its way."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path

import yaml

from biorepro._errors import InputError, some
from biorepro._files import HIDING, RECEIPT, adopt, files_in, own_files, shown
from biorepro.report import REPORT_FILES
from biorepro.workflow._workspace import Workspace, load_yaml

FAILURE = "stage.error"  # in place of a stage's results, when it failed
FORMULA = "panel.formula"  # beside a study's trials
RUN_FILE = "run.yaml"  # the jobs behind a folder of `biorepro run`
# The files of each step in data/. They have no receipt, since they can be large and many.
STEP_FILES = {
    "fetched": r"digest\.txt",
    "prepared": r"key\.txt|X\.npy|dataset\.json|outlines\.jpg",
    "trials": r"[0-9a-f]{20}\.(npz|error)|panel\.formula",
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


def has_old_pipeline(workspace: Workspace) -> bool:
    """Tell whether dvc.yaml is from before reports had receipts, and so declares too few files."""
    pipeline = workspace.params.with_name("dvc.yaml")
    return pipeline.exists() and RECEIPT.encode() not in pipeline.read_bytes()


def clear_step(folder: Path) -> Path:
    """Remove an earlier run's files from a study's folder in data/."""
    for path in sorted(_step_files(folder), key=lambda path: path.name == "key.txt"):
        path.unlink()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def studies_run_into(folder: Path) -> set[str]:
    """Name the studies whose results `biorepro run` wrote into a folder, if it did."""
    try:
        if (folder / ".gitignore").read_text(encoding="utf-8") != HIDING:
            return set()
        return {job["study"] for job in load_yaml(folder / RUN_FILE)}
    except OSError, ValueError, yaml.YAMLError, TypeError, KeyError:
        return set()


def adopt_old_run(folder: Path) -> None:
    """Give a receipt to results that `biorepro run` wrote before there were receipts."""
    if studies_run_into(folder) and not (folder / RECEIPT).exists():
        reports = [path for place in (folder, *folder.glob("*/")) for path in _old_report(place)]
        named = [folder / name for name in (RUN_FILE, ".gitignore", "results.csv", "index.html")]
        adopt(folder, [*reports, *filter(Path.exists, named)])


def _old_report(folder: Path) -> list[Path]:
    """List the files of a report that has no receipt, if the folder holds one."""
    try:
        about = json.loads((folder / "data.json").read_bytes())
        page = (folder / "index.html").read_bytes()
    except OSError, ValueError:
        return []
    if not (isinstance(about, dict) and about.keys() >= {"study", "audits", "data_hash"}):
        return []
    figures = [name.decode() for name in re.findall(rb'href="(figures/[\w-]+\.svg)"', page)]
    return [folder / name for name in (*OLD_REPORT, *figures) if (folder / name).is_file()]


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
        return workspace.dvc_object(md5).exists()

    present = {path for name in REPORT_FILES for path in files_in(folder / name) if path.exists()}
    known = list(filter(in_dvc_cache, present - set(own_files(folder))))
    if folder / "data.json" not in known and not (folder / RECEIPT).exists():
        known += _old_report(folder)
    adopt(folder, known)
