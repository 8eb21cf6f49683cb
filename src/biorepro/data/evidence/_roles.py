"""Tell which columns of a table are measurements, and which would give the label away."""

import re
from collections.abc import Collection

import numpy as np

from biorepro._errors import InputError
from biorepro.data._dataset import UNLABELED
from biorepro.data._labels import words
from biorepro.data.evidence._headers import is_batch_name, is_identifier_name, is_patient_name
from biorepro.data.tables._numbers import Column

EMPTY = "it is empty"
CONSTANT = "it has one value only"
IDENTIFIER = "it is an identifier"
COUNTER = "it counts the rows"
MANY = 8  # fewer distinct values than this are a category, unless the header says otherwise
MAX_LEVELS = 100

_MONTH = (
    r"(?:jan|ene|gen|f[eé][bv]|m[aä]r|mrz|a[pvb]r|ma[iyg]|jun|jui|giu|jul|lug|aug|ao[uû]|ago|se[pt]"
    r"|o[ckt]t|nov|d[eéi][cz])[^\W\d]{0,7}\.?"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]\.?m\.?)? ?(?:z|utc|gmt|[-+]\d\d:?\d\d)?"
_DAY = r"\d\d?(?:st|nd|rd|th|er)?"
_DATE = re.compile(
    r"(?:[^\W\d]{3,9},? )?(?:\d{4}[-/.年] ?\d\d?[-/.月] ?\d\d?日?"
    r"|\d\d?[-/.] ?\d\d?[-/.] ?(?:\d\d){1,2}"
    r"|(?:19|20)\d\d[-/](?:0\d|1[0-2])|\d\d?/(?:19|20)\d\d"
    rf"|(?:\d{{4}}[- ])?(?:{_DAY}[-/. ]*(?:de )?{_MONTH}|{_MONTH}[-/ ]{_DAY})"
    r"(?:[-/, ]*(?:de )?\d{2,4})?"
    rf"|{_MONTH}[-/ ]\d{{4}})(?:[t, ]+{_TIME})?|{_TIME}",
    re.IGNORECASE,
)
_DATE_NAME = re.compile(  # but not "candidate", "update" or "exudate"
    r"\b(?:\w*(?<![ipu])date|\w*datum|dob|fecha|timestamp|datetime|birthday|year|dt)\b"
)
_EVENT_NAME = re.compile(r"collect|sampl|visit|admi|enrol|diagnos|record|measured|day|time|when")
_COMPACT_DATE = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])(?:\d{4}|\d{6})?")
_NOTE_NAME = re.compile(r"\b(?:note|comment|commentaire|remark|remarque|bemerkung|kommentar)s?\b")
_OCCASION_NAME = re.compile(r"visit|rep|time|session|group|class|arm|treat|diagnos|type|run|order")
_ALMOST_NUMBER = re.compile(r"[<>~+-]? ?\d[\d.,/ ]*\D*")
_GRADE = re.compile(r"\d?\++|\d[a-cA-C]")  # such as a stain's 2+, or stage 1a
_ANSWER = re.compile(
    r"[01yn+-]?|yes|no|true|false|pos(?:itive)?|neg(?:ative)?|unknown|invalid", re.IGNORECASE
)
_SPLITS = {"train", "training", "test", "testing", "validation", "val", "valid", "holdout"}


def is_named_identifier(column: Column) -> bool:
    """Tell whether a column's header calls it an identifier, and its cells agree."""
    name = column.name
    if name == "column 1":
        return column.is_whole or (not column.is_numeric and column.n_levels >= MANY)
    if not is_identifier_name(name):
        return False
    if " " not in words(name) and all(map(_ANSWER.fullmatch, column.texts)):
        return False  # "PID" and "RAT" are also a disease and a test
    if re.search(r" |id$", words(name)):
        return True
    # One word may also name a measurement: "Index" with decimals, or "Donor" living or deceased.
    return not _has_decimals(column) and (
        column.n_levels > 2
        or (
            is_patient_name(name)
            and (any(re.search(r"\d", text) and text not in ("0", "1") for text in column.texts))
        )
    )


def is_batch(column: Column) -> bool:
    """Tell whether a column holds the site, cohort or batch of each sample."""
    if not is_batch_name(column.name) or _has_decimals(column) or not column.n_levels:
        return False
    return column.n_levels < MANY or not is_patient_name(column.name)  # as "Hospital number" is


def _has_decimals(column: Column) -> bool:
    return bool((column.numbers % 1).any())


