"""Choose each marker's form, and order the markers by what each adds to those before it."""

import numpy as np

_MIN_NEW_VARIANCE = 1e-6  # a column with less, given those already chosen, repeats them
_LOG_GAIN = 0.01  # log likelihood per row that makes a logarithm worth the reader's trouble


def choose_floors(X: np.ndarray) -> np.ndarray:
    """Give a floor to each column that is more nearly normal as a logarithm, and 0 to the others.

    The floor is half the smallest positive value, as is usual below a limit of detection.

    Examples
    --------
    >>> choose_floors(np.array([[1.0, 4], [2, 6], [3, 10], [4, 900]]))
    array([0., 2.])
    """
    smallest = np.min(X, axis=0, where=X > 0, initial=np.inf)
    varied = np.any((smallest < X), axis=0)  # unlike a flag, it has two positive values
    eligible = np.flatnonzero(varied & (X.min(axis=0) >= 0))
    floors = round_significant(smallest[eligible] / 2, 1)
    logs = np.log(np.maximum(X[:, eligible], floors))
    gain = np.log(X[:, eligible].std(axis=0) / (logs.std(axis=0) + 1e-300)) - logs.mean(axis=0)
    chosen = np.zeros(X.shape[1])
    chosen[eligible] = np.where(gain > _LOG_GAIN, floors, 0)
    return chosen


def order_terms(
    Z: np.ndarray, y: np.ndarray, weights: np.ndarray, measured: np.ndarray, limit: int
) -> np.ndarray:
    """Pick columns of the standardised `Z` one by one, by forward least squares on the classes.

    A column helps only the share of the rows in which it was `measured`.
    """
    root = np.sqrt(weights)[:, None]
    one_hot = np.eye(y.max() + 1)[y]
    columns, targets = (Z - weights @ Z) * root, (one_hot - weights @ one_hot) * root
    # Only what each column has beyond the chosen ones counts, so these two shrink in each step.
    variances, covariances = np.einsum("ij,ij->j", columns, columns), columns.T @ targets
    basis = np.empty((len(Z), 0))
    chosen: list[int] = []
    while len(chosen) < limit and np.any(fresh := variances > _MIN_NEW_VARIANCE):
        gains = measured * (covariances**2).sum(axis=1) / np.maximum(variances, _MIN_NEW_VARIANCE)
        chosen.append(int(np.where(fresh, gains, -1).argmax()))
        direction = columns[:, chosen[-1]] - basis @ (basis.T @ columns[:, chosen[-1]])
        direction /= np.linalg.norm(direction)
        basis = np.column_stack([basis, direction])
        overlap = direction @ columns
        variances -= overlap**2
        covariances -= np.outer(overlap, direction @ targets)
    return np.array(chosen, dtype=np.intp)


def round_significant(values: np.ndarray, digits: int) -> np.ndarray:
    """Round to a number of significant digits."""
    exponents = np.floor(np.log10(np.where(values == 0, 1, np.abs(values))))
    steps = 10.0 ** (exponents + 1 - digits)
    return np.round(values / steps) * steps
