import contextlib
import struct

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from biorepro import InputError
from biorepro.data.images import _file as _image_file
from biorepro.data.images._file import read_image

RGB = np.random.default_rng(0).integers(256, size=(40, 50, 3), dtype=np.uint8)
BGR = RGB[..., ::-1]


def encode(suffix, pixels):
    return cv2.imencode(suffix, pixels)[1].tobytes()


@pytest.mark.parametrize(
    ("suffix", "pixels"),
    [
        (".png", BGR),
        (".bmp", BGR),
        (".tif", BGR),
        (".png", BGR * np.uint16(257)),
        (".tif", BGR * np.uint16(257)),
        (".tif", (BGR / 255 * 4095).round().astype(np.uint16)),
        (".png", np.dstack([BGR, np.full((40, 50), 255, np.uint8)])),
        (".tif", np.dstack([BGR, np.full((40, 50), 255, np.uint8)]) * np.uint16(257)),
    ],
)
def test_every_lossless_form_gives_the_same_pixels(tmp_path, suffix, pixels):
    path = tmp_path / f"cellule été{suffix}"
    path.write_bytes(encode(suffix, pixels))
    np.testing.assert_array_equal(read_image(path).pixels, RGB)


def test_a_palette_is_expanded(tmp_path):
    image = Image.fromarray(RGB).quantize()
    image.save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_image(tmp_path / "a.png").pixels, image.convert("RGB"))


def test_transparent_pixels_become_a_black_border(tmp_path):
    alpha = np.full((40, 50), 255, np.uint8)
    alpha[:5] = 0
    (tmp_path / "a.png").write_bytes(encode(".png", np.dstack([BGR, alpha])))
    np.testing.assert_array_equal(
        read_image(tmp_path / "a.png").pixels, RGB * (alpha[..., None] > 0)
    )


def bmp_claiming(side):
    data = encode(".bmp", BGR)
    return data[:18] + struct.pack("<ii", side, side) + data[26:]


BAD_FILES = {
    "empty": (b"", "damaged"),
    "text": (b"not a picture", "damaged"),
    **{f"cut {s}": (encode(s, BGR)[:1500], "damaged") for s in (".jpg", ".png", ".bmp", ".tif")},
    "grey": (encode(".png", BGR[..., 0]), "no colour"),
    "huge": (bmp_claiming(10_000), "over 80 megapixels"),
    "vast": (bmp_claiming(30_000), "over 80 megapixels"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_refused_with_the_reason(tmp_path, name):
    data, reason = BAD_FILES[name]
    (tmp_path / "a.jpg").write_bytes(data)
    with pytest.raises(InputError, match=reason):
        read_image(tmp_path / "a.jpg")


def test_a_file_of_too_many_bytes_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(_image_file, "MAX_BYTES", 100)
    (tmp_path / "a.png").write_bytes(encode(".png", BGR))
    with pytest.raises(InputError, match="crop it"):
        read_image(tmp_path / "a.png")


def test_a_missing_file_is_not_called_damaged(tmp_path):
    with pytest.raises(InputError, match="cannot be opened"):
        read_image(tmp_path / "a.png")


def test_a_hot_pixel_does_not_darken_a_12_bit_image(tmp_path):
    pixels = (BGR / 255 * 4095).round().astype(np.uint16)
    pixels[0, 0] = 65535
    (tmp_path / "a.tif").write_bytes(encode(".tif", pixels))
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif").pixels[1:], RGB[1:])


@pytest.mark.parametrize("white", [1, 255, 4095])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_floating_point_tiff_is_read(tmp_path, white, dtype):
    pixels = (BGR / 255 * white).astype(dtype)
    pixels[0, :3] = np.array([[np.nan], [np.inf], [-1]])
    plain = [cv2.IMWRITE_TIFF_COMPRESSION, cv2.IMWRITE_TIFF_COMPRESSION_NONE]
    (tmp_path / "a.tif").write_bytes(cv2.imencode(".tif", pixels, plain)[1].tobytes())
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif").pixels[1:], RGB[1:])


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_the_camera_is_read(tmp_path, suffix):
    tags = Image.Exif()
    tags.update({271: "Acme", 272: "C1"})
    Image.fromarray(RGB).save(tmp_path / f"a{suffix}", exif=tags)
    assert read_image(tmp_path / f"a{suffix}").camera == "Acme C1"


@given(
    st.sampled_from([".jpg", ".png", ".bmp", ".tif"]),
    st.dictionaries(st.integers(-150, 60), st.integers(0, 255), max_size=4),
)
def test_a_file_with_wrong_bytes_gives_pixels_or_a_refusal(tmp_path_factory, suffix, changes):
    data = bytearray(encode(suffix, BGR))
    for position, value in changes.items():
        data[position] = value
    path = tmp_path_factory.getbasetemp() / "changed.png"
    path.write_bytes(data)
    with contextlib.suppress(InputError):
        assert read_image(path).pixels.shape[2] == 3
