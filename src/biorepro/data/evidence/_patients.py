"""Tell from the names of samples, in a column or of files, which come from one patient."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

from biorepro._errors import InputError
from biorepro.data._labels import unify, words

_SPELLED_OUT = (
    r"(?i)(?:^|[-_ ])((?:patient|subject|donor|pat|pt|p)[-_ ]?\d+)[-_ .]",
    r"(?i)^(.+?)[-_ .]*(?:rep|replicate|repeat)[-_ ]?\d+$",
)
_STEM = r"(?i)^(.+?)(?:[-_ .]+(?:[a-z]?\d\d?|[a-z])|(?<=\d)[a-z])$"  # S07_1, S07-v2 or S07b
_MANY_STEMS = 8


def patient_in(name: str, pattern: str) -> str:
    """Give the part of a name that a pattern marks as the patient, or ""."""
    found = re.search(pattern, name)
    return (found[1] or "") if found else ""


def check_pattern(pattern: str | None) -> None:
    """Refuse a `patient_pattern` that marks no patient."""
    try:
        re.compile(pattern or "()").sub(r"\1", "")
    except re.error as error:
        raise InputError(
            rf"patient_pattern must have brackets around the patient, as in (P\d+)_: {error}."
        ) from error


def infer_patient_pattern(names: Sequence[str], labels: Iterable[Hashable]) -> str | None:
    """Find the pattern, if any, of names such as "P07_b", "Ann_rep2" or "S07-1"."""
    labels = list(labels)
    for pattern in _SPELLED_OUT:
        samples: dict[Hashable, Counter[object]] = defaultdict(Counter)
        for i, (name, label) in enumerate(zip(names, labels, strict=True)):
            samples[label][patient_in(name, pattern) or i] += 1
        repeats = any(max(counts.values()) > 1 for counts in samples.values())
        # In "cancer_rep1" to "cancer_rep40", the name is the class's and no patient's.
        if repeats and any(len(counts) > 1 for counts in samples.values()):
            return pattern
    # A few stems are classes, sites or years.
    stems = Counter(filter(None, (patient_in(name, _STEM) for name in set(names))))
    n_repeating = sum(size > 1 for size in stems.values())
    return _STEM if n_repeating >= max(_MANY_STEMS, 2 * len(set(labels))) else None


def unify_patients(texts: Sequence[str]) -> list[str]:
    """Give each patient one spelling, whatever the case, separators and leading zeros.

    >>> unify_patients(["P3", "p-03", "P_3", "1-11", "11-1", "NA"])
    ['P3', 'P3', 'P3', '1-11', '11-1', '']
    """
    texts, spellings = unify(texts), dict[str, str]()
    unified = {
        text: spellings.setdefault(re.sub(r"\b0+(?=\d)", "", words(text.lower())) or text, text)
        for text in sorted(set(texts))
    }
    return [unified[text] for text in texts]
