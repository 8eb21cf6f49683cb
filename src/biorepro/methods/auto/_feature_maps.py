"""The label-free transforms behind `AutoClassifier`'s candidates.

A fitted map is a plain dict of arrays, so that a saved model needs no trusted type for it.
"""

import numpy as np
from scipy.linalg import eigh

FeatureMap = dict[str, np.ndarray]

_POWERS = (1.0, 0.5, 0.25, 1e-3)  # the last one is a logarithm, near enough
_CLIP = 6.0  # standard deviations: one wild value must not decide a prediction
_LANDMARKS = 200


def fit_scaled(X: np.ndarray) -> tuple[FeatureMap, np.ndarray]:
    """Standardise each column. Returns the map and the mapped rows, as the other maps do."""
    mean = X.mean(axis=0)
    Z = X - mean
    spread = np.sqrt(np.einsum("ij,ij->j", Z, Z) / len(Z))
    varies = spread > 1e-10 * np.abs(mean)
    gain = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
    return {"mean": mean, "gain": gain}, _standardise(Z, gain)


def fit_power(X: np.ndarray, rng: np.random.Generator) -> tuple[FeatureMap, np.ndarray]:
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
    bend = {"unit": unit, "power": np.take(_POWERS, np.argmax(likelihood, axis=0))}
    scale, Z = fit_scaled(_bend(X, bend))
    return bend | scale, Z


def fit_kernel(
    base: FeatureMap, axes: "Axes", rng: np.random.Generator
) -> tuple[FeatureMap, np.ndarray]:
    """Follow the map `base`, whose rows gave `axes`, with a Gaussian kernel's Nystroem features."""
    chosen = rng.permutation(len(axes.Z))[:_LANDMARKS]
    T = axes.coordinates * axes.scale  # the same distances as in `axes.Z`, in fewer columns
    distances = _squared_distances(T, T[chosen])
    width = np.asarray(distances.mean() + 1e-12)
    similarities = np.exp(np.divide(distances, -width, out=distances), out=distances)
    values, vectors = _spectrum(similarities[chosen])
    kernel = {"landmarks": axes.Z[chosen], "width": width, "whitening": vectors / np.sqrt(values)}
    return base | kernel, similarities @ kernel["whitening"]


def apply_map(feature_map: FeatureMap, X: np.ndarray) -> np.ndarray:
    """Map new rows."""
    if "power" in feature_map:
        X = _bend(X, feature_map)
    Z = _standardise(X - feature_map["mean"], feature_map["gain"])
    if "landmarks" not in feature_map:
        return Z
    distances = _squared_distances(Z, feature_map["landmarks"])
    return np.exp(distances / -feature_map["width"]) @ feature_map["whitening"]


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


def _standardise(centred: np.ndarray, gain: np.ndarray) -> np.ndarray:
    centred *= gain
    return centred.clip(-_CLIP, _CLIP, out=centred)


def _bend(X: np.ndarray, bend: FeatureMap) -> np.ndarray:
    Z = np.abs(X)
    Z /= bend["unit"]
    np.log1p(Z, out=Z)
    Z *= bend["power"]
    return np.copysign(np.expm1(Z, out=Z), X, out=Z)


def _squared_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    distances = A @ B.T
    distances *= -2
    distances += np.einsum("ij,ij->i", A, A)[:, None]
    distances += np.einsum("ij,ij->i", B, B)
    return distances
