import io
import shutil
from collections import Counter

import cv2
import numpy as np
import pytest
from PIL import Image

from biorepro import InputError
from biorepro.data import Hints, ImageSource, Layout
from biorepro.data.bundled._simulate_cells import CELL_TYPES, draw_smear
from biorepro.data.images import _photographs as _images
from biorepro.data.images._pictures import CAPTION, CELL_COLOUR, TILE, mark_up
from biorepro.data.images._source import BOX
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


@pytest.fixture
def study(cells):
    source = ImageSource(path="cells")
    return source, source.read(cells.parent)


@pytest.fixture
def fields(tmp_path):
    """An image of two cells side by side, and one of none."""
    rng, folder = np.random.default_rng(1), tmp_path / "fields"
    folder.mkdir()
    left, right = (draw_smear(CELL_TYPES["lymphocyte"], np.random.default_rng(1)) for _ in "lr")
    Image.fromarray(np.hstack([left, right])).save(folder / "both.png")
    Image.fromarray(draw_smear(None, rng)).save(folder / "none.png")
    return folder


def test_a_second_cell_is_a_warning(study, fields):
    source, data = study
    assert "more than one white cell" in source.read_new(fields, data.layout).doubts[0]


def test_each_cell_of_a_field_belongs_to_the_patient_in_the_sheet(study, fields, tmp_path):
    source, data = study
    (tmp_path / "s.csv").write_text("file,patient\nboth.png,X\nnone.png,Y\n")
    new = source.read_new(fields, data.layout, sheet=str(tmp_path / "s.csv"), all_cells=True)
    assert source.patients_of(new) == ["X", "X", "Y"]


def test_every_cell_can_have_a_row_and_a_box(study, fields):
    source, data = study
    new = source.read_new(fields, data.layout, all_cells=True)
    assert new.names == ["both.png#1", "both.png#2", "none.png"]
    assert new.metadata["file"] == ["both.png", "both.png", "none.png"]
    assert (list(new.unreadable), new.doubts) == ([2], {})
    boxes = [tuple(int(new.metadata[key][row]) for key in BOX) for row in (0, 1)]
    assert abs(boxes[0][0] - boxes[1][0]) == pytest.approx(160, abs=2)
    marked = Image.open(io.BytesIO(mark_up(fields / "both.png", boxes, ["lympho", "é"])))
    x, y, _, height = boxes[0]
    assert marked.getpixel((x, y + height // 2)) == pytest.approx(CELL_COLOUR, abs=70)


def test_a_crop_without_red_cells_takes_the_studys_scale_and_says_so(study, tmp_path):
    source, data = study
    image = np.full((50, 50, 3), 230, np.uint8)
    cv2.circle(image, (25, 25), 12, (90, 50, 170), cv2.FILLED)
    Image.fromarray(image).save(tmp_path / "tight.png")
    new = source.read_new(tmp_path / "tight.png", data.layout)
    assert "no red cell gives the scale" in new.doubts[0]
    size = new.X[0, CELL_FEATURES.index("nucleus_size")] * data.layout.recipe["ruler"]
    assert size == pytest.approx(np.pi**0.5 * 12, rel=0.1)
    layout, X = source.read_laboratory(tmp_path / "tight.png", data.layout)
    assert len(X) == 1 and not source.read_new(tmp_path / "tight.png", layout).doubts


def test_a_model_of_format_1_gets_sizes_relative_to_the_frame(study, cells):
    source, data = study
    layout = Layout(features=data.layout.features)
    assert (
        source.read_new(cells / "lympho/a.png", layout).X[0, CELL_FEATURES.index("cell_size")] < 0.4
    )
    with pytest.raises(InputError, match="leave out --all-cells"):
        source.read_new(cells, layout, all_cells=True)
    with pytest.raises(InputError, match="scale of cell sizes is damaged"):
        source.read_new(cells, Layout(features=layout.features, recipe={"ruler": 0}))


def test_pictures_mark_a_poor_outline(study, cells):
    names = ["lympho/a.png", "lympho/ab_empty.png", "lympho/broken.jpg", "gone.png"]
    pictures = study[0].pictures(cells.parent, names)
    assert {name: p.poor for name, p in pictures.items()} == {names[0]: False, names[1]: True}
    assert Image.open(io.BytesIO(pictures[names[0]].jpeg)).format == "JPEG"


def test_sizes_and_cameras_are_batches_where_they_differ(study, cells):
    assert study[1].batches == {}
    tags = Image.Exif()
    tags[272] = "C1"
    for path in (cells / "éosinophile").iterdir():
        Image.open(path).resize((320, 240)).save(path, exif=tags)
    data = ImageSource(path="cells").read(cells.parent)
    assert Counter(data.batches["camera"]) == {"C1": 3, "not recorded": 6}
    assert Counter(data.batches["image size"]) == {"320 x 240": 3, "160 x 120": 6}
