"""The cells of a table, held in two arrays so that millions of them take little room."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Self

import numpy as np

from biorepro.data.tables._numbers import is_number, is_word

BLANK = 0
NUMBER = -1
_JUDGED = 500  # rows, which are enough to tell what a column holds


@dataclass(frozen=True)
class Cells:
    """An array of cells, each of which is blank, a text, or a number beyond doubt.

    Attributes
    ----------
    codes : int32 array
        For a text, its index in `texts`; or `BLANK`; or `NUMBER`, less the count of decimals
        that it was written with, if that is known.
    numbers : float64 array of the same shape
        The value of each number, and NaN elsewhere.
    texts : list of str
        Stripped of spaces. The first is "".
    mark : str
        The decimal mark that the numbers were written with.
    """

    codes: np.ndarray
    numbers: np.ndarray
    texts: list[str]
    mark: str = "."

    @classmethod
    def of(cls, values: Iterable[str | float]) -> Self:
        """Make a line of cells.

        >>> Cells.of([" a", 2.0, "", "2.0"]).spell()
        ['a', '2', '', '2.0']
        """
        vocabulary, values = Vocabulary(), list(values)
        codes = vocabulary.encode(value if isinstance(value, str) else "" for value in values)
        numbers = np.array([np.nan if isinstance(v, str) else v for v in values], dtype=float)
        codes[~np.isnan(numbers)] = NUMBER
        return cls(codes, numbers, vocabulary.texts())

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of rows and of columns."""
        return self.codes.shape

    @property
    def filled(self) -> np.ndarray:
        """A mask of the cells that are not blank."""
        return self.codes != BLANK

    @property
    def T(self) -> Self:
        """The rows as columns."""
        return replace(self, codes=self.codes.T, numbers=self.numbers.T)

    def __getitem__(self, index: Any) -> Self:
        return replace(self, codes=self.codes[index], numbers=self.numbers[index])

    def reshape(self, *shape: int) -> Self:
        """Lay the same cells out in another shape."""
        return replace(self, codes=self.codes.reshape(shape), numbers=self.numbers.reshape(shape))

    def blank(self, mask: np.ndarray) -> Self:
        """Empty some cells."""
        codes, numbers = np.where(mask, BLANK, self.codes), np.where(mask, np.nan, self.numbers)
        return replace(self, codes=codes, numbers=numbers)

    def beside(self, right: Cells) -> Self:
        """Put more columns to the right of these."""
        shifted = np.where(right.codes > BLANK, right.codes + len(self.texts), right.codes)
        codes, numbers = np.hstack([self.codes, shifted]), np.hstack([self.numbers, right.numbers])
        mark = self.mark if self.codes.size > right.codes.size else right.mark
        return type(self)(codes, numbers, self.texts + right.texts, mark)

    def spell(self) -> list[str]:
        """Write out a row or a column as its file had it."""
        return [
            self.texts[code] if code >= BLANK else self._spell_number(number, NUMBER - code)
            for code, number in zip(self.codes.tolist(), self.numbers.tolist(), strict=True)
        ]

    def _spell_number(self, number: float, decimals: int) -> str:
        text = f"{number:.{decimals}f}" if decimals else repr(number).removesuffix(".0")
        return text.replace(".", self.mark)

    def are_numbers(self) -> np.ndarray:
        """Give a mask of the cells that are numbers, or are written as one."""
        return (self.codes < BLANK) | self.texts_that(is_number)

    def numeric_columns(self, share: float = 0.5) -> np.ndarray:
        """Give a mask of the columns in which numbers are over a share of all but the gaps."""
        spread = self[:: self.shape[0] // _JUDGED + 1]
        n_numbers = spread.are_numbers().sum(axis=0)
        return n_numbers > share * (n_numbers + spread.texts_that(is_word).sum(axis=0))

    def texts_that(self, test: Callable[[str], object]) -> np.ndarray:
        """Give a mask of the texts that pass a test, which is made once for each distinct one."""
        is_text = self.codes > BLANK
        present, which = np.unique(self.codes[is_text], return_inverse=True)
        passed = np.array([bool(test(self.texts[code])) for code in present.tolist()], dtype=bool)
        mask = np.zeros(self.shape, dtype=bool)
        mask[is_text] = passed[which]
        return mask


class Vocabulary:
    """Gives each distinct text its code."""

    def __init__(self) -> None:
        self._codes: dict[str, int] = defaultdict(count(BLANK + 1).__next__, {"": BLANK})

    def encode(self, texts: Iterable[str]) -> np.ndarray:
        """Give the codes of some texts, which may be new."""
        return np.fromiter(map(self._codes.__getitem__, map(str.strip, texts)), np.int32)

    def texts(self) -> list[str]:
        """List the texts in the order of their codes."""
        return list(self._codes)
