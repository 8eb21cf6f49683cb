"""Fill gaps so that a model cannot learn which values were missing.

Which tests were ordered often follows the diagnosis. One value for all the gaps of a column would
leave a spike that a model can find, so the training rows get random draws.
"""

import numpy as np
from scipy.special import chdtri, ndtr, ndtri

from biorepro.features._ranks import rank
from biorepro.methods.core._columns import has_gaps

_CHANCE = 2.0  # standard errors, within which a class's measured values count as everyone's
_LEVEL = 0.02  # of the tests for a difference between the classes


def draw_gaps(
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    n_levels: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Fill each gap with a random quantile of its column's labeled rows, or 0 if they have none.

    Where a class's measured values are clearly high or low, so are its draws. Otherwise a marker
    that half the patients lack would look half as telling as it is. `y` is -1 for an unlabeled
    row, and `weights` holds each labeled row's part of its patient.
    """
    if not has_gaps(X):
        return X
    gappy = np.flatnonzero(np.isnan(X).any(axis=0))
    labeled = X[np.ix_(np.flatnonzero(y >= 0), gappy)]
    known, counts = _sort_known(labeled)
    members = np.eye(y.max() + 1)[y[y >= 0]].T * weights
    normal = _normal_scores(labeled)
    shifts, spread = _class_shifts(normal, members)
    # Labeled rows draw first, so that unlabeled ones change nothing for them.
    order = np.argsort(y < 0, kind="stable")
    positions, columns = np.nonzero(np.isnan(X[np.ix_(order, gappy)]))
    rows, noise = order[positions], rng.normal(size=len(positions))
    scores = np.where(y[rows] >= 0, shifts[y[rows], columns] + spread[columns] * noise, noise)
    ranks = ndtr(scores) * (counts[columns] - 1)
    below, above = (known[end(ranks).astype(np.intp), columns] for end in (np.floor, np.ceil))
    # Exact copies of measured values would be spikes too, but a level has no in-between.
    between = np.where(n_levels[gappy[columns]] > 0, np.round(ranks % 1), ranks % 1)
    filled = X.copy()
    filled[rows, gappy[columns]] = below + between * (above - below)
    # Draws never look quite like measurements, and a forest would find even that. So a column
    # that differs between the classes in nothing but its gaps is made constant.
    tells = _differs(normal, members) | _differs(np.abs(normal), members)
    filled[:, gappy[_differs(np.isnan(labeled) * 1.0, members) & ~tells]] = 0
    return filled


def _normal_scores(X: np.ndarray) -> np.ndarray:
    """Give the normal quantile of each value's rank in its column. Gaps stay."""
    return ndtri(rank(X) / (np.sum(~np.isnan(X), axis=0) + 1))


def _class_means(X: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give each class's number of known values and its centred mean, and each column's variance."""
    known, values = ~np.isnan(X), np.nan_to_num(X)
    sizes = members @ known + 1e-9
    centred = np.where(known, values - (members @ values).sum(axis=0) / sizes.sum(axis=0), 0)
    variances = (members @ centred**2).sum(axis=0) / sizes.sum(axis=0)
    return sizes, members @ centred / sizes, variances


def _class_shifts(normal: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the part of each class's mean that is beyond chance, and the spread that is left."""
    sizes, means, _ = _class_means(normal, members)
    shifts = means * (1 - _CHANCE**2 / np.maximum(sizes * means**2, _CHANCE**2))
    between = (sizes * shifts**2).sum(axis=0) / sizes.sum(axis=0)
    return shifts, np.sqrt(np.maximum(1 - between, 0))


def _differs(X: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Mark the columns whose mean differs between the classes, by a chi-squared test."""
    sizes, means, variances = _class_means(X, members)
    return (sizes * means**2).sum(axis=0) > chdtri(len(members) - 1, _LEVEL) * (variances + 1e-9)


def typical_values(X: np.ndarray, n_levels: np.ndarray) -> np.ndarray:
    """Give each column's median or mode: the mean of a skewed marker is an abnormal value.

    Examples
    --------
    >>> X = np.array([[1.0, 2.0], [np.nan, 2.0], [3.0, 0.0], [50.0, 1.0]])
    >>> typical_values(X, np.array([0, 3]))
    array([3., 2.])
    """
    known, counts = _sort_known(X)
    columns = np.arange(X.shape[1])
    typical = (known[(counts - 1) // 2, columns] + known[counts // 2, columns]) / 2
    for j in np.flatnonzero(n_levels):
        typical[j] = np.bincount(known[: counts[j], j].astype(np.intp)).argmax()
    return typical


def _sort_known(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort each column's values to its top, and count them. An empty column gets one 0."""
    known = np.sort(X, axis=0)
    known[0] = np.nan_to_num(known[0])
    return known, np.count_nonzero(~np.isnan(known), axis=0)
