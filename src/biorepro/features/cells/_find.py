"""Find every white cell in a photograph of a stained smear, at any magnification."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from biorepro.features.cells._field import (
    DISK,
    NUCLEUS_LEVEL,
    REACH,
    SIDE,
    Cell,
    Field,
    NoCellError,
    main_nucleus,
    off_centre,
    survey,
)
from biorepro.features.cells._outline import outline, unlike_red_cells
from biorepro.features.cells._red_cells import RedCells, find_red_cells

# These lengths are in radii of a red cell, which is about 3.75 micrometres.
USUAL_NUCLEUS = 1.15  # the radius of a disc of its area
SMALL_LYMPHOCYTE = 0.68  # the same; a smaller nucleus needs a cell around it
MIN_NUCLEUS = 0.55
MIN_CELL = 0.82  # all but giant platelets are smaller
LARGE_PLATELET = 0.5
MIN_DISC = 0.3  # a lobe whose cytoplasm was missed is larger
ONE_CELL = 3.5  # two white cells side by side are longer
LONG_CELL = 5.5  # hardly any single one is longer
LOBES_APART = 2.6  # the furthest that two lobes of a nucleus lie
MAX_HOLE = 1.2  # the side of a square of its area

CUT_SHARE = 0.8  # of these sizes is enough where the frame may hide a part
NECK = 0.78  # two cells narrow to less than this share of the smaller one, where they touch
SLIGHT_NECK = 0.95  # is enough in something as long as that
BEYOND_DISC = 1.6  # how far from its centre, in its radii, a cell's nucleus may reach
INNER_SQUARE = 0.8  # half its side, in the disc's radii
MIDDLE = 0.15  # of the frame's side, around its centre
PALEST = 0.5  # the stain of a nucleus, as a share of the field's darkest
ENOUGH_PIXELS = 12  # in the radius of a nucleus
MAX_PIXELS_ACROSS = 2000

_SQUARE = np.ones((5, 5), np.uint8)
_ALONG = np.linspace(0, 1, 12)
_ACROSS_PATCH = np.linspace(-REACH, REACH, SIDE)


@dataclass(frozen=True, kw_only=True)
class Smear:
    """The white cells of one image. The first is the one that the photographer meant."""

    cells: list[Cell]
    ruler: float | None  # the radius of a red cell in pixels, if any shows
    frame: float  # the square root of the image's area
    of_platelet: bool = False  # the middle shows a large platelet, and the cells lie aside


class _Disc(NamedTuple):
    """The largest circle inside a stained object, in the overview's pixels."""

    x: int
    y: int
    radius: float
    level: float  # of purple, in the darkest part of it


def find_cells(image: np.ndarray) -> Smear:
    """Outline the white cells in an 8-bit RGB image, or raise `NoCellError`."""
    field, main_radius = _survey_closely(image)
    red_cells = find_red_cells(field, main_radius)
    ruler = red_cells.radius or main_radius / USUAL_NUCLEUS
    objects = _find_discs(field, red_cells, ruler)
    nuclei = {disc: _find_nucleus(field, disc, objects, ruler) for disc in objects}
    discs = [disc for disc in objects if _is_cell(field, disc, nuclei[disc][1], ruler)]

    def prominence(disc: _Disc) -> float:
        centre, radius = nuclei[disc]
        return radius * (1 - off_centre(centre[0], centre[1], field.visible)) ** 2

    cells = []
    for disc in sorted(discs, key=prominence, reverse=True):
        centre, radius = nuclei[disc]
        patch = field.patch(centre, radius)
        xs, ys = centre[:, None] + radius * _ACROSS_PATCH - 0.5
        nucleus, body = outline(patch, red_cells, _territory(disc, discs, xs, ys).view(np.uint8))
        if nucleus.any():
            cells.append(Cell(patch=patch, nucleus=nucleus, body=body))
    if not cells:
        raise NoCellError
    central = [disc for disc in objects if off_centre(disc.x, disc.y, field.visible) < MIDDLE]
    has_large_object = any(disc.radius > LARGE_PLATELET * ruler for disc in central)
    has_central_cell = any(disc in discs for disc in central)
    return Smear(
        cells=cells,
        ruler=ruler * field.step if red_cells.radius else None,
        frame=field.frame,
        of_platelet=has_large_object and not has_central_cell,
    )


def _survey_closely(image: np.ndarray) -> tuple[Field, float]:
    """Give a field whose overview resolves the cells, and the radius of its largest nucleus."""
    field = survey(image)
    _, radius = main_nucleus(field.nuclei)
    finest = math.ceil(field.frame / MAX_PIXELS_ACROSS)
    step = max(round(field.step * radius / ENOUGH_PIXELS), finest)
    if step <= field.step / 2:
        field = survey(image, step)
        _, radius = main_nucleus(field.nuclei)
    return field, radius


