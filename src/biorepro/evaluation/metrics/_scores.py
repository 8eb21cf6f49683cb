"""Scores from held-out predictions."""

from dataclasses import dataclass, field

import numpy as np

from biorepro.evaluation.metrics._auc import Area, class_areas
from biorepro.evaluation.metrics._definitions import ACCURACY, BALANCED, Estimate
from biorepro.evaluation.metrics._intervals import mean_of_classes, share_right
from biorepro.evaluation.metrics._tally import Tally
from biorepro.evaluation.trials._outcome import Predictions

OF_POSITIVE = ("sensitivity", "specificity", "ppv", "npv")


@dataclass(frozen=True, kw_only=True)
class ClassScore:
    """One class against all others. A score is None if its samples are lacking."""

    name: str
    n: int
    n_units: int
    sensitivity: Estimate | None
    specificity: Estimate | None
    ppv: Estimate | None
    npv: Estimate | None
    auc: Estimate | None


@dataclass(frozen=True, kw_only=True)
class Scorecard:
    """The scores of some held-out samples. `estimates` has those of `METRICS` that apply."""

    n: int
    n_units: int
    estimates: dict[str, Estimate]
    classes: list[ClassScore]
    area: Area | None = field(default=None, repr=False, compare=False)  # behind the AUC

    @property
    def sensitivities(self) -> dict[ClassScore, float]:
        """The sensitivity of each class that has samples."""
        return {score: score.sensitivity.value for score in self.classes if score.sensitivity}

    def lead(self, metric: str) -> Estimate:
        """Give a leading score, from a card whose samples were counted for it."""
        return self.estimates[ACCURACY if metric == ACCURACY else BALANCED]


def make_card(
    tally: Tally,
    classes: list[str],
    positive: int | None,
    *,
    prevalence: float | None = None,
    equal_folds: bool = False,
) -> Scorecard:
    """Score each class, and all together. Predictive values refer to `prevalence`, if given."""
    truth, labels = tally.scored.truth, range(len(classes))
    members = [tally.select(truth == label) for label in labels]
    recalls = [share_right(part) if part.n else None for part in members]
    passed = recalls[::-1] if len(classes) == 2 else [_specificity(tally, c) for c in labels]
    shares, passed_at_prevalence = class_shares(tally, positive, prevalence), passed
    if prevalence is not None and len(classes) > 2:  # the other classes come in another mix
        passed_at_prevalence = [_specificity(tally.with_class_weights(shares), c) for c in labels]
    areas = class_areas(tally, equal_folds=equal_folds)
    scores = [
        ClassScore(
            name=classes[c],
            n=members[c].n,
            n_units=members[c].n_units,
            sensitivity=recalls[c],
            specificity=passed[c],
            ppv=_predictive_value(recalls[c], passed_at_prevalence[c], shares[c]),
            npv=_predictive_value(passed_at_prevalence[c], recalls[c], 1 - shares[c]),
            auc=areas[c].estimate if c in areas else None,
        )
        for c in labels
    ]
    area = Area.mean(list(areas.values())) if areas else None
    estimates = {
        ACCURACY: share_right(tally),
        BALANCED: mean_of_classes([recall for recall in recalls if recall], tally.n_units),
        "auc": area.estimate if area else None,
    }
    if positive is not None:
        estimates |= {name: getattr(scores[positive], name) for name in OF_POSITIVE}
    return Scorecard(
        n=tally.n,
        n_units=tally.n_units,
        estimates={name: estimate for name, estimate in estimates.items() if estimate},
        classes=scores,
        area=area,
    )


def balanced_accuracy(tally: Tally) -> Estimate:
    """Give that one score of `make_card`, for a fraction of the work."""
    truth = tally.scored.truth
    recalls = [share_right(tally.select(truth == label)) for label in np.unique(truth)]
    return mean_of_classes(recalls, tally.n_units)


def class_shares(tally: Tally, positive: int | None, prevalence: float | None) -> np.ndarray:
    """Give the classes' shares of the cohort, or of a population with another prevalence."""
    shares = tally.class_weights / tally.weight.sum()
    if prevalence is not None and positive is not None and 0 < shares[positive] < 1:
        shares *= (1 - prevalence) / (1 - shares[positive])
        shares[positive] = prevalence
    return shares


def confusion_matrix(scored: Predictions) -> np.ndarray:
    """Count true classes (rows) against predicted ones (columns), on average over the repeats."""
    n = scored.proba.shape[1]
    counts = np.bincount(scored.truth * n + scored.predicted, minlength=n * n).reshape(n, n)
    return counts / len(np.unique(scored.repeat))


def paper_scores(counts: np.ndarray) -> dict[str, float]:
    """Give the breast paper's scores of a confusion matrix. It weighs classes by their size."""
    n, right, true, said = counts.sum(), np.diag(counts), counts.sum(axis=1), counts.sum(axis=0)
    spread = np.sqrt(abs((n**2 - said @ said) * (n**2 - true @ true)))
    varied = min(np.count_nonzero(said), np.count_nonzero(true)) > 1
    return {
        "precision": true @ (right / np.where(said > 0, said, 1)) / n,
        "recall": right.sum() / n,
        "mcc": (right.sum() * n - true @ said) / spread if varied else 0.0,
    }


def score_repeats(scored: Predictions, positive: int | None) -> dict[str, list[float]]:
    """Give accuracy, and sensitivity and specificity if they apply, for each repeat or seed."""
    shares = {ACCURACY: (scored.correct, np.ones(len(scored.row), bool))}
    if positive is not None:
        sick, said = scored.truth == positive, scored.predicted == positive
        shares |= {"sensitivity": (said, sick), "specificity": (~said, ~sick)}
    scores = {}
    for name, (hits, rows) in shares.items():
        if rows.any():
            repeat = scored.repeat[rows]
            scores[name] = (np.bincount(repeat, hits[rows]) / np.bincount(repeat)).tolist()
    return scores


def _specificity(tally: Tally, label: int) -> Estimate | None:
    others = tally.against_rest(label).select(tally.scored.truth != label)
    return share_right(others) if others.n else None


def _predictive_value(
    found: Estimate | None, passed: Estimate | None, share: float
) -> Estimate | None:
    """Apply Bayes' rule to the recalls of a class and of the rest, and combine their intervals."""
    if found is None or passed is None or (found.value == 0 and passed.value == 1):
        return None

    def bayes(recall: float, rest: float) -> float:
        right, wrong = share * recall, (1 - share) * (1 - rest)
        return right / (right + wrong) if right > 0 else 0.0

    value = bayes(found.value, passed.value)
    below = np.hypot(value - bayes(found.low, passed.value), value - bayes(found.value, passed.low))
    above = np.hypot(
        bayes(found.high, passed.value) - value, bayes(found.value, passed.high) - value
    )
    return Estimate.spanning(value, (value - below, value + above))
