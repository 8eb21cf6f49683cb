"""Read a zip as a folder. A path such as ``spectra.zip/train`` leads inside it."""

import atexit
import shutil
import tempfile
import zipfile
import zlib
from functools import cache
from pathlib import Path

from biorepro._errors import InputError

MAX_BYTES = 20 * 10**9  # when unpacked
MAX_MEMBERS = 1_000_000


def on_disk(path: Path) -> Path:
    """Give the place where a path can be opened: itself, unless it is a zip or lies in one.

    A zip is unpacked once, into a private temporary folder that goes when the process ends.
    """
    archive = holding_file(path)
    if not _is_zip(archive):
        return path
    status = archive.stat()
    folder = _unpack(archive.resolve(), status.st_size, status.st_mtime_ns)
    return folder / path.relative_to(archive)


def holding_file(path: Path) -> Path:
    """Give the zip that a path lies in, or else the path itself."""
    return next(filter(_is_zip, path.parents), path)


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


@cache
def _unpack(archive: Path, size: int, modified: int) -> Path:
    """Unpack a zip. Its size and time are arguments so that a changed one is unpacked again."""
    temporary = Path(tempfile.mkdtemp(prefix="biorepro-"))
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    folder = temporary / archive.name  # so that messages about it name the zip
    folder.mkdir()
    try:
        with zipfile.ZipFile(archive) as opened:
            members = opened.infolist()
            if len(members) > MAX_MEMBERS or sum(m.file_size for m in members) > MAX_BYTES:
                raise InputError(
                    f"{archive.name} is over the limit of {MAX_MEMBERS:,} files or "
                    f"{MAX_BYTES // 10**9} GB. Unpack it, and give the folder."
                )
            opened.extractall(folder)  # which keeps every name inside the folder
    # RuntimeError stands for a password, or for a compression that Python lacks.
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        shutil.rmtree(temporary, ignore_errors=True)
        raise InputError(
            f"{archive.name} cannot be unpacked ({error}). Unpack it yourself, and give the folder."
        ) from error
    return folder