def _is_cell(field: Field, disc: _Disc, nucleus_radius: float, ruler: float) -> bool:
    """Tell a white cell from a platelet or a speck of stain, by its size."""
    if nucleus_radius > SMALL_LYMPHOCYTE * ruler:
        return True
    reach = int(disc.radius) + 2
    is_cut = cv2.countNonZero(field.visible[_window(disc.x, disc.y, reach)]) < (2 * reach + 1) ** 2
    unit = ruler * CUT_SHARE if is_cut else ruler
    return nucleus_radius > MIN_NUCLEUS * unit and disc.radius > MIN_CELL * unit


def _find_discs(field: Field, red_cells: RedCells, ruler: float) -> list[_Disc]:
    """Fit a disc into each stained object, the largest first. Cells that touch get one each."""
    depth = _depth_in_stain(field, red_cells, ruler)
    is_peak = (depth >= cv2.dilate(depth, _SQUARE)) & (depth > MIN_DISC * ruler)
    ys, xs = np.divmod(np.flatnonzero(is_peak), depth.shape[1])
    peaks = zip(depth[ys, xs].tolist(), xs.tolist(), ys.tolist(), strict=True)

    discs: list[_Disc] = []
    taken = np.zeros(depth.shape, np.uint8)
    for radius, x, y in sorted(peaks, reverse=True):
        if taken[y, x]:
            continue
        inside = np.sort(field.purple[_window(x, y, INNER_SQUARE * radius)], axis=None)
        disc = _Disc(x, y, radius, float(inside[len(inside) * 95 // 100]))
        if disc.level > PALEST * field.level and not any(
            _same_cell(disc, other, depth, ruler) for other in _neighbours(disc, discs, ruler)
        ):
            discs.append(disc)
        cv2.circle(taken, (x, y), round(radius), 1, cv2.FILLED)
    return discs


def _depth_in_stain(field: Field, red_cells: RedCells, ruler: float) -> np.ndarray:
    """Give each pixel's distance from the nearest glass or red cell."""
    stained = unlike_red_cells(field.density, red_cells) | field.nuclei
    without_specks = cv2.medianBlur(stained.view(np.uint8), 3)
    filled = cv2.morphologyEx(without_specks, cv2.MORPH_CLOSE, DISK[3])
    edges, _ = cv2.findContours(filled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    holes = [edge for edge in edges if 0 < cv2.contourArea(edge, True) < (MAX_HOLE * ruler) ** 2]
    cv2.drawContours(filled, holes, -1, 1, cv2.FILLED)
    return cv2.min(cv2.distanceTransform(filled, cv2.DIST_L2, 5), max(filled.shape))


def _same_cell(small: _Disc, large: _Disc, depth: np.ndarray, ruler: float) -> bool:
    distance = math.dist(small[:2], large[:2])
    x = np.rint(small.x + (large.x - small.x) * _ALONG).astype(int)
    y = np.rint(small.y + (large.y - small.y) * _ALONG).astype(int)
    narrowest = depth[y, x].min()
    length = (distance + small.radius + large.radius) / ruler
    are_lobes = large.radius < MIN_CELL * ruler and distance < LOBES_APART * ruler
    neck = NECK if length < LONG_CELL else SLIGHT_NECK
    return bool(length < ONE_CELL or are_lobes or narrowest > neck * small.radius)


def _neighbours(own: _Disc, discs: list[_Disc], margin: float = 0) -> list[_Disc]:
    return [
        disc
        for disc in discs
        if disc is not own
        and max(abs(disc.x - own.x), abs(disc.y - own.y)) < 2 * (disc.radius + own.radius + margin)
    ]


def _find_nucleus(
    field: Field, disc: _Disc, discs: list[_Disc], ruler: float
) -> tuple[np.ndarray, float]:
    """Give the centre and equivalent radius of a disc's nucleus, by its own depth of stain."""
    reach = max(BEYOND_DISC * disc.radius, LOBES_APART * ruler - disc.radius)
    rows, columns = _window(disc.x, disc.y, reach)
    purple = field.purple[rows, columns]
    xs, ys = columns.start + np.arange(purple.shape[1]), rows.start + np.arange(len(purple))
    stained = (purple > NUCLEUS_LEVEL * disc.level) & _territory(disc, discs, xs, ys)
    if not stained.any():
        return np.array(disc[:2]), 0
    centre, radius = main_nucleus(stained)
    return centre + np.array([xs[0], ys[0]]), radius


def _window(x: int, y: int, reach: float) -> tuple[slice, slice]:
    half = int(reach)
    return slice(max(y - half, 0), y + half + 1), slice(max(x - half, 0), x + half + 1)


def _territory(own: _Disc, discs: list[_Disc], xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """Mask the points of a grid that lie nearer to one disc than to any other."""

    def distance_to(disc: _Disc) -> np.ndarray:
        return np.hypot(xs - disc.x, ys[:, None] - disc.y) - disc.radius

    mask = np.ones((len(ys), len(xs)), bool)
    for other in _neighbours(own, discs):
        mask &= distance_to(own) <= distance_to(other)
    return mask
