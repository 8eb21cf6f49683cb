import csv

import cv2
import numpy as np
import pytest

from biorepro import InputError
from biorepro.features import CELL_FEATURES, measure_cell
from biorepro.features.cells._find import find_cells
from biorepro.features.cells._measure import in_units, measure_in_pixels
from biorepro.features.cells._released import find_released_cell
from biorepro.features.cells._scale import Lengths, Scale

SIZE = CELL_FEATURES.index("nucleus_size")
RELEASED = [1.3020257, 8.44e-05, 0.9721826, 0.125947, 0.1905647, -2.5960538]  # from that version


def centres(smear):
    return [(x + w / 2, y + h / 2) for x, y, w, h in (cell.box for cell in smear.cells)]


@pytest.mark.parametrize(("margin", "zoom"), [(0, 1), (70, 1), (0, 0.5), (50, 3)])
def test_sizes_follow_the_red_cells_and_not_the_frame(draw_field, margin, zoom):
    image = draw_field([(180, 180)])[margin : 360 - margin, margin : 360 - margin]
    image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    assert find_cells(image).ruler == pytest.approx(24 * zoom, rel=0.07)
    assert measure_cell(image)[SIZE] == pytest.approx(np.pi**0.5 * 26 / 24, rel=0.1)


def test_cells_that_touch_are_taken_apart(draw_field):
    places = [(180, 180), (252, 180), (70, 290)]
    np.testing.assert_allclose(centres(find_cells(draw_field(places))), places, atol=5)


def test_a_larger_cell_that_the_edge_cuts_comes_after_the_central_one(draw_field):
    image = np.minimum(draw_field([(180, 180)]), draw_field([(20, 100)], radius=70, red=False))
    central, cut = find_cells(image).cells
    assert (central.is_cut, cut.is_cut) == (False, True)
    assert central.box == pytest.approx((142, 142, 76, 76), abs=6)


def test_a_large_platelet_is_no_white_cell(draw_field):
    with pytest.raises(InputError, match="no white cell"):
        find_cells(draw_field([(180, 180)], radius=16, share=0.9))
    image = np.minimum(
        draw_field([(180, 180)], radius=16, share=0.9), draw_field([(70, 70)], red=False)
    )
    smear = find_cells(image)
    assert smear.of_platelet and len(smear.cells) == 1


def test_a_reddish_nucleus_in_a_smear_without_red_cells_is_outlined():
    image = np.full((120, 120, 3), (250, 250, 130), np.uint8)
    cv2.circle(image, (60, 60), 40, (200, 170, 100), cv2.FILLED)
    cv2.circle(image, (60, 60), 22, (110, 20, 60), cv2.FILLED)
    smear = find_cells(image)
    (cell,) = smear.cells
    radii = [(mask.sum() / np.pi) ** 0.5 * cell.patch.zoom for mask in (cell.nucleus, cell.body)]
    assert smear.ruler is None
    assert radii == pytest.approx([22, 40], abs=1.5)
    assert not cell.is_ragged


def test_without_red_cells_a_crop_is_told_from_a_resizing():
    scale = Scale.fit([Lengths(None, 120, 70), Lengths(None, 120, 60), Lengths(9, 120, 80)])
    assert (scale.red_cells, scale.ruler) == (False, 12)
    assert scale.unit(Lengths(None, 240, 150)) == 24
    assert scale.unit(Lengths(None, 80, 72)) == 12
    assert scale.is_guess(Lengths(None, 80, 72)) and not scale.is_guess(Lengths(None, 116, 72))


def test_format_1_keeps_its_measurements(draw_field):
    smear = find_released_cell(draw_field([(180, 180)]))
    values = in_units(measure_in_pixels(smear.cells[0]), smear.frame)
    assert values[[0, 12, 53, 58, 61, 75]] == pytest.approx(RELEASED, abs=1e-6)
    with pytest.raises(InputError, match="no white cell"):
        find_released_cell(draw_field([(180, 180)], radius=12, share=0.9))


def outline_of(cell, mask, shape):
    zoom = cell.patch.zoom
    x, y = cell.patch.corner + (zoom - 1) / 2
    return cv2.warpAffine(mask * 255, np.array([[zoom, 0, x], [0, zoom, y]]), shape[::-1]) > 127


@pytest.mark.slow
def test_outlines_agree_with_the_experts_masks(mirror):
    dice = []
    for path in sorted((mirror / "smears/jiangxi").glob("*/*.png"))[1::2]:
        cell = find_cells(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)).cells[0]
        drawn = cv2.imread(str(mirror / "smears/jiangxi_masks" / path.name), cv2.IMREAD_GRAYSCALE)
        ours = [outline_of(cell, mask, drawn.shape) for mask in (cell.nucleus, cell.body)]
        pairs = zip(ours, (drawn > 200, drawn > 60), strict=True)
        dice.append([2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in pairs])
    assert (np.mean(dice, axis=0) >= (0.9, 0.88)).all()


@pytest.mark.slow
def test_the_cells_of_real_fields_are_found(mirror):
    folder = mirror / "smears/fields_bccd"
    found = {
        path.name: centres(find_cells(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)))
        for path in (folder / "images").iterdir()
    }
    hits = 0
    for row in csv.DictReader((folder / "boxes.csv").read_text().splitlines()):
        left, top, right, bottom = (int(row[key]) for key in ("xmin", "ymin", "xmax", "ymax"))
        hits += any(left < x < right and top < y < bottom for x, y in found[row["file"]])
    assert hits >= 27
    assert sum(map(len, found.values())) <= hits + 1
