"""The label-free transforms behind `AutoClassifier`'s members."""

from dataclasses import replace

import numpy as np
from scipy.linalg import eigh

from biorepro.methods.decision._linear import fit_scaled
from biorepro.methods.frozen._smooth import Scale, bend

_POWERS = (1.0, 0.5, 0.25, 1e-3)  # the last one is a logarithm, near enough
N_WAVES = 200


def fit_power(X: np.ndarray, rng: np.random.Generator) -> tuple[Scale, np.ndarray]:
    """Give each column the power that makes it most nearly normal, and standardise it.

    This is John and Draper's modulus transform, which is Box-Cox for any sign. Columns are first
    divided by a tenth of their median size, so that the result does not depend on their unit.
    """
    sample = X[rng.permutation(len(X))[: max(64, 200_000 // X.shape[1])]]
    sizes = np.sort(np.abs(sample), axis=0)
    n_zeros = np.count_nonzero(sizes == 0, axis=0)
    median = sizes[(n_zeros + len(sizes) - 1) // 2, np.arange(X.shape[1])]
    unit = np.where(median > 0, median / 10, 1)

    logs = np.log1p(np.abs(sample) / unit)
    likelihood = [
        (power - 1) * logs.mean(axis=0)
        - np.log(np.copysign(np.expm1(power * logs), sample).std(axis=0) / power + 1e-12)
        for power in _POWERS
    ]
    power = np.take(_POWERS, np.argmax(likelihood, axis=0))
    scale, Z = fit_scaled(bend(X, unit, power))
    return replace(scale, unit=unit, power=power), Z


def fit_kernel(Z: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Draw a Gaussian kernel's random Fourier features: frequencies, phases and the mapped rows."""
    frequencies = rng.normal(size=(Z.shape[1], N_WAVES)) / np.sqrt(Z.shape[1])
    phases = rng.uniform(0, 2 * np.pi, N_WAVES)
    return frequencies, phases, np.cos(Z @ frequencies + phases)


class Axes:
    """The principal axes of `Z`: at most one for each row, so that a wide table fits quickly.

    `coordinates` are centred, and all divided by one number so that their mean variance is 1.
    """

    def __init__(self, Z: np.ndarray) -> None:
        self.Z, self.mean, self.wide = Z, Z.mean(axis=0), Z.shape[1] > Z.shape[0]
        if self.wide:
            gram = Z @ Z.T
            gram -= gram.mean(axis=0)
            self.values, self.vectors = _spectrum(gram - gram.mean(axis=1, keepdims=True))
            scores = self.vectors * np.sqrt(self.values)
        else:
            self.values, self.vectors = _spectrum(Z.T @ Z - len(Z) * np.outer(self.mean, self.mean))
            scores = Z @ self.vectors
            scores -= self.mean @ self.vectors
        self.scale = np.sqrt(self.values.mean() / len(Z))
        self.coordinates = np.divide(scores, self.scale, out=scores)

    def to_columns(self, coef: np.ndarray) -> np.ndarray:
        """Rewrite coefficients on the coordinates, intercept last, as coefficients on `Z`."""
        slopes = coef[:-1] / self.scale
        if self.wide:
            slopes = self.Z.T @ (self.vectors @ (slopes / np.sqrt(self.values)[:, None]))
        else:
            slopes = self.vectors @ slopes
        return np.vstack([slopes, coef[-1] - self.mean @ slopes])


def _spectrum(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the eigenpairs that are more than rounding error, and always at least one."""
    values, vectors = eigh(matrix, driver="evd", check_finite=False)
    values[-1] = max(values[-1], 1e-6)
    kept = values > 1e-9 * values[-1]
    return values[kept], vectors[:, kept]
