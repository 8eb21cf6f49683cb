"""Each class as a Gaussian cloud, and how strange a sample is to the nearest of them."""

import numpy as np

MIN_ROWS = 5  # that differ: the centre of a smaller class would say too much of its samples
FEW_ROWS = 3  # a class of this size counts half, so that one cell cannot set a mean
OWN_SHAPE_ROWS = 30  # a class of this size has half its shape from itself, and half from all
# A stain or an outline can be odd in any class, so part of the distance from all cells is forgiven.
FORGIVEN = 0.5
MIN_VARIANCE = 1e-6


def balanced_moments(X: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Give the columns' means and spreads, as if all classes were equally common.

    `shares` says how much each row belongs to each class.
    """
    weights = (shares / (shares.sum(axis=0) + FEW_ROWS)).sum(axis=1)
    mean = np.average(X, axis=0, weights=weights)
    variance = np.average(np.square(X - mean), axis=0, weights=weights)
    return np.array([mean, np.sqrt(variance + MIN_VARIANCE**2)])


def squash(X: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """Standardise the columns and draw in their tails, so that they are nearer to Gaussian."""
    mean, spread = moments
    return np.arcsinh((X - mean) / spread)


def fit_clouds(X: np.ndarray, classes: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Give each cloud's centre, and the matrix that makes it a sphere of unit variance.

    There is a cloud for each class's rows, and a last one for all of them.
    """
    members = [*classes, np.concatenate(classes)]
    centres = np.array([X[rows].mean(axis=0) for rows in members])
    residuals = [X[rows] - centre for rows, centre in zip(members, centres, strict=True)]
    scatters = [residual.T @ residual for residual in residuals]
    n_rows, n_columns = len(members[-1]), X.shape[1]
    shared = np.sum(scatters[:-1], axis=0) / n_rows
    # Few rows cannot tell how the columns go together.
    ridge = np.diag(np.diag(shared) * n_columns / (2 * n_rows) + MIN_VARIANCE)
    whiteners = []
    for rows, scatter in zip(members, scatters, strict=True):
        covariance = (scatter + OWN_SHAPE_ROWS * shared) / (len(rows) + OWN_SHAPE_ROWS) + ridge
        whiteners.append(np.linalg.inv(np.linalg.cholesky(covariance)).T)
    return centres, np.array(whiteners)


def strangeness(X: np.ndarray, centres: np.ndarray, whiteners: np.ndarray) -> np.ndarray:
    """Give the squared Mahalanobis distance from the nearest class, less what is forgiven."""
    *from_classes, from_all = (
        np.square(np.nan_to_num(X - centre) @ whitener).sum(axis=1)
        for centre, whitener in zip(centres, whiteners, strict=True)
    )
    return np.min(from_classes, axis=0) - FORGIVEN * from_all
