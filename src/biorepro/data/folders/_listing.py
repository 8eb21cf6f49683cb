"""List a folder's files, and tell from their paths which belong together."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from biorepro._errors import InputError, some
from biorepro.data._dataset import Note
from biorepro.data._labels import fold, words
from biorepro.data.evidence._headers import is_batch_name, is_patient_name

MAX_FILES = 200_000
LITTER = ("__macosx", "thumbs.db", "desktop.ini", "icon\r")
ROLES = ("class", "patient", "batch", "ignore")


def list_files(folder: Path) -> list[str]:
    """List, sorted, the paths under a folder. Hidden files and system litter do not count."""

    def visible(name: str) -> bool:
        return not name.startswith((".", "~$")) and name.lower() not in LITTER

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be read as a folder: {error.strerror}.")

    names: list[str] = []
    seen = set()
    for top, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(top)) in seen:
            raise InputError(f"{top} is a second way into {real}. Remove the link between them.")
        seen.add(real)
        folders[:] = sorted(filter(visible, folders))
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


def stem(name: str) -> str:
    """Give a file's name without its folders and extension."""
    return split_suffix(name.rpartition("/")[2])[0]


def note_files(names: Collection[str], reason: str, action: str = "dropped") -> list[Note]:
    """Write the note, if any, that counts some files and names them."""
    what = f"{len(names)} file{'s' * (len(names) > 1)} ({some(names)})"
    return [Note(action, what, reason, len(names))] if names else []


def is_unlabeled(folder: str) -> bool:
    """Tell whether a folder's name says that its files have no class."""
    return fold(folder) in ("unlabeled", "unlabelled")


def folder_at(name: str, depth: int) -> str:
    """Give the folder that holds a file at some depth, or "" if the file lies higher up."""
    folders = name.split("/")[:-1]
    return folders[depth] if depth < len(folders) else ""


def _named_role(folders: Collection[str]) -> str | None:
    """Recognise folders named like "patient_07" or "Batch 2"."""
    split = [words(name).split() for name in folders if name and not is_unlabeled(name)]
    if split and all(len(parts) > 1 for parts in split):
        if all(is_patient_name(parts[0]) or parts[0] in ("p", "pt", "pat") for parts in split):
            return "patient"
        if all(is_batch_name(parts[0]) for parts in split):
            return "batch"
    return None


def infer_roles(names: Sequence[str], labels: Sequence[str] | None = None) -> list[str]:
    """Say what each level of folders stands for, from the top down.

    A level is taken for patients unless something shows otherwise: keeping a folder's files
    together may cost a little precision, while splitting a patient's inflates every score.

    Parameters
    ----------
    labels : list of str, optional
        The class of each file, if a sample sheet gives it. Otherwise one level is the class.

    Examples
    --------
    >>> infer_roles(["ill/batch1/Ann/1.txt", "ill/batch1/Bo/1.txt", "well/batch2/Cy/1.txt"])
    ['class', 'batch', 'patient']
    """
    depth = max(name.count("/") for name in names)
    levels = [[folder_at(name, d) for name in names] for d in range(depth)]
    named = [_named_role(set(level)) for level in levels]
    if labels is None and depth:
        top = named.index(None) if None in named else 0
        named[top], labels = "class", levels[top]

    roles: list[str] = []
    for level, role in zip(levels, named, strict=True):
        pairs = {pair for pair in zip(labels or (), level, strict=True) if pair[0]}
        one_per_class = len(pairs) == len({label for label, _ in pairs})
        if role is None:
            role = "ignore" if one_per_class or "patient" in named + roles else "patient"
        roles.append("ignore" if role == "patient" and role in roles else role)
    return roles if "patient" in roles else [*roles, "patient"]
