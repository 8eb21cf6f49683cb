"""Fill gaps so that a model cannot learn which values were missing.

Which tests were ordered often follows the diagnosis. One value for all the gaps of a column would
leave a spike that a model can find, so the training rows get random draws. New rows get a fixed
value, which the model then has no reason to treat as special.
"""

import numpy as np

from biorepro.methods.core._columns import has_gaps


def draw_gaps(X: np.ndarray, donors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Fill each gap with a random one of the values that `donors` has in that column, or 0."""
    if not has_gaps(X):
        return X
    known, counts = _sort_known(donors)
    rows, columns = np.nonzero(np.isnan(X))
    filled = X.copy()
    filled[rows, columns] = known[rng.integers(counts[columns]), columns]
    return filled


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
