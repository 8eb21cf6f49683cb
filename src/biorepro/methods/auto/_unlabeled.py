"""A linear discriminant that also learns from unlabeled rows."""

import numpy as np

from biorepro.methods.decision._linear import discriminant, logits, solve_discriminant
from biorepro.methods.frozen._predictor import log_softmax

_ROUNDS = 10
_SHARE_ROUNDS = 15
_MAX_POOL_WEIGHT = 3.0  # against 1 for the labeled rows, so that the pool cannot drown them
_OTHER_COHORT = 2.0  # a model's own errors seldom move a class's share by this factor


def self_trained_discriminant(
    T: np.ndarray, y: np.ndarray, weights: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """Fit as `discriminant` does, by expectation-maximisation. The unlabeled rows of `T` are last.

    Left alone, one class tends to swallow another, so the pool keeps the class shares of the
    labeled rows. If it plainly has others, as a screening cohort does, they are estimated.
    """
    labeled, pool = T[: len(y)], T[len(y) :]
    one_hot = np.eye(y.max() + 1)[y]
    pool_weight = min(len(pool) / len(y), _MAX_POOL_WEIGHT)
    row_weight = pool_weight / len(pool)
    pool_scatter = pool.T @ pool * row_weight
    coef = discriminant(labeled, y, weights, penalties)
    for fold, w in enumerate(weights):
        scatter = (labeled.T * w) @ labeled + pool_scatter
        known_sizes, known_sums = w @ one_hot, (one_hot.T * w) @ labeled
        for p, penalty in enumerate(penalties):
            shares = one_hot.mean(axis=0)
            found = _estimate_shares(_likelihoods(pool, coef[:, fold, p]), shares)
            alike = np.abs(np.log(found / shares)).max() < np.log(_OTHER_COHORT)
            for _ in range(_ROUNDS):
                likelihoods = _likelihoods(pool, coef[:, fold, p])
                if alike:
                    guesses = _guess_in_proportion(likelihoods, shares)
                else:
                    guesses = _guess(likelihoods, _estimate_shares(likelihoods, found))
                sizes = known_sizes + row_weight * guesses.sum(axis=1)
                means = (known_sums + row_weight * guesses @ pool) / sizes[:, None]
                covariance = (scatter - (means.T * sizes) @ means) / (1 + pool_weight)
                coef[:, fold, p] = solve_discriminant(means, covariance, penalty)
    return coef


def _likelihoods(pool: np.ndarray, coef: np.ndarray) -> np.ndarray:
    """Give the relative likelihoods, (n_classes, n): NumPy sums fastest over the first axis."""
    return np.exp(log_softmax(logits(pool, coef).T.copy(), axis=0)) + 1e-12


def _guess(likelihoods: np.ndarray, priors: np.ndarray) -> np.ndarray:
    joint = likelihoods * priors[:, None]
    return joint / joint.sum(axis=0)


def _estimate_shares(likelihoods: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Find the class shares that make the pool most likely, from a start at `shares`."""
    for _ in range(_SHARE_ROUNDS):
        counts = _guess(likelihoods, shares).sum(axis=1) + 1
        shares = counts / counts.sum()
    return shares


def _guess_in_proportion(likelihoods: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Give each row's class probabilities, under priors that bring their means to `shares`."""
    priors = shares
    for _ in range(_SHARE_ROUNDS):
        priors = priors * shares / _guess(likelihoods, priors).mean(axis=1)
    return _guess(likelihoods, priors)
