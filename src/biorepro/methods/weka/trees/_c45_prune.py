"""Simplify a grown C4.5 tree, in place."""

import math
from statistics import NormalDist

import numpy as np

from biorepro._compiled import compiled
from biorepro.methods.weka.trees._cuts import SortedTable
from biorepro.methods.weka.trees._tree import SLACK, Tree, send_down

_NO_BETTER = 1e-3  # a subtree that gets no more weight than this right beyond its root collapses
_ALLOWANCE = 0.1  # of expected errors, by which a simpler tree may be worse and still be chosen


def collapse(tree: Tree) -> None:
    """Make a leaf of each subtree that gets no more training rows right than its root."""
    own = tree.counts.sum(axis=1) - tree.counts.max(axis=1)
    errors = own.copy()
    for node in np.flatnonzero(tree.n_children)[::-1]:
        errors[node] = errors[tree.children(node)].sum()
    tree.n_children[errors >= own - _NO_BETTER] = 0


def prune(tree: Tree, table: SortedTable, confidence: float, raising: bool) -> None:
    """From the bottom up, replace each subtree by a leaf or its heaviest child if no worse."""
    values, _, y, all_weights, totals, _ = table
    links = tree.feature, tree.threshold, tree.first_child, tree.n_children
    limit = confidence, NormalDist().inv_cdf(1 - confidence)
    errors = np.zeros(len(tree.counts))
    stack = [(0, np.arange(len(y), dtype=np.uint32), all_weights, False)]
    while stack:
        node, rows, weights, children_done = stack.pop()
        children = tree.children(node)
        if not children_done:
            # Count again, because raising gives a subtree rows that it was not grown on.
            tree.counts[node] = np.bincount(y[rows], weights, len(totals))
            errors[node] = leaf_errors(tree.counts[node], *limit)
            if children:
                stack.append((node, rows, weights, True))
            test = values[tree.feature[node]], tree.threshold[node]
            for branch, child in enumerate(children):
                child_rows, child_weights = send_down(*test, branch, rows, weights)
                stack.append((child, child_rows, child_weights, False))
            continue
        sizes = tree.counts[children].sum(axis=1)
        heaviest = children[np.flatnonzero(sizes > sizes.max() - SLACK)[-1]]
        as_leaf, as_subtree, as_child = errors[node], errors[children].sum(), math.inf
        if raising:
            as_child = _subtree_errors(heaviest, rows, weights, values, y, totals, *links, *limit)
        if as_leaf < min(as_subtree, as_child) + _ALLOWANCE + SLACK:
            tree.n_children[node] = 0
        elif as_child < as_subtree + _ALLOWANCE + SLACK:
            for link in links:
                link[node] = link[heaviest]
            stack.append((node, rows, weights, False))
        else:
            errors[node] = as_subtree


@compiled()
def leaf_errors(counts: np.ndarray, confidence: float, z: float) -> float:
    """Give the upper confidence limit on a leaf's mistakes. `z` is the normal quantile for it."""
    n, right = 0.0, 0.0
    for count in counts:
        n += count
        right = count if count > right else right
    if n < SLACK:
        return 0.0
    wrong = n - right
    at_least_one = wrong if wrong > 1 else 1.0
    limit = n if n > at_least_one else at_least_one
    if at_least_one + 0.5 < n:
        rate = (at_least_one + 0.5) / n
        spread = z * math.sqrt(rate * (1 - rate) / n + z * z / (4 * n * n))
        limit = n * (rate + z * z / (2 * n) + spread) / (1 + z * z / n)
    if wrong >= 1:
        return limit
    flawless = n * (1 - confidence ** (1 / n))
    return flawless + wrong * (limit - flawless)


@compiled()
def _subtree_errors(
    root: int,
    rows: np.ndarray,
    weights: np.ndarray,
    values: np.ndarray,
    y: np.ndarray,
    totals: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    first_child: np.ndarray,
    n_children: np.ndarray,
    confidence: float,
    z: float,
) -> float:
    """Give the summed `leaf_errors` that a subtree would have if it were given these rows."""
    errors = 0.0
    stack = [(root, rows, weights)]
    while len(stack):
        node, rows, weights = stack.pop()
        for branch in range(n_children[node]):
            sent = send_down(values[feature[node]], threshold[node], branch, rows, weights)
            stack.append((first_child[node] + branch, sent[0], sent[1]))
        if not n_children[node]:
            counts = np.zeros(len(totals))
            for i in range(len(rows)):
                counts[y[rows[i]]] += weights[i]
            errors += leaf_errors(counts, confidence, z)
    return errors
