"""Find the independent units of a data set: its patients or cells, joined where rows repeat."""

import hashlib
from collections import Counter

import numpy as np

from biorepro.data import Dataset
from biorepro.data.evidence._facts import link
from biorepro.evaluation.designs._replicates import find_replicates

CHANCE_TWINS = 0.01
MIN_DISTINCT = 0.2  # a share of the rows


def find_identical(X: np.ndarray) -> list[list[int]]:
    """List the sets of identical rows, apart from rows with no value at all."""
    # Only rows that agree in a few columns from all over are worth hashing whole.
    samples = [row.tobytes() for row in X[:, :: max(X.shape[1] // 8, 1)]]
    alike = Counter(samples)
    seen: dict[bytes, list[int]] = {}
    for index, (row, sample) in enumerate(zip(X, samples, strict=True)):
        if alike[sample] > 1:
            seen.setdefault(hashlib.sha1(row.tobytes()).digest(), []).append(index)
    return [rows for rows in seen.values() if len(rows) > 1 and not np.isnan(X[rows[0]]).all()]


def find_duplicates(X: np.ndarray) -> list[list[int]]:
    """List the sets of identical rows, unless different patients could well match by chance.

    With a few coarse columns, such as sex and smoking, equal rows say nothing about copying. So a
    set counts if its own values are too rare to coincide, or if the whole table has too many twins.
    """
    sets, n = find_identical(X), len(X)
    firsts, sizes = [rows[0] for rows in sets], np.array([len(rows) for rows in sets])
    # What independent columns would give: twins of each set's row, and pairs of twins in all.
    twins, pairs = np.full(len(sets), float(n)), n * (n - 1) / 2
    for column in X.T:
        if (twins < CHANCE_TWINS).all():
            return sets
        _, value, counts = np.unique(column, return_inverse=True, return_counts=True)
        twins *= np.where(np.isnan(column[firsts]), 1, counts[value[firsts]] / n)
        pairs *= np.sum((counts / n) ** 2)
    too_many = np.sum(sizes * (sizes - 1) / 2) > 1.5 * pairs + 3 * np.sqrt(pairs)
    # Related columns also give many twins, but as a few large sets of typical patients.
    suspect = (twins < CHANCE_TWINS) | (too_many & (n - np.sum(sizes - 1) >= MIN_DISTINCT * n))
    return [rows for rows, copied in zip(sets, suspect, strict=True) if copied]


def find_units(dataset: Dataset) -> np.ndarray:
    """Number each sample's unit. Samples of one group, or (nearly) equal ones, share a unit."""
    n = len(dataset.y)
    units = (
        np.arange(n)
        if dataset.groups is None
        else np.unique(dataset.groups, return_inverse=True)[1]
    )
    if dataset.independent:
        return units
    copies = [(rows[0], row) for rows in find_duplicates(dataset.X) for row in rows[1:]]
    return link(units, np.vstack([find_replicates(dataset), *copies]))


def units_per_class(y: np.ndarray, units: np.ndarray, n_classes: int) -> np.ndarray:
    """Count the units that hold each class."""
    return np.array([len(np.unique(units[y == label])) for label in range(n_classes)])
