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
        return self.walk(self.scale.transform(X), gaps)

    def walk(self, Z: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """Give the scores of rows that are scaled already."""
        # Flat arrays and `take` are several times as fast as masks and pairs of indices.
        n, values = len(Z), Z.T.astype(np.float32).ravel()  # as the trees were grown
        is_gap, children = gaps.T.ravel(), np.column_stack([self.right, self.left]).ravel()
        totals = np.zeros((n, self.shares.shape[1]))
        rows, nodes = np.tile(np.arange(n), len(self.roots)), np.repeat(self.roots, n)
        parts = np.ones(len(rows))
        while len(rows):
            columns = self.column.take(nodes)
            has_arrived = (columns == LEAF) | (parts < _MIN_PART)
            arrived, going = np.flatnonzero(has_arrived), np.flatnonzero(~has_arrived)
            for c, shares in enumerate(self.shares.take(nodes[arrived], axis=0).T):
                totals[:, c] += np.bincount(rows[arrived], parts[arrived] * shares, n)
            rows, nodes, parts = rows.take(going), nodes.take(going), parts.take(going)

            cells = columns.take(going) * np.intp(n) + rows
            at_gap = is_gap.take(cells)
            goes_left = at_gap | (values.take(cells) <= self.threshold.take(nodes))
            both = np.flatnonzero(at_gap)
            forks, nodes = nodes[both], children.take(2 * nodes + goes_left).astype(np.intp)
            if len(both):
                right_parts = parts[both] * (1 - self.left_part[forks])
                parts[both] -= right_parts
                nodes = np.append(nodes, self.right[forks])
                rows, parts = np.append(rows, rows[both]), np.append(parts, right_parts)
        return self.weight * np.log(totals / len(self.roots) + self.floor)

    def times(self, factor: float) -> Self:
        """Give the member whose scores are these times a factor."""
        return replace(self, weight=float(self.weight * factor))
