"""Blend a few strong, cheap classifiers, by how they do inside the training rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from biorepro.methods.auto._feature_maps import N_WAVES, Axes, fit_kernel, fit_power
from biorepro.methods.auto._trees import grow_forest
from biorepro.methods.auto._unlabeled import self_trained_discriminant
from biorepro.methods.decision._calibration import Calibration, calibrate
from biorepro.methods.decision._deciding import Cohort, DecidingClassifier, Learned
from biorepro.methods.decision._linear import discriminant, fit_scaled, logistic
from biorepro.methods.frozen import Forest, Kernel, Linear

type Learner = tuple[Callable[..., np.ndarray], tuple[float, ...]]  # with its penalties

_LDA: Learner = discriminant, (0.003, 0.03, 0.3, 3.0)
_LOGISTIC: Learner = logistic, (0.002, 0.03)
_KERNEL_LDA: Learner = discriminant, (0.3, 3.0)
_TAUGHT_LDA: Learner = self_trained_discriminant, (0.3,)
# Each kind's say before the evidence, which its candidates share.
_PRIORS = {"linear": 2, "kernel": 1, "trees": 2, "self-trained": 4}
_MAX_POOL_RATIO = 10
_LOSS_FLOOR = 0.02  # Brier scores this near to 0 differ by a patient or two
_MIN_WEIGHT = 0.01  # of the largest: below it, a candidate is not worth its time in a prediction


@dataclass(frozen=True)
class Candidate:
    """A model that was fitted on all rows, and its scores from the inner folds."""

    kind: str
    member: Linear | Kernel | Forest
    intercept: np.ndarray
    held_out: np.ndarray  # (n_versions, n, n_classes): see `Cohort.has_gaps`


class AutoClassifier(DecidingClassifier):
    """A calibrated blend of linear models, a kernel model and a forest.

    The linear models are shrinkage LDA, with and without a power transform, and logistic
    regression, each at a few penalties. Every candidate is weighted by its class-balanced Brier
    score in folds of the training rows. Because that is part of `fit`, a cross-validated score of
    this estimator is unbiased, where the best row of a table is not.

    Parameters
    ----------
    positive : label, optional
        The class that `specificity` or `sensitivity` sets a cut-off for, against the rest.
    specificity, sensitivity : float, optional
        The target of the cut-off. Without one, `predict` answers the class whose probability is
        largest relative to its share of the training rows.
    unlabeled : label, default="auto"
        The value of `y` that, like None and NaN, marks a row without a label. "auto" means -1,
        unless that is one of only two values.
    random_state : int, optional

    Attributes
    ----------
    predictor_ : Predictor
        The whole model as plain arrays. It holds no training row.
    weights_ : dict
        The share of each kind of model in the blend.
    summary_ : dict
        "chose" names the kind with the largest share.
    pseudo_labels_ : ndarray of shape (n, 2)
        The unlabeled rows that the blend learned from, and the likeliest class index of each.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> model = AutoClassifier(random_state=0).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.95
    True
    """

    def _learn(self, cohort: Cohort, rng: np.random.Generator) -> Learned:
        candidates = _fit_candidates(cohort, rng)
        # The blend is fitted to the draws, or it would favour members that are lucky with the gaps.
        scores = np.array([candidate.held_out[0] for candidate in candidates])
        each = calibrate(scores, cohort.y, cohort.groups)
        kinds = np.array([candidate.kind for candidate in candidates])
        weights = _weigh(each, kinds, len(cohort.pool) / len(cohort.y))
        blend = np.tensordot(weights, each.apply(scores), 1)[None]
        whole = calibrate(blend, cohort.y, cohort.groups)

        factors = whole.factors * weights * each.factors
        intercept = factors @ np.array([candidate.intercept for candidate in candidates])
        intercept += whole.factors * (weights @ each.shifts) + whole.shifts[0]
        members = _merge([c.member.times(f) for c, f in zip(candidates, factors, strict=True) if f])
        as_new = each.apply(np.array([candidate.held_out[-1] for candidate in candidates]))
        held_out = whole.apply(np.tensordot(weights, as_new, 1)[None])[0]

        self._describe(candidates, weights, cohort)
        return Learned(members, intercept, held_out)

    def _describe(self, candidates: list[Candidate], weights: np.ndarray, cohort: Cohort) -> None:
        self.weights_ = dict.fromkeys(_PRIORS, 0.0)
        self.pseudo_labels_ = np.empty((0, 2), dtype=np.intp)
        for candidate, weight in zip(candidates, weights, strict=True):
            self.weights_[candidate.kind] += float(weight)
            if candidate.kind == "self-trained" and weight:
                scores = candidate.member.scores(cohort.pool, np.isnan(cohort.pool))
                labels = (scores + candidate.intercept).argmax(axis=1)
                self.pseudo_labels_ = np.column_stack([cohort.pool_rows, labels])
        self.summary_ = {"chose": f"blend led by {max(_PRIORS, key=self.weights_.__getitem__)}"}


def _fit_candidates(cohort: Cohort, rng: np.random.Generator) -> list[Candidate]:
    """Fit every candidate. The transforms use no labels, so the inner folds share them."""
    scale, scaled = fit_scaled(cohort.X)
    power, Z = fit_power(cohort.X, rng)
    forest, held_out = grow_forest(cohort, power, Z, rng)
    candidates = [
        Candidate("trees", forest, np.zeros(held_out.shape[-1]), held_out),
        *_fit_smooth("linear", partial(Linear, power), Z, [_LDA, _LOGISTIC], cohort),
        *_fit_smooth("linear", partial(Linear, scale), scaled, [_LDA], cohort),
    ]
    if Z.shape[1] <= N_WAVES:  # fewer waves than columns would only blur a linear model
        frequencies, phases, waves = fit_kernel(Z, rng)
        kernel = partial(Kernel, power, frequencies, phases)
        candidates += _fit_smooth("kernel", kernel, waves, [_KERNEL_LDA], cohort)
    if len(cohort.pool):
        power, Z = fit_power(np.vstack([cohort.X, cohort.pool]), rng)
        candidates += _fit_smooth("self-trained", partial(Linear, power), Z, [_TAUGHT_LDA], cohort)
    return candidates


def _fit_smooth(
    kind: str,
    make_member: Callable[[np.ndarray], Linear | Kernel],
    features: np.ndarray,
    learners: list[Learner],
    cohort: Cohort,
) -> list[Candidate]:
    """Fit slopes on the features with each learner and penalty, in each fold and on all rows."""
    axes = Axes(features)
    paths = [
        learn(axes.coordinates, cohort.y, cohort.weights, np.array(penalties))
        for learn, penalties in learners
    ]
    coef = np.concatenate(paths, axis=2)
    shape = coef.shape[1:]  # fits, candidates, classes
    coef = axes.to_columns(coef.reshape(len(coef), -1))
    every_fit, rows = make_member(coef[:-1]), np.arange(len(cohort.y))
    as_drawn = features[: len(rows)] @ coef[:-1]
    as_new = [every_fit.scores(cohort.filled, cohort.gaps)] if cohort.has_gaps else []
    scores = np.array([as_drawn, *as_new]) + coef[-1]
    held_out = scores.reshape(len(scores), len(rows), *shape)[:, rows, cohort.folds]
    held_out[:, cohort.folds < 0] = np.nan
    final = coef.reshape(-1, *shape)[:, -1]
    return [
        Candidate(kind, make_member(final[:-1, c]), final[-1, c], held_out[:, :, c])
        for c in range(shape[1])
    ]


def _weigh(calibration: Calibration, kinds: np.ndarray, pool_ratio: float) -> np.ndarray:
    """Give each candidate its prior, less as far as the evidence puts it behind the best.

    With few patients the best candidate is often only lucky, so the weights stay near the priors.
    """
    losses = calibration.losses.sum(axis=1)
    standard_error = 2 * (losses.min() + _LOSS_FLOOR) / np.sqrt(calibration.n_effective)
    priors = np.array([_PRIORS[kind] / np.sum(kinds == kind) for kind in kinds])
    # Unlabeled rows tell more the more there are, and only as far as the classes lie apart.
    guessing = 1 - 1 / max(calibration.shifts.shape[1], 2)
    skill = np.maximum(1 - losses / guessing, 0)
    taught = kinds == "self-trained"
    priors[taught] *= min(pool_ratio, _MAX_POOL_RATIO) * skill[taught] ** 2
    weights = priors * np.exp((losses.min() - losses) / standard_error)
    weights[weights < _MIN_WEIGHT * weights.max()] = 0
    return weights / weights.sum()


def _merge(members: list[Any]) -> list[Any]:
    """Add up the smooth members that differ only in their slopes."""
    merged: dict[tuple[type, int], Any] = {}
    for member in members:
        key = type(member), id(member.scale)
        if key in merged:
            member = replace(member, slopes=member.slopes + merged[key].slopes)
        merged[key] = member
    return list(merged.values())
