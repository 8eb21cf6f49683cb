"""The two loops over a spectrum's points that NumPy runs several times too slowly."""

import numpy as np
from numba import njit


@njit(cache=True)
def clip_peaks(values: np.ndarray, iterations: int) -> np.ndarray:  # pragma: no cover
    """Lower each point to the mean of the two that lie `reach` away, for a shrinking `reach`."""
    baseline, means = values.copy(), np.empty_like(values)
    n = len(values)
    for reach in range(min(iterations, (n - 1) // 2), 0, -1):
        # Slices that are indexed from 0 let the compiler use vector instructions.
        middle, right = baseline[reach : n - reach], baseline[2 * reach :]
        for i in range(len(middle)):
            means[i] = (baseline[i] + right[i]) / 2
        for i in range(len(middle)):
            middle[i] = min(middle[i], means[i])
    return baseline


@njit(cache=True)
def local_maxima(values: np.ndarray, reach: int, floor: float) -> np.ndarray:  # pragma: no cover
    """List the points above `floor` that are the first highest within `reach` on either side."""
    found = np.empty(len(values), np.intp)
    n_found = 0
    for i in range(len(values)):
        if values[i] <= floor:
            continue
        for step in range(1, min(reach, len(values)) + 1):
            if i >= step and values[i - step] >= values[i]:
                break
            if i + step < len(values) and values[i + step] > values[i]:
                break
        else:
            found[n_found] = i
            n_found += 1
    return found[:n_found].copy()
