"""imbalanced-learn's SMOTE, for tables with gaps, nominal columns and very small classes."""

import numpy as np
lazy from imblearn.over_sampling import SMOTE

_UNSEEN = 2.0**-40  # scales a column so that it is interpolated, but adds nothing to distances


def oversample(
    X: np.ndarray,
    y: np.ndarray,
    n_levels: np.ndarray,
    *,
    percent: float | None,
    k_neighbors: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Append synthetic rows to an encoded matrix and its labels.

    Every class grows to the size of the largest, or else only the smallest grows, by `percent`.
    A synthetic row lies between a real one and one of its nearest in the class. It takes its
    levels and its gaps from the nearer of the two, so they do not set synthetic rows apart.

    Examples
    --------
    >>> X, y = np.array([[0.0], [1.0], [2.0], [7.0]]), np.array([0, 0, 0, 1])
    >>> X, y = oversample(X, y, np.array([0]), percent=None, k_neighbors=5, seed=0)
    >>> X.ravel().tolist(), y.tolist()
    ([0.0, 1.0, 2.0, 7.0, 7.0, 7.0], [0, 0, 0, 1, 1, 1])
    """
    labels, counts = np.unique(y, return_counts=True)
    extra = counts.max() - counts
    if percent is not None:
        extra[:] = 0
        extra[counts.argmin()] = round(counts.min() * percent / 100)

    random_state = np.random.RandomState(seed)
    _, spread = _moments(X)
    new = [
        _synthesise(X[y == label], n_new, spread, n_levels, k_neighbors, random_state)
        for label, n_new in zip(labels, extra, strict=True)
        if n_new
    ]
    return np.concatenate([X, *new]), np.concatenate([y, np.repeat(labels, extra)])


def _moments(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the mean and deviation of each column's known values; a constant's deviation is 1."""
    n_known = np.maximum(np.count_nonzero(~np.isnan(X), axis=0), 1)
    mean = np.nansum(X, axis=0) / n_known
    spread = np.sqrt(np.nansum((X - mean) ** 2, axis=0) / n_known)
    return mean, np.where(spread > 0, spread, 1)


def _synthesise(
    X: np.ndarray,
    n_new: int,
    spread: np.ndarray,
    n_levels: np.ndarray,
    k_neighbors: int,
    random_state: np.random.RandomState,
) -> np.ndarray:
    """Make `n_new` rows from the rows of one class."""
    if len(X) == 1:
        return np.repeat(X, n_new, axis=0)

    # Distances count standard deviations, or the column with the largest unit would decide them.
    # A gap stands at the class mean, and another level counts as one deviation.
    known, (mean, _) = ~np.isnan(X), _moments(X)
    gappy, nominal = np.flatnonzero(~known.all(axis=0)), np.flatnonzero(n_levels)
    # The values themselves ride along, scaled by a power of two, so that one which both parents
    # share comes back exactly. A rule could otherwise learn the rounding error.
    shrink = _UNSEEN / 2 ** np.ceil(np.log2(spread))
    blocks = [
        np.where(known & (n_levels == 0), (X - mean) / spread, 0),
        np.where(known, X * shrink, 0),
        known[:, gappy] * _UNSEEN,
        *((X[:, [j]] == np.arange(n_levels[j])) * 0.5**0.5 for j in nominal),
    ]
    points = _smote(np.hstack(blocks), n_new, min(k_neighbors, len(X) - 1), random_state)
    _, new, share, *one_hot = np.hsplit(points, np.cumsum([b.shape[1] for b in blocks[:-1]]))

    # `share` is the weight of the parents that have a value. Where only the nearer one has,
    # dividing by it gives that parent's value.
    new, share = new / shrink, share / _UNSEEN
    new[:, gappy] /= np.maximum(share, 0.5)
    new = np.clip(new, np.fmin.reduce(X), np.fmax.reduce(X))
    for j, block in zip(nominal, one_hot, strict=True):
        new[:, j] = block.argmax(axis=1)
    new[:, gappy] = np.where(share > 0.5, new[:, gappy], np.nan)
    return new


def _smote(points: np.ndarray, n_new: int, k: int, state: np.random.RandomState) -> np.ndarray:
    # SMOTE insists on a second class, which it never looks at: give it a row of padding.
    padded, y = np.vstack([points, points[:1]]), np.append(np.zeros(len(points), dtype=int), 1)
    smote = SMOTE(sampling_strategy={0: len(points) + n_new}, k_neighbors=k, random_state=state)
    return smote.fit_resample(padded, y)[0][len(padded) :]
