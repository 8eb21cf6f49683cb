"""Decode an image file into 8-bit RGB."""

import struct
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image, TiffImagePlugin
from PIL.ExifTags import Base as Tag

from biorepro._errors import InputError

MAX_PIXELS = 80_000_000
MAX_BYTES = 1_000_000_000
GLASS = 0.95  # the quantile of brightness at which bare glass lies
HOT = 3  # a pixel this many times as bright as the glass is a fault of the sensor
BIG_TIFF = b"+"  # the third byte of a TIFF with a header of 16 bytes

_BROKEN = "the file is damaged, or is no JPEG, PNG, BMP or TIFF image"
_TOO_LARGE = f"the image is over {MAX_PIXELS // 10**6} megapixels or 1 GB; crop it"


class Photograph(NamedTuple):
    """An image's pixels, with transparent ones black, and its camera if the file names one."""

    pixels: np.ndarray
    camera: str


def read_image(path: Path) -> Photograph:
    """Decode a file, or raise `InputError` with a reason."""
    try:
        n_pixels, tags = _read_header(path)
        if n_pixels > MAX_PIXELS or path.stat().st_size > MAX_BYTES:
            raise Image.DecompressionBombError
        # OpenCV keeps 16-bit colour, which Pillow does not, but cannot open every path itself.
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    except (PermissionError, FileNotFoundError) as error:
        raise InputError(f"the file cannot be opened ({error.strerror})") from error
    except Image.DecompressionBombError as error:
        raise InputError(_TOO_LARGE) from error
    except (OSError, ValueError, SyntaxError, struct.error, cv2.error) as error:
        raise InputError(_BROKEN) from error
    if image is None:
        raise InputError(_BROKEN)
    if image.ndim == 2 or image.shape[2] < 3:
        raise InputError("the image has no colour, which is needed to find the cell")

    colours = image if image.dtype == np.uint8 else _in_8_bits(image[..., :3])
    rgb = cv2.cvtColor(colours, cv2.COLOR_BGR2RGB)
    if image.shape[2] == 4:
        rgb[image[..., 3] < image[..., 3].max() / 2] = 0
    camera = " ".join(str(tags.get(tag, "")).strip("\0 ") for tag in (Tag.Make, Tag.Model))
    return Photograph(rgb, camera.strip())


def _read_header(path: Path) -> tuple[int, Mapping[int, Any]]:
    """Give an image's number of pixels and its tags, before any memory is spent on it."""
    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):  # of odd metadata
        start = stream.read(16)
        if not start.startswith((b"II", b"MM")):
            with Image.open(stream, formats=("JPEG", "PNG", "BMP")) as header:
                has_tags = "exif" in header.info  # or else Pillow decodes a PNG to look for them
                return header.width * header.height, header.getexif() if has_tags else {}
        # Pillow opens no TIFF in floating-point colour, but can read the tags of any.
        tags = TiffImagePlugin.ImageFileDirectory_v2(start if start[2:3] == BIG_TIFF else start[:8])
        stream.seek(tags.next)
        tags.load(stream)
        width, height = tags.get(Tag.ImageWidth), tags.get(Tag.ImageLength)
        if not (isinstance(width, int) and isinstance(height, int)):
            raise ValueError("The TIFF gives no size.")
        return width * height, {tag: tags[tag] for tag in (Tag.Make, Tag.Model) if tag in tags}


def _in_8_bits(image: np.ndarray) -> np.ndarray:
    """Scale by the range that the values fill: cameras store 10, 12 or 14 bits in 16, or floats."""
    values = np.nan_to_num(image, posinf=0).clip(min=0)
    glass = np.quantile(values[::4, ::4], GLASS)
    brightest = float(values.max(where=values <= HOT * glass, initial=0))
    if image.dtype.kind == "f" and brightest < HOT:
        white = max(brightest, 1)
    else:
        white = 2 ** max(8, int(brightest).bit_length()) - 1
    return (values * np.float32(255 / white)).round().clip(max=255).astype(np.uint8)
