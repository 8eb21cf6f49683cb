"""Turn a file's bytes into text."""

import codecs
import io
from typing import IO
lazy from gzip import GzipFile


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("biorepro.windows-1252", _as_windows_1252)


def open_text(stream: IO[bytes] | GzipFile) -> io.TextIOWrapper:
    """Read a stream as UTF-8, or as UTF-16 if it starts with that mark.

    A byte that is not valid there is read as Windows-1252, which Excel writes. So such a file is
    read right, and one stray byte in UTF-8 changes no other character.
    """
    is_utf16 = stream.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    stream.seek(0)
    return io.TextIOWrapper(stream, "utf-16" if is_utf16 else "utf-8-sig", "biorepro.windows-1252")


def decode(data: bytes) -> str:
    """Read bytes as `open_text` does.

    >>> decode("Contrôle;µg".encode("cp1252")), decode("Contrôle;".encode() + b"\\xb5g")
    ('Contrôle;µg', 'Contrôle;µg')
    """
    return open_text(io.BytesIO(data)).read()
