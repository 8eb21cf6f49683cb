"""Linear and kernel models, and the transform of the columns that they start from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

MAX_DEVIATIONS = 6.0  # one wild value must not decide a prediction


def bend(X: np.ndarray, unit: np.ndarray, power: np.ndarray) -> np.ndarray:
    """Apply John and Draper's modulus transform, which is Box-Cox for values of any sign."""
    Z = np.abs(X)
    Z /= unit
    np.log1p(Z, out=Z)
    Z *= power
    return np.copysign(np.expm1(Z, out=Z), X, out=Z)


@dataclass(frozen=True)
class Scale:
    """Standardises each column, after bending it if there is a `unit` and a `power`."""

    mean: np.ndarray
    gain: np.ndarray  # one over the standard deviation, or 0 for a constant column
    unit: np.ndarray | None = None
    power: np.ndarray | None = None

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Give rows in standard deviations from the mean."""
        if self.unit is not None and self.power is not None:
            X = bend(X, self.unit, self.power)
        Z = X - self.mean
        Z *= self.gain
        return Z.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS, out=Z)


@dataclass(frozen=True)
class Linear:
    """Scores that are linear in the scaled columns."""

    scale: Scale
    slopes: np.ndarray  # (n_columns, n_classes)

    def scores(self, X: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """Give each row a score for each class."""
        return self.scale.transform(X) @ self.slopes

    def times(self, factor: float) -> Self:
        """Give the member whose scores are these times a factor."""
        return replace(self, slopes=self.slopes * factor)


@dataclass(frozen=True)
class Kernel:
    """Scores that are a sum of waves: random Fourier features, which need no training row."""

    scale: Scale
    frequencies: np.ndarray  # (n_columns, n_waves)
    phases: np.ndarray  # (n_waves,)
    slopes: np.ndarray  # (n_waves, n_classes)

    def scores(self, X: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """Give each row a score for each class, averaged over normal values in its gaps."""
        waves = np.cos(self.scale.transform(X) @ self.frequencies + self.phases)
        if gaps.any():
            waves *= np.exp(-0.5 * (gaps & (self.scale.gain > 0)) @ self.frequencies**2)
        return waves @ self.slopes

    def times(self, factor: float) -> Self:
        """Give the member whose scores are these times a factor."""
        return replace(self, slopes=self.slopes * factor)
