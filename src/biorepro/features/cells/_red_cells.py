"""The red cells of an image: a colour to tell cytoplasm from, and a ruler."""

from dataclasses import dataclass

import cv2
import numpy as np

from biorepro.features.cells._field import DISK, GREY, THINNING, Field, pixels_in, thinned

MIN_DENSITY = 0.07  # anything fainter is glass, or the ghost of a lysed red cell
FIRST_GUESS = 0.9  # of a red cell's radius, in radii of the nucleus
ARC = 0.33  # the step between five points on an edge, in radii
ROUNDNESS = 0.18  # how far those points may lie off one circle, in steps
AGREEMENT = 1.25  # the largest ratio of a red cell's radius to the usual one
MIN_EDGE, MUCH_EDGE = 0.2, 0.6  # of one red cell's circumference
LIKELY = 0.55, 1.2  # in radii of the nucleus; any other radius needs much edge
MIN_RADIUS = 3  # in the overview's pixels


@dataclass(frozen=True)
class RedCells:
    """What a field's red cells look like."""

    colour: np.ndarray  # optical density of each channel
    radius: float | None  # in the overview's pixels, if enough of them show


def find_red_cells(field: Field, nucleus_radius: float) -> RedCells:
    """Describe whatever is neither glass nor near a nucleus."""
    elsewhere = ~thinned(field.nuclei)
    to_nucleus = THINNING * cv2.distanceTransform(elsewhere.view(np.uint8), cv2.DIST_L2, 3)
    distance = to_nucleus * thinned(field.visible)
    # What lies near a nucleus may be its cytoplasm, so only the furthest third counts.
    away = distance > np.sort(distance, axis=None)[distance.size * 2 // 3]
    colour = colour_of_darker(pixels_in(thinned(field.density), away))
    grey = float(colour @ GREY[0])
    if grey < MIN_DENSITY:
        return RedCells(colour, None)
    filled = cv2.transform(field.density, GREY) > grey / 2
    edge = _edge_points(filled, field.visible)
    step = _arc_step(FIRST_GUESS * nucleus_radius)
    radii = _arc_radii(edge, step, to_nucleus)
    if len(radii) and (better := _arc_step(_usual(radii))) != step:
        radii = _arc_radii(edge, better, to_nucleus)
    if not len(radii):
        return RedCells(colour, None)
    usual = _usual(radii)
    agreeing = radii[(radii > usual / AGREEMENT) & (radii < usual * AGREEMENT)]
    circumferences = len(agreeing) / (2 * np.pi * usual)
    is_likely = LIKELY[0] < usual / nucleus_radius < LIKELY[1]
    if circumferences < (MIN_EDGE if is_likely else MUCH_EDGE):
        return RedCells(colour, None)
    return RedCells(colour, cv2.mean(agreeing)[0] + 0.5)  # edges run through pixels' centres


def colour_of_darker(pixels: np.ndarray) -> np.ndarray:
    """Average the densities of the pixels that are not glass."""
    if not len(pixels):
        return np.zeros(3, np.float32)
    grey = pixels @ GREY[0]
    dark = np.sort(grey)[len(grey) * 9 // 10]
    return pixels.compress(grey >= min(dark, dark / 2), axis=0).mean(axis=0)


def _usual(radii: np.ndarray) -> float:
    """Give the median of sorted radii, by the angle that each arc turns: a clump's edge is flat."""
    turned = np.cumsum(1 / radii)
    return float(radii[np.searchsorted(turned, turned[-1] / 2)])


def _edge_points(filled: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """Trace all edges as one line of x + iy, which is NaN where it follows the frame."""
    without_specks = cv2.medianBlur(filled.view(np.uint8), 3)
    edges, _ = cv2.findContours(without_specks, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    long = [edge for edge in edges if len(edge) > 4 * MIN_RADIUS]
    if not long:
        return np.zeros(0, np.complex64)
    xy = np.concatenate(long)[:, 0]
    inside = cv2.erode(visible, DISK[3], borderValue=0).take(xy[:, 1] * filled.shape[1] + xy[:, 0])
    points = xy.astype(np.float32).view(np.complex64)[:, 0]
    points[inside == 0] = np.nan
    return (points[:-2] + points[1:-1] + points[2:]) * (1 / 3)


def _arc_step(radius: float) -> int:
    return max(2, round(ARC * radius))


def _arc_radii(edge: np.ndarray, step: int, to_nucleus: np.ndarray) -> np.ndarray:
    """Give, sorted, the radii of the stretches of edge that are round and bulge outwards.

    A short arc is enough, so red cells count that overlap or that the frame cuts.
    """
    length = max(len(edge) - 4 * step, 0)
    first, second, middle, fourth, last = (edge[i * step :][:length] for i in range(5))
    back, ahead = first - middle, last - middle
    turn = (back.conj() * ahead).imag
    bulging = np.flatnonzero(turn > 0)
    back, ahead, turn = back[bulging], ahead[bulging], turn[bulging]
    inwards = back * ahead * (back - ahead).conj() * (-0.5j / turn)  # to the circle's centre
    centre, radius = middle[bulging] + inwards, abs(inwards)

    errors = [abs(abs(point[bulging] - centre) - radius) for point in (second, fourth)]
    is_round = np.maximum(*errors) < ROUNDNESS * step
    centre, radius = centre[is_round] / THINNING, radius[is_round]
    place = np.rint([centre.imag, centre.real]).astype(int)
    clearance = to_nucleus.take(np.ravel_multi_index(tuple(place), to_nucleus.shape, mode="clip"))
    is_empty = clearance > radius / 2  # or else the edge is a white cell's
    return np.sort(radius[is_empty & (radius > MIN_RADIUS)])
