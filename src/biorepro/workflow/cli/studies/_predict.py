"""`biorepro predict` and `biorepro export`: use a model, from a study or from a file."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from biorepro import model as models
from biorepro._errors import InputError
from biorepro._files import check_file, check_folder, replacing, shown, write_own, write_whole
from biorepro.data import as_input
from biorepro.model import Model, load_model
from biorepro.report import csv_bytes
from biorepro.workflow._workspace import Workspace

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
        check_folder(pictures)

    found = models.predict(open_model(name, method, may_fit=True), path, n_jobs=-1, **options)
    if _names_study(name):
        from biorepro.workflow.upkeep._git import keep_out_of_git

        keep_out_of_git(Workspace.find(), [out])
    write_own(out, csv_bytes(found.rows))
    print("\n".join(found.notes))
    print(f"Wrote {shown(out)}")
    if options["all_cells"]:
        _mark_up(found.samples, path if path.is_dir() else path.parent, pictures)
        print(f"The marked-up images are in {shown(pictures)}")


def export(name: str, out: Path, method: str | None) -> None:
    """Save a study's model as a file that needs no workspace, and that nothing replaces."""
    from biorepro.workflow.cache._models import final_fit, open_saved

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
    if not _names_study(name):
        if method:
            raise InputError("A model file holds one method. Leave out --method.")
        return load_model(name)
    from biorepro.workflow.cache._models import final_fit, open_saved

    workspace = Workspace.find()
    if method in (None, "auto") and (model := open_saved(workspace, name)):
        return model
    if not may_fit:
        raise InputError(f'Study "{name}" has no model yet. Run `dvc repro`.')
    fit = final_fit(workspace, name, method or "auto")
    print(f"No {fit.order.setting.title} model is saved, so one is fitted now, and not kept.")
    return fit.fit()


def _names_study(name: str) -> bool:
    """A study's name has no dot or slash, and is no file."""
    return not Path(name).is_file() and Path(name).stem == name


def _mark_up(cells: list[dict[str, Any]], folder: Path, out: Path) -> None:
    """Write each image again, with a numbered box around each of its cells."""
    from biorepro.data.images._pictures import mark_up

    by_file = defaultdict(list)
    for cell in cells:
        if cell["x"] is not None:
            by_file[cell["file"]].append(cell)
    with replacing(out) as fresh:
        for file, own in by_file.items():
            boxes = [(cell["x"], cell["y"], cell["width"], cell["height"]) for cell in own]
            labels = [
                f"{number} {cell['predicted'] or ''}{'?' if cell['warning'] else ''}"
                for number, cell in enumerate(own, 1)
            ]
            write_whole(fresh / f"{file}.jpg", mark_up(folder / file, boxes, labels))
