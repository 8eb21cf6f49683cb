"""Scores and curves from held-out predictions."""

import numpy as np

from biorepro.evaluation._study import Design
from biorepro.evaluation.metrics._intervals import accuracy_interval, balanced_interval
from biorepro.evaluation.trials._outcome import SYNTHETIC, Predictions

ROC_GRID = np.linspace(0, 1, 51)
N_CALIBRATION_BINS = 10


def confusion_matrix(scored: Predictions) -> np.ndarray:
    """Count true classes (rows) against predicted ones (columns), on average over the repeats."""
    n = scored.proba.shape[1]
    counts = np.bincount(scored.truth * n + scored.predicted, minlength=n * n).reshape(n, n)
    return counts / len(np.unique(scored.repeat))


def score(
    scored: Predictions, units: np.ndarray, design: Design, positive: int | None
) -> dict[str, float]:
    """Give every score that applies, with 95% intervals as ``<score>_low`` and ``<score>_high``.

    Precision and recall are weighted by class size. Sensitivity and specificity set the positive
    class against all others.
    """
    counts = confusion_matrix(scored)
    n, right, true, said = counts.sum(), np.diag(counts), counts.sum(axis=1), counts.sum(axis=0)
    n_units = len(np.unique(units[scored.row[scored.row != SYNTHETIC]]))
    spread = np.sqrt(abs((n**2 - said @ said) * (n**2 - true @ true)))
    varied = min(np.count_nonzero(said), np.count_nonzero(true)) > 1
    scores = {
        "n": round(n),
        "n_independent": n_units,
        "precision": true @ np.divide(right, said, out=np.zeros_like(right), where=said > 0) / n,
        "recall": right.sum() / n,
        "mcc": (right.sum() * n - true @ said) / spread if varied else 0.0,
        "auc": _mean_auc(scored, design),
    }

    def put(name: str, value: float, interval: tuple[float, float]) -> None:
        scores.update({name: value, f"{name}_low": interval[0], f"{name}_high": interval[1]})

    put("accuracy", right.sum() / n, accuracy_interval(scored, units, design))
    present = np.flatnonzero(true)
    recalls = right[present] / true[present]
    own = [accuracy_interval(scored.select(scored.truth == c), units, design) for c in present]
    put("balanced_accuracy", recalls.mean(), balanced_interval(recalls, own, n_units))
    if positive is not None:
        sides = {"truth": scored.truth == positive, "predicted": scored.predicted == positive}
        binary = Predictions(**vars(scored) | sides)
        for name, rows in (("sensitivity", binary.truth), ("specificity", ~binary.truth)):
            if rows.any():
                part = binary.select(rows)
                put(name, part.correct.mean(), accuracy_interval(part, units, design))
    return {name: value for name, value in scores.items() if not np.isnan(value)}


def score_repeats(scored: Predictions, positive: int | None) -> dict[str, list[float]]:
    """Give accuracy, and sensitivity and specificity if they apply, for each repeat or seed."""
    shares = {"accuracy": (scored.correct, np.ones(len(scored.row), bool))}
    if positive is not None:
        sick, said = scored.truth == positive, scored.predicted == positive
        shares |= {"sensitivity": (said, sick), "specificity": (~said, ~sick)}
    return {
        name: (
            np.bincount(scored.repeat[rows], hits[rows]) / np.bincount(scored.repeat[rows])
        ).tolist()
        for name, (hits, rows) in shares.items()
        if rows.any()
    }


def roc_curve(scored: Predictions, design: Design, positive: int) -> np.ndarray | None:
    """Give the sensitivity at each false-positive rate of `ROC_GRID`, averaged over the folds."""
    curves = [
        np.interp(ROC_GRID, *_roc_points(part.proba[:, positive], part.truth == positive))
        for part in _rankable_folds(scored, design)
        if positive in part.truth
    ]
    return np.mean(curves, axis=0) if curves else None


def calibration_curve(scored: Predictions, positive: int | None) -> np.ndarray | None:
    """Give rows of (mean stated probability, observed share, samples), one for each bin.

    The probability is the positive class's or, without one, the predicted class's.
    """
    if np.isnan(scored.proba).any():
        return None
    label = scored.predicted if positive is None else np.full(len(scored.row), positive)
    stated = scored.proba[np.arange(len(label)), label]
    bins = np.minimum((stated * N_CALIBRATION_BINS).astype(int), N_CALIBRATION_BINS - 1)
    bins = np.unique(bins, return_inverse=True)[1]
    sizes = np.bincount(bins)
    means = [np.bincount(bins, values) / sizes for values in (stated, scored.truth == label)]
    return np.column_stack([*means, sizes / len(np.unique(scored.repeat))])


def _rankable_folds(scored: Predictions, design: Design) -> list[Predictions]:
    # Never pool folds: each model's priors lean away from its own test rows, which lowers AUC.
    if design.kind == "loo" or np.isnan(scored.proba).any():
        return []
    parts = (scored.select(scored.fold == fold) for fold in np.unique(scored.fold))
    return [part for part in parts if np.ptp(part.truth) > 0]


def _roc_points(values: np.ndarray, sick: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rank = np.unique(-values, return_inverse=True)[1]
    false, true = (np.r_[0, np.cumsum(np.bincount(rank, side))] for side in (~sick, sick))
    return false / false[-1], true / true[-1]


def _mean_auc(scored: Predictions, design: Design) -> float:
    """Average each class's AUC against the rest, over the folds that hold two classes or more."""
    areas = [
        np.trapezoid(*_roc_points(part.proba[:, label], part.truth == label)[::-1])
        for part in _rankable_folds(scored, design)
        for label in np.unique(part.truth)
    ]
    return float(np.mean(areas)) if areas else np.nan
