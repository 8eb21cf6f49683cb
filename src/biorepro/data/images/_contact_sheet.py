"""Draw the outlines that were measured, so that a researcher can check them by eye."""

from pathlib import Path

import cv2
import numpy as np

from biorepro.data._dataset import UNLABELED, Dataset
from biorepro.data.images._file import read_image
from biorepro.features.cells._segment import find_cell

TILE = 120
PER_CLASS = 8
MAX_ROWS = 40
CAPTION = 24
CELL_COLOUR, NUCLEUS_COLOUR = (0, 110, 0), (255, 230, 0)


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
    if not rows:
        return None
    sheet = cv2.cvtColor(np.vstack(rows), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", sheet, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def _row(title: str, paths: list[Path]) -> np.ndarray:
    row = np.full((CAPTION + TILE, PER_CLASS * TILE, 3), 255, np.uint8)
    text = title.encode(errors="replace").decode()  # a folder's name need not be valid Unicode
    cv2.putText(
        row, text, (2, CAPTION - 7), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA
    )
    for i, path in enumerate(paths):
        row[CAPTION:, i * TILE : (i + 1) * TILE - 2] = _tile(path)[:, 1:-1]
    return row


def _tile(path: Path) -> np.ndarray:
    cell = find_cell(read_image(path))
    tile = cv2.resize(cell.patch * cell.visible[..., None], (TILE, TILE))
    for mask, colour in (cell.body, CELL_COLOUR), (cell.nucleus, NUCLEUS_COLOUR):
        edges, _ = cv2.findContours(
            cv2.resize(mask, (TILE, TILE)), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
        )
        cv2.drawContours(tile, edges, -1, colour, 1, cv2.LINE_AA)
    return tile
