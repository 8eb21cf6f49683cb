"""`biorepro init`: make a workspace away from the checkout, or bring one up to date."""

from pathlib import Path

lazy from dvc.config import Config

from biorepro._errors import InputError, some
from biorepro._files import shown
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.upkeep._git import start_repository
from biorepro.workflow.upkeep._studies import keep_studies_out_of_git
from biorepro.workflow.upkeep._template import copy_template


def init(folder: Path) -> None:
    """Copy the pipeline and the bundled studies into a folder. What a user wrote there stays."""
    for name, word in (("dvc.yaml", b"biorepro"), ("params.yaml", b"studies")):
        if (folder / name).is_file() and word not in (folder / name).read_bytes():
            raise InputError(
                f"{shown(folder / name)} belongs to another pipeline. Give biorepro a folder of "
                f"its own, as `biorepro init {shown(folder / 'studies')}`."
            )
    had_dvc = (folder / ".dvc" / "config").exists()
    start_repository(folder)
    updated, edited = copy_template(folder)
    if had_dvc:
        _keep_dvc_offline(folder)
    workspace = Workspace(folder.resolve())
    keep_studies_out_of_git(workspace)
    if updated:
        print(f"Brought up to date: {some(updated)}.")
    if edited:
        print(f"Left as you edited it: {some(edited)}. For biorepro's own, delete it and rerun.")
    print(f"The workspace is in {shown(folder)}. There, run `dvc repro` or `biorepro add`.")


def _keep_dvc_offline(folder: Path) -> None:
    with Config(str(folder / ".dvc")).edit() as config:
        config["core"] = {"analytics": False, "check_update": False} | config["core"]
