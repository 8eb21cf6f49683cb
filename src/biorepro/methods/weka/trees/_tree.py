"""A C4.5 tree as plain arrays, and how rows travel down it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from biorepro._compiled import compiled
from biorepro.methods.core._columns import read_only

SLACK = 1e-6  # allowed in every comparison of weights or gains


@dataclass
class Tree:
    """Node 0 is the root. A node's children stand side by side, after it.

    Pruning only unlinks nodes, so the arrays may hold some that `walk` does not reach.
    """

    feature: np.ndarray
    threshold: np.ndarray  # NaN if the feature is nominal
    first_child: np.ndarray
    n_children: np.ndarray  # 0 at a leaf
    counts: np.ndarray  # (n_nodes, n_classes) training weights

    def children(self, node: int) -> range:
        """The node's children, in the order of its branches."""
        return range(self.first_child[node], self.first_child[node] + self.n_children[node])

    def walk(self) -> Iterator[tuple[int, int, int]]:
        """Yield each node, its parent and its depth, in the order that they print."""
        stack = [(0, 0, 0)]
        while stack:
            node, parent, depth = stack.pop()
            yield node, parent, depth
            stack += [(child, node, depth + 1) for child in reversed(self.children(node))]

    def frequencies(self) -> np.ndarray:
        """Each node's class frequencies. An empty leaf has its parent's."""
        counts = self.counts.copy()
        empty = counts.sum(axis=1) < SLACK
        if empty.any():
            for node, parent, _ in self.walk():
                if empty[node]:
                    counts[node] = counts[parent]
        return counts / np.maximum(counts.sum(axis=1, keepdims=True), np.finfo(float).tiny)

    def proba(self, X: np.ndarray) -> np.ndarray:
        """Give each row its leaf's frequencies, or a blend of leaves if it has gaps."""
        X = read_only(X)
        links = self.feature, self.threshold, self.first_child, self.n_children
        proba = np.zeros((len(X), self.counts.shape[1]))
        pending = np.empty_like(self.feature), np.empty_like(self.threshold)
        _blend_leaves(X, *links, self.counts.sum(axis=1), self.frequencies(), *pending, proba)
        return proba


@compiled()
def _branch(value: float, threshold: float) -> int:
    if math.isnan(threshold):
        return int(value)
    return 1 if value > threshold else 0


@compiled()
def _blend_leaves(
    X: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    first_child: np.ndarray,
    n_children: np.ndarray,
    weight: np.ndarray,
    frequencies: np.ndarray,
    nodes: np.ndarray,
    shares: np.ndarray,
    proba: np.ndarray,
) -> None:
    """Add to `proba`. `nodes` and `shares` are room for a stack of the branches still to take."""
    for row in range(len(X)):
        nodes[0], shares[0], n_pending = 0, 1.0, 1
        while n_pending:
            n_pending -= 1
            node, share = nodes[n_pending], shares[n_pending]
            while n_children[node] and not math.isnan(X[row, feature[node]]):
                node = first_child[node] + _branch(X[row, feature[node]], threshold[node])
            for child in range(first_child[node], first_child[node] + n_children[node]):
                nodes[n_pending], shares[n_pending] = child, share * weight[child] / weight[node]
                n_pending += 1
            if not n_children[node]:
                for c in range(proba.shape[1]):
                    proba[row, c] += share * frequencies[node, c]


@compiled()
def send_down(
    values: np.ndarray, threshold: float, branch: int, rows: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give the training rows that take a branch, and their weights.

    A row with a gap takes every branch, with that branch's share of the known weight.
    """
    known, taken, n = 0.0, 0.0, 0
    for i in range(len(rows)):
        if math.isnan(values[rows[i]]):
            n += 1
        else:
            known += weights[i]
            if _branch(values[rows[i]], threshold) == branch:
                taken += weights[i]
                n += 1
    if taken == 0:
        return rows[:0], weights[:0]
    new_rows, new_weights, n = np.empty(n, np.uint32), np.zeros(n), 0
    for i in range(len(rows)):
        gap = math.isnan(values[rows[i]])
        if gap or _branch(values[rows[i]], threshold) == branch:
            new_rows[n] = rows[i]
            new_weights[n] = weights[i] * (taken / known if gap else 1.0)
            n += 1
    return new_rows, new_weights
