"""Tell what each level of a folder's subfolders stands for, as far as their names show it."""

from collections.abc import Collection, Sequence

from biorepro.data._labels import words
from biorepro.data.evidence._facts import Fact
from biorepro.data.evidence._headers import is_batch_name, is_patient_name
from biorepro.data.folders._listing import folder_at, is_unlabeled, spot_depth

ROLES = ("class", "patient", "batch", "ignore", "auto")  # for "auto", the values decide


def infer_roles(names: Sequence[str], labels: Sequence[str] | None = None) -> list[str]:
    """Say what each level of folders stands for, from the top down.

    Parameters
    ----------
    labels : list of str, optional
        The class of each file, if something else gives it. Otherwise one level is the class.

    Examples
    --------
    >>> infer_roles(["ill/batch1/Ann/1.txt", "ill/batch1/Bo/1.txt", "well/batch2/Cy/1.txt"])
    ['class', 'batch', 'auto']
    """
    depth = max(name.count("/") for name in names)
    levels = [[folder_at(name, d) for name in names] for d in range(depth)]
    roles = [_named_role(set(level)) for level in levels]
    if labels is None and depth:
        top = roles.index("auto") if "auto" in roles else 0
        roles[top], labels = "class", levels[top]
    for d, level in enumerate(levels):
        pairs = {pair for pair in zip(labels or (), level, strict=True) if pair[0]}
        has_one_per_class = len(pairs) == len({label for label, _ in pairs})
        if pairs and has_one_per_class and roles[d] == "auto":
            roles[d] = "ignore"

    spot = spot_depth(names)
    if spot is not None:  # Bruker's sample/spot/shot
        roles[spot:] = [role if role == "class" else "ignore" for role in roles[spot:]]
        has_samples = spot > 0 and roles[spot - 1] == "auto"
        if "patient" not in roles:
            roles[spot - 1 if has_samples else spot] = "patient"
    first = roles.index("patient") if "patient" in roles else depth
    return ["ignore" if role == "patient" and d > first else role for d, role in enumerate(roles)]


def _named_role(folders: Collection[str]) -> str:
    """Recognise folders named like "patient_07" or "Batch 2"."""
    split = [words(name).split() for name in folders if name and not is_unlabeled(name)]
    if split and all(len(parts) > 1 for parts in split):
        if all(is_patient_name(parts[0]) or parts[0] == "p" for parts in split):
            return "patient"
        if all(is_batch_name(parts[0]) for parts in split):
            return "batch"
    return "auto"


def folders_of(name: str, roles: Sequence[str]) -> list[str]:
    """Give a file's folder at each level, or "". A top folder "unlabeled" is no level."""
    parts = name.split("/")[:-1]
    if parts and is_unlabeled(parts[0]) and list(roles[:1]) != ["class"]:
        del parts[0]
    padded = parts + [""] * len(roles)
    return padded[: len(roles)]


def level_fact(name: str, files: Sequence[str], roles: Sequence[str], depths: list[int]) -> Fact:
    """Give the folders that files have at some levels."""
    if spot_depth(files) in depths:  # each target plate has a spot A1
        depths = list(range(max(depths) + 1))
    rows = [folders_of(file, roles) for file in files]
    return Fact.of(
        name, ["/".join(filter(None, (row[d] for d in depths))) for row in rows], "folder"
    )


def new_patient_folders(files: Sequence[str], roles: Sequence[str]) -> list[str] | None:
    """Give the patient's folder of each new file, if they lie in folders. They need no class's."""
    depth = max(file.count("/") for file in files)
    spot = spot_depth(files)
    if spot is not None:
        level = max(spot - 1, 0)
    elif "patient" in roles and depth >= len(roles):
        level = roles.index("patient")
    elif "patient" in roles:
        level = min([role for role in roles if role != "class"].index("patient"), depth - 1)
    else:
        level = depth - 1
    return ["/".join(file.split("/")[:-1][: level + 1]) for file in files] if depth else None
