"""Choose among a few strong, cheap classifiers, inside the training rows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from biorepro.methods.auto._feature_maps import Axes, fit_kernel, fit_power, fit_scaled
from biorepro.methods.auto._linear import discriminant, log_softmax, logistic, logits
from biorepro.methods.core._deciding import Cohort, DecidingClassifier, Learned
from biorepro.methods.core._inner_folds import inner_folds
from biorepro.methods.core._weights import balanced_weights
from biorepro.methods.frozen import Kernel, Linear


class Family(NamedTuple):
    """Candidates that differ only in their penalty."""

    name: str
    features: str
    learn: Callable[..., np.ndarray]
    penalties: tuple[float, ...]

    def fit(
        self, axes: dict[str, Axes], rows: np.ndarray, y: np.ndarray, w: np.ndarray, penalty: float
    ) -> np.ndarray:
        """Fit one candidate on some rows, and give its coefficients."""
        T = axes[self.features].coordinates[rows]
        return self.learn(T, y, w[None], np.array([penalty]))[:, 0, 0]


# The first penalty of the first family is the default, which the others must clearly beat.
FAMILIES = (
    Family("shrinkage LDA, power transform", "power", discriminant, (0.3, 0.003, 0.03, 3.0)),
    Family("shrinkage LDA", "scaled", discriminant, (0.003, 0.03, 0.3, 3.0)),
    Family("logistic regression, power transform", "power", logistic, (0.002, 0.03)),
    Family("kernel LDA, power transform", "kernel", discriminant, (0.3, 3.0)),
)
# Alone, a model confirms its own mistakes, so a linear and a kernel one label the pool together.
_TEACHERS = (FAMILIES[0], FAMILIES[3])
_SELF_TRAINING_SHARES = (0.2, 0.4, 0.6, 0.8, 0.9)
_ANCHOR = 0.25  # the part of each class's weight that stays with its true labels
_SEARCH_ROWS = 2000


class AutoClassifier(DecidingClassifier):
    """Fit whichever of a fixed set of candidates does best in folds of the training rows.

    The candidates are shrinkage LDA with and without a power transform, logistic regression and
    kernel LDA, each at a few penalties. They are scored by their class-balanced Brier score.
    Because the choice is part of `fit`, a cross-validated score of this estimator is unbiased,
    where the best row of a table is not.

    Parameters
    ----------
    unlabeled : label, default="auto"
        The value of `y` that, like None and NaN, marks a row to self-train on. "auto" means -1,
        unless that is one of only two values.
    random_state : int, optional
        Seeds the inner folds and the kernel's landmarks.

    Attributes
    ----------
    summary_ : dict
        "chose" names the model.
    pseudo_labels_ : ndarray of shape (n, 2)
        The unlabeled rows that the model trained on, and the class index that each was given.

    Notes
    -----
    Gaps take the training median or mode, with no indicator. Probabilities are scaled to fit the
    inner folds' held-out rows, and follow the class shares of the training rows.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> model = AutoClassifier(random_state=0).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.95
    True
    """

    def __init__(
        self,
        *,
        positive: Any = None,
        specificity: float | None = None,
        sensitivity: float | None = None,
        unlabeled: Any = "auto",
        random_state: Any = None,
    ) -> None:
        self.positive = positive
        self.specificity = specificity
        self.sensitivity = sensitivity
        self.unlabeled = unlabeled
        self.random_state = random_state

    def _learn(self, cohort: Cohort, rng: np.random.Generator) -> Learned:
        y, groups, X = cohort.y, cohort.groups, np.vstack([cohort.X, cohort.pool])
        labeled, pool = np.arange(len(y)), np.arange(len(y), len(X))
        self.pseudo_labels_ = np.empty((0, 2), dtype=np.intp)
        self.summary_ = {"chose": "the only class"}
        if self.n_classes_ == 1:
            return Learned([], np.zeros(1), np.zeros((len(y), 1)))
        # The maps use no labels, so all rows shape them, and the inner folds share them.
        maps = {"scaled": fit_scaled(X), "power": fit_power(X, rng)}
        axes = {name: Axes(Z) for name, (_, Z) in maps.items()}
        frequencies, phases, waves = fit_kernel(maps["power"][1], rng)
        axes["kernel"] = Axes(waves)

        seen = _sample_by_class(y, rng)
        coordinates = {name: a.coordinates[labeled[seen]] for name, a in axes.items()}
        family, penalty, sharpness, scores = _choose(coordinates, y[seen], groups[seen], rng)
        held_out = np.full((len(y), self.n_classes_), np.nan)
        held_out[seen] = scores

        rows, labels, weights = labeled, y, balanced_weights(y, groups)
        if len(pool):
            pairs = _self_train(axes, labeled, y, pool)
            rows, labels, weights = _with_pseudo_labels(labeled, y, pairs)
            pairs[:, 0] = np.flatnonzero(~self.labeled_)[pairs[:, 0] - len(y)]
            self.pseudo_labels_ = pairs
        coef = family.fit(axes, rows, labels, weights, penalty)
        coef = axes[family.features].to_columns(coef * sharpness)
        self.summary_ = {"chose": ("self-trained " if len(pool) else "") + family.name}
        if family.features == "kernel":
            kernel = Kernel(maps["power"][0], frequencies, phases, coef[:-1])
            return Learned([kernel], coef[-1], held_out)
        return Learned([Linear(maps[family.features][0], coef[:-1])], coef[-1], held_out)


def _choose(
    coordinates: dict[str, np.ndarray], y: np.ndarray, groups: np.ndarray, rng: np.random.Generator
) -> tuple[Family, float, float, np.ndarray]:
    """Give the winning family and penalty, and the factor that calibrates its logits."""
    candidates = [(family, penalty) for family in FAMILIES for penalty in family.penalties]
    folds = inner_folds(y, groups, rng)
    used, held = np.unique(folds[folds >= 0]), np.flatnonzero(folds >= 0)
    held_out = np.full((len(y), y.max() + 1), np.nan)
    if len(np.unique(y[held])) < 2:
        return *candidates[0], 1.0, held_out
    weights = np.zeros((len(used), len(y)))
    for row, fold in zip(weights, used, strict=True):
        row[folds != fold] = balanced_weights(y[folds != fold], groups[folds != fold])

    scores = []
    for family in FAMILIES:
        T = coordinates[family.features]
        coef = family.learn(T, y, weights, np.array(family.penalties))
        scores.append(logits(T, coef)[held, np.searchsorted(used, folds[held])])
    y, groups = y[held], np.unique(groups[held], return_inverse=True)[1]
    w = balanced_weights(y, groups)
    sharpness, brier = _calibrate(np.concatenate(scores, axis=1).T, y, w, groups.max() + 1)

    # With few patients the best of a dozen is often only lucky: ask for one standard error.
    best = (brier @ w).argmin()
    gains = brier[0] - brier[best]
    error = np.linalg.norm(np.bincount(groups, w * (gains - gains @ w)))
    best = best if gains @ w > error else 0
    held_out[held] = np.concatenate(scores, axis=1)[:, best] * sharpness[best]
    return *candidates[best], sharpness[best], held_out


def _calibrate(
    scores: np.ndarray, y: np.ndarray, weights: np.ndarray, n_groups: int
) -> tuple[np.ndarray, np.ndarray]:
    """Scale held-out logits, (n_classes, n_candidates, n), to fit the labels.

    Returns each candidate's factor, and its Brier score on each row.
    """
    scores = np.ascontiguousarray(scores - scores.mean(axis=0))
    truth = (y == np.arange(len(scores))[:, None])[:, None, :]
    # As in Platt scaling, soft targets keep a few patients without an error from giving certainty.
    doubt = 1 / (n_groups + 2)
    target_scores = (scores * truth).sum(axis=0) * (1 - doubt)
    factors = np.geomspace(0.05, 50, 20)[:, None] / (scores.std(axis=(0, 2)) + 1e-9)
    top = scores.max(axis=0)
    losses = [
        (np.log(np.exp((scores - top) * f).sum(axis=0)) + (top - target_scores) * f) @ weights
        for f in factors[:, :, None]
    ]
    factor = factors[np.argmin(losses, axis=0), np.arange(scores.shape[1])]
    proba = np.exp(log_softmax(scores * factor[:, None], axis=0))
    return factor, ((proba - truth) ** 2).sum(axis=0)


def _sample_by_class(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give the rows that the search sees: all of them, or a limited number from each class."""
    if len(y) <= _SEARCH_ROWS:
        return np.arange(len(y))
    order, limit = rng.permutation(len(y)), max(10, _SEARCH_ROWS // (y.max() + 1))
    return np.concatenate([order[y[order] == label][:limit] for label in range(y.max() + 1)])


def _self_train(
    axes: dict[str, Axes], labeled: np.ndarray, y: np.ndarray, pool: np.ndarray
) -> np.ndarray:
    """Label a growing share of the pool, afresh in each round. Gives (row, class) pairs."""
    pairs = np.empty((0, 2), dtype=np.intp)
    for share in _SELF_TRAINING_SHARES:
        training, scores = _with_pseudo_labels(labeled, y, pairs), np.zeros((len(pool), 1))
        for family in _TEACHERS:
            coef = family.fit(axes, *training, family.penalties[0])
            own = logits(axes[family.features].coordinates, coef)[pool]
            own -= own.mean(axis=1, keepdims=True)
            scores = scores + own / (own.std() + 1e-9)
        guesses, ranked = scores.argmax(axis=1), np.sort(scores, axis=1)
        surest = np.argsort(ranked[:, -2] - ranked[:, -1], kind="stable")
        # A cap on each class, from its share of the labels, stops one from swallowing another.
        expected = len(pool) * np.bincount(y) / len(y)
        found = np.bincount(guesses, minlength=len(expected))
        caps = np.ceil(share * np.minimum(expected, found)).astype(int)
        by_class = [surest[guesses[surest] == label][:cap] for label, cap in enumerate(caps)]
        taken = np.sort(np.concatenate(by_class))
        pairs = np.column_stack([pool[taken], guesses[taken]])
    return pairs


def _with_pseudo_labels(
    labeled: np.ndarray, y: np.ndarray, pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give the rows to train on, their labels, and weights that make the classes equal."""
    labels = np.append(y, pairs[:, 1])
    weights = (1 - _ANCHOR) / np.bincount(labels)[labels]
    weights[: len(y)] += _ANCHOR / np.bincount(y)[y]
    return np.append(labeled, pairs[:, 0]), labels, weights
