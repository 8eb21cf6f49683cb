"""Which features a fitted model relies on: give held-out rows other patients' values, and see."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

MAX_SINGLE = 100  # past this many features, only the leading sets of alike ones are swapped
MAX_SETS = 10
ALIKE = 0.8  # a correlation: a model can do without one of two such features
MIN_DRAWS, MAX_DRAWS = 2, 10  # of other values for each row, as many as the next line allows
ROWS_PER_FOLD = 1600
MAX_CELLS = 2_000_000  # predicted at once


def measure_reliance(
    proba: Callable[[np.ndarray], np.ndarray],
    X: np.ndarray,
    y: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Give lines of a test row, a column, and the rise of the row's Brier score without it.

    The values come from training rows, so a fold of one sample serves as well as any. In wide data
    the training rows also choose the columns, each of which takes its alike ones along.
    """
    if X.shape[1] <= MAX_SINGLE:
        sets = list(np.arange(X.shape[1])[:, None])
        n_draws = int(np.clip(ROWS_PER_FOLD // (len(test) * len(sets)), MIN_DRAWS, MAX_DRAWS))
    else:
        Z = standardise(X[train])
        sets, n_draws = list(islice(alike_sets(Z, _by_class_spread(Z, y[train])), MAX_SETS)), 1
    rows = np.repeat(test, n_draws)
    held, donors = X[rows], X[rng.choice(train, len(rows))]
    before = np.repeat(brier_scores(proba(X[test]), y[test]), n_draws)
    losses = []
    at_once = max(1, MAX_CELLS // held.size)
    for start in range(0, len(sets), at_once):
        some_sets = sets[start : start + at_once]
        copies = np.tile(held, (len(some_sets), 1, 1))
        for copy, columns in zip(copies, some_sets, strict=True):
            copy[:, columns] = donors[:, columns]
        after = brier_scores(
            proba(copies.reshape(-1, X.shape[1])), np.tile(y[rows], len(some_sets))
        )
        losses.append(after.reshape(len(some_sets), -1) - before)
    loss = np.vstack(losses).reshape(-1, n_draws).mean(axis=1)
    leaders = [columns[0] for columns in sets]
    return np.column_stack([np.tile(test, len(sets)), np.repeat(leaders, len(test)), loss])


def brier_scores(proba: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Give each row's squared error: of one class if there are two, or else summed over all.

    >>> brier_scores(np.array([[0.5, 0.5], [1.0, 0.0]]), np.array([0, 1])).tolist()
    [0.25, 1.0]
    """
    errors = (proba - np.eye(proba.shape[1])[y]) ** 2
    return errors[:, 1] if proba.shape[1] == 2 else errors.sum(axis=1)


def standardise(X: np.ndarray) -> np.ndarray:
    """Centre the columns and give them unit length, so that their products are correlations."""
    gaps = np.isnan(X)
    Z = np.where(gaps, 0, X)
    Z -= Z.sum(axis=0) / np.maximum(len(X) - gaps.sum(axis=0), 1)
    Z[gaps] = 0
    lengths = np.linalg.norm(Z, axis=0)
    return Z / np.where(lengths > 0, lengths, 1)


def alike_sets(Z: np.ndarray, order: np.ndarray) -> Iterator[np.ndarray]:
    """Give each column of `order` that is in no set yet, followed by the free ones like it."""
    free = np.ones(Z.shape[1], dtype=bool)
    for leader in order:
        if free[leader]:
            free[leader] = False
            followers = np.flatnonzero(free & (np.abs(Z[:, leader] @ Z) >= ALIKE))
            free[followers] = False
            yield np.append(leader, followers)


def _by_class_spread(Z: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Order columns by the share of their variance that lies between the classes."""
    members = y == np.unique(y)[:, None]
    between = (members @ Z) ** 2 / members.sum(axis=1, keepdims=True)
    return np.argsort(-between.sum(axis=0), kind="stable")
