"""Folds inside the training rows, for estimators that choose a setting of their own."""

from typing import Any

import numpy as np
import pandas as pd

N_FOLDS = 5


def encode_groups(groups: Any, n_rows: int) -> np.ndarray:
    """Number the groups from 0, in order of appearance. Without any, each row is its own."""
    if groups is None:
        return np.arange(n_rows)
    groups = np.asarray(groups)
    if groups.shape != (n_rows,):
        raise ValueError(f"groups has shape {groups.shape}. Give one for each of {n_rows} rows.")
    return pd.factorize(groups, use_na_sentinel=False)[0]


def inner_folds(y: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give each row a fold, so that groups stay whole and each class is spread over the folds.

    Fold -1 is never held out. It takes the groups without which a class could not be learned.

    Examples
    --------
    >>> y, groups = np.array([0, 0, 0, 1]), np.array([7, 7, 8, 9])
    >>> inner_folds(y, groups, np.random.default_rng(0))
    array([ 0,  0,  1, -1])
    """
    _, first_row, groups = np.unique(groups, return_index=True, return_inverse=True)
    dealt = np.lexsort((rng.random(len(first_row)), -y[first_row]))[::-1]
    folds = (np.argsort(dealt) % N_FOLDS)[groups]
    spread = np.zeros((y.max() + 1, N_FOLDS), dtype=bool)
    spread[y, folds] = True
    needed = groups[spread.sum(axis=1)[y] == 1]
    return np.where(np.isin(groups, needed), -1, folds) if len(needed) else folds
