"""Decision trees, as flat arrays."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from biorepro.methods.frozen._smooth import Scale

LEAF = -1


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
    shares: np.ndarray  # (n_nodes, n_classes)
    floor: float  # added to the mean shares, so that trees that all agree are still not certain
    weight: float = 1.0

    def __post_init__(self) -> None:
        forks = np.flatnonzero(self.column != LEAF)
        if np.any(self.left[forks] <= forks) or np.any(self.right[forks] <= forks):
            raise ValueError("A tree runs in a circle.")

    def scores(self, X: np.ndarray) -> np.ndarray:
        """Give each row a score for each class."""
        Z = self.scale.transform(X).astype(np.float32)  # as the trees were grown
        nodes = np.tile(self.roots, len(X))
        rows = np.repeat(np.arange(len(X)), len(self.roots))
        moving = np.flatnonzero(self.column[nodes] != LEAF)
        while len(moving):
            at = nodes[moving]
            goes_left = Z[rows[moving], self.column[at]] <= self.threshold[at]
            nodes[moving] = np.where(goes_left, self.left[at], self.right[at])
            moving = moving[self.column[nodes[moving]] != LEAF]
        leaves = self.shares[nodes.reshape(len(X), len(self.roots))]
        return self.weight * np.log(leaves.mean(axis=1, dtype=np.float64) + self.floor)

    def times(self, factor: float) -> Self:
        """Give the member whose scores are these times a factor."""
        return replace(self, weight=float(self.weight * factor))
