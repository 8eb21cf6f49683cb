"""A linear discriminant that also learns from unlabeled rows."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from biorepro.methods.decision._linear import logits
from biorepro.methods.frozen._predictor import log_softmax

_ROUNDS = 10
_MAX_POOL_WEIGHT = 3.0  # against 1 for the labeled rows, so that the pool cannot drown them


def self_trained_discriminant(
    T: np.ndarray, y: np.ndarray, weights: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """Fit as `discriminant` does, by expectation-maximisation. The unlabeled rows of `T` are last.

    The pool's class shares are estimated too. In a screening cohort they are far from those of the
    labeled rows, and a model that assumed otherwise would call many controls cases.
    """
    labeled, pool = T[: len(y)], T[len(y) :]
    one_hot, identity = np.eye(y.max() + 1)[y], np.eye(T.shape[1])
    row_weight = min(len(pool) / len(y), _MAX_POOL_WEIGHT) / len(pool)
    total_weight = 1 + row_weight * len(pool)
    pool_scatter = pool.T @ pool * row_weight
    coef = np.empty((T.shape[1] + 1, len(weights), len(penalties), one_hot.shape[1]))
    for fold, w in enumerate(weights):
        scatter = (labeled.T * w) @ labeled + pool_scatter
        known_sizes, known_sums = w @ one_hot, (one_hot.T * w) @ labeled
        for p, penalty in enumerate(penalties):
            sizes, sums, shares = known_sizes, known_sums, known_sizes
            covariance = scatter - pool_scatter - sums.T @ (sums / sizes[:, None])
            for _ in range(_ROUNDS):
                means = sums / sizes[:, None]
                factor = cho_factor(covariance + penalty * identity, check_finite=False)
                slopes = cho_solve(factor, means.T, check_finite=False)
                coef[:, fold, p] = np.vstack([slopes, -0.5 * (means.T * slopes).sum(axis=0)])

                guesses = np.exp(log_softmax(logits(pool, coef[:, fold, p]) + np.log(shares)))
                shares = (guesses.sum(axis=0) + 1) / (len(pool) + len(shares))
                sizes = known_sizes + row_weight * guesses.sum(axis=0)
                sums = known_sums + row_weight * guesses.T @ pool
                covariance = (scatter - sums.T @ (sums / sizes[:, None])) / total_weight
    return coef
