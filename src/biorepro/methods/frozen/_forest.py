"""Decision trees, as flat arrays."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from biorepro.methods.frozen._smooth import Scale

LEAF = -1
_MIN_PART = 1 / 32  # a smaller part of a row stops where it is, which bounds the work for gaps


@dataclass(frozen=True)
class Forest:
    """Scores that are the logarithm of the mean class shares in the leaves that a row reaches.

    The arrays after `roots` have one entry for each node of each tree. A node's children follow it.
    """

    scale: Scale
    roots: np.ndarray
    column: np.ndarray  # the one that the node tests, or LEAF
    threshold: np.ndarray
    left: np.ndarray  # the node for values up to the threshold
    right: np.ndarray
    left_part: np.ndarray  # of the node's training rows
    shares: np.ndarray  # (n_nodes, n_classes)
    floor: float  # added to the mean shares, so that trees that all agree are still not certain
    weight: float = 1.0

    def __post_init__(self) -> None:
        forks = np.flatnonzero(self.column != LEAF)
        if np.any(self.left[forks] <= forks) or np.any(self.right[forks] <= forks):
            raise ValueError("A tree runs in a circle.")

    def scores(self, X: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """Give each row a score for each class. At a gap it goes both ways, as in C4.5."""
        Z = self.scale.transform(X).astype(np.float32)  # as the trees were grown
        totals = np.zeros((len(X), self.shares.shape[1]))
        rows, nodes = np.repeat(np.arange(len(X)), len(self.roots)), np.tile(self.roots, len(X))
        parts = np.ones(len(rows))
        while len(rows):
            arrived = (self.column[nodes] == LEAF) | (parts < _MIN_PART)
            for c, shares in enumerate(self.shares[nodes[arrived]].T):
                totals[:, c] += np.bincount(rows[arrived], parts[arrived] * shares, len(X))
            rows, nodes, parts = rows[~arrived], nodes[~arrived], parts[~arrived]

            columns = self.column[nodes]
            both = gaps[rows, columns]
            goes_left = both | (Z[rows, columns] <= self.threshold[nodes])
            right_parts = parts[both] * (1 - self.left_part[nodes[both]])
            parts[both] -= right_parts
            children = np.where(goes_left, self.left[nodes], self.right[nodes])
            nodes = np.append(children, self.right[nodes[both]])
            rows, parts = np.append(rows, rows[both]), np.append(parts, right_parts)
        return self.weight * np.log(totals / len(self.roots) + self.floor)

    def times(self, factor: float) -> Self:
        """Give the member whose scores are these times a factor."""
        return replace(self, weight=float(self.weight * factor))
