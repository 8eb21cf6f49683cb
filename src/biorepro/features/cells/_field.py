"""A photograph of a stained smear in optical densities, and the patches that are cut from it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from biorepro._errors import InputError

SIDE = 80  # pixels across the patch that is measured
REACH = 2.7  # half the patch's side, in radii of the nucleus
BLACK = 24  # the brightest value in a black border
MIN_PURPLE = 0.5  # red cells stay below this
THINNING = 3
MIN_SIDE = 16
USUAL_STEP = 4  # an overview is so many times smaller than its image, within these limits:
MIN_OVERVIEW, MAX_OVERVIEW = 130, 600  # pixels across, as the square root of the area
CUT = 0.6  # the length of the frame within a cell, against the square root of its area
RAGGED = 0.93  # a cell's share of its convex hull
NUCLEUS_LEVEL = 0.66  # of the stain in a nucleus's darkest tenth
STAINED = 0.4  # of the darkest purple: what is paler does not count towards that tenth
LOBE_REACH = 1.9  # how far from the main lobe the others lie, against the square root of its area

# Weights on the red, green and blue optical densities. Nuclear dyes absorb red and green far more
# than blue, which haemoglobin and grey dirt absorb as much as the others.
PURPLE = np.array([[0.5, 1.0, -1.5]], np.float32)
GREY = np.full((1, 3), 1 / 3, np.float32)

# The offset keeps the noise of the darkest pixels from dominating.
_DENSITY = -np.log((np.arange(256, dtype=np.float32) + 8) / 263)
_RADIUS = np.hypot(*(np.indices((SIDE, SIDE)) - (SIDE - 1) / 2)) * 2 * REACH / SIDE
CORE, WITHIN_REACH = _RADIUS < 1.5, _RADIUS < REACH
DISK = {size: cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size)) for size in (3, 5, 9)}


class NoCellError(InputError):
    """An image shows no white cell."""

    def __init__(self, reason: str = "no white cell was found") -> None:
        super().__init__(reason)


@dataclass(frozen=True, kw_only=True)
class Patch:
    """A square around a nucleus, scaled so that all nuclei have about the same area."""

    pixels: np.ndarray  # RGB, as photographed
    density: np.ndarray  # optical density of each channel, above the background's
    smooth: np.ndarray  # the same, without the noise of single pixels
    visible: np.ndarray  # 1 inside the photograph, and 0 elsewhere
    corner: np.ndarray  # x and y of the top left, in the image's pixels
    zoom: float  # the image's pixels across one of the patch's


@dataclass(frozen=True, kw_only=True)
class Cell:
    """A white cell, with its outlines as masks of 0 and 1 in its patch."""

    patch: Patch
    nucleus: np.ndarray
    body: np.ndarray  # the nucleus and the cytoplasm

    @property
    def box(self) -> tuple[int, int, int, int]:
        """The left, top, width and height of the cell, in the image's pixels."""
        x, y, width, height = (self.patch.zoom * length for length in cv2.boundingRect(self.body))
        left, top = self.patch.corner.tolist()
        return max(round(left + x), 0), max(round(top + y), 0), int(width), int(height)

    @property
    def is_cut(self) -> bool:
        """Whether the edge of the photograph runs through the cell."""
        hidden = cv2.subtract(cv2.dilate(self.body, DISK[3]), self.patch.visible)
        return cv2.countNonZero(hidden) > CUT * cv2.countNonZero(self.body) ** 0.5

    @property
    def is_ragged(self) -> bool:
        """Whether the outline is far from convex, as when it has missed a part or leaked."""
        hull = cv2.convexHull(np.concatenate(outer_contours(self.body)))
        return cv2.countNonZero(self.body) < RAGGED * cv2.contourArea(hull)


@dataclass(frozen=True, kw_only=True)
class Field:
    """An image, and an overview of it that is `step` times smaller. The maps are the overview's."""

    image: np.ndarray
    step: int
    overview: np.ndarray
    visible: np.ndarray
    to_density: np.ndarray  # a look-up table for each channel
    density: np.ndarray
    purple: np.ndarray
    level: float  # of purple, in the darkest tenth of the nuclei
    nuclei: np.ndarray  # the darkest stain, which may include platelets and miss a pale nucleus

    @property
    def frame(self) -> float:
        """The square root of the image's area."""
        return (self.image.shape[0] * self.image.shape[1]) ** 0.5

    def patch(self, centre: np.ndarray, radius: float) -> Patch:
        """Cut out the surroundings of a nucleus, given in the overview's pixels."""
        zoom = 2 * REACH * radius * self.step / SIDE
        corner = (centre - REACH * radius) * self.step
        # Averaging blocks of whole pixels is quick, and leaves less than a factor of two.
        block = max(int(zoom), 1)
        left, top = start = np.maximum(corner - block, 0).astype(int)
        span = round(zoom * SIDE) + 3 * block
        near = _shrink(self.image[top : top + span, left : left + span], block)
        return self.patch_of(
            _resample(near, (corner - start) / block, zoom / block, cv2.BORDER_REPLICATE),
            _resample(self.visible, corner / self.step, zoom / self.step, cv2.BORDER_CONSTANT),
            corner,
            zoom,
        )

    def patch_of(
        self, pixels: np.ndarray, visible: np.ndarray, corner: np.ndarray, zoom: float
    ) -> Patch:
        """Give some pixels of this field their densities."""
        density = cv2.copyTo(cv2.LUT(pixels, self.to_density), visible)
        smooth = cv2.GaussianBlur(density, (5, 5), 1)
        return Patch(
            pixels=pixels, density=density, smooth=smooth, visible=visible, corner=corner, zoom=zoom
        )


