"""Weka's Bayesian network, at its default settings."""

from numbers import Real

import numpy as np
from scipy.special import softmax
from sklearn.utils._param_validation import Interval

from biorepro.methods.core._base import WeightedClassifier
from biorepro.methods.weka._level_table import LevelTable
from biorepro.methods.weka.trees._discretise import Bins


class BayesNetClassifier(WeightedClassifier):
    """Naive Bayes on discretised columns, which is what Weka's BayesNet builds by default.

    Numeric columns are cut by minimum description length, and a gap takes the commonest bin.

    Parameters
    ----------
    alpha : float, default=0.5
        Added to every count, those of the classes included.

    Notes
    -----
    Weka's default allows each column one parent, the class. No larger network is searched for.

    Examples
    --------
    >>> X, y = np.arange(20).reshape(-1, 1), ["low"] * 10 + ["high"] * 10
    >>> BayesNetClassifier().fit(X, y).predict([[3], [15]]).tolist()
    ['low', 'high']
    """

    _parameter_constraints = {"alpha": [Interval(Real, 0, None, closed="neither")]}

    def __init__(self, *, alpha: float = 0.5) -> None:
        self.alpha = alpha

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self.bins_ = Bins.fit(X, y, weights, self.columns_.n_levels, count_candidates=False)
        self.class_counts_ = np.bincount(y, weights)
        n_bins = self.bins_.n_bins[self.bins_.n_bins > 1]
        self.table_ = LevelTable.fit(
            self._codes(X), y, weights, n_bins, prior=self.alpha, fill_gaps=True
        )

    def _codes(self, X: np.ndarray) -> np.ndarray:
        return self.bins_.transform(X).compress(self.bins_.n_bins > 1, axis=1)

    def _proba(self, X: np.ndarray) -> np.ndarray:
        log_prior = np.log(self.class_counts_ + self.alpha)
        return softmax(log_prior + self.table_.log_likelihood(self._codes(X)), axis=1)
