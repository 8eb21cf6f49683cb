"""What the classifiers that print as rules have in common."""

import numpy as np
from sklearn.utils.validation import check_is_fitted

from biorepro.methods.core._base import WeightedClassifier


class RuleClassifier(WeightedClassifier):
    """A classifier that a person can read. A subclass writes `_lines`."""

    def _lines(self) -> list[str]:
        raise NotImplementedError

    def to_text(self) -> str:
        """Write the fitted model with the names of its columns, levels and classes.

        An outcome such as `benign (40/3)` covers 40 training rows, 3 of them wrongly.
        """
        check_is_fitted(self)
        if self.n_classes_ == 1:
            return f"always: {self.classes_[self.present_[0]]}"
        return "\n".join(self._lines())

    def _outcome(self, proba: np.ndarray, counts: np.ndarray) -> str:
        best = proba.argmax()
        sizes = [f"{round(size, 2):.10g}" for size in (counts.sum(), counts.sum() - counts[best])]
        return f"{self.classes_[self.present_[best]]} ({'/'.join(sizes).removesuffix('/0')})"

    def _two_sides(self, j: int, threshold: float) -> list[str]:
        return [f"{self.columns_.name(j)} {sign} {threshold:.10g}" for sign in ("<=", ">")]

    def _each_level(self, j: int) -> list[str]:
        return [f"{self.columns_.name(j)} = {level}" for level in self.columns_.levels[j]]


class OneColumnClassifier(RuleClassifier):
    """A rule on the column `feature_`, with a few branches and a last one for gaps.

    A subclass writes `_conditions`, `_branch` for known values, and a `_fit` that sets `counts_`
    and `proba_`, with a row for each branch.
    """

    feature_: int
    counts_: np.ndarray
    proba_: np.ndarray

    def _conditions(self) -> list[str]:
        raise NotImplementedError

    def _branch(self, values: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _branches(self, X: np.ndarray) -> np.ndarray:
        values = X[:, self.feature_]
        return np.where(np.isnan(values), -1, self._branch(values)).astype(np.intp)

    def _count(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        counts = np.zeros((len(self._conditions()) + 1, self.n_classes_))
        np.add.at(counts, (self._branches(X), y), weights)
        return counts

    def _proba(self, X: np.ndarray) -> np.ndarray:
        return self.proba_[self._branches(X)]

    def _lines(self) -> list[str]:
        conditions = [*self._conditions(), f"{self.columns_.name(self.feature_)} is missing"]
        outcomes = map(self._outcome, self.proba_, self.counts_, strict=True)
        return [f"{test}: {outcome}" for test, outcome in zip(conditions, outcomes, strict=True)]
