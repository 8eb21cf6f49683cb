"""How numbers and the parts of a study are put into words, the same way everywhere."""

import re
from collections.abc import Iterable

from biorepro.evaluation.metrics._definitions import ACCURACY, BY_PATIENT, METRICS, WITHIN_BATCH
lazy from biorepro.evaluation import Row

ALPHA = 0.05
PROTOCOLS = {"paper": "paper's protocol", "strict": "strict protocol"}
COUNTINGS = {BY_PATIENT: "with each patient counted once", WITHIN_BATCH: "within batches"}
# XML forbids most of these, and a line break would end a row of a Markdown table.
CONTROL = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def percent(share: float | None) -> str:
    """Give a share to one decimal, without rounding a miss up to 100%.

    >>> percent(0.9781), percent(0.9999), percent(None)
    ('97.8%', '99.9%', '')
    """
    return "" if share is None else METRICS[ACCURACY].format(share)


def number(value: float) -> str:
    """Give a measured value to three digits, or whole if it is larger.

    >>> number(0.012345), number(61.27), number(12345.6)
    ('0.0123', '61.3', '12,346')
    """
    return (f"{value:,.0f}" if abs(value) >= 100 else f"{value:z.3g}").replace("-", "−")


def points(gain: float) -> str:
    """Give a difference between shares in percentage points.

    >>> points(0.012), points(-0.0001)
    ('+1.2', '+0.0')
    """
    return f"{100 * gain:+z.1f}".replace("-", "−")


def p_value(p: float) -> str:
    """Give a p-value to three decimals."""
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def counted(number: float, noun: str) -> str:
    """Give a number with its noun.

    >>> counted(1, "check"), counted(1200, "sample")
    ('1 check', '1,200 samples')
    """
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str], limit: int = 12) -> str:
    """Join items as in a sentence.

    >>> listed("abc"), listed("abcd", limit=2)
    ('a, b and c', 'a, b and 2 more')
    """
    parts = list(items)
    if len(parts) > limit:
        parts[limit:] = [f"{len(parts) - limit} more"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def shorten(text: str, width: int) -> str:
    """Cut the middle out of a long text, since labels often differ only at their ends.

    >>> shorten("nucleus_area_p90", 11)
    'nucle…a_p90'
    """
    if len(text) <= width:
        return text
    return f"{text[: width // 2]}…{text[len(text) - (width - 1) // 2 :]}"


def printable(text: str) -> str:
    """Put a space in place of each control character."""
    return CONTROL.sub(" ", text)


def sentence_case(text: str) -> str:
    """Capitalise the first letter and leave the rest alone."""
    return text[:1].upper() + text[1:]


def reading_of(gain: float, p: float) -> str:
    """Say what a paired test shows."""
    if p >= ALPHA:
        return "no clear difference"
    return "better" if gain > 0 else "worse"


def protocol_words(protocol: str) -> str:
    """Name a protocol within a sentence."""
    return PROTOCOLS.get(protocol, protocol)


def protocol_name(protocol: str) -> str:
    """Name a protocol as a heading."""
    return sentence_case(protocol_words(protocol))


def case_name(row: Row, *, protocol: bool = False, ratio: bool = True) -> str:
    """Say which task, labeled ratio and protocol a row belongs to, where there is one to name."""
    classes = " vs ".join(row.classes) if len(row.classes) == 2 else f"{len(row.classes)} classes"
    task = f"{row.task.replace('stage', 'stage ')} ({classes})"
    share = row.setting.labeled_ratio
    return joined(
        "" if row.task == "overall" else task,
        f"{100 * share:g}% labeled" if ratio and share is not None else "",
        protocol_words(row.setting.protocol) if protocol else "",
    )


def count_unit(row: Row) -> str:
    """Say what the numbers of a row's confusion matrix are."""
    n_repeats = row.design.n_repeats * row.n_seeds
    return f"Mean numbers of samples over {n_repeats} repeats" if n_repeats > 1 else "Samples"


def joined(*parts: str) -> str:
    """Join the parts of a name that are not empty."""
    return ", ".join(filter(None, parts))


def paragraph(sentences: Iterable[str]) -> str:
    """Join the sentences that are not empty."""
    return " ".join(filter(None, sentences))


def counting(row: Row) -> str:
    """Say how a row's leading scores count samples, unless each simply counts once."""
    return COUNTINGS.get(row.metric, "")


def lower_case(text: str) -> str:
    """Make the first letter small, so that a sentence can continue another."""
    return text[:1].lower() + text[1:]
