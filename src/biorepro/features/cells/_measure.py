"""Measure the colour, shape and texture of a white cell."""

import re
from itertools import product

import cv2
import numpy as np

from biorepro.features.cells._field import DISK, Cell, outer_contours, pixels_in, ring_around
from biorepro.features.cells._find import find_cells
from biorepro.features.cells._scale import FRAME_RULERS

REGIONS = ("nucleus", "cytoplasm", "ring")
COLOURS = ("density", "pinkness", "blueness", "red_share", "green_share", "blue_share")
LEVELS = ("low", "median", "high")  # the 10th, 50th and 90th percentiles
STATISTICS = (*LEVELS, "spread")
GRAINS = {"fine": 1.6, "coarse": 3.2}  # widths of Gaussians, in patch pixels
DARK_LIMITS = (50, 70, 85)  # in percent of the darkest stain in the cell
MIN_REGION = 20  # pixels; fewer give no steady percentiles
# Small densities that keep a ratio or a logarithm steady where there is next to no stain.
CLEAR_GLASS, FAINT_STAIN, FLAT_TEXTURE = 0.15, 0.05, 0.002

# Left out are the summaries that follow the batch of stain more than the kind of cell, such as the
# hue of the nucleus: a nearest-neighbour method weighs every column alike.
SUMMARIES = (
    *product(["nucleus"], ["density", "blueness", "blue_share"], LEVELS),
    *product(["nucleus"], COLOURS[:4], ["spread"]),
    *product(["cytoplasm"], COLOURS, LEVELS),
    *product(["ring"], COLOURS, ["median", "high"]),
    *product(["ring"], COLOURS[:4], ["spread"]),
)
_KEPT = [list(product(REGIONS, COLOURS, STATISTICS)).index(summary) for summary in SUMMARIES]

COLOUR_FEATURES = (*map("_".join, SUMMARIES), *(f"contrast_{colour}" for colour in COLOURS))
FORM_FEATURES = (
    *(f"nucleus_{name}" for name in ("solidity", "roundness", "compactness", "thickness")),
    "nucleus_to_cell",
    *(f"{part}_size" for part in ("nucleus", "hull", "cytoplasm", "cell")),
    "lobe_width",
    *(f"dark_{measure}_{limit}" for measure in ("share", "size") for limit in DARK_LIMITS),
    "nucleus_stain_mass",
    "cell_stain_mass",
    "chromatin_dispersal",
    *(f"{part}_{grain}_texture" for grain in GRAINS for part in ("nucleus", "cytoplasm")),
)
CELL_FEATURES = COLOUR_FEATURES + FORM_FEATURES
CELL_VIEWS = (range(len(COLOUR_FEATURES)), range(len(COLOUR_FEATURES), len(CELL_FEATURES)))
_IS_SIZE = np.array([bool(re.search("size|width|mass|dispersal", name)) for name in CELL_FEATURES])


def measure_cell(image: np.ndarray) -> np.ndarray:
    """Find the white cell in a photograph of a stained smear, and measure it.

    Parameters
    ----------
    image : uint8 array of shape (height, width, 3)
        Red, green and blue, at any magnification.

    Returns
    -------
    float64 array of shape (76,)
        The measurements named in `CELL_FEATURES`. Sizes are in radii of the image's red cells or,
        if it shows none, in tenths of the image. Of several cells, the middle one is measured.

    Raises
    ------
    InputError
        If the image shows no white cell.

    Notes
    -----
    Livieris et al. (2018) do not say which image features they used. These are our own.

    Examples
    --------
    >>> y, x = np.indices((100, 100))
    >>> image = np.full((100, 100, 3), 230, np.uint8)
    >>> image[np.hypot(x - 50, y - 50) < 30] = 190, 170, 220
    >>> image[np.hypot(x - 50, y - 50) < 15] = 90, 50, 170
    >>> cell = dict(zip(CELL_FEATURES, measure_cell(image)))
    >>> print(f"{cell['nucleus_to_cell']:.1f}")
    0.2
    """
    if image.dtype != np.uint8 or image.shape[2:] != (3,):
        raise ValueError(
            f"Expected a uint8 array of shape (height, width, 3), got {image.dtype} {image.shape}."
        )
    smear = find_cells(image)
    return in_units(measure_in_pixels(smear.cells[0]), smear.ruler or smear.frame / FRAME_RULERS)


def in_units(values: np.ndarray, ruler: float) -> np.ndarray:
    """Turn the sizes among measurements from pixels into multiples of a ruler."""
    return np.where(_IS_SIZE, values / ruler, values)


