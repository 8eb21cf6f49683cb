"""Tell what each level of a folder's subfolders stands for."""

from collections.abc import Collection, Sequence

from biorepro.data._labels import words
from biorepro.data.evidence._headers import is_batch_name, is_patient_name
from biorepro.data.folders._listing import folder_at, is_unlabeled

ROLES = ("class", "patient", "batch", "ignore")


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
