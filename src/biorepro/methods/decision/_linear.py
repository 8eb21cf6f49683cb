"""Linear classifiers that fit several folds and penalties in one call.

Each takes coordinates `T` (n, r), labels `y` (n,), `weights` (n_folds, n) that are 0 on held-out
rows, and `penalties` relative to the mean variance of a coordinate. It returns coefficients of
shape (r + 1, n_folds, n_penalties, n_classes), the last row being the intercept.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

from biorepro.methods.frozen import Scale
from biorepro.methods.frozen._predictor import log_softmax


def fit_scaled(X: np.ndarray) -> tuple[Scale, np.ndarray]:
    """Standardise each column. Returns the transform and the transformed rows."""
    mean, spread = X.mean(axis=0), X.std(axis=0)
    varies = spread > 1e-10 * np.abs(mean)  # more than the mean's rounding error
    scale = Scale(mean, np.divide(1, spread, out=np.zeros_like(spread), where=varies))
    return scale, scale.transform(X)


def logits(T: np.ndarray, coef: np.ndarray) -> np.ndarray:
    """Apply coefficients of shape (r + 1, ...) to coordinates, which gives shape (n, ...)."""
    return np.tensordot(T, coef[:-1], 1) + coef[-1]


def discriminant(
    T: np.ndarray, y: np.ndarray, weights: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """Fit linear discriminants whose covariance is shrunk towards a sphere."""
    one_hot = np.eye(y.max() + 1)[y]
    coef = np.empty((T.shape[1] + 1, len(weights), len(penalties), one_hot.shape[1]))
    for fold, w in enumerate(weights):
        members = one_hot.T * w
        means = members @ T / members.sum(axis=1, keepdims=True)
        residuals = means[y]
        residuals -= T
        residuals *= np.sqrt(w / w.sum())[:, None]
        covariance = residuals.T @ residuals
        for p, penalty in enumerate(penalties):
            coef[:, fold, p] = solve_discriminant(means, covariance, penalty)
    return coef


def solve_discriminant(means: np.ndarray, covariance: np.ndarray, penalty: float) -> np.ndarray:
    """Give the coefficients, (r + 1, n_classes), for classes of equal size."""
    factor = cho_factor(covariance + penalty * np.eye(len(covariance)), check_finite=False)
    slopes = cho_solve(factor, means.T, check_finite=False)
    return np.vstack([slopes, -0.5 * (means.T * slopes).sum(axis=0)])


def logistic(
    T: np.ndarray, y: np.ndarray, weights: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """Fit multinomial logistic regressions that minimise mean log loss + penalty / 2 * |w|^2.

    A penalty may also be a row, with one value for each coordinate.
    """
    n_classes = y.max() + 1
    design = np.column_stack([T, np.ones(len(T))])
    # Classes come first and rows last, where NumPy reduces fastest.
    shape = (n_classes, len(weights), len(penalties), design.shape[1])
    truth = (y == np.arange(n_classes)[:, None])[:, None, None, :]
    w = (weights / weights.sum(axis=1, keepdims=True))[:, None, :]
    ridge = np.zeros(shape[2:])
    ridge[:, :-1] = penalties if penalties.ndim == 2 else penalties[:, None]
    # The coordinates are uncorrelated, so this rescaling roughly undoes the Hessian.
    step = 1 / np.sqrt(0.1 * np.mean(design**2, axis=0) + ridge)

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        coef = flat.reshape(shape) * step
        scores = (coef.reshape(-1, shape[-1]) @ design.T).reshape(*shape[:-1], -1)
        log_p = log_softmax(scores, axis=0)
        errors = ((np.exp(log_p) - truth) * w).reshape(-1, len(T))
        gradient = (errors @ design).reshape(shape) + ridge * coef
        return 0.5 * np.sum(ridge * coef**2) - np.sum(log_p * truth * w), (gradient * step).ravel()

    options = {"maxiter": 100, "gtol": 1e-3, "maxcor": 5}
    start = np.zeros(np.prod(shape))
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x
    return (best.reshape(shape) * step).transpose(3, 1, 2, 0)
