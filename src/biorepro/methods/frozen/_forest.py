"""Decision trees, as flat arrays."""

from dataclasses import dataclass

import numpy as np

LEAF = -1


@dataclass(frozen=True)
class Forest:
    """Scores that are the mean of the leaves that a row reaches.

    All arrays but `roots` have one entry for each node of each tree. A node's children follow it.
    """

    roots: np.ndarray
    column: np.ndarray  # the one that the node tests, or LEAF
    threshold: np.ndarray
    left: np.ndarray  # the node for values up to the threshold
    right: np.ndarray
    values: np.ndarray  # (n_nodes, n_classes)

    def __post_init__(self) -> None:
        forks = np.flatnonzero(self.column != LEAF)
        if np.any(self.left[forks] <= forks) or np.any(self.right[forks] <= forks):
            raise ValueError("A tree runs in a circle.")

    def scores(self, X: np.ndarray) -> np.ndarray:
        """Give each row a score for each class."""
        nodes = np.tile(self.roots, len(X))
        rows = np.repeat(np.arange(len(X)), len(self.roots))
        moving = np.flatnonzero(self.column[nodes] != LEAF)
        while len(moving):
            at = nodes[moving]
            goes_left = X[rows[moving], self.column[at]] <= self.threshold[at]
            nodes[moving] = np.where(goes_left, self.left[at], self.right[at])
            moving = moving[self.column[nodes[moving]] != LEAF]
        return self.values[nodes.reshape(len(X), len(self.roots))].mean(axis=1)
