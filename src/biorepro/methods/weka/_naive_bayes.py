"""Weka's naive Bayes, in log space."""

import math

import numpy as np
from numba import njit
from scipy.special import softmax

from biorepro._compiled import compiled
from biorepro.methods.core._base import WeightedClassifier
from biorepro.methods.core._columns import read_only
from biorepro.methods.weka._level_table import LevelTable, level_codes

_LOG_FLOOR = math.log(1e-75)  # of one column's likelihood
_BLOCK_ROWS = 64  # scored side by side, in the processor's vector registers


class NaiveBayesClassifier(WeightedClassifier):
    """Naive Bayes with a rounded normal distribution for each numeric column, as in Weka.

    Values are rounded to their column's step, the mean distance between its distinct values. A
    likelihood is the normal mass within half a step, so a column that is constant in one class
    does no harm. Class and level counts start from 1, and gaps are skipped.

    Attributes
    ----------
    steps_ : ndarray of shape (n_numeric,)
    means_, deviations_ : ndarray of shape (n_classes, n_numeric)
        In units of the column's step.

    Notes
    -----
    Weka multiplies likelihoods, which underflows on spectra. Here their logarithms are added.

    Examples
    --------
    >>> model = NaiveBayesClassifier().fit([[1.0], [2.0], [4.0], [5.0]], list("aabb"))
    >>> model.predict([[1.5], [4.2]]).tolist()
    ['a', 'b']
    """

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        numeric, codes = self._split(X)
        self.class_counts_ = np.bincount(y, weights)
        self.table_ = None
        if codes.size:
            n_levels = self.columns_.n_levels
            self.table_ = LevelTable.fit(codes, y, weights, n_levels[n_levels > 0], prior=1)

        ordered = numeric.T.copy()
        ordered.sort(axis=1)
        self.steps_ = np.full(len(ordered), 0.01)
        _set_steps(ordered, self.steps_)

        sizes, self.means_, squares = np.zeros((3, self.n_classes_, len(ordered)))
        _add_moments(numeric, y, weights, self.steps_, sizes, self.means_, squares)
        self.deviations_ = np.maximum(np.sqrt(squares / np.where(sizes, sizes, 1)), 1 / 6)

    def _split(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        numeric, nominal = self.columns_.split(X)
        return read_only(numeric), level_codes(nominal)

    def _proba(self, X: np.ndarray) -> np.ndarray:
        numeric, codes = self._split(X)
        logs = np.tile(np.log(self.class_counts_ + 1), (len(X), 1))
        if self.table_:
            logs += self.table_.log_likelihood(codes)
        widths, log_steps = 1 / self.deviations_, np.log(self.steps_)
        peaks = np.log(widths / math.sqrt(2 * math.pi)) - log_steps
        _add_log_likelihoods(numeric, self.steps_, log_steps, self.means_, widths, peaks, logs)
        return softmax(logs, axis=1)


@compiled()
def _set_steps(ordered: np.ndarray, steps: np.ndarray) -> None:
    """Set the step of each sorted column that has two distinct values or more."""
    for j in range(len(ordered)):
        # The range is the same sum, but its last bit can send a half step the other way than Weka.
        distances, n = 0.0, 0
        for i in range(1, ordered.shape[1]):
            if ordered[j, i] > ordered[j, i - 1]:
                distances += ordered[j, i] - ordered[j, i - 1]
                n += 1
        if n:
            steps[j] = distances / n


@compiled(error_model="numpy")
def _add_moments(
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    steps: np.ndarray,
    sizes: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Accumulate each class's weight, mean and squared deviations by Welford's update."""
    for row in range(len(X)):
        c, weight = y[row], weights[row]
        for j in range(len(steps)):
            value = np.rint(X[row, j] / steps[j])
            if not math.isnan(value):
                shift = value - means[c, j]
                sizes[c, j] += weight
                means[c, j] += shift * (weight / sizes[c, j])
                squares[c, j] += weight * shift * (value - means[c, j])


@compiled()
def _normal_cdf(z: float) -> float:
    tail = 0.5 * math.erfc(abs(z) * math.sqrt(0.5))
    return 1 - tail if z > 0 else tail


@njit(inline="always")
def _is_narrow(z: float, width: float) -> bool:
    return (z < 5) & (width * (abs(z) + 2) < 0.2)


@compiled(error_model="numpy")
def _add_log_likelihoods(
    X: np.ndarray,
    steps: np.ndarray,
    log_steps: np.ndarray,
    means: np.ndarray,
    widths: np.ndarray,
    peaks: np.ndarray,
    logs: np.ndarray,
) -> None:
    """Add up each row's log likelihoods. `widths` are the steps in class deviations."""
    values, sums = np.empty(_BLOCK_ROWS), np.empty((len(means), _BLOCK_ROWS))
    for start in range(0, len(X), _BLOCK_ROWS):
        n = min(_BLOCK_ROWS, len(X) - start)
        for c in range(len(means)):
            for i in range(n):
                sums[c, i] = logs[start + i, c]
        for j in range(len(steps)):
            for i in range(n):
                values[i] = X[start + i, j]
            for i in range(n):
                values[i] = np.rint(values[i] / steps[j])
            for c in range(len(means)):
                mean, width, peak, n_wide = means[c, j], widths[c, j], peaks[c, j], 0
                for i in range(n):  # free of branches, so that it is vectorised
                    z = (values[i] - mean) * width
                    # On a narrow step this series is within 1e-9 of the mass, and far cheaper.
                    z2, w2 = z * z, width * width
                    series = (z2 - 1) * (1 / 24) - w2 * (z2 * z2 + 4 * z2 - 2) * (1 / 2880)
                    log = peak - 0.5 * z2 + w2 * series
                    log = log if log > _LOG_FLOOR else _LOG_FLOOR
                    sums[c, i] += log if _is_narrow(z, width) else 0.0
                    n_wide += not _is_narrow(z, width)
                for i in range(n if n_wide else 0):
                    z = (values[i] - mean) * width
                    if not (_is_narrow(z, width) or math.isnan(z)):
                        # Far above the mean this difference cancels to zero, as it does in Weka.
                        mass = _normal_cdf(z + width / 2) - _normal_cdf(z - width / 2)
                        log = math.log(mass) - log_steps[j] if mass > 0 else _LOG_FLOOR
                        sums[c, i] += log if log > _LOG_FLOOR else _LOG_FLOOR
        for c in range(len(means)):
            for i in range(n):
                logs[start + i, c] = sums[c, i]
