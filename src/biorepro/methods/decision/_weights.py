"""Weigh rows so that patients count, and not their rows."""

import numpy as np


def shares_of_group(y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Weigh rows so that a group counts once in each class that it has."""
    _, cell, sizes = np.unique(groups * (y.max() + 1) + y, return_inverse=True, return_counts=True)
    return 1 / sizes[cell]


def balanced_weights(y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Give weights that sum to 1, with equal classes and equal groups within a class."""
    weights = shares_of_group(y, groups)
    weights /= np.bincount(y, weights)[y]
    return weights / weights.sum()


def class_shares(y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Give the class shares, shrunk to equal ones as far as chance explains their differences.

    Holding a patient out makes that class the smaller one. With raw shares, a balanced study
    without signal would therefore score far below chance.
    """
    counts = np.bincount(y, shares_of_group(y, groups))
    chi_squared = counts.var() * len(counts) / counts.mean()
    trust = 1 - (len(counts) - 1) / max(chi_squared, len(counts) - 1, 1)
    return trust * np.bincount(y) / len(y) + (1 - trust) / len(counts)
