"""Notice new samples that are unlike anything a model was trained on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from biorepro.data._dataset import Dataset, Layout
from biorepro.evaluation.novelty._clouds import (
    MIN_ROWS,
    balanced_moments,
    fit_clouds,
    squash,
    strangeness,
)
from biorepro.evaluation.novelty._ranges import MIN_UNITS, column_bounds, stray, usual_levels
lazy from biorepro.evaluation.designs._splits import outside_test_set

N_FOLDS = 5
MAX_HELD_OUT = 5000
MIN_EXCESS = 0.5  # of a feature's training range
MIN_SHARE = 0.1
MAX_GAPS = 0.5
FALSE_UNKNOWNS = 0.02  # the share of held-out ordinary cells that is called unknown

# A whole batch is judged by how many of its rows do what an ordinary row does by chance.
NEARLY_ALL = 0.75
CHANCE_OF_LEVEL = 0.25  # of lying beyond a column's floor, or its ceiling
CHANCE_OF_DOUBT = 0.1
SIGNIFICANCE = 0.005
MIN_BLANKS = 8
FORMAT_1_SHRINKING = 5  # it has no floors, and takes this fraction of the middle for one

UNKNOWN = "unknown cell: it is unlike every class that the model knows"


@dataclass(frozen=True)
class Envelope:
    """The region that the training samples fill, and how far held-out ones strayed from it.

    A row of a table or a spectrum is marked if one feature lies far outside its range, or many
    lie in the tails. A cell is marked if it is far from every class. All rows are marked if the
    batch as a whole has shifted. Every number here is a mean over several samples, so that the
    envelope can leave the hospital with its model.
    """

    bounds: np.ndarray  # rows: lowest end, low tail, middle, high tail, highest end, share known
    max_excess: float
    max_share: float
    max_gaps: float
    levels: np.ndarray | None = None  # rows: the floor and the ceiling of a batch's values
    # Only cells have these: the columns' means and spreads, the classes' clouds, and their limit.
    moments: np.ndarray | None = None
    centres: np.ndarray | None = None
    whiteners: np.ndarray | None = None
    max_strangeness: float | None = None

    @classmethod
    def fit(cls, dataset: Dataset, units: np.ndarray) -> Self:
        """Learn the region outside any test set, and set the limits from units held out in turn."""
        X, layout = dataset.X, dataset.layout
        rows = np.flatnonzero(outside_test_set(dataset, units) & ~np.isnan(X).all(axis=1))
        names, unit = np.unique(units[rows], return_inverse=True)
        folds = [(rows[unit % N_FOLDS != k], rows[unit % N_FOLDS == k]) for k in range(N_FOLDS)]
        folds = [(kept, held) for kept, held in folds if len(kept) and len(held)] or [(rows, rows)]
        rows_per_unit = max(len(rows) / max(len(names), MIN_UNITS), 1)
        width = round(MIN_UNITS * rows_per_unit)
        nominal = [name in layout.levels for name in layout.features]

        strays = []
        for kept, held in folds:
            bounds = np.where(nominal, np.nan, column_bounds(X, kept, width))
            strays += [stray(X[row], bounds) for row in held[:: 1 + len(rows) // MAX_HELD_OUT]]
        _, excess, share, gaps = np.transpose(strays)
        bounds = np.where(nominal, np.nan, column_bounds(X, rows, width))
        classes = [rows[dataset.y[rows] == label] for label in np.unique(dataset.y[rows])]
        classes = [own for own in classes if len(np.unique(units[own])) >= MIN_UNITS]
        envelope = cls(
            bounds=bounds,
            max_excess=max(MIN_EXCESS, float(np.quantile(excess, 0.99))),
            max_share=float(np.quantile(share, 0.98)) + MIN_SHARE,
            max_gaps=max(MAX_GAPS, float(np.quantile(gaps, 0.99))),
            levels=usual_levels(X, classes or [rows], width),
        )
        return envelope._with_clouds(dataset, rows, folds) if dataset.kind == "images" else envelope

    def doubts(self, X: np.ndarray, layout: Layout) -> dict[int, str]:
        """Say, for each row that lies outside or whose whole batch does, what is unusual."""
        own = self._row_doubts(X, layout)
        if shift := self._shift(X, layout, len(own)):
            return {row: f"{shift}; {own[row]}" if row in own else shift for row in range(len(X))}
        return own

    def shift(self, X: np.ndarray, layout: Layout) -> str | None:
        """Say how a batch as a whole differs from the training data, if it does."""
        return self._shift(X, layout, len(self._row_doubts(X, layout)))

    def unknown(self, X: np.ndarray) -> np.ndarray:
        """Mark the cells that are unlike every class. Other kinds of sample are never marked."""
        if self.max_strangeness is None:
            return np.zeros(len(X), bool)
        return self._strangeness(X) > self.max_strangeness

    def widened(self, X: np.ndarray) -> Self:
        """Take in another laboratory's adapted cells, so that only the odd ones are unknown."""
        limit = float(np.quantile(self._strangeness(X), 1 - FALSE_UNKNOWNS))
        return replace(self, max_strangeness=max(limit, self.max_strangeness or limit))

    def _strangeness(self, X: np.ndarray) -> np.ndarray:
        assert self.moments is not None and self.centres is not None and self.whiteners is not None
        return strangeness(squash(X, self.moments), self.centres, self.whiteners)

    def _with_clouds(
        self, dataset: Dataset, rows: np.ndarray, folds: list[tuple[np.ndarray, np.ndarray]]
    ) -> Self:
        y, sums = dataset.y, dataset.X.sum(axis=1)  # copies of a row have one sum

        def classes_in(rows: np.ndarray) -> list[np.ndarray]:
            members = (rows[y[rows] == label] for label in range(len(dataset.classes)))
            return [own for own in members if len(np.unique(sums[own])) >= MIN_ROWS]

        if not any(classes_in(kept) for kept, _ in folds):
            return self
        labels = np.arange(len(dataset.classes))
        moments = balanced_moments(dataset.X[rows], y[rows, None] == labels)
        X = squash(dataset.X, moments)
        held_out = [
            strangeness(X[held], *fit_clouds(X, classes))
            for kept, held in folds
            if (classes := classes_in(kept))
        ]
        centres, whiteners = fit_clouds(X, classes_in(rows))
        limit = float(np.quantile(np.concatenate(held_out), 1 - FALSE_UNKNOWNS))
        return replace(
            self, moments=moments, centres=centres, whiteners=whiteners, max_strangeness=limit
        )

    def _row_doubts(self, X: np.ndarray, layout: Layout) -> dict[int, str]:
        if self.centres is not None:
            return dict.fromkeys(np.flatnonzero(self.unknown(X)).tolist(), UNKNOWN)
        found = {}
        for row, values in enumerate(X):
            j, excess, share, gaps = stray(values, self.bounds)
            if gaps > self.max_gaps:
                found[row] = f"{gaps:.0%} of its values are missing"
            elif excess > self.max_excess:
                span = f"about {self.bounds[0, j]:.3g} to {self.bounds[4, j]:.3g}"
                found[row] = f"{layout.features[j]} is {values[j]:.4g}, where training had {span}"
            elif share > self.max_share:
                found[row] = f"{share:.0%} of its features are extreme for the training data"
        return found

    def _shift(self, X: np.ndarray, layout: Layout, n_doubted: int) -> str | None:
        if self.centres is None and (column := self._column_shift(X, layout)):
            return column
        if _nearly_all(n_doubted, len(X), CHANCE_OF_DOUBT, SIGNIFICANCE):
            return (
                f"the batch has shifted: {n_doubted / len(X):.0%} of it is unlike the "
                "training data, as from another laboratory or instrument"
            )
        return None

    def _column_shift(self, X: np.ndarray, layout: Layout) -> str | None:
        """Judge whole columns, since many values in another unit stay within the training range."""
        low, _, middle, last, _, known = self.bounds
        blank = np.isnan(X).all(axis=0) & (known > MAX_GAPS)
        if len(X) >= MIN_BLANKS and blank.any():
            return f"{layout.features[blank.argmax()]} is blank in every new sample"

        floor, ceiling = (middle / FORMAT_1_SHRINKING, last) if self.levels is None else self.levels
        positive = X > 0
        for side, beyond in ("below", positive & (floor > X)), ("above", positive & (ceiling < X)):
            significance = SIGNIFICANCE / X.shape[1]
            counts = beyond.sum(axis=0), positive.sum(axis=0)
            shifted = (low >= 0) & _nearly_all(*counts, CHANCE_OF_LEVEL, significance)
            if shifted.any():
                first, *others = (layout.features[j] for j in np.flatnonzero(shifted))
                also = f", as are {len(others)} more" if others else ""
                return (
                    f"{first} is far {side} every class's usual level in nearly all samples"
                    f"{also}: check the units and the source"
                )
        return None


def _nearly_all(
    count: int | np.ndarray, total: int | np.ndarray, chance: float, significance: float
) -> np.ndarray:
    """Tell whether a count is nearly all of its total, and beyond chance by Chernoff's bound."""
    share = np.clip(count / np.maximum(total, 1), 1e-9, 1 - 1e-9)
    surprise = share * np.log(share / chance) + (1 - share) * np.log((1 - share) / (1 - chance))
    return (share >= NEARLY_ALL) & (total * surprise > -np.log(significance))
