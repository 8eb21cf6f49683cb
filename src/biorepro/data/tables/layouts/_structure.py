"""How the columns of a table repeat, which shows a long table's samples, analytes and values."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biorepro.data._labels import level_key
from biorepro.data.tables._cells import BLANK, Cells
from biorepro.data.tables._grid import TOP, Grid
from biorepro.data.tables._numbers import read_number

MOSTLY = 0.9  # the share that must agree, which leaves room for controls and slips
FEWEST_ROWS = 1.5  # of the average sample in a long table
_OWN_SCALE = 0.7  # the share of the values' variance in rank that lies between analytes
_SPARSE = 20  # possible pairs for each row, beyond which two columns do not cross


def pair(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Number the distinct pairs of two codes, of which the second may be -1."""
    keys = first * (second.max() + 2) + second + 1
    if keys.max() > _SPARSE * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    return np.cumsum(np.bincount(keys) > 0)[keys] - 1


@dataclass(frozen=True)
class Structure:
    """A grid's columns as sets of rows."""

    grid: Grid

    @cached_property
    def codes(self) -> dict[str, np.ndarray]:
        """For each column, the same number from 0 up for equal cells, and -1 for a blank."""
        return {name: _number(self.grid.cells[:, j]) for j, name in enumerate(self.grid.header)}

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The number of distinct values in each column."""
        return {name: int(codes.max()) + 1 for name, codes in self.codes.items()}

    @cached_property
    def numeric(self) -> list[str]:
        """The columns that hold more numbers than words."""
        return [self.grid.header[j] for j in np.flatnonzero(self.grid.cells.numeric_columns())]

    @cached_property
    def naming(self) -> list[str]:
        """The columns that may name a sample or an analyte, those of words first."""
        filled = [name for name, codes in self.codes.items() if np.mean(codes >= 0) >= MOSTLY]
        most = len(self.grid.rows) / FEWEST_ROWS
        numbers = [name for name in filled if name in self.numeric and self.sizes[name] <= most]
        return [name for name in filled if name not in self.numeric] + numbers

    def agreement(self, name: str, sets: np.ndarray) -> float:
        """Give the share of a column's later cells that equal the first in their set of rows."""
        filled = self.codes[name] >= 0
        codes = self.codes[name][filled]
        _, firsts, which = np.unique(sets[filled], return_index=True, return_inverse=True)
        n_later = len(codes) - len(firsts)
        return 1 - np.count_nonzero(codes != codes[firsts][which]) / max(n_later, 1)

    def find_samples(
        self, analyte: str, barred: Collection[str] = ()
    ) -> tuple[list[str], np.ndarray]:
        """Pick the columns that together give each analyte once, and number the samples."""
        analytes, n = self.codes[analyte], len(self.grid.rows)

        def fit(samples: np.ndarray) -> float:
            """Reward pairs of a sample and an analyte that are there once, and seldom absent."""
            n_pairs = pair(samples, analytes).max() + 1
            return (n_pairs / n) ** 2 * n_pairs / ((samples.max() + 1) * self.sizes[analyte])

        free = [name for name in self.naming if name != analyte and name not in barred]
        chosen, samples = [], np.zeros(n, dtype=np.intp)
        while free and fit(samples) < 1:
            best = max(free, key=lambda name: fit(pair(samples, self.codes[name])))
            finer = pair(samples, self.codes[best])
            if fit(finer) <= fit(samples):
                break
            chosen.append(best)
            free.remove(best)
            samples = finer
        return chosen, samples

    def find_values(self, analyte: str, samples: np.ndarray) -> list[str]:
        """List the numeric columns that belong neither to the sample nor to the analyte."""
        sets = samples, self.codes[analyte]
        found = [n for n in self.numeric if max(self.agreement(n, s) for s in sets) < MOSTLY]
        found.sort(key=self.sizes.__getitem__, reverse=True)
        return [name for name in found if not self._counts_rows(name)]

    def has_own_scales(self, analyte: str, value: str) -> bool:
        """Tell whether each analyte's values lie apart from the others', as visits' do not."""
        values = np.array([read_number(cell) for cell in self.grid.column(value)])
        known = np.isfinite(values) & (self.codes[analyte] >= 0)
        ranks = np.searchsorted(np.sort(values[known]), values[known])
        which = np.unique(self.codes[analyte][known], return_inverse=True)[1]
        means = np.bincount(which, ranks) / np.bincount(which)
        return bool(known.any() and means[which].var() > _OWN_SCALE * ranks.var())

    def _counts_rows(self, name: str) -> bool:
        first = self.grid.cells[:TOP, self.grid.position(name)].spell()
        return all(map(str.isdecimal, first)) and {*np.diff(list(map(float, first)))} == {1}


def _number(line: Cells) -> np.ndarray:
    """Number a column's values. A rare spelling of a common one is a slip, not another value."""
    counts = Counter(line.codes[line.codes > BLANK].tolist())
    commonest: dict[str, int] = {}
    corrected = np.zeros(len(line.texts), dtype=np.intp)
    for code, count in counts.most_common():
        usual = commonest.setdefault(level_key(line.texts[code]), code)
        corrected[code] = usual if 2 * count <= counts[usual] else code
    numbers = np.unique(np.nan_to_num(line.numbers), return_inverse=True)[1]
    keys = np.where(line.codes < BLANK, -1 - numbers, corrected[np.maximum(line.codes, BLANK)])
    codes = np.full(len(keys), -1)
    codes[line.filled] = np.unique(keys[line.filled], return_inverse=True)[1]
    return codes
