"""Solve the dual problem of a linear support vector machine.

With labels t of -1 or +1, each row has a signed multiplier between 0 and t times its cost. The
multipliers sum to zero, the slopes are their weighted sum of rows, and a row's residual is t minus
its score without intercept. At the optimum, no row whose multiplier can rise has a larger residual
than any row whose multiplier can fall (Keerthi et al. 2001).
"""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from biorepro._compiled import compiled

_TOLERANCE = 1e-3  # on the residuals, as in Weka and LIBSVM
_BATCH = 64  # the fewest rows that enter a working set from each side
_MAX_DIRECT = 256  # a working set that is this much larger than its margin needs is split again
_MIN_CURVATURE = 1e-12  # stands in for the zero distance of equal rows, as in LIBSVM
_MAX_STEPS = 100_000_000


def solve_dual(
    X: np.ndarray, signs: np.ndarray, cost: float, *, is_gram: bool = False
) -> tuple[np.ndarray, float, np.ndarray]:
    """Return the rows' signed multipliers, the intercept, and the rows' scores.

    `X` holds the rows or, with `is_gram`, their inner products.
    """
    dual = np.zeros(len(X))
    low, high = np.minimum(signs * cost, 0.0), np.maximum(signs * cost, 0.0)
    optimise = _optimise_pairs if is_gram else _optimise
    if optimise(X, signs.copy(), dual, low, high, _TOLERANCE, _MAX_STEPS) >= _MAX_STEPS:
        warnings.warn("SMO did not converge. Lower C.", ConvergenceWarning, stacklevel=2)
    scores = X @ dual if is_gram else X @ (dual @ X)
    residuals = signs - scores
    if (free := (low < dual) & (dual < high)).any():
        intercept = residuals[free].mean()
    else:
        intercept = (residuals[dual < high].max() + residuals[dual > low].min()) / 2
    return dual, intercept, scores + intercept


def _optimise(
    X: np.ndarray,
    residuals: np.ndarray,
    dual: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    gap: float,
    max_steps: int,
) -> int:
    """Improve `dual` in place until no pair of rows offends by `gap`. Count the steps.

    The work is done on a working set at a time: the rows on the margin and the worst offenders.
    A large set is split in the same way, so memory is linear in the rows and few passes see all.
    """
    steps = 0
    while steps < max_steps:
        rising = np.where(dual < high, residuals, -np.inf)
        falling = np.where(dual > low, residuals, np.inf)
        worst = rising.max() - falling.min()
        if worst < gap:
            break
        # Few more rows than columns can be on the margin in the end. The cap bounds the memory.
        free = np.flatnonzero((low < dual) & (dual < high))[: _BATCH + 2 * X.shape[1]]
        batch = max(_BATCH, len(X) // 16, len(free) // 2)
        chosen = np.zeros(len(X), dtype=bool)
        chosen[free] = chosen[_least(-rising, batch)] = chosen[_least(falling, batch)] = True
        rows = np.flatnonzero(chosen)
        block, moved = X[rows], dual[rows]
        # The working set will change, so it is not worth solving far beyond the present gap.
        problem = residuals[rows], moved, low[rows], high[rows], max(gap / 2, worst / 10)
        if len(rows) > 2 * len(free) + _MAX_DIRECT:
            steps += _optimise(block, *problem, max_steps - steps)
        else:
            steps += _optimise_pairs(block @ block.T, *problem, max_steps - steps)
        residuals -= X @ ((moved - dual[rows]) @ block)
        dual[rows] = moved
    return steps


def _least(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(values, min(count, len(values) - 1))[:count]


@compiled(error_model="numpy")
def _optimise_pairs(
    gram: np.ndarray,
    residuals: np.ndarray,
    dual: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    gap: float,
    max_steps: int,
) -> int:
    """Do the same from a Gram matrix, a pair at a time, chosen as by Fan, Chen and Lin (2005)."""
    n = len(dual)
    diagonal, gains = np.empty(n), np.empty(n)
    for k in range(n):
        diagonal[k] = gram[k, k]
    for step in range(max_steps):
        i, top = 0, -np.inf
        for k in range(n):
            if residuals[k] > top and dual[k] < high[k]:
                i, top = k, residuals[k]
        offenders = 0
        for k in range(n):  # free of branches, so that it is vectorised
            lead = top - residuals[k] if dual[k] > low[k] else 0.0
            offenders += lead >= gap
            curvature = diagonal[i] + diagonal[k] - 2 * gram[i, k]
            gains[k] = lead * abs(lead) / max(curvature, _MIN_CURVATURE)
        if offenders == 0:
            return step
        j, best = 0, 0.0
        for k in range(n):
            if gains[k] > best:
                j, best = k, gains[k]
        room_i, room_j = high[i] - dual[i], dual[j] - low[j]
        move = min(best / (top - residuals[j]), room_i, room_j)
        dual[i] = high[i] if move == room_i else dual[i] + move
        dual[j] = low[j] if move == room_j else dual[j] - move
        for k in range(n):
            residuals[k] -= move * (gram[i, k] - gram[j, k])
    return max_steps
