import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_score

from biorepro import InputError
from biorepro.data.bundled._simulate_cells import CELL_TYPES, draw_smear
from biorepro.features import CELL_FEATURES, measure_cell

GLASS, CYTOPLASM, NUCLEUS = (230, 230, 230), (190, 170, 220), (90, 50, 170)


def draw(lobes=((0, 0),), radius=20, centre=(100, 100), side=200):
    image = np.full((side, side, 3), GLASS, np.uint8)
    cv2.circle(image, centre, 36, CYTOPLASM, cv2.FILLED)
    for lobe in lobes:
        cv2.circle(image, np.add(centre, lobe).tolist(), radius, NUCLEUS, cv2.FILLED)
    return image


def named(image):
    return dict(zip(CELL_FEATURES, measure_cell(image), strict=True))


def smear(name="neutrophil", seed=0):
    return draw_smear(CELL_TYPES.get(name), np.random.default_rng(seed))


def test_a_drawn_cell_has_the_measurements_of_its_drawing():
    cell = named(draw())
    assert len(cell) == 76
    # Optical densities, with the offset of 8 that steadies dark pixels.
    assert cell["nucleus_density_median"] == pytest.approx(np.log(238 / 58), abs=0.01)
    assert cell["cytoplasm_pinkness_median"] == pytest.approx(np.log(198 / 178), abs=0.01)
    assert cell["ring_blueness_median"] == pytest.approx(np.log(228 / 198), abs=0.01)
    assert cell["nucleus_size"] == pytest.approx(np.pi**0.5 * 20 / 20, rel=0.05)
    assert cell["cell_size"] == pytest.approx(np.pi**0.5 * 36 / 20, rel=0.05)
    assert cell["nucleus_compactness"] == pytest.approx(1, abs=0.02)


def test_all_lobes_belong_to_the_nucleus():
    cell = named(draw(lobes=[(-17, -10), (17, -10), (0, 19)], radius=12))
    assert cell["nucleus_size"] == pytest.approx((3 * np.pi) ** 0.5 * 12 / 20, rel=0.08)
    assert cell["nucleus_roundness"] < 0.4


def test_of_two_cells_the_middle_one_is_measured():
    image = np.minimum(
        draw(centre=(150, 150), side=300), draw(radius=24, centre=(45, 45), side=300)
    )
    assert named(image)["nucleus_size"] == pytest.approx(np.pi**0.5 * 20 / 30, rel=0.05)


def test_a_dark_platelet_does_not_hide_a_pale_nucleus():
    image = cv2.circle(draw(), (170, 30), 6, (20, 0, 160), cv2.FILLED)
    assert named(image)["nucleus_size"] == pytest.approx(np.pi**0.5 * 20 / 20, rel=0.05)


def test_a_lone_cell_is_not_taken_for_a_platelet():
    assert named(draw(side=600))["nucleus_size"] == pytest.approx(np.pi**0.5 * 20 / 60, rel=0.05)


def test_a_small_cell_in_a_wide_field_is_found():
    image = np.tile(smear(None), (8, 8, 1))
    image[120:240, 160:320] = smear(seed=0)
    assert named(image)["nucleus_size"] == pytest.approx(named(smear())["nucleus_size"], rel=0.15)


def rotate(image):
    turn = cv2.getRotationMatrix2D((80, 60), 25, 1)
    return cv2.warpAffine(image, turn, (160, 120), flags=cv2.INTER_CUBIC)


@pytest.mark.parametrize(
    "change",
    [
        lambda image: cv2.resize(image, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC),
        lambda image: cv2.resize(image, None, fx=11, fy=11, interpolation=cv2.INTER_CUBIC),
        lambda image: image[::-1],
        lambda image: (image * (0.9, 0.8, 0.7)).astype(np.uint8),
        rotate,
    ],
    ids=["twice", "elevenfold", "flipped", "dim yellow lamp", "black corners"],
)
def test_photographing_a_cell_otherwise_changes_little(change):
    images = [smear(name, seed) for name in CELL_TYPES for seed in range(3)]
    before = np.array([measure_cell(image) for image in images])
    after = np.array([measure_cell(change(image)) for image in images])
    assert np.mean(np.abs(after - before) / before.std(axis=0)) < 0.25


@pytest.mark.parametrize(
    ("image", "reason"),
    [
        (smear(None), "no white cell"),
        (cv2.circle(smear(None), (80, 60), 3, NUCLEUS, cv2.FILLED), "no white cell"),
        (np.zeros((99, 99, 3), np.uint8), "no white cell"),
        (np.full((99, 99, 3), 255, np.uint8), "blank"),
        (draw()[..., [1, 1, 1]], "no colour"),
        (draw()[95:105], "too small"),
    ],
    ids=["red cells", "platelet", "black", "white", "grey", "strip"],
)
def test_an_image_without_a_white_cell_is_refused(image, reason):
    with pytest.raises(InputError, match=reason):
        measure_cell(image)


@pytest.mark.parametrize("image", [draw() / 255, draw()[..., 0]])
def test_other_arrays_are_refused(image):
    with pytest.raises(ValueError, match="Expected a uint8 array"):
        measure_cell(image)


@given(arrays(np.uint8, (5, 5, 3)), st.integers(1, 400), st.integers(1, 400))
def test_any_picture_gives_finite_numbers_or_a_refusal(blocks, width, height):
    image = cv2.resize(blocks, (width, height), interpolation=cv2.INTER_NEAREST)
    try:
        values = measure_cell(image)
    except InputError:
        return
    assert np.isfinite(values).all()


@pytest.mark.slow
@pytest.mark.parametrize("scale", [0.5, 2])
def test_real_cells_are_told_apart_at_any_size(mirror, scale):
    paths = sorted((mirror / "user_files/barcelona_cells").glob("*/*.jpg"))[::2]
    images = (cv2.imread(str(path), cv2.IMREAD_COLOR_RGB) for path in paths)
    X = [measure_cell(cv2.resize(image, None, fx=scale, fy=scale)) for image in images]
    model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    assert cross_val_score(model, X, [path.parent.name for path in paths]).mean() >= 0.97
