"""The fewest markers that do about as well as more, in a logistic formula."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from biorepro.methods.core._columns import encode_input
from biorepro.methods.decision._calibration import Calibration, calibrate
from biorepro.methods.decision._deciding import Cohort, DecidingClassifier, Learned
from biorepro.methods.decision._linear import fit_scaled, logistic, logits
from biorepro.methods.frozen import Formula, Scale
from biorepro.methods.frozen._formula import take_logs
from biorepro.methods.frozen._predictor import source_columns
from biorepro.methods.panel._selection import choose_floors, order_terms, round_significant
from biorepro.methods.panel._text import DIGITS, write_formula

MAX_MARKERS = 10  # more is no longer a formula for the hand
_MAX_TERMS = 15  # a nominal marker may have a term for several of its levels
_LEFT_OUT = 1e12  # the penalty that keeps a term out of a formula
# A Brier score is about as good as the best within this share, or this many standard errors.
_TOLERANCE, _STANDARD_ERRORS = 0.03, 0.5


class PanelClassifier(DecidingClassifier):
    """Logistic regression on the fewest markers that do about as well as up to ten.

    Markers join one at a time, each for what it adds to those before it, and a skewed one joins as
    its logarithm. Folds of the training rows repeat that selection, and decide where to stop.

    Parameters
    ----------
    positive, specificity, sensitivity, unlabeled, random_state
        As for `AutoClassifier`. Unlabeled rows are ignored.

    Attributes
    ----------
    predictor_ : Predictor
        The whole model as plain arrays. It holds no training row.
    summary_ : dict
        "markers" lists the indices of the chosen columns, in the order in which they joined.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = PanelClassifier(random_state=0).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.93
    True
    """

    def formula(self, names: Any = None, levels: Any = None, classes: Any = None) -> str:
        """Write the model out, so that it can be applied by hand.

        `names` lists the columns, `levels` maps a nominal column's name to its levels, and
        `classes` names the entries of `classes_`. By default they are those of the fit.
        """
        check_is_fitted(self)
        columns = self.columns_
        if names is None:
            names = [columns.name(j) for j in range(columns.n_features)]
        if levels is None:
            levels = {names[j]: values for j, values in columns.levels.items()}
        classes = self.classes_ if classes is None else classes
        labels = [str(label) for label in classes]
        return write_formula(self.predictor_, names, levels, labels, self._reference())

    def path_proba(self, X: Any) -> dict[int, np.ndarray]:
        """Give the probabilities of the formula with each number of markers."""
        check_is_fitted(self)
        X = encode_input(self, X, reset=False)
        log_shares = np.log(self.predictor_.rule.shares)
        return {
            size: replace(self.predictor_, members=[formula], intercept=start + log_shares).proba(X)
            for size, (formula, start) in enumerate(self.path_, start=1)
        }

    def _reference(self) -> int:
        """Give the class that the others are scored against: the first that is not positive."""
        first_is_positive = self.n_classes_ > 1 and self.classes_.tolist()[0] == self.positive
        return 1 if first_is_positive else 0

    def _learn(self, cohort: Cohort, rng: np.random.Generator) -> Learned:
        n_levels = self.columns_.n_levels
        marker_of = source_columns(n_levels)
        floors = choose_floors(cohort.X)
        scale, Z = fit_scaled(take_logs(cohort.X, floors))
        scored = scale.transform(take_logs(cohort.filled, floors))
        measured = 1 - cohort.gaps.mean(axis=0)
        sizes = np.arange(1, min(MAX_MARKERS, len(n_levels)) + 1)

        scores = np.full((len(sizes), len(Z), self.n_classes_), np.nan)
        for fold, weights in enumerate(cohort.weights):  # the last has all rows, and holds none out
            terms = order_terms(Z, cohort.y, weights, measured, _MAX_TERMS)
            used = _count_distinct(marker_of[terms]) <= sizes[:, None]
            penalties = np.where(used, 1 / len(np.unique(cohort.groups)), _LEFT_OUT)
            coef = logistic(Z[:, terms], cohort.y, weights[None], penalties)[:, 0]
            held = cohort.folds == fold
            scores[:, held] = logits(scored[held][:, terms], coef).transpose(1, 0, 2)

        calibration = calibrate(scores, cohort.y, cohort.groups)
        coef *= calibration.factors[:, None]
        coef[-1] += calibration.shifts
        coef -= coef[:, :, [self._reference()]]
        self.path_ = [
            _in_own_units(terms[kept], coef[:-1][kept, k], coef[-1, k], scale, floors)
            for k, kept in enumerate(used)
        ]
        best = _shortest_good_enough(calibration)
        formula, intercept = self.path_[best]
        self.summary_ = {"markers": list(dict.fromkeys(marker_of[formula.columns].tolist()))}
        return Learned([formula], intercept, calibration.apply(scores)[best])


def _count_distinct(values: np.ndarray) -> np.ndarray:
    """Count the distinct values up to each position."""
    return np.array([len(set(values[: i + 1])) for i in range(len(values))])


def _shortest_good_enough(calibration: Calibration) -> int:
    """Give the first candidate that trails the best by no more than chance or the tolerance."""
    best = calibration.losses[calibration.losses.sum(axis=1).argmin()]
    behind = calibration.losses - best
    standard_errors = behind.std(axis=1) * np.sqrt(len(best))
    allowed = np.maximum(_STANDARD_ERRORS * standard_errors, _TOLERANCE * best.sum())
    return int(np.argmax(behind.sum(axis=1) <= allowed))


def _in_own_units(
    terms: np.ndarray, slopes: np.ndarray, intercept: np.ndarray, scale: Scale, floors: np.ndarray
) -> tuple[Formula, np.ndarray]:
    """Undo the standardisation, and round the slopes as they are printed."""
    slopes = round_significant(slopes * scale.gain[terms, None], DIGITS)
    intercept = intercept - scale.mean[terms] @ slopes
    return Formula(terms, floors[terms], slopes), intercept
