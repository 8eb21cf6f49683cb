"""Weka's naive Bayes, in log space."""

import math

import numpy as np
from numba import njit
from scipy.special import softmax

from biorepro._compiled import compiled
from biorepro.methods.core._base import WeightedClassifier
from biorepro.methods.core._columns import read_only
from biorepro.methods.core._sorting import sort_in_two_parts
from biorepro.methods.weka._level_table import LevelTable, level_codes

_LOG_FLOOR = math.log(1e-75)  # of one column's likelihood
_DEFAULT_STEP = 0.01  # Weka's, for a column without two distinct values
_MIN_DEVIATION = 1 / 6  # in steps, so that one step spans three deviations on either side
_SERIES_REACH = 0.2  # the largest step times (|z| + 2), in deviations, at which the series holds
_CANCELLING_Z = 5.0  # beyond this, Weka's mass has lost digits that the series would keep
_BLOCK_ROWS = 128  # scored side by side, in the processor's vector registers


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

        self.steps_ = np.full(numeric.shape[1], _DEFAULT_STEP)
        _set_steps(*sort_in_two_parts(numeric), self.steps_)

        sizes, self.means_, squares = np.zeros((3, self.n_classes_, len(self.steps_)))
        _add_moments(numeric, y, weights, self.steps_, sizes, self.means_, squares)
        self.deviations_ = np.maximum(np.sqrt(squares / np.where(sizes, sizes, 1)), _MIN_DEVIATION)

    def _split(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        numeric, nominal = self.columns_.split(X)
        return read_only(numeric), level_codes(nominal)

    def _proba(self, X: np.ndarray) -> np.ndarray:
        numeric, codes = self._split(X)
        logs = np.log(self.class_counts_ + 1)[:, None].repeat(len(X), axis=1)
        if self.table_:
            logs += self.table_.log_likelihood(codes).T
        widths = 1 / self.deviations_
        peaks = np.log(widths / math.sqrt(2 * math.pi)) - np.log(self.steps_)
        room = np.empty(_BLOCK_ROWS)  # an array made inside a kernel is slow to compile
        _add_log_likelihoods(logs, numeric, self.steps_, self.means_, widths, peaks, room)
        return softmax(logs, axis=0).T


@compiled()
def _set_steps(head: np.ndarray, rest: np.ndarray, steps: np.ndarray) -> None:
    """Set the step of each column that has two distinct values or more, from its sorted parts."""
    for j in range(len(steps)):
        # The range is the same sum, but its last bit can send a half step the other way than Weka.
        walk, k = (math.inf, 0.0, 0), 0
        for value in head[j]:
            while k < rest.shape[1] and rest[j, k] < value:
                walk, k = _walk_to(rest[j, k], walk), k + 1
            if not math.isnan(value):
                walk = _walk_to(value, walk)
        for value in rest[j, k:]:
            walk = _walk_to(value, walk)
        _, distance, n_steps = walk
        if n_steps:
            steps[j] = distance / n_steps


@njit(inline="always")
def _walk_to(value: float, walk: tuple[float, float, int]) -> tuple[float, float, int]:
    """Update the last value, the distance covered and the number of steps."""
    last, distance, n_steps = walk
    if value > last:
        return value, distance + (value - last), n_steps + 1
    return value, distance, n_steps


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
        for j in range(len(steps)):  # reads all first, so that it is vectorised
            value = np.rint(X[row, j] / steps[j])
            size, mean, square = sizes[c, j], means[c, j], squares[c, j]
            if not math.isnan(value):
                shift = value - mean
                size += weight
                mean += shift * (weight / size)
                square += weight * shift * (value - mean)
            sizes[c, j], means[c, j], squares[c, j] = size, mean, square


@njit
def _normal_cdf(z: float) -> float:
    tail = 0.5 * math.erfc(abs(z) * math.sqrt(0.5))
    return 1 - tail if z > 0 else tail


@compiled(error_model="numpy")
def _add_log_likelihoods(
    logs: np.ndarray,
    X: np.ndarray,
    steps: np.ndarray,
    means: np.ndarray,
    widths: np.ndarray,
    peaks: np.ndarray,
    values: np.ndarray,
) -> None:
    """Add to the (n_classes, n_rows) `logs`. `widths` are the steps in class deviations."""
    for start in range(0, len(X), len(values)):
        block = X[start : start + len(values)]
        for j in range(len(steps)):
            log_step = math.log(steps[j])
            for i in range(len(block)):
                values[i] = block[i, j]
            for i in range(len(block)):
                values[i] = np.rint(values[i] / steps[j])
            for c in range(len(means)):
                sums, mean, width = logs[c, start:], means[c, j], widths[c, j]
                # Between `low` and `high`, a series in z squared is within 1e-9 of the log mass.
                low = 2 - _SERIES_REACH / width
                high = -low if -low < _CANCELLING_Z else _CANCELLING_Z
                w2 = width * width
                quadratic = -w2 * w2 / 2880
                linear = w2 / 24 - 0.5 + 4 * quadratic
                constant = peaks[c, j] - w2 / 24 - 2 * quadratic
                all_inside = True
                for i in range(len(block)):  # free of branches, so that it is vectorised
                    z = (values[i] - mean) * width
                    log = constant + z * z * (linear + z * z * quadratic)
                    log = log if log > _LOG_FLOOR else _LOG_FLOOR
                    inside = (low < z) & (z < high)
                    sums[i] += log if inside else 0.0
                    all_inside &= inside
                if all_inside:
                    continue
                for i in range(len(block)):
                    z = (values[i] - mean) * width
                    if z <= low or z >= high:
                        # Far above the mean this difference cancels to zero, as it does in Weka.
                        mass = _normal_cdf(z + width / 2) - _normal_cdf(z - width / 2)
                        log = math.log(mass) - log_step if mass > 0 else _LOG_FLOOR
                        sums[i] += log if log > _LOG_FLOOR else _LOG_FLOOR
