"""Fit held-out scores to their labels, and measure how well each candidate then does."""

from dataclasses import dataclass

import numpy as np

from biorepro.methods.decision._weights import balanced_weights
from biorepro.methods.frozen._predictor import log_softmax

_NEWTON_STEPS = 8
# Scores that show no signal keep this spread, in logits, so that they still rank the rows.
_MIN_SPREAD = 0.05


@dataclass(frozen=True)
class Calibration:
    """For each candidate, `scores * factor + shift` are the logits in a cohort of equal classes."""

    factors: np.ndarray  # (n_candidates,)
    shifts: np.ndarray  # (n_candidates, n_classes)
    losses: np.ndarray  # (n_candidates, n_patients): each one's part of the Brier score
    n_effective: float  # the number of patients of equal weight that would tell as much

    def apply(self, scores: np.ndarray) -> np.ndarray:
        """Calibrate scores of shape (n_candidates, n, n_classes)."""
        return scores * self.factors[:, None, None] + self.shifts[:, None, :]


def calibrate(scores: np.ndarray, y: np.ndarray, groups: np.ndarray) -> Calibration:
    """Calibrate scores, (n_candidates, n, n_classes), that are NaN on rows never held out."""
    n_candidates, _, n_classes = scores.shape
    held = ~np.isnan(scores[0, :, 0])
    if len(np.unique(y[held])) < 2:
        shifts, losses = np.zeros((n_candidates, n_classes)), np.ones((n_candidates, 1))
        return Calibration(np.ones(n_candidates), shifts, losses, 1.0)
    y, patients = y[held], np.unique(groups[held], return_inverse=True)[1]
    weights = balanced_weights(y, patients)
    n_effective = 1 / np.sum(np.bincount(patients, weights) ** 2)

    # Classes come before rows, where NumPy reduces fastest.
    scores = np.ascontiguousarray(scores[:, held].transpose(0, 2, 1))
    scores -= scores.mean(axis=1, keepdims=True)
    spread = scores.std(axis=(1, 2)) + 1e-9
    scores /= spread[:, None, None]
    truth = y == np.arange(n_classes)[:, None]
    factors, shifts = _fit_logits(scores, truth, weights, n_effective)

    proba = np.exp(log_softmax(scores * factors[:, None, None] + shifts[:, :, None], axis=1))
    brier = ((proba - truth) ** 2).sum(axis=1) * weights
    losses = np.array([np.bincount(patients, row) for row in brier])
    return Calibration(factors / spread, shifts, losses, n_effective)


def _fit_logits(
    scores: np.ndarray, truth: np.ndarray, weights: np.ndarray, n_effective: float
) -> tuple[np.ndarray, np.ndarray]:
    """Minimise the log loss over a factor and a shift for each class, by Newton's method."""
    n_candidates, n_classes, _ = scores.shape
    # As in Platt scaling, soft targets keep a few patients without an error from giving certainty.
    doubt = 1 / (n_effective + 2)
    targets = truth * (1 - doubt) + doubt / n_classes
    # A class that was never held out would be shifted out of reach, so then none is shifted.
    ridge = 1 / n_effective if truth.any(axis=1).all() else 1e9
    factors, shifts = np.full(n_candidates, _MIN_SPREAD), np.zeros((n_candidates, n_classes))
    hessian = np.empty((n_candidates, n_classes + 1, n_classes + 1))
    for _ in range(_NEWTON_STEPS):
        proba = np.exp(log_softmax(scores * factors[:, None, None] + shifts[:, :, None], axis=1))
        errors, weighted = (proba - targets) * weights, proba * weights
        centred = scores - (proba * scores).sum(axis=1, keepdims=True)
        gradient = np.column_stack(
            [(errors * scores).sum(axis=(1, 2)), errors.sum(axis=2) + ridge * shifts]
        )
        hessian[:, 0, 0] = (weighted * centred**2).sum(axis=(1, 2)) + 1e-9
        hessian[:, 0, 1:] = hessian[:, 1:, 0] = (weighted * centred).sum(axis=2)
        hessian[:, 1:, 1:] = np.eye(n_classes) * (weighted.sum(axis=2, keepdims=True) + ridge)
        hessian[:, 1:, 1:] -= weighted @ proba.transpose(0, 2, 1)
        # A factor at its floor that wants to fall further is held there.
        floored = (factors <= _MIN_SPREAD) & (gradient[:, 0] > 0)
        hessian[floored, 0, 0] = 1e9
        step = np.linalg.solve(hessian, gradient[:, :, None])[:, :, 0]
        # Far from the optimum a full step can overshoot.
        step /= np.maximum(np.abs(step).max(axis=1) / (1 + factors), 1)[:, None]
        factors, shifts = np.maximum(factors - step[:, 0], _MIN_SPREAD), shifts - step[:, 1:]
    # As James and Stein would, keep only the part of each that chance does not explain.
    variances = np.linalg.inv(hessian)[:, 0, 0] / n_effective
    trust = np.maximum(1 - variances / factors**2, _MIN_SPREAD / factors)
    chi_squared = n_effective * np.einsum("mi,mij,mj->m", shifts, hessian[:, 1:, 1:], shifts)
    shift_trust = 1 - (n_classes - 1) / np.maximum(chi_squared, n_classes - 1)
    return factors * trust, shifts * (trust * shift_trust)[:, None]
