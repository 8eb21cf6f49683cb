"""Tell identifiers, counters and dates from the measurements that they may resemble."""

import re

import numpy as np

from biorepro.data._labels import words
from biorepro.data.evidence import _headers as headers
from biorepro.data.evidence._facts import GAP, MANY, MAX_SCORE, Fact

UNIQUE_SHARE = 0.8  # of distinct values, in numbers that name samples
COUNTING_SHARE = 0.85  # of the steps of a row counter; the others skip deleted rows
SERIAL_START, SERIAL_RANGE = 10_000, 1.5  # no measurement so large varies so little
SPREADSHEET_DAYS = (30_000, 55_000)  # 1982 to 2050, as a spreadsheet stores dates
YEARS = (1900, 2100)  # a date in any form, even a bare year, is no less than the first
FEWEST_COUNTED = 6  # rows; fewer numbers may follow each other by chance
FEWEST_RISING = 20  # rows, for numbers that only rise to be a counter outside the first column
MAX_SERIES_BREAKS = 4  # wide holes in a numbering, at most one for every ten rows
RARE = 1e-3  # a chance, which is shared out among a table's columns

_ANSWER = re.compile(r"[yn+-]|yes|no|true|false|pos(?:itive)?|neg(?:ative)?|unknown|invalid", re.I)
_MONTH = (
    r"(?:jan|ene|gen|f[eé][bv]|m[aä]r|mrz|a[pvb]r|ma[iyg]|jun|jui|giu|jul|lug|aug|ao[uû]|ago|se[pt]"
    r"|o[ckt]t|nov|d[eéi][cz])[^\W\d]{0,7}\.?"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]\.?m\.?)? ?(?:z|utc|gmt|[-+]\d\d:?\d\d)?"
_DAY = r"\d\d?(?:st|nd|rd|th|er)?"
DATE = re.compile(
    r"(?:[^\W\d]{3,9},? )?(?:\d{4}[-/.年] ?\d\d?[-/.月] ?\d\d?日?"
    r"|\d\d?[-/.] ?\d\d?[-/.] ?(?:\d\d){1,2}"
    r"|(?:19|20)\d\d[-/](?:0\d|1[0-2])|\d\d?/(?:19|20)\d\d"
    rf"|(?:\d{{4}}[- ])?(?:{_DAY}[-/. ]*(?:de )?{_MONTH}|{_MONTH}[-/ ]{_DAY})"
    r"(?:[-/, ]*(?:de )?\d{2,4})?"
    rf"|{_MONTH}[-/ ]\d{{4}})(?:[t, ]+{_TIME})?",
    re.IGNORECASE,
)
_COMPACT_DATE = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])(?:\d{4}|\d{6})?")
_DATE_NAME = re.compile(  # but not "candidate", "update" or "exudate"
    r"\b(?:\w*(?<![ipu])date|\w*datum|dob|fecha|timestamp|datetime|birthday|year|dt)\b"
)
_EVENT_NAME = re.compile(r"collect|sampl|visit|admi|enrol|diagnos|record|measured|day|time|when")


def names_patients(fact: Fact) -> bool:
    """Tell whether a header plainly names the patient, and the cells do not say otherwise.

    A "Donor" may be living or deceased, and "PID" is also a disease.
    """
    if not headers.is_patient_name(fact.name) or fact.n_levels < 2:
        return False
    if fact.n_levels >= MANY or headers.is_tagged(fact.name):
        return True
    if fact.is_text and all(re.search(r"\d", text) for text in fact.levels):
        return True
    is_category = fact.holds_words or fact.is_coarse
    return not (is_category and (fact.n_levels == 2 or headers.has_other_meanings(fact.name)))


def is_identifier(fact: Fact) -> bool:
    """Tell whether a header proposes an identifier, and the cells bear that out."""
    if _counts_in_tenths(fact):
        return True
    if headers.is_patient_name(fact.name):
        return names_patients(fact)
    if headers.is_batch_name(fact.name) and headers.is_numbering_name(fact.name):
        return fact.n_levels >= MANY  # a "Hospital no" may number hospitals, or their patients
    if not headers.is_identifier_name(fact.name):
        return headers.is_numbering_name(fact.name) and _has_one_length(fact) and _is_unique(fact)
    if fact.is_text:
        is_coded = headers.is_tagged(fact.name) or not fact.holds_words
        return fact.n_levels >= MANY or (is_coded and not all(map(_ANSWER.fullmatch, fact.levels)))
    if fact.has_decimals:  # such as sample 7.2, but not an "LV ID" of 4.4 cm
        return bool(re.match("id$|sample|specimen", words(fact.name)))
    if not fact.n_levels or (fact.n_levels <= 2 and not headers.is_tagged(fact.name)):
        return False
    # Codes count from 0 or 1, or are long. An "LV ID" of 44 mm does neither.
    return not 1 < fact.numbers[0] < MAX_SCORE or _is_unique(fact)


