"""Find the independent units of a data set: its patients or cells, joined where rows repeat."""

import hashlib
from collections import Counter

import numpy as np

from biorepro.data import Dataset

CHANCE_TWINS = 0.01


def find_duplicates(X: np.ndarray) -> list[list[int]]:
    """List the sets of identical rows, unless different patients could well match by chance.

    With a few coarse columns, such as sex and smoking, or with mostly gaps, equal rows say nothing
    about copying.
    """
    # Only rows that agree in a few columns from all over are worth hashing whole.
    samples = [row.tobytes() for row in X[:, :: max(X.shape[1] // 8, 1)]]
    alike = Counter(samples)
    seen: dict[bytes, list[int]] = {}
    for index, (row, sample) in enumerate(zip(X, samples, strict=True)):
        if alike[sample] > 1:
            seen.setdefault(hashlib.sha1(row.tobytes()).digest(), []).append(index)
    copies = [rows for rows in seen.values() if len(rows) > 1]
    firsts = [rows[0] for rows in copies]
    expected = np.full(len(copies), float(len(X)))  # twins of each row, were columns independent
    for column in X.T:
        if (expected < CHANCE_TWINS).all():
            break
        _, value, counts = np.unique(column, return_inverse=True, return_counts=True)
        expected *= np.where(np.isnan(column[firsts]), 1, counts[value[firsts]] / len(X))
    return [rows for rows, twins in zip(copies, expected, strict=True) if twins < CHANCE_TWINS]


def find_units(dataset: Dataset) -> np.ndarray:
    """Number each sample's unit. Samples that share a group or are identical share a unit."""
    if dataset.groups is None:
        units = np.arange(len(dataset.y))
    else:
        units = np.unique(dataset.groups, return_inverse=True)[1]
    parent = np.arange(len(units))

    def root(unit: int) -> int:
        while parent[unit] != unit:
            unit = parent[unit]
        return unit

    for rows in find_duplicates(dataset.X):
        roots = [root(unit) for unit in units[rows].tolist()]
        parent[roots] = min(roots)
    return np.unique(np.array([root(unit) for unit in units.tolist()]), return_inverse=True)[1]


def units_per_class(y: np.ndarray, units: np.ndarray, n_classes: int) -> np.ndarray:
    """Count the units that hold each class."""
    return np.array([len(np.unique(units[y == label])) for label in range(n_classes)])
