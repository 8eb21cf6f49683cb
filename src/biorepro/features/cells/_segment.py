"""Find the white cell in a photograph of a stained smear, at any magnification."""

from dataclasses import dataclass

import cv2
import numpy as np

from biorepro._errors import InputError

SIDE = 80  # pixels across the patch that is measured
REACH = 2.7  # half the patch's side, in radii of the nucleus
BLACK = 24  # the brightest value in a black border
MIN_PURPLE = 0.5  # red cells stay below this
MIN_TINT = 0.015  # a smaller difference in optical density is noise
MIN_SIDE = 16

# Weights on the red, green and blue optical densities. Nuclear dyes absorb red and green far more
# than blue, which haemoglobin and grey dirt absorb as much as the others.
PURPLE = np.array([[0.5, 1.0, -1.5]], np.float32)
CHROMATIN = np.array([[0.7, 0.3, -0.8]], np.float32)  # with less green, to spare pink granules
GREY = np.full((1, 3), 1 / 3, np.float32)

# The offset keeps the noise of the darkest pixels from dominating.
_DENSITY = -np.log((np.arange(256, dtype=np.float32) + 8) / 263)
_RADIUS = np.hypot(*(np.indices((SIDE, SIDE)) - (SIDE - 1) / 2)) * 2 * REACH / SIDE
_CORE, _WITHIN_REACH = _RADIUS < 1.5, _RADIUS < REACH
DISK = {size: cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size)) for size in (3, 5, 9)}


class NoCellError(InputError):
    """An image shows no white cell."""

    def __init__(self, reason: str = "no white cell was found") -> None:
        super().__init__(reason)


@dataclass(frozen=True, kw_only=True)
class Cell:
    """A square patch around a white cell, scaled so that all nuclei have about the same area."""

    patch: np.ndarray  # RGB, as photographed
    density: np.ndarray  # optical density of each channel, above the background's
    visible: np.ndarray  # 1 inside the photograph and 0 elsewhere, like the two masks below
    nucleus: np.ndarray
    body: np.ndarray  # the nucleus and the cytoplasm
    pixel_size: float  # as a share of the square root of the image's area


