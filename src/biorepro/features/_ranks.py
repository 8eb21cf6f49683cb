"""Rank the columns of a matrix with NumPy alone: SciPy's and pandas' ranks are slow to import."""

import numpy as np


def rank(X: np.ndarray) -> np.ndarray:
    """Rank each column from 1. Ties share their mean rank, and gaps stay gaps.

    >>> rank(np.array([[5.0], [np.nan], [2.0], [5.0]])).ravel().tolist()
    [2.5, nan, 1.0, 2.5]
    """
    columns = np.ascontiguousarray(X.T)
    order = np.argsort(columns, axis=1)  # gaps come last
    ordered = np.take_along_axis(columns, order, axis=1)
    is_new = np.ones(columns.shape, dtype=bool)
    is_new[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    starts = np.flatnonzero(is_new)  # of the runs of equal values, through all columns
    lengths = np.diff(starts, append=is_new.size)
    mean_ranks = starts % max(len(X), 1) + (lengths + 1) / 2
    ranks = np.empty(columns.shape)
    np.put_along_axis(ranks, order, np.repeat(mean_ranks, lengths).reshape(order.shape), axis=1)
    ranks[np.isnan(columns)] = np.nan
    return ranks.T
