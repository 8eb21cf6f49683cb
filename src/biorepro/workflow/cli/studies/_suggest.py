"""`biorepro suggest`: a sheet of the samples to label next, which the study then reads."""

import io
from functools import partial
from pathlib import Path

from biorepro import report
from biorepro._errors import InputError
from biorepro._files import files_in, hide_from_git, shown, write_whole
from biorepro.data import sample_keys
from biorepro.data._label_sheets import CHOSEN, LABEL, SAMPLE
from biorepro.data._source import record_path
from biorepro.study import final_order, suggest_samples
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cache._prepare import make_source, prepare, raw_folder
from biorepro.workflow.cache._trials import instantiate_estimator
from biorepro.workflow.cli.studies._predict import check_outside
from biorepro.workflow.config._compose import compose_study, literal, read_params
from biorepro.workflow.config._table import Catalogue
from biorepro.workflow.upkeep._outputs import check_data_place
from biorepro.workflow.upkeep._studies import yaml_editor

SHEET, GALLERY = "labels.csv", "gallery.html"


def suggest(name: str, n: int, out: Path) -> None:
    """Write the sheet and, for images, a gallery, and name the sheet in the study file."""
    workspace = Workspace.find()
    study, choice = compose_study(workspace, name), read_params(workspace)
    source, base = make_source(study.data, name), raw_folder(workspace, study)
    if files_in(out):
        raise InputError(f"{shown(out)} holds other files. Choose a new or empty folder.")
    check_outside(out, base / source.path)
    check_data_place(workspace, name, [out / SHEET])
    dataset = prepare(workspace, study, choice.n_jobs).dataset
    order = final_order(Catalogue(workspace), study, "auto", choice.seed)
    chosen = suggest_samples(dataset, order, partial(instantiate_estimator, workspace), n)

    keys = sample_keys(dataset.names)
    rows = [{SAMPLE: keys[row], LABEL: "", "why": why} for row, why in chosen.items()]
    hide_from_git(out)
    report.write_csv(out / SHEET, rows)
    advice = f'Fill in the column "{LABEL}" of {shown(out / SHEET)}, save it, and run `dvc repro`.'
    if hasattr(source, "pictures"):
        pictures = source.pictures(base, [dataset.names[row] for row in chosen])
        report.write_gallery(out / GALLERY, f"{name}: cells to label", rows, pictures, note=advice)
        print(f"The cells are shown in {shown(out / GALLERY)}.")
    _list_sheet(workspace, name, [*source.label_sheets, record_path(out / SHEET, base)])
    print(f"Chose {len(rows)} samples. {advice}\nNote that {CHOSEN}.")


def _list_sheet(workspace: Workspace, name: str, sheets: list[str]) -> None:
    """Set `label_sheets` in a study file, and keep its comments."""
    yaml, path, text = yaml_editor(), workspace.option_file("study", name), io.StringIO()
    yaml.preserve_quotes = True
    content = yaml.load(path)
    content.setdefault("data", {})["label_sheets"] = literal(list(dict.fromkeys(sheets)))
    yaml.dump(content, text)
    write_whole(path, text.getvalue())
