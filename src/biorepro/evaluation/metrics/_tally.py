"""How much each held-out prediction counts: once, once for its patient, or within its batch."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from biorepro.evaluation._study import Design
from biorepro.evaluation.designs._schemes import Scheme, scheme_of
from biorepro.evaluation.designs._splits import once_per_class
from biorepro.evaluation.trials._outcome import SYNTHETIC, Predictions

# With more patients of several classes than this, the rows are cells, which count one by one.
MAX_MIXED_PATIENTS = 0.1
ROUNDING = 1e-9


@dataclass(frozen=True, kw_only=True, eq=False)
class Tally:
    """Held-out predictions, ready to be counted. Each array has an entry for each prediction.

    Attributes
    ----------
    unit : int array
        The patient, cell or set of duplicates. A synthetic row's is negative.
    weight : float array
    weighted : bool
        False as long as every prediction counts once.
    stratum : int array
        An AUC ranks a sample only against those of its stratum, such as its fold.
    ranking, lenient : arrays of shape (n, n_classes)
        What an AUC ranks by: NaN if there is nothing. A pair is in the right order only if
        `ranking` says so, and in the wrong one only if `lenient` does.
    """

    scored: Predictions
    scheme: Scheme
    unit: np.ndarray
    weight: np.ndarray
    weighted: bool = False
    stratum: np.ndarray
    ranking: np.ndarray
    lenient: np.ndarray

    @classmethod
    def of(cls, scored: Predictions, units: np.ndarray, design: Design) -> Self:
        """Count every prediction once."""
        scheme = scheme_of(design)
        ranking = scored.proba if scored.margin is None else scored.margin
        # Each model's priors lean away from its own test rows, which lowers a pooled AUC. So folds
        # are pooled only where they must be, and then with that lean forgiven.
        forgiven = scheme.pools_folds and scored.margin is None
        return cls(
            scored=scored,
            scheme=scheme,
            # A synthetic row has no unit: it is known by its fold, which holds it alone.
            unit=np.where(scored.row == SYNTHETIC, -1 - scored.fold, units[scored.row]),
            weight=np.ones(len(scored.row)),
            stratum=scored.repeat if scheme.pools_folds else scored.fold,
            ranking=ranking,
            lenient=_without_priors(scored) if forgiven else ranking,
        )

    @property
    def n_classes(self) -> int:
        """The number of classes, present or not."""
        return self.scored.proba.shape[1]

    @cached_property
    def n(self) -> int:
        """The number of samples."""
        return round(len(self.unit) / max(len(np.unique(self.scored.repeat)), 1))

    @cached_property
    def n_units(self) -> int:
        """The number of independent units."""
        return len(np.unique(self.unit[self.unit >= 0]))

    @cached_property
    def n_effective(self) -> float:
        """The number of equal units that would tell as much as these do (Kish's)."""
        if not self.weighted:
            return self.n_units
        sizes = sum_by(self.unit, self.weight)
        return float(sizes.sum() ** 2 / (sizes @ sizes))

    @property
    def class_weights(self) -> np.ndarray:
        """The total weight of each class."""
        return np.bincount(self.scored.truth, self.weight, self.n_classes)

    def select(self, keep: np.ndarray) -> Self:
        """Keep some of the predictions."""
        arrays = ("unit", "weight", "stratum", "ranking", "lenient")
        kept = {name: getattr(self, name)[keep] for name in arrays}
        return replace(self, scored=self.scored.select(keep), **kept)

    def against_rest(self, label: int) -> Self:
        """Keep two classes: 1 for `label`, and 0 for all others."""

        def sides(values: np.ndarray) -> np.ndarray:
            return np.column_stack([-values[:, label], values[:, label]])

        scored = replace(
            self.scored,
            truth=(self.scored.truth == label).astype(int),
            predicted=(self.scored.predicted == label).astype(int),
            proba=sides(self.scored.proba) + np.array([1, 0]),
            margin=None,
        )
        return replace(
            self, scored=scored, ranking=sides(self.ranking), lenient=sides(self.lenient)
        )

    def with_class_weights(self, wanted: np.ndarray) -> Self:
        """Scale each class to a total weight."""
        truth = self.scored.truth
        weight = self.weight * wanted[truth] / self.class_weights[truth]
        return replace(self, weight=weight, weighted=True)

    def by_patient(self) -> Self | None:
        """Count each patient once, or give None if patients have samples of many classes."""
        truth = self.scored.truth
        cases = np.unique(self.unit * self.n_classes + truth)
        if len(cases) == self.n:
            return self
        n_classes_held = np.unique(cases // self.n_classes, return_counts=True)[1]
        if np.mean(n_classes_held > 1) > MAX_MIXED_PATIENTS:
            return None
        return replace(self, weight=once_per_class(truth, self.unit), weighted=True)

    def within(self, batch_of_row: np.ndarray) -> Self | None:
        """Keep the batches with several classes, each of which weighs as much as the smallest.

        Each class keeps its total weight. Gives None if no batch has two classes.
        """
        batch, truth = batch_of_row[self.scored.row], self.scored.truth
        sizes = np.zeros((batch.max() + 1, self.n_classes))
        np.add.at(sizes, (batch, truth), self.weight)
        mixed = (np.count_nonzero(sizes, axis=1) > 1)[batch]
        if not mixed.any():
            return None
        smallest = np.where(sizes > 0, sizes, np.inf).min(axis=1)
        matched = replace(
            self,
            weight=self.weight * smallest[batch] / sizes[batch, truth],
            stratum=self.stratum * len(sizes) + batch,
        )
        return matched.select(mixed).with_class_weights(self.class_weights)


def sum_by(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Add up the values of each key, in the order of the keys."""
    return np.bincount(np.unique(keys, return_inverse=True)[1], values)


def _without_priors(scored: Predictions) -> np.ndarray:
    """Divide each probability by its class's share of the rows that the model learnt from."""
    is_true = np.eye(scored.proba.shape[1])[scored.truth]
    held_out = np.zeros((scored.fold.max() + 1, is_true.shape[1]))
    np.add.at(held_out, scored.fold, is_true)
    learnt = is_true.sum(axis=0) / len(np.unique(scored.repeat)) - held_out[scored.fold]
    ratios = scored.proba / np.maximum(learnt, 1)
    return ratios / ratios.sum(axis=1, keepdims=True) + ROUNDING * is_true
