import cv2
import numpy as np
import pytest


def _draw_field(centres, radius=38, share=26 / 38, red=True):
    """Draw white cells among red ones of radius 24, in an image of 360 x 360."""
    image = np.full((360, 360, 3), 230, np.uint8)
    for x in range(30, 360, 60) if red else ():
        for y in range(30, 360, 60):
            if all(np.hypot(x - a, y - b) > radius + 28 for a, b in centres):
                cv2.circle(image, (x, y), 24, (205, 170, 180), cv2.FILLED)
    for centre in centres:
        cv2.circle(image, centre, radius, (190, 170, 220), cv2.FILLED)
        cv2.circle(image, centre, round(radius * share), (90, 50, 170), cv2.FILLED)
    return image


@pytest.fixture
def draw_field():
    return _draw_field
