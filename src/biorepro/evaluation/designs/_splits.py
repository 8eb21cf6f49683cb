"""Decide which rows each fit learns from and is scored on. Units are never divided."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from biorepro._errors import InputError, some
from biorepro.data import UNLABELED, Dataset
from biorepro.evaluation._study import Design, Plan
from biorepro.evaluation.designs._units import units_per_class

MAX_LEAVE_ONE_OUT = 5000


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
    y, classes = dataset.y, np.array(dataset.classes)
    if len(classes) < 2:
        raise InputError(f"The data has only the class {some(classes)}. Two or more are needed.")
    if dataset.test is not None:
        train, test = _test_split(y, units, np.array(dataset.test))
        if len(np.unique(y[test])) < 2:
            raise InputError("The test set needs labeled samples of at least two classes.")
        if len(lacking := classes[units_per_class(y[train], units[train], len(classes)) == 0]):
            raise InputError(
                f"No sample of {some(lacking)} is left to learn from once the test set and all "
                "samples of its patients are set aside. Check the test set, or exclude the class."
            )
        return Design("test", 1, 1)
    counts = units_per_class(y, units, len(classes))
    if counts.min() < 2:
        raise InputError(
            f'Class "{classes[counts.argmin()]}" has fewer than 2 independent samples, so it '
            "cannot be both learnt and scored. Exclude it, or check the label and group columns."
        )
    if design.kind == "kfold":
        return Design("kfold", min(design.n_splits, int(counts.min())), design.n_repeats)
    n_units = len(np.unique(units[y != UNLABELED]))
    if n_units > MAX_LEAVE_ONE_OUT:
        raise InputError(
            f"Leave-one-out is limited to {MAX_LEAVE_ONE_OUT:,} independent samples, and the data "
            f"has {n_units:,}. Use design.kind: kfold."
        )
    return Design("loo", n_units, 1)


def outside_test_set(dataset: Dataset, units: np.ndarray) -> np.ndarray:
    """Mark the samples whose unit has none in a fixed test set."""
    return ~np.isin(units, units[dataset.test or []])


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
        for train, scored in _split_once(y, units, plan.design, test, splitting):
            known = train[y[train] != UNLABELED]
            if plan.labeled_ratio is not None:
                known = known[_keep_labels(y[known], units[known], plan.labeled_ratio, hiding)]
            yield Fold(known, np.setdiff1d(train, known, assume_unique=True), scored, repeat)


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


def _split_once(
    y: np.ndarray,
    units: np.ndarray,
    design: Design,
    test: list[bool] | None,
    rng: np.random.Generator,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    if design.kind == "test":
        yield _test_split(y, units, np.array(test))
        return
    labeled = y != UNLABELED
    order, _ = _shuffle_by_class(y[labeled], units[labeled], rng)
    fold_of_unit = np.full(units.max() + 1, -1)
    fold_of_unit[order] = np.arange(len(order)) % design.n_splits  # dealt like cards
    for fold in range(min(design.n_splits, len(order))):
        yield _test_split(y, units, fold_of_unit[units] == fold)


def _test_split(
    y: np.ndarray, units: np.ndarray, held: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    return np.flatnonzero(~np.isin(units, units[held])), np.flatnonzero(held & (y != UNLABELED))


def _shuffle_by_class(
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


def _keep_labels(
    y: np.ndarray, units: np.ndarray, ratio: float, rng: np.random.Generator
) -> np.ndarray:
    """Mark a share of each class's units, at least one. A larger share holds each smaller one."""
    order, strata = _shuffle_by_class(y, units, rng)
    by_class = [order[strata == stratum] for stratum in np.unique(strata)]
    return np.isin(units, np.concatenate([u[: max(1, round(ratio * len(u)))] for u in by_class]))
