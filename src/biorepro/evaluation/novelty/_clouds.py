"""Each class as a Gaussian cloud, and a sample's Mahalanobis distance from it."""

import numpy as np

MIN_ROWS = 5  # the centre of a smaller class would say too much of its samples
OWN_SHAPE_ROWS = 200  # a class of this size has half its shape from itself, and half from all
MIN_VARIANCE = 1e-12


def fit_clouds(X: np.ndarray, classes: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Give each class's centre, and the matrix that makes its cloud a sphere of unit variance."""
    centres = np.array([X[rows].mean(axis=0) for rows in classes])
    residuals = [X[rows] - centre for rows, centre in zip(classes, centres, strict=True)]
    scatters = [residual.T @ residual for residual in residuals]
    n_rows, n_columns = sum(map(len, classes)), X.shape[1]
    shared = np.sum(scatters, axis=0) / n_rows
    # Few rows cannot tell how the columns go together.
    ridge = np.diag(np.diag(shared) * n_columns / n_rows + MIN_VARIANCE)
    whiteners = []
    for rows, scatter in zip(classes, scatters, strict=True):
        covariance = (scatter + OWN_SHAPE_ROWS * shared) / (len(rows) + OWN_SHAPE_ROWS) + ridge
        whiteners.append(np.linalg.inv(np.linalg.cholesky(covariance)).T)
    return centres, np.array(whiteners)


def distances(X: np.ndarray, centres: np.ndarray, whiteners: np.ndarray) -> np.ndarray:
    """Give the distance of each row from each class. A gap counts as the class's own value."""
    whitened = (
        np.nan_to_num(X - centre) @ whitener
        for centre, whitener in zip(centres, whiteners, strict=True)
    )
    return np.column_stack([np.linalg.norm(rows, axis=1) for rows in whitened])
