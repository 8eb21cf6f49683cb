"""`biorepro predict` on simulated smears, with a model file and no workspace."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import biorepro
from biorepro.data.bundled._simulate_cells import CELL_TYPES, CellType, draw_smear
from biorepro.workflow.cli._main import main
from biorepro.workflow.cli.studies import _predict

KINDS = ("eosinophil", "lymphocyte")
OTHER_STAIN = (2.6, 1.2, 0.4)  # multiplies the density of red, green and blue


def save(path, *kinds, seed, tint=1.0):
    """Save a field with a cell of each kind, side by side."""
    smears = [draw_smear(CELL_TYPES.get(k, k), np.random.default_rng(seed)) for k in kinds]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray((255 * (np.hstack(smears) / 255) ** tint).astype(np.uint8)).save(path)


def save_classes(folder, n, first_seed, **options):
    for k, kind in enumerate(KINDS):
        for i in range(n):
            save(f"{folder}/{kind}/{k}{i:02}.png", kind, seed=first_seed + n * k + i, **options)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    top = tmp_path_factory.mktemp("cells")
    save_classes(top / "cells", 20, 0)
    biorepro.analyse(top / "cells", independent=True, n_jobs=1, progress=False).save(top / "out")
    return top / "out"


@pytest.fixture
def predict(results, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save("fields/A/1.png", *KINDS, seed=100)
    save("fields/A/2.png", "lymphocyte", seed=101)
    save("fields/B/1.png", "eosinophil", seed=102)

    def call(*arguments, model=results / "auto.model", status=0):
        found = main(["predict", str(model), *arguments])
        printed = "".join(capsys.readouterr())
        assert found == status, printed
        return printed

    return call


@pytest.mark.parametrize("data", ["fields", "fields.zip"])
def test_every_cell_gets_a_row_and_its_image_is_marked_up(predict, data):
    shutil.make_archive("fields", "zip", "fields")
    predict(data, "--all-cells", "--out", "cells.csv")
    first = pd.read_csv("cells.csv").query("file == 'A/1.png'").sort_values("x")
    assert tuple(first["predicted"]) == KINDS
    assert Image.open("cells_images/A/1.png.jpg").size == Image.open("fields/A/1.png").size
    assert Path("cells_images/.gitignore").read_text().endswith("*\n")


def test_marked_up_images_never_join_the_data(predict):
    assert "inside the data" in predict("fields", "--all-cells", "--out", "fields/c.csv", status=1)


def test_each_folder_gets_a_count(predict):
    assert "Patients: 2 (A, B)" in predict("fields", "--all-cells", "--by-patient")
    counts = pd.read_csv("predictions.csv")
    assert counts.groupby("patient")["count"].sum().to_dict() == {"A": 3, "B": 1}
    assert counts["percent"].between(counts["percent_low"], counts["percent_high"]).all()


def test_a_sheet_says_whose_cells_they_are(predict):
    Path("sheet.csv").write_text("file,patient\nA/1.png,X\nA/2.png,Y\nB/1.png,Y\n")
    predict("fields", "--all-cells", "--by-patient", "--sheet", "sheet.csv")
    counts = pd.read_csv("predictions.csv")
    assert counts.groupby("patient")["count"].sum().to_dict() == {"X": 2, "Y": 2}


def test_a_cell_that_is_counted_as_unknown_is_drawn_so(predict, monkeypatch):
    drawn = []
    monkeypatch.setattr(_predict, "mark_up", lambda _, __, labels: drawn.extend(labels) or b"")
    save("odd.png", CellType(26, 0.3, (4,), (0.7, 0.8, 0.1), 0.4), seed=0)
    predict("odd.png", "--all-cells", "--by-patient")
    assert pd.read_csv("predictions.csv").set_index("class")["count"]["unknown"] == 1
    assert drawn == ["1 unknown"]


def test_another_stain_is_marked_until_the_model_is_adapted_to_it(predict):
    save_classes("pool", 17, 200, tint=OTHER_STAIN)
    save_classes("new", 5, 300, tint=OTHER_STAIN)
    assert "--adapt FOLDER" in predict("new")
    assert pd.read_csv("predictions.csv")["warning"].notna().all()
    assert "Adapted to the 34 cells" in predict("new", "--adapt", "pool")
    found = pd.read_csv("predictions.csv")
    assert list(found["predicted"]) == list(np.repeat(KINDS, 5))
    assert found["warning"].notna().mean() < 0.5


def test_a_folder_of_results_is_told_from_its_model(predict, results):
    shutil.copytree(results, "results")
    assert "Give its model" in predict("fields", model="results", status=1)
    assert "no model file" in predict("fields", model="absent", status=1)
