"""Draw the outlines that were measured, so that a researcher can check them by eye."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from biorepro._errors import InputError
from biorepro.data._dataset import UNLABELED, Dataset
from biorepro.data.images._file import read_image
from biorepro.features.cells._field import NoCellError
from biorepro.features.cells._find import find_cells

TILE = 120
PICTURE = 200
PER_CLASS = 8
MAX_ROWS = 40
CAPTION = 24
LETTERING = 250  # a cell of this many pixels gets text of OpenCV's own size
CELL_COLOUR, NUCLEUS_COLOUR = (0, 110, 0), (255, 230, 0)
BLACK, WHITE = (0, 0, 0), (255, 255, 255)
FONT = cv2.FONT_HERSHEY_SIMPLEX


@dataclass(frozen=True)
class Picture:
    """A cell with its outlines."""

    jpeg: bytes
    poor: bool  # the outline is ragged, cut by the edge or missing


def draw_picture(path: Path) -> Picture | None:
    """Show an image's main cell, or all of it if it has none. An unreadable file has no picture."""
    try:
        tile, poor = _tile(path, PICTURE)
    except InputError:
        return None
    return Picture(_jpeg(tile), poor)


def mark_up(path: Path, boxes: list[tuple[int, int, int, int]], labels: list[str]) -> bytes:
    """Make a JPEG of an image with a labeled box (left, top, width, height) around each cell."""
    image = read_image(path).pixels
    usual_width = np.median([width for _, _, width, _ in boxes]) if boxes else 0
    size = max(0.4, float(usual_width) / LETTERING)
    stroke = max(1, round(1.5 * size))
    for x, y, width, height in boxes:
        cv2.rectangle(image, (x, y), (x + width, y + height), CELL_COLOUR, 2 * stroke)
    for (x, y, _, box_height), text in zip(boxes, map(_drawable, labels), strict=True):
        (width, height), below = cv2.getTextSize(text, FONT, size, stroke)
        x = max(min(x, image.shape[1] - width), 0)
        if y < height + below:  # there is no room above the box
            y = min(y + box_height + height + below, image.shape[0])
        cv2.rectangle(image, (x, y - height - below), (x + width, y), CELL_COLOUR, cv2.FILLED)
        cv2.putText(image, text, (x, y - below), FONT, size, WHITE, stroke, cv2.LINE_AA)
    return _jpeg(image)


def draw_contact_sheet(dataset: Dataset, paths: dict[str, Path]) -> bytes | None:
    """Make a JPEG with a row of evenly spaced cells for each class, none from a test set."""
    shown = ~np.isnan(dataset.X[:, 0])
    if dataset.test:
        shown &= ~np.array(dataset.test)
    rows = []
    for label, title in [*enumerate(dataset.classes), (UNLABELED, "unlabeled")][:MAX_ROWS]:
        if len(members := np.flatnonzero(shown & (dataset.y == label))):
            chosen = members[np.unique(np.linspace(0, len(members) - 1, PER_CLASS).astype(int))]
            rows.append(_row(title, [paths[dataset.names[i]] for i in chosen]))
    return _jpeg(np.vstack(rows)) if rows else None


def _row(title: str, paths: list[Path]) -> np.ndarray:
    row = np.full((CAPTION + TILE, PER_CLASS * TILE, 3), 255, np.uint8)
    cv2.putText(row, _drawable(title), (2, CAPTION - 7), FONT, 0.5, BLACK, 1, cv2.LINE_AA)
    for i, path in enumerate(paths):
        row[CAPTION:, i * TILE : (i + 1) * TILE - 2] = _tile(path, TILE)[0][:, 1:-1]
    return row


def _tile(path: Path, side: int) -> tuple[np.ndarray, bool]:
    image = read_image(path).pixels
    try:
        cell = find_cells(image).cells[0]
    except NoCellError:
        return cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA), True
    tile = cv2.resize(cv2.copyTo(cell.patch.pixels, cell.patch.visible), (side, side))
    for mask, colour in (cell.body, CELL_COLOUR), (cell.nucleus, NUCLEUS_COLOUR):
        edges, _ = cv2.findContours(
            cv2.resize(mask, (side, side)), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
        )
        cv2.drawContours(tile, edges, -1, colour, 1, cv2.LINE_AA)
    return tile, cell.is_ragged or cell.is_cut


def _drawable(text: str) -> str:
    return text.encode(errors="replace").decode()  # a folder's name need not be valid Unicode


def _jpeg(image: np.ndarray) -> bytes:
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
