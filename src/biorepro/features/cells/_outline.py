"""Outline the nucleus and the whole of one white cell."""

import cv2
import numpy as np

from biorepro.features.cells._field import (
    CORE,
    DISK,
    GREY,
    NUCLEUS_LEVEL,
    PURPLE,
    WITHIN_REACH,
    Patch,
    outer_contours,
    pixels_in,
    ring_around,
)
from biorepro.features.cells._red_cells import RedCells

# These are optical densities.
MIN_TINT = 0.015  # a smaller difference is noise
MIN_BLUER, MIN_PINKER = 0.1, 0.07
MIN_RING, MIN_CYTOPLASM = 0.08, 0.15

CHROMATIN = np.array([[0.7, 0.3, -0.8]], np.float32)  # purple with less green, to spare granules
DARKEST_EIGHTH = 0.88  # the quantile at which it begins
DARKER = 1.5  # times the density of whatever lies far from the cell
CLEAR_BLUE = 1.15  # chromatin over grey, in a nucleus that its dye alone outlines well
NUCLEAR_EDGE = 0.42  # of the way from the colour of the cytoplasm to that of the nucleus


def outline(
    patch: Patch, red_cells: RedCells, territory: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give the masks of the nucleus and of the whole cell, within its own part of a patch."""
    nucleus = rough_nucleus(cv2.copyTo(patch.smooth, territory))
    stained = unlike_red_cells(patch.smooth, red_cells)
    stained |= same_tint(patch, nucleus, red_cells.colour)
    body = cell_body(stained & territory, nucleus) & patch.visible
    return _refine_nucleus(patch.smooth, nucleus & body, body), body


def rough_nucleus(density: np.ndarray) -> np.ndarray:
    """Mask what is nearly as rich in nuclear dye as the darkest eighth of a patch's middle."""
    chromatin = cv2.transform(density, CHROMATIN)
    core = np.sort(chromatin[CORE])
    nucleus = chromatin > NUCLEUS_LEVEL * core[int(DARKEST_EIGHTH * len(core))]
    return cv2.morphologyEx(nucleus.view(np.uint8), cv2.MORPH_CLOSE, DISK[3])


def cell_body(stained: np.ndarray, nucleus: np.ndarray) -> np.ndarray:
    """Mask the largest stained object in a patch, without its holes and thin attachments."""
    closed = cv2.morphologyEx((stained & WITHIN_REACH) | nucleus, cv2.MORPH_CLOSE, DISK[3])
    parts = outer_contours(cv2.morphologyEx(closed, cv2.MORPH_OPEN, DISK[9]))
    body: np.ndarray = np.zeros_like(nucleus)
    return cv2.drawContours(body, sorted(parts, key=cv2.contourArea)[-1:], -1, 1, cv2.FILLED)


def unlike_red_cells(density: np.ndarray, red_cells: RedCells) -> np.ndarray:
    """Mask what may belong to a white cell. Where no red cell shows, that is all but the glass."""
    mask = other_hue(density, red_cells.colour)
    if red_cells.radius is None:
        mask |= cv2.transform(density, GREY) > max(DARKER * red_cells.colour.mean(), MIN_CYTOPLASM)
    return mask


def other_hue(density: np.ndarray, red_cells: np.ndarray) -> np.ndarray:
    """Mask what may be cytoplasm, by scores that are zero on glass and on any pile of red cells."""
    red, green, blue = np.maximum(red_cells, 1e-3).tolist()
    purple_share = min(max(float(PURPLE[0] @ red_cells) * 3 / (red + green + blue), 0), 1)
    green_share = min(max(green / (red + blue), 0.5), 1)
    bluer = cv2.transform(density, PURPLE - purple_share * GREY) > MIN_BLUER
    pinker = cv2.transform(density, np.array([[-green_share, 1, -green_share]])) > MIN_PINKER
    return bluer | pinker


def same_tint(patch: Patch, nucleus: np.ndarray, red_cells: np.ndarray) -> np.ndarray:
    """Mask pale cytoplasm, which shares the tint of what surrounds the nucleus."""
    ring = pixels_in(patch.smooth, ring_around(nucleus) & patch.visible)
    if not len(ring):
        return np.zeros(nucleus.shape, bool)
    ordered = np.sort(ring.T.copy())
    around = (ordered[:, len(ring) // 2] + ordered[:, (len(ring) - 1) // 2]) / 2  # the median
    tint = around - red_cells * (around @ red_cells) / (red_cells @ red_cells + 1e-6)
    strength = float(tint @ tint) ** 0.5
    if around @ GREY[0] < MIN_RING or strength < MIN_TINT:
        return np.zeros(nucleus.shape, bool)
    return cv2.transform(patch.smooth, tint[None] / strength) > max(strength / 2, MIN_TINT)


def _refine_nucleus(density: np.ndarray, rough: np.ndarray, body: np.ndarray) -> np.ndarray:
    """Part a dark or reddish nucleus from the cytoplasm, by this cell's own two colours."""
    inner = np.array(cv2.mean(density, rough)[:3])
    if CHROMATIN[0] @ inner > CLEAR_BLUE * (GREY[0] @ inner):
        return rough
    cytoplasm = cv2.subtract(body, cv2.dilate(rough, DISK[5]))
    outer = np.array(cv2.mean(density, cytoplasm)[:3])
    towards = inner - outer
    nuclear = cv2.transform(density, towards[None]) > towards @ (outer + NUCLEAR_EDGE * towards)
    nucleus = cv2.morphologyEx(nuclear & body, cv2.MORPH_OPEN, DISK[5])
    nucleus = cv2.morphologyEx(nucleus, cv2.MORPH_CLOSE, DISK[3]) & body
    return nucleus if nucleus.any() else rough
