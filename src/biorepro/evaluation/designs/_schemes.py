"""The ways of holding samples out. Each owns its splits, its share of an interval and its words."""

from collections.abc import Iterator

import numpy as np

from biorepro._errors import InputError, some
from biorepro.data import UNLABELED, Dataset
from biorepro.evaluation._study import Design
from biorepro.evaluation.designs._units import units_per_class

MAX_LEAVE_ONE_OUT = 5000


class Scheme:
    """What a `Design` means."""

    name: str
    interval_words = ""  # names the interval that `fold_error` gives
    pools_folds = False  # a fold is too small to rank samples within it
    # Folds train on each other's test samples, so their errors go together. On noise, that adds
    # this multiple of a test set's variance to an AUC's. The values come from simulation.
    overlap = 0.0

    def __init__(self, design: Design) -> None:
        self.design = design

    def fit(self, dataset: Dataset, units: np.ndarray) -> Design:
        """Give the design as the data allows it, or raise an `InputError`."""
        return self.design

    def hold_out(
        self, y: np.ndarray, units: np.ndarray, test: list[bool] | None, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Mark the samples of each fold of one repeat."""
        yield np.array(test)

    def fold_error(self, scores: np.ndarray) -> tuple[float, int] | None:
        """Give the standard error of the folds' mean score, with its degrees of freedom."""
        return None


class FixedTestSet(Scheme):
    """The data marks its own test samples."""

    name = "a fixed test set"

    def fit(self, dataset: Dataset, units: np.ndarray) -> Design:
        y, classes = dataset.y, np.array(dataset.classes)
        train, test = split_off(y, units, np.array(dataset.test))
        if len(np.unique(y[test])) < 2:
            raise InputError("The test set needs labeled samples of at least two classes.")
        if len(lacking := classes[units_per_class(y[train], units[train], len(classes)) == 0]):
            raise InputError(
                f"No sample of {some(lacking)} is left to learn from once the test set and all "
                "samples of its patients are set aside. Check the test set, or exclude the class."
            )
        return self.design


class External(Scheme):
    """A frozen model meets another cohort. Nothing is fitted."""

    name = "an external cohort"


class CrossValidation(Scheme):
    """Every unit is held out once in each repeat."""

    def hold_out(
        self, y: np.ndarray, units: np.ndarray, test: list[bool] | None, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        labeled, n_splits = y != UNLABELED, self.design.n_splits
        order, _ = shuffle_by_class(y[labeled], units[labeled], rng)
        fold_of_unit = np.full(units.max() + 1, -1)
        fold_of_unit[order] = np.arange(len(order)) % n_splits  # dealt like cards
        for fold in range(min(n_splits, len(order))):
            yield fold_of_unit[units] == fold

    @staticmethod
    def smallest_class(dataset: Dataset, units: np.ndarray) -> int:
        """Count the units of the smallest class, and refuse a class of one."""
        counts = units_per_class(dataset.y, units, len(dataset.classes))
        if counts.min() < 2:
            raise InputError(
                f'Class "{dataset.classes[counts.argmin()]}" has fewer than 2 independent samples, '
                "so it cannot be both learnt and scored. Exclude it, or check the label and group "
                "columns."
            )
        return int(counts.min())


class KFold(CrossValidation):
    """Repeated k-fold cross-validation, with units stratified by class."""

    interval_words = "the Nadeau–Bengio corrected t-interval"
    overlap = 1.25

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self.name = f"stratified {design.n_splits}-fold cross-validation"
        if design.n_repeats > 1:
            self.name += f", repeated {design.n_repeats} times"

    def fit(self, dataset: Dataset, units: np.ndarray) -> Design:
        n_splits = min(self.design.n_splits, self.smallest_class(dataset, units))
        return Design("kfold", n_splits, self.design.n_repeats)

    def fold_error(self, scores: np.ndarray) -> tuple[float, int] | None:
        """Give Nadeau and Bengio's standard error, which allows for overlapping training sets."""
        if len(scores) < 2:
            return 0.0, 1
        variance = (1 / len(scores) + 1 / (self.design.n_splits - 1)) * scores.var(ddof=1)
        return float(np.sqrt(variance)), len(scores) - 1


class LeaveOneOut(CrossValidation):
    """One unit at a time."""

    name = "leave-one-out cross-validation"
    pools_folds = True
    overlap = 2.0

    def fit(self, dataset: Dataset, units: np.ndarray) -> Design:
        self.smallest_class(dataset, units)
        n_units = len(np.unique(units[dataset.y != UNLABELED]))
        if n_units > MAX_LEAVE_ONE_OUT:
            raise InputError(
                f"Leave-one-out is limited to {MAX_LEAVE_ONE_OUT:,} independent samples, and the "
                f"data has {n_units:,}. Use design.kind: kfold."
            )
        return Design("loo", n_units, 1)


SCHEMES = {"kfold": KFold, "loo": LeaveOneOut, "test": FixedTestSet, "external": External}


def scheme_of(design: Design) -> Scheme:
    """Give the rules of a design."""
    return SCHEMES[design.kind](design)


def split_off(y: np.ndarray, units: np.ndarray, held: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the rows that share no unit with the held ones, and the held ones that have a label."""
    return np.flatnonzero(~np.isin(units, units[held])), np.flatnonzero(held & (y != UNLABELED))


def shuffle_by_class(
    y: np.ndarray, units: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Give the units, class by class and at random within each, and the class of each.

    A unit with several classes counts for its rarest, which most needs to be spread. Classes are
    ordered by size and first appearance, so that renaming them changes no split.
    """
    _, first, codes, sizes = np.unique(
        y, return_index=True, return_inverse=True, return_counts=True
    )
    rank = np.argsort(np.lexsort((first, sizes)))[codes]
    names, index = np.unique(units, return_inverse=True)
    stratum = np.full(len(names), len(sizes))
    np.minimum.at(stratum, index, rank)
    order = np.lexsort((rng.random(len(names)), stratum))
    return names[order], stratum[order]
