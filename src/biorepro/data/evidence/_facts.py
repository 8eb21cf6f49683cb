"""What is known of each sample, in one form for columns, folders and the names of files."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from biorepro.data._labels import sort_levels, unify, words

GAP = -1
MANY = 8  # fewer values than this make a category, and fewer sets show no pattern
SMALL_SET = 4  # sets of samples up to this size are never a site or a plate
MAX_SCORE = 100  # of a clinical scale


@dataclass(frozen=True, eq=False)
class Fact:
    """A column of a table or sample sheet, a level of folders, or the names of the files."""

    name: str
    cells: Callable[[], Sequence[str]]  # called only if need be, as numbers seldom need their text
    values: np.ndarray | None = None  # if each cell is a number or a gap, which is NaN
    origin: Literal["column", "folder", "file"] = "column"

    @classmethod
    def of(
        cls, name: str, cells: Sequence[str], origin: Literal["column", "folder", "file"]
    ) -> Self:
        """Make a fact from text."""
        return cls(name, lambda: cells, origin=origin)

    def take(self, rows: np.ndarray) -> Self:
        """Keep some samples, in some order. A row of GAP gives a gap."""

        def cells() -> list[str]:
            return np.array([*self.texts, ""], dtype=object)[rows].tolist()

        values = None if self.values is None else np.append(self.values, np.nan)[rows]
        return replace(self, cells=cells, values=values)

    @cached_property
    def texts(self) -> list[str]:
        """The cells, with one spelling for each value and "" for a gap."""
        return unify(self.cells())

    @cached_property
    def levels(self) -> list[str]:
        """The distinct texts, sorted."""
        return sort_levels(set(self.texts) - {""})

    @cached_property
    def numbers(self) -> np.ndarray:
        """The distinct numbers, sorted. Text has none."""
        values = np.empty(0) if self.values is None else self.values
        return np.unique(values[~np.isnan(values)])

    @cached_property
    def codes(self) -> np.ndarray:
        """For each sample, the place of its value among the sorted values, or GAP."""
        if self.values is None:
            return number_texts(self.texts, self.levels)
        return np.where(np.isnan(self.values), GAP, np.searchsorted(self.numbers, self.values))

    @property
    def n_levels(self) -> int:
        """The number of distinct values."""
        return int(self.codes.max(initial=GAP)) + 1

    @property
    def is_coarse(self) -> bool:
        """Whether its values are shared by more than a few samples each."""
        return len(self.codes) > SMALL_SET * self.n_levels

    @property
    def is_text(self) -> bool:
        """Whether some cell is no number."""
        return self.values is None

    @cached_property
    def has_decimals(self) -> bool:
        """Whether it holds numbers, not all of them whole."""
        return bool((self.numbers % 1).any())

    @property
    def is_scale(self) -> bool:
        """Whether it holds points on a scale, as 11 to 15 are. Codes count from 0 or 1."""
        points = self.numbers
        if len(points) <= SMALL_SET or points[0] <= 1 or points[-1] > MAX_SCORE:
            return False
        steps = np.diff(points)
        return bool(np.median(steps) == steps.min())

    @property
    def holds_words(self) -> bool:
        """Whether it holds words such as "colon", and not numbers or codes such as "B" or "LIV"."""
        return self.is_text and all(re.fullmatch(r"\D*[a-z]\D+", text) for text in self.levels)


def option(name: str, value: str) -> str:
    """Spell an option of the command line, so that it can be pasted into a shell.

    >>> print(option("drop", "Ward"), option("drop", "Stage (TNM)"))
    --drop Ward --drop "Stage (TNM)"
    """
    if re.fullmatch(r"\w[\w.=-]*", value):
        return f"--{name} {value}"
    # Double quotes also work on Windows, but leave these characters active elsewhere.
    return f"--{name} {shlex.quote(value)}" if set(value) & set('"$`!') else f'--{name} "{value}"'


def number_texts(texts: Sequence[str], order: Sequence[str]) -> np.ndarray:
    """Number some texts by where each first comes in `order`. An empty one is GAP.

    >>> number_texts(["b", "", "a"], ["a", "a", "", "b"]).tolist()
    [1, -1, 0]
    """
    numbers = {text: i for i, text in enumerate(dict.fromkeys(filter(None, order)))}
    return np.array([numbers.get(text, GAP) for text in texts], dtype=np.intp)


def unify_patients(texts: Sequence[str]) -> list[str]:
    """Give each patient one spelling, whatever the case, separators and leading zeros.

    >>> unify_patients(["P3", "p-03", "P_3", "1-11", "11-1", "NA"])
    ['P3', 'P3', 'P3', '1-11', '11-1', '']
    """
    texts, spellings = unify(texts), dict[str, str]()
    unified = {text: spellings.setdefault(_patient_key(text), text) for text in sorted(set(texts))}
    return [unified[text] for text in texts]


def _patient_key(text: str) -> str:
    if re.fullmatch(r"\d+\.\d+", text):  # a spreadsheet saves patient 2.20 as 2.2, but not 2.02
        return repr(float(text))
    return re.sub(r"\b0+(?=\d)", "", words(text.lower())) or text


def cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Number the pairs of two arrays' values, in the order of the first. Its gaps stay gaps."""
    pairs = np.unique(first * (second.max() + 2) + second + 1, return_inverse=True)[1]
    return np.where(first == GAP, GAP, pairs)


def join(units: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Merge the units of samples that share a key, and number them from 0.

    >>> join(np.array([0, 0, 1, 1, 2]), np.array([GAP, 5, 5, GAP, GAP])).tolist()
    [0, 0, 0, 0, 1]
    """
    keyed = np.flatnonzero(keys != GAP)
    _, first, inverse = np.unique(keys[keyed], return_index=True, return_inverse=True)
    return link(units, np.column_stack([keyed, keyed[first][inverse]]))


def link(units: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Merge the units of each pair of samples, and number them from 0."""
    roots = list(range(units.max() + 1))

    def root(unit: int) -> int:
        while roots[unit] != unit:
            roots[unit] = roots[roots[unit]]  # shorten the way for next time
            unit = roots[unit]
        return unit

    for one, other in units[pairs].tolist():
        low, high = sorted((root(one), root(other)))
        roots[high] = low
    return np.unique([root(unit) for unit in units.tolist()], return_inverse=True)[1]
