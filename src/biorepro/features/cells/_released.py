"""Outline a cell as it was done for models of format 1, whose sizes are relative to the frame."""

import cv2
import numpy as np

from biorepro.features.cells._field import (
    CORE,
    DISK,
    GREY,
    PURPLE,
    REACH,
    SIDE,
    Cell,
    Field,
    NoCellError,
    Patch,
    main_nucleus,
    pixels_in,
    survey,
    thinned,
)
from biorepro.features.cells._find import Smear
from biorepro.features.cells._outline import cell_body, other_hue, rough_nucleus, same_tint
from biorepro.features.cells._red_cells import colour_of_darker

NEVER_A_PLATELET = 0.06  # a nucleus's radius, as a share of the frame
UNSTAINED = 0.3  # of the darkest purple: what is paler is glass or a red cell
MIN_VISIBLE = 0.5  # of a nucleus that the edge cuts, when its whole size is guessed
PLATELET = 0.8  # of a red cell's half width: a smaller blob is no white cell
MIN_RADIUS = 2  # the same, in the overview's pixels, where no red cell shows


def find_released_cell(image: np.ndarray) -> Smear:
    """Outline the main white cell in an 8-bit RGB image, or raise `NoCellError`."""
    field = survey(image)
    centre, radius = main_nucleus(field.nuclei)
    sample = pixels_in(thinned(field.density), thinned(field.visible))
    red_cells = colour_of_darker(sample[sample @ PURPLE[0] < UNSTAINED * float(field.purple.max())])
    patch = _patch(field, centre, radius)
    if radius < NEVER_A_PLATELET * field.frame / field.step:
        middle, reach = centre.astype(int).tolist(), round(REACH * radius)
        others = cv2.circle(field.density, middle, reach, 0, cv2.FILLED)
        whole_radius = radius / max(patch.visible[CORE].mean(), MIN_VISIBLE)
        if whole_radius < _platelet_radius(others, red_cells):
            raise NoCellError

    nucleus = rough_nucleus(patch.smooth)
    stained = other_hue(patch.smooth, red_cells) | same_tint(patch, nucleus, red_cells)
    body = cell_body(stained, nucleus) & patch.visible
    if not (nucleus & body).any():
        raise NoCellError
    cell = Cell(patch=patch, nucleus=nucleus & body, body=body)
    return Smear(cells=[cell], ruler=None, frame=field.frame)


def _patch(field: Field, centre: np.ndarray, radius: float) -> Patch:
    side, step = 2 * REACH * radius, field.step
    if side > SIDE:
        pixels = _cut(field.overview, centre, side)
    else:
        pixels = _cut(field.image, centre * step, side * step)
    # A frame of zeros makes everything past the image's edge invisible.
    visible = _cut(np.pad(field.visible, 1), centre + 1, side)
    return field.patch_of(pixels, visible, (centre - side / 2) * step, side * step / SIDE)


def _cut(image: np.ndarray, centre: np.ndarray, side: float) -> np.ndarray:
    """Resample a square of an image to the size of a patch."""
    square = cv2.getRectSubPix(image, (round(side), round(side)), (centre - 0.5).tolist())
    method = cv2.INTER_AREA if side > SIDE else cv2.INTER_LINEAR
    return cv2.resize(square, (SIDE, SIDE), interpolation=method)


def _platelet_radius(density: np.ndarray, red_cells: np.ndarray) -> float:
    """Give the radius below which a blob is a platelet or a speck, judging by the red cells."""
    filled = (cv2.transform(density, GREY) > max(0.6 * red_cells.mean(), 0.05)).view(np.uint8)
    depth = cv2.distanceTransform(filled, cv2.DIST_L2, 3)
    ridges = depth[(depth >= cv2.dilate(depth, DISK[9])) & (depth > 1)]
    half_width = float(np.percentile(ridges, 75)) if len(ridges) else 0
    return max(MIN_RADIUS, PLATELET * half_width)