def find_group(columns: Collection[Column], y: np.ndarray) -> str | None:
    """Pick the identifier that repeats: a patient's before any other, and then the coarsest."""
    ranked = []
    for column in columns:
        if is_named_identifier(column):
            is_patient = is_patient_name(column.name)
            if words(column.name) == "case" and column.n_levels < MANY:
                continue  # a kind of case, not a person
            if is_patient:
                _check_filled_down(column, y)
            elif column.n_levels < 5 or _OCCASION_NAME.search(words(column.name)):
                continue
            rank = 0 if is_patient else 1
        elif _looks_like_patients(column, y):
            rank = 2
        else:
            continue
        if column.n_levels < len(column.codes):
            ranked.append((rank, column.n_levels - len(column.codes), column.name))
    return min(ranked)[2] if ranked else None


def repeats_across_files(column: Column, texts: list[str], y: np.ndarray) -> bool:
    """Tell whether an identifier names someone twice. `texts` and `y` run through all files."""
    pairs = [pair for pair in zip(texts, y, strict=True) if pair[0]]
    n_distinct = len({text for text, _ in pairs})
    # Numbers that merely start again in the second file would differ in class.
    return n_distinct < len(pairs) and (
        is_patient_name(column.name)
        or (column.n_levels == len(column.codes) and len(set(pairs)) == n_distinct)
    )


def _check_filled_down(column: Column, y: np.ndarray) -> None:
    """Refuse a patient column that is written on each patient's first row only."""
    blank = np.flatnonzero(~column.filled)
    if not (
        column.filled[0] and 3 * len(blank) >= len(y) and 1 < column.n_levels == len(column.codes)
    ):
        return
    if ((y[blank] == y[blank - 1]) | (y[blank] == UNLABELED)).all():
        raise InputError(
            f'{column.grid.where}, column "{column.name}": {len(blank)} cells are blank (the first '
            f"in row {column.grid.rows[blank[0]]}), and may stand for the patient above.\n"
            "Write each row's patient, so that no patient is in both training and test data."
        )


def _looks_like_patients(column: Column, y: np.ndarray) -> bool:
    """Spot many small sets of rows with one code and one class each, under any header."""
    if column.is_numeric:
        if not column.is_whole or not (_counts_up(column) or _repeats_long_numbers(column)):
            return False
    elif not all(re.fullmatch(r"\S*\d\S*", text) for text in set(column.texts) - {""}):
        return False
    return (
        column.n_levels >= MANY
        and np.bincount(column.codes).max() <= len(y) / 6
        and not _holds_dates(column)
        and (column.is_numeric or is_nominal(column))
        and _chance_of_function(*_labeled(column, y)) < 1e-3
    )


def _counts_up(column: Column) -> bool:
    return bool(np.isin(np.diff(column.numbers), (0, 1)).all())


def _repeats_long_numbers(column: Column) -> bool:
    numbers, n = column.numbers, len(column.numbers)
    return numbers.min() >= 1000 and np.ptp(numbers) > 10 * n and column.n_levels < 2 * n / 3


def why_no_feature(column: Column, y: np.ndarray, *, nominal: bool, n_columns: int) -> str | None:
    """Give the reason to leave a column out, if there is one.

    `n_columns` is the width of the table: the wider it is, the more will happen by chance.
    """
    _, classes = _labeled(column, y)
    if not column.filled.any():
        return EMPTY
    if is_named_identifier(column):
        return IDENTIFIER
    if _holds_dates(column):
        return "it holds dates"
    if not len(classes):
        return "it is filled for unlabeled rows only"
    if column.n_levels == 1 and np.ptp(classes):
        return CONSTANT
    if not np.ptp(classes):
        return "it is filled for one class only"
    if _is_nearly_of_one_class(classes, y, 1e-3 / n_columns):
        return "but for a stray cell, it is filled for one class only"
    if column.is_whole and _counts_rows(column, n_columns):
        return COUNTER
    if not column.is_numeric and _NOTE_NAME.search(words(column.name)):
        return "it holds notes"
    is_text = is_nominal(column) or (nominal and not column.is_numeric)
    if is_text and column.n_levels == len(column.codes) > 5:
        return "it holds free text" if _has_sentences(column) else IDENTIFIER
    if _restates_label(
        column, y, 0.05 if is_text else 0.05 / n_columns, is_text=is_text or nominal
    ):
        return "its values restate the label"
    if is_text and {text.lower() for text in column.texts if text} <= _SPLITS:
        return "it marks a split of the data"
    if is_text and not nominal and column.n_levels > min(MAX_LEVELS, max(5, len(column.codes) / 2)):
        return "it holds free text" if _has_sentences(column) else "most of its values are rare"
    return None


