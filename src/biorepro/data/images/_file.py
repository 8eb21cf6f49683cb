"""Decode an image file into 8-bit RGB."""

import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from biorepro._errors import InputError

MAX_PIXELS = 80_000_000
MAX_BYTES = 1_000_000_000

_BROKEN = "the file is damaged, or is no JPEG, PNG, BMP or TIFF image"
_TOO_LARGE = f"the image is over {MAX_PIXELS // 10**6} megapixels or 1 GB; crop it to one cell"


def read_image(path: Path) -> np.ndarray:
    """Give an image's pixels, with transparent ones black, or raise `InputError` with a reason."""
    try:
        _check_size(path)
        # OpenCV keeps 16-bit colour, which Pillow does not, but cannot open every path itself.
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    except (PermissionError, FileNotFoundError) as error:
        raise InputError(f"the file cannot be opened ({error.strerror})") from error
    except Image.DecompressionBombError as error:
        raise InputError(_TOO_LARGE) from error
    except (OSError, ValueError, cv2.error) as error:
        raise InputError(_BROKEN) from error
    if image is None:
        raise InputError(_BROKEN)
    if image.ndim == 2 or image.shape[2] < 3:
        raise InputError("the image has no colour, which is needed to find the cell")

    rgb = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
    if rgb.dtype != np.uint8:
        # Cameras store 10, 12 or 14 bits in 16.
        rgb = cv2.convertScaleAbs(rgb, alpha=255 / (2 ** max(8, int(rgb.max()).bit_length()) - 1))
    if image.shape[2] == 4:
        rgb[image[..., 3] < image[..., 3].max() / 2] = 0
    return rgb


def _check_size(path: Path) -> None:
    """Refuse a huge image from its header, before any memory is spent on it."""
    if path.stat().st_size > MAX_BYTES:
        raise Image.DecompressionBombError
    with (
        warnings.catch_warnings(action="ignore"),  # of size, and of odd metadata
        Image.open(path, formats=("JPEG", "PNG", "BMP", "TIFF")) as header,
    ):
        if header.width * header.height > MAX_PIXELS:
            raise Image.DecompressionBombError
