"""Build a folder out of sight, so that it appears whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy from filelock import FileLock

from biorepro._errors import InputError


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """Lock a folder against other processes, and name a hidden place beside it to work in.

    The place is the same each time, so that work can go on after a kill.
    """
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f".{folder.name}.lock")):
            yield folder.with_name(f".{folder.name}.partial")
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        raise InputError(f"{folder} cannot be made: {error.strerror or error}{where}.") from error