def survey(image: np.ndarray, step: int | None = None) -> Field:
    """Measure an 8-bit RGB image against its own background, or raise `NoCellError`."""
    frame = (image.shape[0] * image.shape[1]) ** 0.5
    across = min(max(frame / USUAL_STEP, MIN_OVERVIEW), MAX_OVERVIEW)
    step = step or max(1, round(frame / across))
    if min(image.shape[:2]) // step < MIN_SIDE:
        raise NoCellError("the image is too small or narrow to show a cell")
    overview = _shrink(image, step)
    visible = _inside_borders(overview)
    sample = pixels_in(thinned(overview), thinned(visible))
    if not len(sample):
        raise NoCellError
    by_brightness = np.argsort(255 - sample[:, 1], kind="stable")
    glass = sample.take(by_brightness[len(sample) // 50 : len(sample) // 6 + 1], axis=0)
    to_density = (_DENSITY[:, None] - _DENSITY.take(glass).mean(axis=0)).reshape(256, 1, 3)

    density = cv2.copyTo(cv2.LUT(overview, to_density), visible)
    purple = cv2.blur(cv2.transform(density, PURPLE), (5, 5))
    peak = float(purple.max())
    if peak < MIN_PURPLE:
        if np.array_equal(overview[..., 0], overview[..., 2]):
            raise NoCellError("the image is blank or has no colour")
        raise NoCellError
    # A percentile sets the level, since the peak may be a platelet darker than the nucleus.
    stained = np.sort(purple[purple > min(STAINED * peak, 1)])
    level = stained[len(stained) * 9 // 10]
    return Field(
        image=image,
        step=step,
        overview=overview,
        visible=visible,
        to_density=to_density,
        density=density,
        purple=purple,
        level=float(level),
        nuclei=purple > NUCLEUS_LEVEL * level,
    )


def main_nucleus(stained: np.ndarray) -> tuple[np.ndarray, float]:
    """Give the centre and equivalent radius of the largest central blob and the lobes around it."""
    lobes = outer_contours(stained)
    areas = np.array([cv2.contourArea(lobe) + len(lobe) / 2 + 1 for lobe in lobes])
    centres = np.array([cv2.mean(lobe)[:2] for lobe in lobes]) + 0.5
    if len(lobes) == 1:
        return centres[0], float(areas[0] / np.pi) ** 0.5
    main = (areas * [1 - off_centre(x, y, stained) for x, y in centres.tolist()]).argmax()
    dx, dy = (centres - centres[main]).T
    areas[np.hypot(dx, dy) > LOBE_REACH * areas[main] ** 0.5] = 0
    return areas @ centres / areas.sum(), float(areas.sum() / np.pi) ** 0.5


def off_centre(x: float, y: float, picture: np.ndarray) -> float:
    """Give the distance of a point from the middle of a picture, as a share of its sides."""
    return math.hypot(x / picture.shape[1] - 0.5, y / picture.shape[0] - 0.5)


def thinned(picture: np.ndarray) -> np.ndarray:
    """Take every third pixel of every third row, which is enough to tell a colour."""
    return picture[::THINNING].take(np.arange(0, picture.shape[1], THINNING), axis=1)


def pixels_in(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Give the colours under a mask, as ``picture[mask > 0]`` does several times more slowly."""
    return picture.reshape(-1, 3).take((mask.ravel() > 0).nonzero()[0], axis=0)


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


def _shrink(image: np.ndarray, block: int) -> np.ndarray:
    height, width = image.shape[0] // block, image.shape[1] // block
    whole = image[: height * block, : width * block]
    return cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)


def _resample(picture: np.ndarray, corner: np.ndarray, zoom: float, border: int) -> np.ndarray:
    x, y = corner + (zoom - 1) / 2  # OpenCV counts from the centres of pixels
    source = np.array([[zoom, 0, x], [0, zoom, y]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, source, (SIDE, SIDE), flags=flags, borderMode=border)
