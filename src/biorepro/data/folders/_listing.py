"""List a folder's files, and take their paths apart."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from biorepro._errors import InputError, some
from biorepro.data._dataset import Note
from biorepro.data._labels import fold
from biorepro.data.folders._zips import on_disk

MAX_FILES = 200_000
LITTER = ("__macosx", "thumbs.db", "desktop.ini", "icon\r")
BRUKER_FILE = "fid"
BRUKER_PARAMETERS = ("acqu", "acqus")
_BRUKER_PATH = re.compile(r"[^/]+/\d+/\dS[^/]*/fid$")  # spot/shot/1SLin/fid


def list_files(folder: Path) -> list[str]:
    """List, sorted, the paths in a folder or zip. Hidden files and system litter do not count."""

    def visible(name: str) -> bool:
        return not name.startswith((".", "~$")) and name.lower() not in LITTER

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be read as a folder: {error.strerror}.")

    folder = on_disk(folder)
    names: list[str] = []
    seen = set()
    for top, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(top)) in seen:
            raise InputError(f"{top} is a second way into {real}. Remove the link between them.")
        seen.add(real)
        folders[:] = sorted(filter(visible, folders))
        if BRUKER_FILE in files and any(name in files for name in BRUKER_PARAMETERS):
            folders[:], files = [], [BRUKER_FILE]  # all else here describes this one spectrum
        prefix = "".join(f"{part}/" for part in Path(top).relative_to(folder).parts)
        names += [prefix + name for name in files if visible(name)]
        if len(names) > MAX_FILES:
            raise InputError(f"{folder} is over the limit of {MAX_FILES:,} files. Use fewer.")
    return sorted(names)


def split_suffix(name: str) -> tuple[str, str]:
    """Cut a path before its extension, which is given in lower case.

    >>> split_suffix("a.b/P1.2.TXT"), split_suffix("a.b/notes")
    (('a.b/P1.2', '.txt'), ('a.b/notes', ''))
    """
    stem, dot, suffix = name.rpartition(".")
    return (stem, f".{suffix.lower()}") if dot and "/" not in suffix else (name, "")


def ending(name: str) -> str:
    """Give what tells a file's format: its extension, or its whole name if it has none.

    >>> ending("a/P1.TXT"), ending("a.b/fid")
    ('.txt', 'fid')
    """
    return split_suffix(name)[1] or name.rpartition("/")[2]


def spot_depth(names: Collection[str]) -> int | None:
    """Give the level of folders that holds a target plate's spots, if all files are Bruker's.

    >>> spot_depth(["ill/Ann/0_A1/1/1SLin/fid"]), spot_depth(["ill/Ann/1.txt"])
    (2, None)
    """
    spots = [_BRUKER_PATH.search(name) for name in names]
    depths = [spot.string.count("/", 0, spot.start()) for spot in spots if spot]
    return min(depths) if depths and all(spots) else None


def stem(name: str) -> str:
    """Give a file's name without its folders and extension."""
    return split_suffix(name.rpartition("/")[2])[0]


def note_files(names: Collection[str], reason: str, action: str = "dropped") -> list[Note]:
    """Write the note, if any, that counts some files and names them."""
    noun = "files" if len(names) > 1 else "file"
    what = f"{len(names)} {noun} ({some(names)})"
    return [Note(action, what, reason, len(names))] if names else []


def is_unlabeled(folder: str) -> bool:
    """Tell whether a folder's name says that its files have no class."""
    return fold(folder) in ("unlabeled", "unlabelled")


def folder_at(name: str, depth: int) -> str:
    """Give the folder that holds a file at some depth, or "" if the file lies higher up."""
    folders = name.split("/")[:-1]
    return folders[depth] if depth < len(folders) else ""