def is_nominal(column: Column) -> bool:
    """Tell whether a column holds levels, and not numbers with faults among them."""
    return not column.is_numeric and not _is_meant_as_numbers(column)


def _is_meant_as_numbers(column: Column) -> bool:
    faulty = np.isinf(column.values)
    texts = {text for text, is_faulty in zip(column.texts, faulty, strict=True) if is_faulty}
    n_distinct = len(np.unique(column.numbers))
    if column.n_levels <= MANY and faulty.sum() > 2 and all(map(_GRADE.fullmatch, texts)):
        return _has_decimals(column)
    if len(column.numbers) >= faulty.sum() or n_distinct >= max(3, len(texts)):
        return True
    if n_distinct and any(_DATE.fullmatch(text) for text in texts):
        return True
    almost = [text for text in texts if _ALMOST_NUMBER.fullmatch(text)]  # such as "5.2 mg"
    n_levels = n_distinct + len(texts)
    return n_levels > MANY and 2 * (n_distinct + len(almost)) > n_levels


def _has_sentences(column: Column) -> bool:
    return 2 * sum(text.count(" ") > 1 for text in column.texts) > len(column.codes)


def _holds_dates(column: Column) -> bool:
    name = words(column.name)
    if not column.is_numeric:
        texts = set(column.texts) - {""}
        n_dates = sum(bool(_DATE.fullmatch(text)) for text in texts)
        if _DATE_NAME.search(name) and (n_dates or column.n_levels >= MANY > len(column.numbers)):
            return True
        # Dates among numbers are numbers that a spreadsheet has mangled.
        return 2 * n_dates > len(texts) and not len(column.numbers)
    low, high = column.numbers.min(), column.numbers.max()
    if low < 1900:
        return False
    if _DATE_NAME.search(name):
        return high <= 2100 or "year" not in name
    if low > 30_000 and high < 55_000:  # the days since 1900, as a spreadsheet stores a date
        return bool(_EVENT_NAME.search(name))
    return column.is_whole and all(_COMPACT_DATE.fullmatch(f"{n:.0f}") for n in column.numbers)


def _counts_rows(column: Column, n_columns: int) -> bool:
    numbers, n = column.numbers, len(column.numbers)
    steps = np.diff(numbers)
    if n < 6:
        return False
    if column.n_levels >= 6 and max(np.mean(steps == 1), np.mean(steps == -1)) > 0.85:
        return True
    if column.n_levels < n:
        return False
    if n >= (MANY if column.grid.position(column.name) == 0 else 20) and (steps > 0).all():
        return True
    # Measurements this close together would repeat. The widest holes may lie between series.
    holes = np.sort(np.diff(np.sort(numbers)))
    room = n * holes[: len(holes) - min(4, n // 10)].mean()
    return bool(np.log1p(-np.arange(n) / room).sum() < np.log(1e-3 / n_columns))


def _labeled(column: Column, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    classes = y[column.filled]
    return column.codes[classes != UNLABELED], classes[classes != UNLABELED]


def _is_nearly_of_one_class(classes: np.ndarray, y: np.ndarray, alpha: float) -> bool:
    """Tell whether all the filled cells but one are of one class, beyond chance."""
    counts, n = np.bincount(classes), len(classes)
    if counts.max() < n - 1:
        return False
    share = np.mean(y[y != UNLABELED] == counts.argmax())
    return bool(n * share ** (n - 1) < alpha)


def _chance_of_function(keys: np.ndarray, values: np.ndarray) -> float:
    """Give the chance that each key has one value only, as here, or 1 if that is not so.

    One stray cell, such as a typing slip, is allowed for.
    """
    n_keys, counts = keys.max(initial=0) + 1, np.bincount(values, minlength=1)
    if not 0 < np.count_nonzero(counts) <= n_keys + 1:
        return 1.0
    table = np.bincount(keys * len(counts) + values, minlength=n_keys * len(counts))
    sizes = table.reshape(n_keys, -1).max(axis=1)
    if (n_strays := len(keys) - sizes.sum()) > 1:
        return 1.0
    shares = counts / len(values)
    return float(np.prod((shares ** sizes[sizes > 1, None]).sum(axis=1)) * len(keys) ** n_strays)


def _restates_label(column: Column, y: np.ndarray, alpha: float, *, is_text: bool) -> bool:
    """Tell whether each class has one value, or each level of a category has one class."""
    codes, classes = _labeled(column, y)
    if _chance_of_function(classes, codes) < alpha:
        return True
    is_code = column.is_whole and column.n_levels < MANY and np.ptp(column.numbers) <= MANY
    return (is_text or is_code) and _chance_of_function(codes, classes) < alpha
