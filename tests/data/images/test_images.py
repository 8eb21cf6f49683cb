import io
import shutil

import numpy as np
import pytest
from PIL import Image

from biorepro import InputError
from biorepro.data import Hints, ImageSource, Layout
from biorepro.data.bundled._simulate_cells import CELL_TYPES, draw_smear
from biorepro.data.images import _photographs as _images
from biorepro.data.images._pictures import CAPTION, TILE
from biorepro.features import CELL_FEATURES, measure_cell

FOLDERS = {"éosinophile": "eosinophil", "lympho": "lymphocyte", "unlabeled": "monocyte"}


@pytest.fixture
def cells(tmp_path):
    """Three cells in each folder, and among the lymphocytes a broken file and an empty smear."""
    top, rng = tmp_path / "cells", np.random.default_rng(0)
    for folder, kind in FOLDERS.items():
        (top / folder).mkdir(parents=True)
        for name in "a.png", "b.JPG", "c.tiff":
            Image.fromarray(draw_smear(CELL_TYPES[kind], rng)).save(top / folder / name)
    Image.fromarray(draw_smear(None, rng)).save(top / "lympho/ab_empty.png")
    (top / "lympho/broken.jpg").write_bytes(b"\xff\xd8")
    (top / "lympho/Thumbs.db").write_bytes(b"")
    return top


def rows_of(sheet):
    return Image.open(io.BytesIO(sheet)).height / (CAPTION + TILE)


def test_a_folder_per_class_is_read(cells):
    assert ImageSource.accepts(cells)
    data = ImageSource.infer(cells, Hints(), cells.parent).read(cells.parent)
    assert data.class_counts == {"éosinophile": 3, "lympho": 3}
    assert data.X.shape == (9, len(CELL_FEATURES))
    expected = measure_cell(np.asarray(Image.open(cells / "lympho/c.tiff")))
    np.testing.assert_array_equal(data.X[data.names.index("lympho/c.tiff")], expected)
    colour, form = data.layout.views
    assert colour + form == list(range(len(CELL_FEATURES)))
    assert rows_of(data.contact_sheet) == 3


def test_unusable_files_are_named_and_counted(cells):
    empty, broken = ImageSource(path="cells").read(cells.parent).notes
    assert (empty.action, empty.count, broken.action, broken.count) == ("dropped", 1) * 2
    assert "ab_empty.png" in empty.what and "no white cell" in empty.reason
    assert "broken.jpg" in broken.what and "damaged" in broken.reason


def test_an_empty_smear_can_be_kept_with_its_measurements_missing(cells):
    data = ImageSource(path="cells", keep_empty=True).read(cells.parent)
    missing = np.isnan(data.X).all(axis=1)
    assert [data.names[i] for i in np.flatnonzero(missing)] == ["lympho/ab_empty.png"]
    assert any(note.action == "flagged" and "ab_empty" in note.what for note in data.notes)


def test_new_images_without_a_cell_get_no_prediction(cells):
    source = ImageSource(path="cells", keep_empty=True)
    data = source.read(cells.parent)
    new = source.read_new(cells / "lympho", data.layout)
    assert [new.names[i] for i in new.unreadable] == ["ab_empty.png", "broken.jpg"]
    np.testing.assert_array_equal(new.X[0], data.X[data.names.index("lympho/a.png")])


def test_a_model_of_other_measurements_is_refused(cells):
    with pytest.raises(InputError, match="other cell measurements"):
        ImageSource(path="cells").read_new(cells, Layout(features=["area"]))


def test_workers_change_nothing(cells, monkeypatch):
    monkeypatch.setattr(_images, "FILES_PER_WORKER", 2)
    one, two = (ImageSource(path="cells").read(cells.parent, n_jobs=n) for n in (1, 2))
    assert one.X.tobytes() == two.X.tobytes()
    assert (one.notes, one.contact_sheet) == (two.notes, two.contact_sheet)


def test_the_contact_sheet_shows_no_test_image(cells):
    shutil.copytree(cells / "unlabeled", cells.parent / "held/lympho")
    plain = ImageSource(path="cells").read(cells.parent)
    with_test = ImageSource(path="cells", test="held").read(cells.parent)
    assert sum(with_test.test) == 3
    assert with_test.contact_sheet == plain.contact_sheet