def find_cell(image: np.ndarray) -> Cell:
    """Outline the main white cell in an 8-bit RGB image, or raise `NoCellError`."""
    size = (image.shape[0] * image.shape[1]) ** 0.5
    step = max(1, round(size / min(max(size / 4, 130), 600)))
    height, width = image.shape[0] // step, image.shape[1] // step
    if min(height, width) < MIN_SIDE:
        raise NoCellError("the image is too small or narrow to show a cell")
    overview = cv2.resize(
        image[: height * step, : width * step], (width, height), interpolation=cv2.INTER_AREA
    )
    visible = _inside_borders(overview)
    sample = cv2.LUT(overview[::3, ::3], _DENSITY)[visible[::3, ::3] > 0]
    if not len(sample):
        raise NoCellError
    brightest = np.argsort(sample[:, 1], kind="stable")[len(sample) // 50 : len(sample) // 6 + 1]
    background = sample[brightest].mean(axis=0)
    to_density = (_DENSITY[:, None] - background).reshape(256, 1, 3)

    density = cv2.copyTo(cv2.LUT(overview, to_density), visible)
    purple = cv2.blur(cv2.transform(density, PURPLE), (5, 5))
    peak = float(purple.max())
    if peak < MIN_PURPLE:
        grey = np.array_equal(overview[..., 0], overview[..., 2])
        raise NoCellError("the image is blank or has no colour") if grey else NoCellError()
    # A percentile sets the level, since the peak may be a platelet darker than the nucleus.
    stained = np.sort(purple[purple > min(0.4 * peak, 1)])
    centre, radius = _main_nucleus(purple > 0.66 * stained[len(stained) * 9 // 10])
    red_cells = _red_cell_colour(sample - background, 0.3 * peak)
    side = 2 * REACH * radius
    patch = _cut(overview, centre, side) if side > SIDE else _cut(image, centre * step, side * step)
    # A frame of zeros makes everything past the image's edge invisible.
    visible = _cut(np.pad(visible, 1), centre + 1, side)
    whole_radius = radius / max(visible[_CORE].mean(), 0.5)  # the edge may cut a cell off
    if radius < 0.06 * size / step:
        others = cv2.circle(density, centre.astype(int).tolist(), round(side / 2), 0, cv2.FILLED)
        if whole_radius < _platelet_radius(others, red_cells):
            raise NoCellError
    density = cv2.copyTo(cv2.LUT(patch, to_density), visible)
    nucleus, body = _outline(density, visible, red_cells)
    return Cell(
        patch=patch,
        density=density,
        visible=visible,
        nucleus=nucleus,
        body=body,
        pixel_size=side * step / SIDE / size,
    )


def outer_contours(mask: np.ndarray) -> list[np.ndarray]:
    """Trace each separate part of a mask."""
    return list(cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0])


def ring_around(nucleus: np.ndarray) -> np.ndarray:
    """Mask a band around the nucleus, clear of its blurred edge."""
    return cv2.subtract(cv2.dilate(nucleus, DISK[9]), cv2.dilate(nucleus, DISK[5]))


def _inside_borders(image: np.ndarray) -> np.ndarray:
    """Mask out black that reaches the edge, as a rotation or a round field of view leaves it."""
    black = cv2.inRange(image, (0, 0, 0), (BLACK, BLACK, BLACK))
    black = cv2.copyMakeBorder(black, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=255)
    cv2.floodFill(black, None, (0, 0), 1)
    return cv2.erode((black[1:-1, 1:-1] != 1).view(np.uint8), np.ones((3, 3), np.uint8))


def _main_nucleus(stained: np.ndarray) -> tuple[np.ndarray, float]:
    """Give the centre and equivalent radius of the main blob and the lobes around it."""
    lobes = outer_contours(stained)
    areas = np.array([cv2.contourArea(lobe) + len(lobe) / 2 + 1 for lobe in lobes])
    centres = np.array([lobe[:, 0].mean(axis=0) for lobe in lobes]) + 0.5
    # Of two cells, the photographer meant the one in the middle.
    off_centre = np.hypot(*(centres / stained.shape[::-1] - 0.5).T)
    main = np.argmax(areas * (1 - off_centre))
    areas[np.hypot(*(centres - centres[main]).T) > 1.9 * areas[main] ** 0.5] = 0
    return areas @ centres / areas.sum(), float(areas.sum() / np.pi) ** 0.5


def _red_cell_colour(pixels: np.ndarray, max_purple: float) -> np.ndarray:
    """Average the densities of the pixels that are neither background nor nucleus."""
    pixels = pixels[pixels @ PURPLE[0] < max_purple]
    if not len(pixels):
        return np.zeros(3, np.float32)
    grey = pixels @ GREY[0]
    dark = np.sort(grey)[len(grey) * 9 // 10]
    return pixels[grey >= min(dark, dark / 2)].mean(axis=0)


def _platelet_radius(density: np.ndarray, red_cells: np.ndarray) -> float:
    """Give the radius below which a blob is a platelet or a speck, judging by the red cells."""
    filled = (cv2.transform(density, GREY) > max(0.6 * red_cells.mean(), 0.05)).view(np.uint8)
    depth = cv2.distanceTransform(filled, cv2.DIST_L2, 3)
    ridges = depth[(depth >= cv2.dilate(depth, DISK[9])) & (depth > 1)]
    return max(2, 0.8 * float(np.percentile(ridges, 75))) if len(ridges) else 2


def _cut(image: np.ndarray, centre: np.ndarray, side: float) -> np.ndarray:
    """Resample a square of an image to the size of a patch."""
    square = cv2.getRectSubPix(image, (round(side), round(side)), (centre - 0.5).tolist())
    method = cv2.INTER_AREA if side > SIDE else cv2.INTER_LINEAR
    return cv2.resize(square, (SIDE, SIDE), interpolation=method)


def _outline(
    density: np.ndarray, visible: np.ndarray, red_cells: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give the masks of the nucleus and of the whole cell in a patch."""
    smooth = cv2.GaussianBlur(density, (5, 5), 1)
    chromatin = cv2.transform(smooth, CHROMATIN)
    core = np.sort(chromatin[_CORE])
    nucleus = (chromatin > 0.66 * core[int(0.88 * len(core))]).view(np.uint8)
    nucleus = cv2.morphologyEx(nucleus, cv2.MORPH_CLOSE, DISK[3])

    stained = _unlike_red_cells(smooth, ring_around(nucleus) & visible, red_cells) & _WITHIN_REACH
    stained = cv2.morphologyEx(stained.view(np.uint8) | nucleus, cv2.MORPH_CLOSE, DISK[3])
    parts = outer_contours(cv2.morphologyEx(stained, cv2.MORPH_OPEN, DISK[9]))

    body: np.ndarray = np.zeros_like(nucleus)
    cv2.drawContours(body, sorted(parts, key=cv2.contourArea)[-1:], -1, 1, cv2.FILLED)
    body &= visible
    nucleus = cv2.bitwise_and(nucleus, body)
    if not nucleus.any():
        raise NoCellError
    return nucleus, body


def _unlike_red_cells(density: np.ndarray, ring: np.ndarray, red_cells: np.ndarray) -> np.ndarray:
    """Mask what may be cytoplasm, by scores that are zero on glass and on any pile of red cells."""
    red, green, blue = np.maximum(red_cells, 1e-3).tolist()
    purple_share = min(max(float(PURPLE[0] @ red_cells) * 3 / (red + green + blue), 0), 1)
    green_share = min(max(green / (red + blue), 0.5), 1)
    bluer = cv2.transform(density, PURPLE - purple_share * GREY) > 0.1
    pinker = cv2.transform(density, np.array([[-green_share, 1, -green_share]])) > 0.07

    # Pale cytoplasm passes neither test, but shares the tint of what surrounds the nucleus.
    around = np.median(density[ring > 0], axis=0) if ring.any() else np.zeros(3)
    tint = around - red_cells * (around @ red_cells) / (red_cells @ red_cells + 1e-6)
    strength = float(np.linalg.norm(tint))
    if around.mean() < 0.08 or strength < MIN_TINT:
        return bluer | pinker
    tinted = cv2.transform(density, tint[None] / strength) > max(strength / 2, MIN_TINT)
    return bluer | pinker | tinted
