"""A zip of JSON and .npy arrays. Equal content gives equal bytes, and reading runs no code."""

import hashlib
import io
import json
import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from biorepro._errors import InputError
from biorepro._files import shown

MAX_BYTES = 500_000_000  # unpacked
MAX_MEMBERS = 10_000

type Members = dict[str, bytes]


def pack(members: Members) -> bytes:
    """Zip files with no dates, so that DVC's lock file stays put."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)
            member.create_system = 0  # or the bytes would tell Windows from other systems
            archive.writestr(member, content)
    return buffer.getvalue()


def unpack(path: Path) -> Members:
    """Read every file of a zip, unless it is larger than any model."""
    too_large = InputError(
        f"{shown(path)} is over the limit for a model, of {MAX_BYTES // 10**6} MB unpacked and "
        f"{MAX_MEMBERS:,} parts."
    )
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    with zipfile.ZipFile(path) as archive:
        listed = archive.infolist()
        if len(listed) > MAX_MEMBERS or sum(member.file_size for member in listed) > MAX_BYTES:
            raise too_large
        # With a size, no more is inflated than the member declares.
        return {m.filename: archive.open(m).read(m.file_size + 1) for m in listed}


def digest_of(members: Members) -> str:
    """Hash some files by name and content."""
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in members.items()}
    return hashlib.sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()[:12]


def json_bytes(value: Any) -> bytes:
    """Write JSON."""
    return json.dumps(value, separators=(",", ":")).encode()


def array_bytes(array: np.ndarray) -> bytes:
    """Write an array of numbers."""
    buffer = io.BytesIO()
    np.save(buffer, np.asarray(array, order="C"), allow_pickle=False)
    return buffer.getvalue()


def read_array(content: bytes) -> np.ndarray:
    """Read an array, without setting aside more memory than its bytes can fill."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    if math.prod(shape) * max(dtype.itemsize, 1) > len(content):
        raise ValueError("an array is shorter than its header says")
    return np.load(io.BytesIO(content), allow_pickle=False)
