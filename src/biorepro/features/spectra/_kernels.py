"""The loops over a spectrum's points that NumPy runs several times too slowly.

They go through slices that are indexed from 0, so that the compiler uses vector instructions.
"""

import numpy as np

from biorepro._compiled import compiled


@compiled(fastmath={"nnan", "nsz"})
def clip_peaks(values: np.ndarray, iterations: int) -> np.ndarray:  # pragma: no cover
    """Lower each point to the mean of the two that lie `reach` away, for a shrinking `reach`."""
    old, new = values.copy(), values.copy()
    n = len(values)
    for reach in range(min(iterations, (n - 1) // 2), 0, -1):
        middle, right, out = old[reach:], old[2 * reach :], new[reach:]
        for i in range(len(right)):
            out[i] = min(middle[i], (old[i] + right[i]) * 0.5)
        old, new = new, old
    return old


@compiled()
def weighted_sums(values: np.ndarray, weights: np.ndarray) -> np.ndarray:  # pragma: no cover
    """Slide weights along the values, as `numpy.correlate` does."""
    sums = np.zeros(len(values) - len(weights) + 1)
    for offset, weight in enumerate(weights):
        shifted = values[offset:]
        for i in range(len(sums)):
            sums[i] += weight * shifted[i]
    return sums


@compiled()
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
