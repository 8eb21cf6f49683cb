"""Find repeat measurements that no identifier gives away: rows far closer than patients are."""

import numpy as np

from biorepro.data import UNLABELED, Dataset
from biorepro.features._ranks import rank

MAX_ROWS = 5000  # every row meets every other
MIN_COLUMNS, MAX_COLUMNS = 3, 128
MIN_NEIGHBOURS, MAX_NEIGHBOURS = 4, 10
MAX_RATIO = 0.4
# That an unrelated neighbour passes: when asking if there are replicates, and when listing them.
CHANCES = (0.002, 0.02)
MIN_SHARE, MIN_ROWS = 0.1, 6  # that must be in a pair, before any pair counts
MIN_KNOWN, FINE_LEVELS = 0.9, 20  # what a column needs to tell rows apart
BLOCK_ROWS = 500


def find_replicates(dataset: Dataset) -> np.ndarray:
    """Give pairs of near-identical rows, if a good share of the rows are in one.

    A pair is near-identical if it is much closer than either row's k-th neighbour. How much
    depends on the local dimension d: a fraction r of that distance holds r**d of the neighbours.
    """
    X, n, none = dataset.X, len(dataset.y), np.empty((0, 2), dtype=int)
    # Within a small, distinct class, the k-th neighbour must still be of that class.
    smallest = np.bincount(dataset.y[dataset.y != UNLABELED], minlength=1).min()
    k = int(np.clip(smallest - 1, MIN_NEIGHBOURS, MAX_NEIGHBOURS))
    if dataset.independent or not 2 * k < n <= MAX_ROWS:
        return none
    ranks = _rank_measurements(X)
    if ranks.shape[1] < MIN_COLUMNS:
        return none
    lengths, nearest, gaps = np.sum(ranks**2, axis=1), [], []
    for start in range(0, n, BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        squared = lengths[rows, None] + lengths - 2 * ranks[rows] @ ranks.T  # whole, so exact
        keys = squared * n + np.arange(n)  # of equally near rows, the earlier comes first
        least = np.sort(np.partition(keys, 2 * k, axis=1)[:, : 2 * k + 1])  # with the row itself
        order = (least % n).astype(int)
        nearest.append(order)
        gaps.append(np.sqrt(np.take_along_axis(squared, order, axis=1)))
    neighbour, gap = np.vstack(nearest), np.vstack(gaps)
    reach = gap[:, k]
    growth = np.median(np.log((gap[:, -1] + 1) / (reach + 1)))  # log(2) / d
    scale = np.minimum(reach[:, None], reach[neighbour])
    sure, close = (
        (gap > 0) & (gap < scale * min(MAX_RATIO, chance ** (growth / np.log(2))))
        for chance in CHANCES
    )
    if sure.any(axis=1).sum() < max(MIN_SHARE * n, MIN_ROWS):
        return none
    return np.column_stack([np.nonzero(close)[0], neighbour[close]])


def _rank_measurements(X: np.ndarray) -> np.ndarray:
    """Rank the columns that are finely measured and mostly known, the most varied if many."""
    if X.shape[1] > MAX_COLUMNS:
        spread = np.nan_to_num(np.ptp(X[:: 1 + len(X) // 32], axis=0))
        X = X[:, np.argsort(-spread, kind="stable")[:MAX_COLUMNS]]
    n_known = np.sum(~np.isnan(X), axis=0)
    n_steps = np.sum(np.diff(np.sort(X, axis=0), axis=0) > 0, axis=0)
    kept = (n_steps >= min(len(X) / 4, FINE_LEVELS)) & (n_known > MIN_KNOWN * len(X))
    ranks = 2 * rank(X[:, kept]) - 1  # whole numbers, with or without ties
    return np.where(np.isnan(ranks), n_known[kept], ranks)  # a gap takes the middle
