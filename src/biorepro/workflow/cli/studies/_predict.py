"""`biorepro predict` and `biorepro export`: use a model, from a study or from a file."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from biorepro import model as models
from biorepro._errors import InputError
from biorepro._files import (
    check_file,
    check_folder,
    hide_from_git,
    replacing,
    shown,
    write_own,
    write_whole,
)
from biorepro.data import as_input
from biorepro.data.folders._zips import on_disk
from biorepro.model import Model, load_model
from biorepro.model._patients import UNKNOWN
from biorepro.model._predictions import Predictions
from biorepro.report import csv_bytes
from biorepro.workflow._workspace import Workspace
lazy from biorepro.data.images._pictures import mark_up
lazy from biorepro.workflow.cache._models import final_fit, open_saved
lazy from biorepro.workflow.upkeep._git import keep_out_of_git

SPREADSHEETS = (".xlsx", ".xls", ".ods")


def predict(name: str, path: Path, out: Path, method: str | None, **options: Any) -> None:
    """Write each sample's class and probabilities, and mark those that should not be trusted."""
    as_input(path)
    if out.suffix.lower() in SPREADSHEETS:
        raise InputError("Predictions are CSV, which spreadsheets open. End --out in .csv.")
    if out.exists() and path.exists() and out.samefile(path):
        raise InputError(f"{out} is the input, and would be overwritten. Choose another --out.")
    check_file(out)
    pictures = out.with_name(f"{out.stem}_images")
    if options["all_cells"]:
        check_outside(pictures, path)  # or the next run would count the marked-up cells too
        check_folder(pictures)

    found = models.predict(open_model(name, method, may_fit=True), path, n_jobs=-1, **options)
    if workspace := _workspace_of(name):
        keep_out_of_git(workspace, [out])
    write_own(out, csv_bytes(found.rows))
    print("\n".join(found.notes))
    print(f"Wrote {shown(out)}")
    if options["all_cells"]:
        _mark_up(found, on_disk(path), pictures)
        print(f"The marked-up images are in {shown(pictures)}")


def export(name: str, out: Path, method: str | None) -> None:
    """Save a study's model as a file that needs no workspace, and that nothing replaces."""
    workspace = Workspace.find()
    if any(
        out.resolve().is_relative_to(workspace.root / top) for top in ("models", "data", ".cache")
    ):
        raise InputError(f"{shown(out)} is in a folder of the pipeline. Choose another --out.")
    model = open_saved(workspace, name) if method in (None, "auto") else None
    if model is None:
        fit = final_fit(workspace, name, method or "auto")
        model = fit.fit()
        model.to_bytes()  # refuse a model that holds rows before its trials are run
        model = fit.with_scores(model)
    model.save(out)
    print(f"Wrote {shown(out)}: {model.origin.title}, model {model.hash}.")


def open_model(name: str, method: str | None, *, may_fit: bool) -> Model:
    """Open a model file, or a study's saved model. A method that is not saved is fitted."""
    if not (workspace := _workspace_of(name)):
        if method:
            raise InputError("A model file holds one method. Leave out --method.")
        return load_model(name)
    if method in (None, "auto") and (model := open_saved(workspace, name)):
        return model
    if not may_fit:
        raise InputError(f'Study "{name}" has no model yet. Run `dvc repro`.')
    fit = final_fit(workspace, name, method or "auto")
    print(f"No {fit.order.setting.title} model is saved, so one is fitted now, and not kept.")
    return fit.fit()


def check_outside(out: Path, data: Path) -> None:
    """Refuse to write where the next reading of the data would find it."""
    if out.resolve().is_relative_to(data.resolve()):
        raise InputError(f"{shown(out)} is inside the data. Give --out a place elsewhere.")


def _workspace_of(name: str) -> Workspace | None:
    """Give the workspace in which a name may be a study's. That has no dot or slash."""
    if Path(name).is_file() or Path(name).stem != name:
        return None
    try:
        return Workspace.find()
    except InputError:
        return None


def _mark_up(found: Predictions, images: Path, out: Path) -> None:
    """Write each image again, with a numbered box around each of its cells."""
    boxes, labels = defaultdict(list), defaultdict(list)
    for row, cell in enumerate(found.samples):
        if cell["x"] is None:
            continue
        file, counted_as = cell["file"], cell["predicted"]
        if row in found.unknown:
            counted_as = UNKNOWN
        elif cell["warning"]:
            counted_as += "?"
        boxes[file].append((cell["x"], cell["y"], cell["width"], cell["height"]))
        labels[file].append(f"{len(boxes[file])} {counted_as}")
    folder = images if images.is_dir() else images.parent
    with replacing(out) as fresh:
        hide_from_git(fresh)
        for file in boxes:
            name = file if file.endswith(".jpg") else f"{file}.jpg"
            write_whole(fresh / name, mark_up(folder / file, boxes[file], labels[file]))