def measure_in_pixels(cell: Cell) -> np.ndarray:
    """Give the measurements of an outlined cell, with its sizes in the image's pixels."""
    margin: np.ndarray = cv2.dilate(cell.nucleus, DISK[3])
    interior = _first_usable(cv2.erode(cell.body, DISK[5]), cell.body)
    cytoplasm = _first_usable(interior & ~margin, cell.body & ~cell.nucleus, cell.body)
    # The ring needs no outline of the cell, so it holds where pale cytoplasm was missed.
    ring = _first_usable(ring_around(cell.nucleus) & cell.patch.visible, cytoplasm)
    smooth = cv2.GaussianBlur(cell.patch.density, (3, 3), 0.7)
    return np.concatenate(
        [
            _colour(smooth, [cell.nucleus, cytoplasm, ring]),
            _shape(cell),
            _stain(cell, smooth[..., 0], interior),
            _texture(cell, cytoplasm),
        ],
        dtype=np.float64,
    )


def _first_usable(*masks: np.ndarray) -> np.ndarray:
    """Choose the first mask with enough pixels. A lymphocyte may show next to no cytoplasm."""
    return next((mask for mask in masks if cv2.countNonZero(mask) >= MIN_REGION), masks[-1])


def _colour(density: np.ndarray, regions: list[np.ndarray]) -> np.ndarray:
    """Summarise each of `COLOURS` in each region, then set the cytoplasm against the nucleus."""
    percentiles = []
    for mask in regions:
        red, green, blue = pixels_in(density, mask).T.copy()
        total = np.maximum(red + green + blue, 0) + CLEAR_GLASS
        colours = np.sort(
            [green, green - red, red - blue, red / total, green / total, blue / total]
        )
        percentiles.append(colours.take([len(red) * tenth // 10 for tenth in (1, 5, 9)], axis=1))
    low, median, high = np.transpose(percentiles, (2, 0, 1))
    nucleus, cytoplasm, _ = median
    contrast = [*cytoplasm[:3] / (abs(nucleus[0]) + FAINT_STAIN), *(cytoplasm - nucleus)[3:]]
    return np.append(np.dstack([low, median, high, high - low]).take(_KEPT), contrast)


def _shape(cell: Cell) -> list[float]:
    """Describe how lobed the nucleus is, how much of the cell it fills, and their sizes."""
    area, cell_area = cv2.countNonZero(cell.nucleus), cv2.countNonZero(cell.body)
    lobes = outer_contours(cell.nucleus)
    hull = cv2.convexHull(np.concatenate(lobes))
    # A contour runs through the centres of the edge pixels, half a pixel inside the region.
    hull_area = cv2.contourArea(hull) + cv2.arcLength(hull, True) / 2 + 1
    perimeter = sum(cv2.arcLength(lobe, True) + np.pi for lobe in lobes)
    moments = cv2.moments(cell.nucleus, True)
    depth = cv2.distanceTransform(cell.nucleus, cv2.DIST_L2, 3)
    return [
        area / hull_area,
        4 * np.pi * area / perimeter**2,
        area**2 / (2 * np.pi * (moments["mu20"] + moments["mu02"]) + area),
        cv2.mean(depth, cell.nucleus)[0] / (area / np.pi) ** 0.5,
        area / cell_area,
        *(part**0.5 * cell.patch.zoom for part in (area, hull_area, cell_area - area, cell_area)),
        2 * float(depth.max()) * cell.patch.zoom,
    ]


def _stain(cell: Cell, red: np.ndarray, interior: np.ndarray) -> list[float]:
    """Describe how much nuclear dye the cell holds, and how densely it is packed."""
    inside = np.sort(red[interior > 0])
    limits = inside[len(inside) * 95 // 100] * np.divide(DARK_LIMITS, 100)
    dark = len(inside) - np.searchsorted(inside, limits)
    chromatin = np.maximum(red[cell.nucleus > 0], FAINT_STAIN)
    areas = [*dark, chromatin.sum(), np.abs(inside).sum(), len(chromatin) / chromatin.mean()]
    return [*dark / len(inside), *np.sqrt(areas) * cell.patch.zoom]


def _texture(cell: Cell, cytoplasm: np.ndarray) -> list[float]:
    """Give the log amplitude of the chromatin's and the granules' pattern, band by band."""
    nucleus = _first_usable(cv2.erode(cell.nucleus, DISK[5]), cell.nucleus)
    amplitudes = []
    green = cv2.extractChannel(cell.patch.density, 1)
    sharper = cv2.GaussianBlur(green, (0, 0), 0.8)  # anything finer depends on the camera
    for width in GRAINS.values():
        blurred = cv2.GaussianBlur(green, (0, 0), width)
        band = cv2.absdiff(sharper, blurred)
        amplitudes += [cv2.mean(band, mask)[0] for mask in (nucleus, cytoplasm)]
        sharper = blurred
    return [np.log(amplitude + FLAT_TEXTURE) for amplitude in amplitudes]
