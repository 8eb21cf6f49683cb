"""Decide which rows each fit learns from and is scored on. Units are never divided."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from biorepro._errors import InputError, some
from biorepro.data import UNLABELED, Dataset
from biorepro.evaluation._study import Design, Plan
from biorepro.evaluation.designs._schemes import scheme_of, shuffle_by_class, split_off
from biorepro.evaluation.designs._units import units_per_class

MAX_BATCH_FOLDS = 10  # bounds the fits that a column of many small batches costs


@dataclass(frozen=True)
class Fold:
    """Row indices: learnt from with labels, learnt from without, and scored."""

    labeled: np.ndarray
    unlabeled: np.ndarray
    test: np.ndarray
    repeat: int = 0


def fit_design(dataset: Dataset, units: np.ndarray, design: Design) -> Design:
    """Give the design that the data allows: its test set, or no more folds than a class can fill.

    Raises
    ------
    InputError
        If some class could not be both learnt and scored.
    """
    if len(dataset.classes) < 2:
        raise InputError(
            f"The data has only the class {some(dataset.classes)}. Two or more are needed."
        )
    if dataset.test is not None:
        design = Design("test", 1, 1)
    return scheme_of(design).fit(dataset, units)


def outside_test_set(dataset: Dataset, units: np.ndarray) -> np.ndarray:
    """Mark the samples whose unit has none in a fixed test set."""
    return ~np.isin(units, units[dataset.test or []])


def rows_to_describe(dataset: Dataset, units: np.ndarray) -> np.ndarray:
    """Give the labeled rows outside any test set, or all of a cohort that is nothing else."""
    labeled = dataset.y != UNLABELED
    outside = labeled & outside_test_set(dataset, units)
    return np.flatnonzero(outside if outside.any() else labeled)


def once_per_class(y: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Weigh rows so that a unit counts once in each class that it has.

    >>> once_per_class(np.array([0, 0, 1, 1]), np.array([7, 7, 7, 8])).tolist()
    [0.5, 0.5, 1.0, 1.0]
    """
    _, case, sizes = np.unique(units * (y.max() + 1) + y, return_inverse=True, return_counts=True)
    return 1 / sizes[case]


def count_set_aside(dataset: Dataset, units: np.ndarray) -> int:
    """Count the samples that are not learnt from because they share a test sample's unit."""
    return int(np.sum(~outside_test_set(dataset, units)) - sum(dataset.test or []))


def make_folds(
    y: np.ndarray, units: np.ndarray, plan: Plan, test: list[bool] | None = None
) -> Iterator[Fold]:
    """Split the rows by a plan whose design came from `fit_design`.

    Rows without a label are never scored, and join each training set that holds no test unit.
    """
    splitting, hiding = np.random.default_rng(plan.seed).spawn(2)
    for repeat in range(plan.design.n_repeats):
        for held in scheme_of(plan.design).hold_out(y, units, test, splitting):
            yield _fold(y, units, held, plan.labeled_ratio, hiding, repeat)


def batch_folds(dataset: Dataset, units: np.ndarray, column: str, plan: Plan) -> Iterator[Fold]:
    """Hold out each batch of a column whole, if the others still teach every class.

    A fixed test set takes no part. Past `MAX_BATCH_FOLDS` batches, a fold holds several.
    """
    usable = outside_test_set(dataset, units)
    y, hiding = np.where(usable, dataset.y, UNLABELED), np.random.default_rng(plan.seed)
    fold_of_row = np.unique(dataset.batches[column], return_inverse=True)[1] % MAX_BATCH_FOLDS
    for number in np.unique(fold_of_row[y != UNLABELED]):
        held = ~usable | (fold_of_row == number)
        train, _ = split_off(y, units, held)
        if units_per_class(y[train], units[train], len(dataset.classes)).min() >= 2:
            yield _fold(y, units, held, plan.labeled_ratio, hiding)


def permute_labels(y: np.ndarray, units: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Shuffle labels between the units of one class, and within the units that hold several."""
    y, labeled = y.copy(), np.flatnonzero(y != UNLABELED)
    labeled = labeled[np.argsort(units[labeled], kind="stable")]
    members = np.split(labeled, np.flatnonzero(np.diff(units[labeled])) + 1)
    pure = [rows for rows in members if np.ptp(y[rows]) == 0]
    for rows, label in zip(pure, rng.permutation([y[rows[0]] for rows in pure]), strict=True):
        y[rows] = label
    for rows in members:
        y[rows] = rng.permutation(y[rows])
    return y


def _fold(
    y: np.ndarray,
    units: np.ndarray,
    held: np.ndarray,
    ratio: float | None,
    rng: np.random.Generator,
    repeat: int = 0,
) -> Fold:
    train, scored = split_off(y, units, held)
    known = train[y[train] != UNLABELED]
    if ratio is not None:
        known = known[_keep_labels(y[known], units[known], ratio, rng)]
    return Fold(known, np.setdiff1d(train, known, assume_unique=True), scored, repeat)


def _keep_labels(
    y: np.ndarray, units: np.ndarray, ratio: float, rng: np.random.Generator
) -> np.ndarray:
    """Mark a share of each class's units, at least one. A larger share holds each smaller one."""
    order, strata = shuffle_by_class(y, units, rng)
    by_class = [order[strata == stratum] for stratum in np.unique(strata)]
    return np.isin(units, np.concatenate([u[: max(1, round(ratio * len(u)))] for u in by_class]))
