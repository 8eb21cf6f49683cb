"""Find the independent units of a data set: its patients or cells, joined where rows repeat."""

import hashlib

import numpy as np

from biorepro.data import Dataset

CHANCE_MATCHES = 0.05


def find_duplicates(X: np.ndarray) -> list[list[int]]:
    """List the sets of identical rows, unless different patients could well match by chance.

    With a few coarse columns, such as sex and smoking, equal rows say nothing about copying.
    """
    seen: dict[bytes, list[int]] = {}
    for index, row in enumerate(X):
        seen.setdefault(hashlib.sha1(row.tobytes()).digest(), []).append(index)
    copies = [rows for rows in seen.values() if len(rows) > 1]
    if not copies:
        return []
    distinct = [rows[0] for rows in seen.values()]
    expected = len(X) * (len(X) - 1) / 2
    for column in X.T:
        counts = np.unique(column[distinct], return_counts=True)[1]
        expected *= np.sum(counts * (counts - 1)) / max(len(distinct) * (len(distinct) - 1), 1)
        if expected < CHANCE_MATCHES:
            return copies
    return []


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
        roots = [root(unit) for unit in units[rows]]
        parent[roots] = min(roots)
    return np.unique([root(unit) for unit in units], return_inverse=True)[1]


def units_per_class(y: np.ndarray, units: np.ndarray, n_classes: int) -> np.ndarray:
    """Count the units that hold each class."""
    return np.array([len(np.unique(units[y == label])) for label in range(n_classes)])
