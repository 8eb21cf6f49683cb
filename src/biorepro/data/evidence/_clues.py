"""Propose the ways in which samples might belong to one patient."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from biorepro._errors import InputError
from biorepro.data.evidence._facts import GAP, MANY, Fact, cross, number_texts, unify_patients
from biorepro.data.evidence._headers import is_batch_name
from biorepro.data.evidence._identifiers import is_identifier

MAX_REPLICATES = 24  # in blocks that nothing but the order of the rows shows
MAX_FIELDS = 6  # of a name, from either end
STEADY_SHARE = 0.8  # of a counter's steps; the others skip a lost replicate
N_EXAMPLES = 50  # names, which are enough to show how all are built
# What evidence counts for, against a name's. Of equally alike readings, the name is the likeliest.
ORDER_FAVOUR, NUMBER_FAVOUR = 0.9, 0.85

# Customary names of a patient's samples, and whether they spell out what they mean.
USUAL_NAMES = {
    r"(?i)(?:^|[-_ ])((?:patient|subject|donor|pat|pt|p)[-_ ]?\d+)[-_ .]": True,  # x_P07_b
    r"(?i)^(.+?)[-_ .]*(?:rep|replicate|repeat)[-_ ]?\d+$": True,  # Ann_rep2
    r"(?i)^(.+?)(?:[-_ .]+(?:[a-z]?\d\d?|[a-z])|(?<=\d)[a-z])$": False,  # S07_1, S07-v2 or S07b
}

_FIELD, _BREAK = r"[^\W_]+", r"[\W_]+"
_NUMBER = r"(?:\D*\d++)"  # with the text before it
_CUT_DIGITS = (r"^(.+).$", r"^(.+)..$")  # patient 12 as 121 and 122, or as 1201 and 1202
_OTHER_CUTS = (r"^(.*\D)\d+$", r"^.(.+)")


@dataclass(frozen=True, eq=False)
class Clue:
    """One reading: samples with the same key are one patient."""

    keys: np.ndarray  # from 0 up, in their natural order, or GAP
    sharing: str  # ends "Samples that ...", as 'share "RID"'
    fact: Fact | None = None  # where the keys come from, unless from the order of the rows
    pattern: str | None = None  # the part of the fact's text that is the key
    by_order: bool = False  # the keys follow from the order of the rows
    parent: Clue | None = None  # whose numbering starts again in each class or batch

    @cached_property
    def is_bare_number(self) -> bool:
        """Whether the keys are numbers that nothing marks as identifiers."""
        if not self.fact or self.fact.is_text or self.by_order:
            return False
        return not self.pattern and not is_identifier(self.fact)

    @property
    def keys_off_floor(self) -> np.ndarray:
        """The keys without the commonest, which in a measurement may be its floor."""
        commonest = np.bincount(self.keys[self.keys != GAP], minlength=1).argmax()
        return np.where(self.keys == commonest, GAP, self.keys)

    @property
    def column(self) -> str:
        """The name of the fact that the keys come from, which is no evidence for itself."""
        return self.fact.name if self.fact else ""

    @property
    def is_ordered(self) -> bool:
        """Whether the keys may be the steps of a smooth trend, such as a measurement."""
        return self.by_order or self.is_bare_number or self.pattern in _CUT_DIGITS

    @property
    def says_batch(self) -> bool:
        """Whether the header calls the keys a batch."""
        return not self.pattern and not self.by_order and is_batch_name(self.column)

    @property
    def favour(self) -> float:
        """What its evidence counts for: a name beats the order of rows, and that a bare number."""
        if self.is_bare_number:
            return NUMBER_FAVOUR
        return 1 if self.can_be_stated else ORDER_FAVOUR

    @property
    def can_be_stated(self) -> bool:
        """Whether the keys of a study file can say it."""
        return not (self.by_order or self.parent)

    def within(self, strata: np.ndarray, name: str) -> Clue:
        """Give the reading in which one key in two classes, or two batches, is two patients."""
        keys = np.where(self.keys == GAP, GAP, cross(strata - strata.min(), self.keys))
        return replace(self, keys=keys, sharing=f"{self.sharing} and {name}", parent=self)


def patient_in(name: str, pattern: str) -> str:
    """Give the part of a name that a pattern marks, or ""."""
    found = re.search(pattern, name)
    return (found[1] or "") if found else ""


def check_pattern(pattern: str | None, key: str = "patient_pattern") -> None:
    """Refuse a `patient_pattern` or `label_pattern` that marks nothing."""
    try:
        re.compile(pattern or "()").sub(r"\1", "")
    except re.error as error:
        part = key.removesuffix("_pattern")
        raise InputError(
            rf"{key} must have brackets around the {part}, as in (P\d+)_: {error}."
        ) from error


def patients_in(texts: Sequence[str], pattern: str | None) -> list[str]:
    """Give the patient that each text names. One that the pattern does not match is taken whole."""
    if pattern:
        texts = [patient_in(text, pattern) or text for text in texts]
    return unify_patients(texts)


def whole(fact: Fact) -> Clue:
    """Propose that samples with the same value are one patient."""
    keys = fact.codes
    if fact.is_text:
        keys = _spread(fact, unify_patients(fact.levels))
    sharing = {"column": f'share "{fact.name}"', "folder": "share a subfolder"}
    return Clue(keys, sharing.get(fact.origin, "share their file's name"), fact)


def part(fact: Fact, pattern: str) -> Clue:
    """Propose that samples whose names share a part are one patient."""
    found = [patient_in(text, pattern) or text for text in fact.levels]
    shortened = ((text, key) for text, key in zip(fact.levels, found, strict=True) if key != text)
    name, example = next(shortened, ("", ""))
    where = f'"{fact.name}"' if fact.origin == "column" else f"their {fact.origin}'s name"
    sharing = f'share a part of {where} ("{example}" in "{name}")' if name else f"share {where}"
    return Clue(_spread(fact, [text.lower() for text in found]), sharing, fact, pattern)


def parts(fact: Fact) -> Iterator[Clue]:
    """Cut names in each likely way: at their separators, after their numbers, and at their ends."""
    some = fact.levels[:: 1 + len(fact.levels) // N_EXAMPLES]
    n_fields = min(max(len(re.findall(_FIELD, text)) for text in some), MAX_FIELDS)
    n_numbers = min(max(len(re.findall(r"\d+", text)) for text in some), MAX_FIELDS)
    patterns = []
    for k in range(1, n_fields):
        fields = _BREAK.join([_FIELD] * k)
        patterns += [f"^({fields})", f"^(.+?){_BREAK}{fields}$"]
    patterns += [f"^({_NUMBER * k})" for k in range(1, n_numbers + 1)]
    for k in range(1, n_fields):
        fields = _BREAK.join([_FIELD] * k)
        patterns += [f"^{fields}{_BREAK}(.+)", f"(?<![^\\W_])({fields})$"]
        patterns += [f"^{fields}{_BREAK}({_FIELD})"]
    patterns += [rf"^{_NUMBER * k}\D*(\d+)" for k in range(n_numbers)]
    patterns += _OTHER_CUTS
    for k, pattern in enumerate(_CUT_DIGITS, 1):
        # Serial numbers use every ending, and replicates only the first few.
        if len({text[-k:] for text in fact.levels}) < min(10**k, MAX_REPLICATES):
            patterns.append(pattern)
    for pattern in patterns:
        if any(patient_in(text, pattern) for text in some):
            yield part(fact, pattern)


def runs(fact: Fact) -> Iterator[Clue]:
    """Propose the runs of a column that counts replicates: 1, 2, 3, 1, 2, or pre, post, pre."""
    if not 1 < fact.n_levels <= len(fact.codes) / MANY:
        return
    _, firsts, inverse = np.unique(fact.codes, return_index=True, return_inverse=True)
    count = np.argsort(np.argsort(firsts))[inverse] if fact.is_text else inverse
    steps = np.diff(count)
    if np.mean((steps == 1) | (count[1:] == 0)) >= STEADY_SHARE:
        keys = np.cumsum(np.append(False, steps <= 0))
        yield Clue(keys, f'lie in one run of "{fact.name}"', fact, by_order=True)


def stretches(fact: Fact) -> Clue:
    """Propose that neighbouring rows with the same value, such as an age, are one patient."""
    keys = np.cumsum(np.append(False, np.diff(fact.codes) != 0))
    sharing = f'follow each other with the same "{fact.name}"'
    return Clue(np.where(fact.codes == GAP, GAP, keys), sharing, by_order=True)


def blocks(y: np.ndarray) -> Iterator[Clue]:
    """Propose blocks of consecutive rows, and rounds through one list of patients."""
    rows, sizes, place = np.arange(len(y)), np.zeros_like(y), np.zeros_like(y)
    for label in np.unique(y):
        sizes[y == label] = np.sum(y == label)
        place[y == label] = np.arange(np.sum(y == label))
    for k in range(2, min(MAX_REPLICATES, len(y) // MANY) + 1):
        if not len(y) % k:
            yield Clue(rows // k, f"lie in one block of {k} rows", by_order=True)
        if not (sizes % k).any():
            keys = cross(y - y.min(), place % (sizes // k))
            yield Clue(keys, f"have the same place in each of {k} rounds of rows", by_order=True)


def _spread(fact: Fact, keys: Sequence[str]) -> np.ndarray:
    """From a key for each of a fact's levels, give the number of each sample's key."""
    numbers = np.append(number_texts(keys, keys), GAP)
    return numbers[fact.codes if fact.is_text else number_texts(fact.texts, fact.levels)]