def _counts_in_tenths(fact: Fact) -> bool:
    """Tell whether numbers run as 7.1, 7.2, 12.1, 12.2, which need no header to be names."""
    if fact.n_levels < len(fact.codes) or fact.n_levels < MANY or not fact.has_decimals:
        return False
    tenths = np.round(10 * fact.numbers, 6)
    is_first, is_next = tenths % 10 == 1, np.isin(tenths - 1, tenths)
    return bool(np.mean(is_first | is_next) > COUNTING_SHARE and 4 * is_next.sum() > len(tenths))


def is_serial(fact: Fact) -> bool:
    """Tell whether a column holds long whole numbers that lie close together and never repeat."""
    if not _has_one_length(fact) or not _is_unique(fact) or not (fact.numbers % 10).any():
        return False
    return fact.numbers[0] >= SERIAL_START and fact.numbers[-1] < SERIAL_RANGE * fact.numbers[0]


def _is_unique(fact: Fact) -> bool:
    return fact.n_levels >= max(MANY, UNIQUE_SHARE * np.sum(fact.codes != GAP))


def _has_one_length(fact: Fact) -> bool:
    if not len(fact.numbers) or fact.has_decimals:
        return False
    low, high = (f"{number:.0f}" for number in fact.numbers[[0, -1]])
    return len(low) == len(high) > 3


def counts_up(numbers: np.ndarray, n_columns: int, *, is_first: bool = False) -> bool:
    """Tell whether some whole numbers count the rows, even shuffled or with holes."""
    n, n_distinct, steps = len(numbers), len(np.unique(numbers)), np.diff(numbers)
    if n_distinct < FEWEST_COUNTED:
        return False
    if max(np.mean(steps == 1), np.mean(steps == -1)) > COUNTING_SHARE:
        # A counter starts again at one place, and each patient's age over the years at another.
        return 2 * n_distinct > n or len(np.unique(numbers[1:][np.abs(steps) > 1])) <= 2
    if n_distinct < n:
        return False
    if (steps > 0).all() and n >= (MANY if is_first else FEWEST_RISING):
        return True
    # Measurements this close together would repeat. The widest holes may lie between series.
    holes = np.sort(np.diff(np.sort(numbers)))
    room = n * holes[: len(holes) - min(MAX_SERIES_BREAKS, n // 10)].mean()
    log_chance_of_no_tie = np.log1p(-np.arange(n) / room).sum()
    return bool(log_chance_of_no_tie < np.log(RARE / n_columns))


def holds_dates(fact: Fact) -> bool:
    """Tell whether a column holds dates, or times of day."""
    name = words(fact.name)
    if fact.is_text:
        n_dates = sum(bool(DATE.fullmatch(text)) for text in fact.levels)
        n_numbers = sum(bool(re.fullmatch(r"-?\d+(?:[.,]\d+)?", text)) for text in fact.levels)
        if _DATE_NAME.search(name) and (n_dates or fact.n_levels >= MANY > n_numbers):
            return True
        if _EVENT_NAME.search(name):  # elsewhere, "02:01" may be an HLA type
            n_dates += sum(bool(re.fullmatch(_TIME, text, re.I)) for text in fact.levels)
        # Dates among numbers are numbers that a spreadsheet has mangled.
        return 2 * n_dates > fact.n_levels and not n_numbers
    low, high = fact.numbers[[0, -1]]
    if low < YEARS[0]:
        return False
    if _DATE_NAME.search(name):
        return high <= YEARS[1] or "year" not in name
    if low > SPREADSHEET_DAYS[0] and high < SPREADSHEET_DAYS[1]:
        return bool(_EVENT_NAME.search(name))
    return not fact.has_decimals and all(_COMPACT_DATE.fullmatch(f"{n:.0f}") for n in fact.numbers)
