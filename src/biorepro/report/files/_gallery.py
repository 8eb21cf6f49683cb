"""Pages that list single samples, with their pictures if they have any."""

import base64
from collections.abc import Mapping, Sequence
from math import isnan
from pathlib import Path
from typing import Any

from biorepro._files import write_whole
from biorepro.report._provenance import Picture
from biorepro.report._templates import render


def write_gallery(
    path: Path,
    title: str,
    rows: Sequence[Mapping[str, Any]],
    pictures: Mapping[str, Picture],
    *,
    note: str = "",
) -> None:
    """Write a page of samples: a card for each if there are pictures, and otherwise a table.

    Each row's ``"sample"`` names its picture, and its other keys are shown as they are.
    """
    write_whole(path, render("gallery.html", title=title, note=note, **gallery(rows, pictures)))


def gallery(rows: Sequence[Mapping[str, Any]], pictures: Mapping[str, Picture]) -> dict[str, Any]:
    """Give the values that ``gallery.html`` shows."""
    return {
        "rows": [{key: _shown(value) for key, value in row.items()} for row in rows],
        "images": {name: image_url(picture.jpeg) for name, picture in pictures.items()},
        "poor": {name for name, picture in pictures.items() if picture.poor},
    }


def image_url(jpeg: bytes) -> str:
    """Put a picture inside a page, so that the page can be moved alone."""
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return "" if isnan(value) else f"{value:.2f}"
    return "" if value is None else str(value)
