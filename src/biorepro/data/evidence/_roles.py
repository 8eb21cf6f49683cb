"""Tell which columns of a table are measurements, and which restate the label."""

import re

import numpy as np

from biorepro.data._dataset import UNLABELED
from biorepro.data._labels import words
from biorepro.data.evidence._facts import GAP, MANY, Fact
from biorepro.data.evidence._identifiers import DATE, RARE, counts_up, holds_dates, is_identifier

EMPTY = "it is empty"
CONSTANT = "it has one value only"
IDENTIFIER = "it is an identifier"
COUNTER = "it counts the rows"
ONE_CLASS = "it is filled for one class only"
MAX_LEVELS = 100
FEW_LEVELS = 5  # so few are a category, however short the table
UNLIKELY = 0.05  # a chance; a wide table gets more tries, so it is shared out

_NOTE_NAME = re.compile(r"\b(?:note|comment|commentaire|remark|remarque|bemerkung|kommentar)s?\b")
_WITH_UNIT = re.compile(r"[<>~+-]? ?\d[\d.,/ ]*((?![-_])\D*)")  # but not "12-b"
_DECIMAL = re.compile(r"\d[.,]\d")
_GRADE = re.compile(r"\d?\++|\d[a-cA-C]")  # such as a stain's 2+, or stage 1a
_SPLITS = {"train", "training", "test", "testing", "validation", "val", "valid", "holdout"}


def why_no_feature(
    fact: Fact, y: np.ndarray, *, is_category: bool, n_columns: int, is_first: bool = False
) -> str | None:
    """Give the reason to leave a column out without asking, if there is one."""
    if not fact.n_levels:
        return EMPTY
    if is_identifier(fact):
        return IDENTIFIER
    if holds_dates(fact):
        return "it holds dates"
    if fact.n_levels == 1:
        _, classes = _labeled(fact, y)
        return ONE_CLASS if len(set(classes)) == 1 and not _has_one_class(y) else CONSTANT
    if fact.values is not None and not fact.has_decimals:
        if counts_up(fact.values[fact.codes != GAP], n_columns, is_first=is_first):
            return COUNTER
    elif fact.is_text and _NOTE_NAME.search(words(fact.name)):
        return "it holds notes"
    is_text = fact.is_text and is_category
    never_repeats = fact.n_levels == np.sum(fact.codes != GAP)
    if is_text and never_repeats and fact.n_levels > FEW_LEVELS:
        return "it holds free text" if _has_sentences(fact) else IDENTIFIER
    if reason := why_filled_by_class(fact.codes != GAP, y, n_columns):
        return reason
    if _restates_label(fact, y, UNLIKELY if is_text else UNLIKELY / n_columns, is_category):
        return "its values restate the label"
    if is_text and {text.lower() for text in fact.levels} <= _SPLITS:
        return "it marks a split of the data"
    return None


def why_too_varied(fact: Fact) -> str | None:
    """Give the reason to leave out text that has too many values to learn from, if it has."""
    if fact.n_levels <= min(MAX_LEVELS, max(FEW_LEVELS, np.sum(fact.codes != GAP) / 2)):
        return None
    return "it holds free text" if _has_sentences(fact) else "most of its values are rare"


def why_filled_by_class(is_filled: np.ndarray, y: np.ndarray, n_columns: int) -> str | None:
    """Give the reason to leave out a column whose mere presence tells the class, if it does."""
    if _has_one_class(y):
        return None
    counts = np.bincount(y[is_filled & (y != UNLABELED)])
    n = counts.sum()
    if not n:
        return "it is filled for unlabeled rows only"
    if counts.max() == n:
        return ONE_CLASS
    share = np.mean(y[y != UNLABELED] == counts.argmax())
    if counts.max() == n - 1 and n * share ** (n - 1) < RARE / n_columns:
        return f"but for a stray cell, {ONE_CLASS}"
    return None


def holds_categories(fact: Fact, values: np.ndarray) -> bool:
    """Tell whether text holds levels, and not numbers with faults among them.

    `values` are its cells as numbers, with infinity for those that are none.
    """
    numbers, is_faulty = values[np.isfinite(values)], np.isinf(values)
    faults = {text for text, faulty in zip(fact.texts, is_faulty, strict=True) if faulty}
    n_numbers = len(np.unique(numbers))
    if fact.n_levels <= MANY and is_faulty.sum() > 2 and all(map(_GRADE.fullmatch, faults)):
        return not (numbers % 1).any()
    are_levels = 1 < len(faults) < is_faulty.sum()  # several texts, of which some repeat
    is_one_of_levels = n_numbers == 1 and are_levels  # as 0 is among A, B and AB
    is_mostly_numbers = len(numbers) >= is_faulty.sum() and not is_one_of_levels
    if is_mostly_numbers or n_numbers >= max(3, len(faults)):
        return False
    if n_numbers and any(map(DATE.fullmatch, faults)):  # a spreadsheet made 1.5 into 1 May
        return False
    # "5.2 mg" is a number with its unit, but there are too many streets for "71 Aton Road" to be.
    units = [found[1] for found in map(_WITH_UNIT.fullmatch, faults) if found]
    never_repeats = len(faults) == np.sum(fact.codes != GAP)
    if never_repeats and len(set(units)) > 1 and not any(map(_DECIMAL.search, faults)):
        return True  # names such as "12T" and "12N"
    n_almost = n_numbers + (len(units) if len(set(units)) < FEW_LEVELS else 0)
    return fact.n_levels <= MANY or 2 * n_almost <= fact.n_levels


def _has_one_class(y: np.ndarray) -> bool:
    return len(np.unique(y[y != UNLABELED])) < 2


def _has_sentences(fact: Fact) -> bool:
    return 2 * sum(text.count(" ") > 1 for text in fact.texts) > sum(map(bool, fact.texts))


def _labeled(fact: Fact, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    known = (fact.codes != GAP) & (y != UNLABELED)
    return fact.codes[known], y[known]


def _restates_label(fact: Fact, y: np.ndarray, alpha: float, is_category: bool) -> bool:
    """Tell whether each class has one value, or each level of a category has one class."""
    codes, classes = _labeled(fact, y)
    if _chance_of_function(classes, codes) < alpha:
        return True
    is_small_code = 0 < len(fact.numbers) < MANY and np.ptp(fact.numbers) <= MANY
    if is_category or (is_small_code and not fact.has_decimals and not fact.is_scale):
        return _chance_of_function(codes, classes) < alpha
    return False


def _chance_of_function(keys: np.ndarray, values: np.ndarray) -> float:
    """Give the chance that each key has one value only, as here, or 1 if that is not so.

    One stray cell, such as a typing slip, is allowed for.
    """
    n_keys, counts = keys.max(initial=0) + 1, np.bincount(values, minlength=1)
    if not 1 < np.count_nonzero(counts) <= n_keys + 1:
        return 1.0
    table = np.bincount(keys * len(counts) + values, minlength=n_keys * len(counts))
    sizes = table.reshape(n_keys, -1).max(axis=1)
    n_strays = len(keys) - sizes.sum()
    if n_strays > 1:
        return 1.0
    shares = counts / len(values)
    return float(np.prod((shares ** sizes[sizes > 1, None]).sum(axis=1)) * len(keys) ** n_strays)
