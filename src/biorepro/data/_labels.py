"""Turn what people type into classes and levels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from biorepro._errors import InputError, some, suggest
from biorepro.data._dataset import UNLABELED, Note

# "None" is absent on purpose: it is a class, or a level such as "no treatment".
GAPS = frozenset({"", "?", "na", "n/a", "n.a.", "n.a", "#n/a", "<na>", "nan", "null", "."})
DASHES = frozenset({"-", "--", "---", "–", "—", "/"})  # gaps, except as a level beside "+"


def fold(text: str) -> str:
    """Reduce a text to what is left when case and spacing do not count.

    >>> fold(" Stage  II") == fold("stageii")
    True
    """
    return "".join(unicodedata.normalize("NFKC", text).casefold().split()).replace("\u200b", "")


def level_key(text: str) -> str:
    """Give equal keys to the spellings of one class, level or identifier.

    >>> level_key("1.0"), level_key("1,00"), level_key("Benign. ")
    ('1', '1', 'benign')
    """
    return re.sub(r"^(-?\d+)(?:\.0+|,00?)$|(?<=[^\W\d])\.$", r"\1", fold(text))


def unify(texts: Sequence[str], gaps: Collection[str] = GAPS) -> list[str]:
    """Replace each text with its commonest spelling, and each gap with "".

    >>> unify(["P1", "p1 ", "P1", "NA", "2.0"])
    ['P1', 'P1', 'P1', '', '2']
    """
    counts = Counter(texts)
    spellings = dict.fromkeys(gaps, "")
    unified = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        key = level_key(text)
        tidy = key if key.lstrip("-").isdigit() else " ".join(text.split())
        unified[text] = spellings.setdefault(key, unicodedata.normalize("NFC", tidy))
    return [unified[text] for text in texts]


def sort_levels(levels: Iterable[str]) -> list[str]:
    """Sort without regard to case, and whole numbers by value.

    >>> sort_levels(["b", "10", "A", "2"])
    ['2', '10', 'A', 'b']
    """
    return sorted(sorted(levels), key=lambda t: re.sub(r"\d+", lambda m: m[0].zfill(20), fold(t)))


class Labels(NamedTuple):
    """The classes of the rows that are not excluded."""

    kept: np.ndarray  # indices into the raw labels
    y: np.ndarray  # for each kept row, an index into `classes`, or UNLABELED
    classes: list[str]
    notes: list[Note]


def encode_labels(
    raw: Sequence[str],
    *,
    exclude: Collection[str] = (),
    class_names: Mapping[str, str] | None = None,
) -> Labels:
    """Number the classes. A blank label, or one such as "NA" or "?", marks an unlabeled row.

    So does a dash, unless it is one of two classes, stands beside "+", or is given a name.
    `exclude` takes a class by its name in the data or by its new name in `class_names`.
    Classes that are given one new name are merged.

    >>> labels = encode_labels(["b", "A", "a ", "", "QC"], exclude=["qc"])
    >>> labels.kept.tolist(), labels.y.tolist(), labels.classes
    ([0, 1, 2, 3], [1, 0, 0, -1], ['A', 'b'])
    """
    renames = {level_key(str(old)): str(new) for old, new in (class_names or {}).items()}
    labels = unify(raw)
    others = set(labels) - DASHES - {""}
    if len(others) > 1 and not any(set(label) <= set("+/-±") for label in others):
        gaps = DASHES - renames.keys() - set(exclude)
        dashes = {label for label in set(labels) if level_key(label) in gaps}
        labels = ["" if label in dashes else label for label in labels]
    found = sort_levels(set(labels) - {""})
    _check_known(map(str, class_names or {}), found, "rename")
    names = {old: renames.get(level_key(old), old) for old in found}
    _check_known(map(str, exclude), [*found, *names.values()], "exclude")

    notes = []
    counts, pairs = Counter(labels), Counter(zip(labels, raw, strict=True))
    unwanted = {level_key(str(name)) for name in exclude}
    for old in found:
        if unwanted & {level_key(old), level_key(names[old])}:
            notes.append(
                Note("dropped", f'class "{names.pop(old)}"', "it is excluded", counts[old])
            )
    for (label, text), n in sorted(pairs.items()):
        if text.strip() != label and (label in names or not label):
            reading = f'it is class "{label}"' if label else "it means that there is no label"
            notes.append(Note("reinterpreted", f'label "{text}"', reading, n))

    classes = sort_levels(dict.fromkeys(names.values()))
    numbers = {name: i for i, name in enumerate(classes)}
    codes = {old: numbers[new] for old, new in names.items()} | {"": UNLABELED}
    kept = [i for i, label in enumerate(labels) if label in codes]
    y = [codes[labels[i]] for i in kept]
    return Labels(np.array(kept, dtype=np.intp), np.array(y, dtype=np.intp), classes, notes)


def class_in(name: str, pattern: str) -> str:
    """Give the part of a name that a pattern marks as the class, or "".

    That is its first group, or all that it matches if it has none.

    >>> class_in("PD07_b", "^[A-Z]+"), class_in("07_PD", "_(.+)"), class_in("07", "_(.+)")
    ('PD', 'PD', '')
    """
    found = re.search(pattern, name)
    return (found[1 if found.re.groups else 0] or "") if found else ""


def check_label_pattern(pattern: str | None) -> None:
    """Refuse a `label_pattern` that is no regular expression."""
    try:
        re.compile(pattern or "")
    except re.error as error:
        raise InputError(
            f'--label-pattern must be a regular expression, such as "^([A-Z]+)": {error}.'
        ) from error


def _check_known(names: Iterable[str], known: list[str], verb: str) -> None:
    keys = set(map(level_key, known))
    if unknown := [name for name in names if level_key(name) not in keys]:
        listed = some(f'"{name}"' for name in unknown)
        raise InputError(f"There is no class {listed} to {verb}. {suggest(unknown[0], known)}")


def words(name: str) -> str:
    """Split a header into plain lower-case words.

    >>> words("PatientID"), words("N° d'échantillon"), words("subject_#")
    ('patient id', 'n d echantillon', 'subject no')
    """
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.replace("#", " no ")))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain)
    return " ".join(re.findall(r"[^\W\d_]+|\d+", spaced.lower()))
