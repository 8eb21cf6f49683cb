"""Standardise columns, and shrink wide tables without losing anything that a fit can use."""

from dataclasses import dataclass
from typing import Self

import numpy as np

_MEAN_ROUNDING = 1e-13  # a deviation below this share of the mean is only its rounding error
_RANK_ROUNDING = 1e-12  # and so is a direction with less than this share of the largest variance


@dataclass
class Standardiser:
    """Centres columns and divides them by their n - 1 deviation. A constant one becomes 0."""

    mean: np.ndarray
    scale: np.ndarray  # one over the deviation

    @classmethod
    def fit_transform(cls, X: np.ndarray, weights: np.ndarray) -> tuple[Self, np.ndarray]:
        """Learn from a matrix without gaps, and return it standardised too."""
        mean = weights @ X / weights.sum()
        Z = X - mean
        deviation = np.sqrt(np.einsum("i,ij,ij->j", weights, Z, Z) / max(weights.sum() - 1, 1))
        varies = deviation > _MEAN_ROUNDING * np.abs(mean)
        scale = 1 / np.where(varies, deviation, np.inf)
        Z *= scale
        return cls(mean, scale), Z

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Standardise new rows."""
        return (X - self.mean) * self.scale


@dataclass
class RowSpace:
    """Orthonormal coordinates for the space that the standardised training rows span.

    Weights under a ridge penalty lie in that space, so a model fitted there is the same model,
    with no more inputs than rows. Collinear and constant columns drop out too.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(5, 1000))
    >>> space, Z = RowSpace.fit_transform(X, np.ones(5))
    >>> Z.shape, np.allclose(space.transform(X), Z)
    ((5, 4), True)
    """

    standardiser: Standardiser
    factors: list[np.ndarray]  # their product is the basis, which is costly to form if wide

    @classmethod
    def fit_transform(cls, X: np.ndarray, weights: np.ndarray) -> tuple[Self, np.ndarray]:
        """Learn from a matrix without gaps, and return its coordinates too."""
        standardiser, Z = Standardiser.fit_transform(X, weights)
        wide = Z.shape[1] > len(Z)
        squares, vectors = np.linalg.eigh(Z @ Z.T if wide else Z.T @ Z)
        kept = squares >= _RANK_ROUNDING * squares[-1]
        lengths, vectors = np.sqrt(squares[kept]), vectors[:, kept]
        if not wide:
            return cls(standardiser, [vectors]), Z @ vectors
        return cls(standardiser, [Z.T, vectors / np.where(lengths, lengths, 1)]), vectors * lengths

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Give the coordinates of new rows."""
        Z = self.standardiser.transform(X)
        for factor in self.factors:
            Z = Z @ factor
        return Z

    def to_columns(self, slopes: np.ndarray) -> np.ndarray:
        """Rewrite slopes on the coordinates as slopes on the standardised columns."""
        for factor in reversed(self.factors):
            slopes = factor @ slopes
        return slopes
