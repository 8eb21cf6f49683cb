"""The red cells of an image: a colour to tell cytoplasm from, and a ruler."""

from dataclasses import dataclass

import cv2
import numpy as np

from biorepro.features.cells._field import DISK, GREY, Field

MIN_DENSITY = 0.07  # anything fainter is glass, or the ghost of a lysed red cell
FIRST_GUESS = 0.8  # of a red cell's radius, in radii of the nucleus
ARC = 0.33  # the step between five points on an edge, in radii
ROUNDNESS = 0.06  # how far those points may lie off one circle, in radii
PIXEL_NOISE = 0.35  # the least that is allowed for this, in pixels
AGREEMENT = 1.25  # the largest ratio of a red cell's radius to the usual one
MIN_EDGE = 0.2  # of one red cell's circumference
DEBRIS = 0.55  # in radii of the nucleus: smaller rounds must add up to a whole circumference
MIN_RADIUS = 3  # in the overview's pixels


@dataclass(frozen=True)
class RedCells:
    """What a field's red cells look like."""

    colour: np.ndarray  # optical density of each channel
    radius: float | None  # in the overview's pixels, if enough of them show


def find_red_cells(field: Field, nucleus_radius: float) -> RedCells:
    """Describe whatever is neither glass nor near a nucleus."""
    to_nucleus = cv2.distanceTransform((~field.nuclei).view(np.uint8), cv2.DIST_L2, 3)
    distance = to_nucleus[::3, ::3] * field.visible[::3, ::3]
    # What lies near a nucleus may be its cytoplasm, so only the furthest third counts.
    away = distance > np.sort(distance, axis=None)[distance.size * 2 // 3]
    colour = colour_of_darker(field.density[::3, ::3][away])
    if colour.mean() < MIN_DENSITY:
        return RedCells(colour, None)
    filled = cv2.transform(field.density, GREY) > colour.mean() / 2
    edge = _edge_points(filled, field.visible)
    radii = _arc_radii(edge, FIRST_GUESS * nucleus_radius, to_nucleus)
    if len(radii):
        radii = _arc_radii(edge, _usual(radii), to_nucleus)
    if not len(radii):
        return RedCells(colour, None)
    usual = _usual(radii)
    agreeing = radii[(radii > usual / AGREEMENT) & (radii < usual * AGREEMENT)]
    circumferences = len(agreeing) / (2 * np.pi * usual)
    if circumferences < (1 if usual < DEBRIS * nucleus_radius else MIN_EDGE):
        return RedCells(colour, None)
    return RedCells(colour, float(agreeing.mean()) + 0.5)  # edges run through pixels' centres


def colour_of_darker(pixels: np.ndarray) -> np.ndarray:
    """Average the densities of the pixels that are not glass."""
    if not len(pixels):
        return np.zeros(3, np.float32)
    grey = pixels @ GREY[0]
    dark = np.sort(grey)[len(grey) * 9 // 10]
    return pixels[grey >= min(dark, dark / 2)].mean(axis=0)


def _usual(radii: np.ndarray) -> float:
    """Give the median of sorted radii, by the angle that each arc turns: a clump's edge is flat."""
    turned = np.cumsum(1 / radii)
    return float(radii[np.searchsorted(turned, turned[-1] / 2)])


def _edge_points(filled: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """Trace all edges as one line of x + iy, which is NaN where it follows the frame."""
    edges, _ = cv2.findContours(filled.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    if not edges:
        return np.zeros(0, complex)
    x, y = np.concatenate(edges)[:, 0].T
    inside = cv2.erode(visible, DISK[3], borderValue=0)[y, x]
    points = np.where(inside, x + 1j * y, np.nan)
    return (points[:-2] + points[1:-1] + points[2:]) / 3


def _arc_radii(edge: np.ndarray, guess: float, to_nucleus: np.ndarray) -> np.ndarray:
    """Give, sorted, the radii of the stretches of edge that are round and bulge outwards.

    A short arc is enough, so red cells count that overlap or that the frame cuts.
    """
    step = max(2, round(ARC * guess))
    length = max(len(edge) - 4 * step, 0)
    first, second, middle, fourth, last = (edge[i * step :][:length] for i in range(5))
    back, ahead = first - middle, last - middle
    turn = (back.conj() * ahead).imag
    bulging = turn > 0
    back, ahead, turn = back[bulging], ahead[bulging], turn[bulging]
    inwards = (abs(back) ** 2 * ahead - abs(ahead) ** 2 * back) / (2j * turn)
    centre, radius = middle[bulging] + inwards, abs(inwards)

    errors = [abs(abs(point[bulging] - centre) - radius) for point in (second, fourth)]
    is_round = np.maximum(*errors) < max(ROUNDNESS * guess, PIXEL_NOISE)
    y = centre.imag.clip(0, to_nucleus.shape[0] - 1).astype(int)
    x = centre.real.clip(0, to_nucleus.shape[1] - 1).astype(int)
    is_empty = to_nucleus[y, x] > radius / 2  # or else the edge is a white cell's
    return np.sort(radius[is_round & is_empty & (radius > MIN_RADIUS)])
