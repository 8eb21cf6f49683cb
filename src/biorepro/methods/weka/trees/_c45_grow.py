"""Grow a C4.5 tree by gain ratio, on columns that are sorted once."""

import math

import numpy as np

from biorepro._compiled import compiled
from biorepro.methods.weka.trees._cuts import (
    SortedTable,
    best_cut,
    count_known,
    count_run,
    information,
    midpoint,
    total,
    xlogx,
)
from biorepro.methods.weka.trees._tree import SLACK, Tree, send_down

_MIN_GAP = 1e-5  # between the neighbours of a cut, in the column's own units
# Each side of a cut needs this share of an average class, but never more than the weight below.
_SIDE_SHARE, _SIDE_WEIGHT = 0.1, 25.0
_MANY_LEVELS = 0.3  # per row: such columns have inflated gains, so they do not set the average
_NEAR_AVERAGE = 1e-3  # a gain this far below the average still counts as reaching it


def grow(table: SortedTable, n_levels: np.ndarray, min_leaf: float) -> Tree:
    """Split nodes until none has a test worth making."""
    values, _, y, _, totals, logs = table
    averaged = n_levels < _MANY_LEVELS * len(y)
    averaged |= (n_levels == 0) | ~averaged.any()
    tests: dict[int, tuple[int, float, int, int]] = {}
    counts = [totals]
    weight_of = np.zeros(len(y))
    scores = np.empty((len(values), 3))

    def may_split(node: int) -> bool:
        weight = counts[node].sum()
        return weight >= 2 * min_leaf - SLACK and weight - counts[node].max() >= SLACK

    all_rows = np.arange(len(y), dtype=np.uint32)
    stack = [(0, all_rows, table.weights, table.order)] if may_split(0) else []
    while stack:
        node, rows, weights, order = stack.pop()
        weight_of[rows] = weights
        _score_columns(values, order, y, weight_of, counts[node], logs, n_levels, min_leaf, scores)
        j = _choose_column(scores, averaged)
        if j < 0:
            continue
        threshold = math.nan
        if not n_levels[j]:
            position = int(scores[j, 2])
            middle = midpoint(*values[j, order[j, position - 1 : position + 1]])
            threshold = values[j][values[j] <= middle].max()
        n_branches = n_levels[j] or 2
        tests[node] = j, threshold, len(counts), n_branches
        for branch in range(n_branches):
            sent, sent_weights = send_down(values[j], threshold, branch, rows, weights)
            counts.append(np.bincount(y[sent], sent_weights, len(totals)))
            if may_split(len(counts) - 1):
                stack.append((len(counts) - 1, sent, sent_weights, _restrict(order, sent, len(y))))

    nodes = [tests.get(node, (0, math.nan, 0, 0)) for node in range(len(counts))]
    feature, thresholds, first_child, n_children = map(np.array, zip(*nodes, strict=True))
    return Tree(feature, thresholds, first_child, n_children, np.array(counts))


def _restrict(order: np.ndarray, rows: np.ndarray, n_rows: int) -> np.ndarray:
    wanted = np.zeros(n_rows, dtype=np.uint8)
    wanted[rows] = 1
    kept = np.empty(len(order) * len(rows) + 1, dtype=np.uint32)
    _filter(order.ravel(), wanted, kept)
    return kept[:-1].reshape(len(order), len(rows))


@compiled()
def _filter(rows: np.ndarray, wanted: np.ndarray, kept: np.ndarray) -> None:
    n = 0
    for row in rows:
        kept[n] = row  # writing every row, into a spare last place too, avoids a branch
        n += int(wanted[row])


@compiled()
def _score_columns(
    values: np.ndarray,
    orders: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    logs: np.ndarray,
    n_levels: np.ndarray,
    min_leaf: float,
    scores: np.ndarray,
) -> None:
    """Fill in each column's gain (NaN if it is not usable), gain ratio and cut position."""
    weight = total(counts)
    known, level = np.zeros(len(counts)), np.zeros(len(counts))
    for j in range(len(values)):
        scores[j, 0] = math.nan
        order = orders[j, : count_known(values[j], orders[j], y, weights, counts, known)]
        known_weight = total(known)
        gain = information(known)
        split = xlogx(weight) - xlogx(weight - known_weight)
        if n_levels[j]:
            start, n_heavy = 0, 0
            while start < len(order):
                start = count_run(values[j], order, y, weights, start, level)
                gain -= information(level)
                split -= xlogx(total(level))
                n_heavy += total(level) >= min_leaf - SLACK
            if n_heavy < 2:
                continue
        else:
            least = _SIDE_SHARE * known_weight / len(counts)
            if least <= min_leaf + SLACK:
                least = min_leaf
            elif least > _SIDE_WEIGHT:
                least = _SIDE_WEIGHT
            is_pure = gain <= SLACK * weight  # but for rows with a gap, so no cut can gain
            if is_pure or len(order) < 2 * least - SLACK:
                continue
            position, left, remaining, n_cuts = best_cut(
                values[j], order, y, weights, known, logs, least - SLACK, _MIN_GAP, SLACK * weight
            )
            if not n_cuts:
                continue
            gain -= remaining + math.log2(float(n_cuts))
            if gain <= SLACK * weight:
                continue
            split -= xlogx(left) + xlogx(known_weight - left)
            scores[j, 2] = position
        scores[j, 0] = gain / weight
        scores[j, 1] = gain / split if split > SLACK else 0.0


@compiled()
def _choose_column(scores: np.ndarray, averaged: np.ndarray) -> int:
    """Give the column of best gain ratio among those of at least average gain, or -1."""
    gains, n = 0.0, 0
    for j in range(len(scores)):
        if averaged[j] and not math.isnan(scores[j, 0]):
            gains += scores[j, 0]
            n += 1
    if not n:
        return -1
    best, best_ratio = -1, 0.0
    for j in range(len(scores)):
        if scores[j, 0] >= gains / n - _NEAR_AVERAGE and scores[j, 1] > best_ratio + SLACK:
            best, best_ratio = j, scores[j, 1]
    return best
