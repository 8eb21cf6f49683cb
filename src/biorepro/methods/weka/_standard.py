"""Classifiers on which scikit-learn agrees with Weka, behind Weka's standard preparation."""

import warnings
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.linalg import LinAlgWarning
from scipy.special import expit, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval
lazy from sklearn import ensemble
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.naive_bayes import ComplementNB, MultinomialNB
lazy from sklearn.neural_network import MLPClassifier

from biorepro.methods.core._base import ColumnClassifier, WeightedClassifier
from biorepro.methods.core._columns import Preparation
from biorepro.methods.core._scaling import RowSpace, Standardiser

_COUNT = Interval(Integral, 1, None, closed="left")
_POSITIVE = Interval(Real, 0, None, closed="neither")
_NEWTON_SLOPES = 400  # Newton's method takes few steps, but each costs the cube of the slopes


class _Prepared(ColumnClassifier):
    """Prepares the columns, then leaves the rest to the estimator that `_train` returns."""

    def _train(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Any:
        raise NotImplementedError

    def _inputs(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self.preparation_ = Preparation.fit(X, self.columns_.n_levels, weights)
        self.model_ = self._train(self.preparation_.transform(X), y, weights)

    def _proba(self, X: np.ndarray) -> np.ndarray:
        return self.model_.predict_proba(self._inputs(self.preparation_.transform(X)))


class LogisticClassifier(WeightedClassifier):
    """Multinomial logistic regression on standardised columns, as Weka's Logistic.

    Parameters
    ----------
    ridge : float, default=1e-8
        The penalty on the squared slopes. Weka's default is next to none, so on separable data
        the probabilities are extreme and depend on the optimiser.

    Examples
    --------
    >>> model = LogisticClassifier().fit([[0], [0], [0], [1], [1], [1]], list("aababb"))
    >>> model.predict_proba([[0]]).round(3).tolist()
    [[0.667, 0.333]]
    """

    _parameter_constraints = {"ridge": [_POSITIVE]}

    def __init__(self, *, ridge: float = 1e-8) -> None:
        self.ridge = ridge

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self.preparation_ = Preparation.fit(X, self.columns_.n_levels, weights)
        space, Z = RowSpace.fit_transform(self.preparation_.transform(X), weights)
        solver = "newton-cholesky" if Z.shape[1] * self.n_classes_ <= _NEWTON_SLOPES else "lbfgs"
        model = LogisticRegression(C=0.5 / self.ridge, solver=solver, tol=1e-7, max_iter=1000)
        _fit_quietly(model, Z, y, weights)
        self.standardiser_ = space.standardiser
        self.slopes_, self.intercept_ = space.to_columns(model.coef_.T), model.intercept_

    def _proba(self, X: np.ndarray) -> np.ndarray:
        Z = self.standardiser_.transform(self.preparation_.transform(X))
        scores = Z @ self.slopes_ + self.intercept_
        if self.n_classes_ == 2:
            return np.column_stack([1 - expit(scores), expit(scores)])
        return softmax(scores, axis=1)


class _CountingNB(WeightedClassifier):
    """Naive Bayes that reads each value as a count."""

    _parameter_constraints = {"alpha": [_POSITIVE]}

    def __init__(self, *, alpha: float = 1.0) -> None:
        self.alpha = alpha

    def _train(self, counts: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[Any, Any]:
        """Give the slopes and the intercepts of the classes' scores."""
        raise NotImplementedError

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self.preparation_ = Preparation.fit(X, self.columns_.n_levels, weights)
        self.slopes_, self.intercept_ = self._train(self._counts(X), y, weights)

    def _counts(self, X: np.ndarray) -> np.ndarray:
        return np.maximum(self.preparation_.transform(X), 0)

    def _proba(self, X: np.ndarray) -> np.ndarray:
        return softmax(self._counts(X) @ self.slopes_ + self.intercept_, axis=1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # the checks' data is not counts
        return tags


class MultinomialNBClassifier(_CountingNB):
    """Multinomial naive Bayes with add-one class priors. Negative values count as zero.

    Parameters
    ----------
    alpha : float, default=1.0
        Added to each column's total in each class.

    Examples
    --------
    >>> MultinomialNBClassifier().fit([[5, -1], [0, 4]], ["a", "b"]).predict([[3, 1]]).tolist()
    ['a']
    """

    def _train(self, counts: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[Any, Any]:
        sizes = np.bincount(y, weights) + 1
        model = MultinomialNB(alpha=self.alpha).fit(counts, y, weights)
        return model.feature_log_prob_.T, np.log(sizes / sizes.sum())


class ComplementNBClassifier(_CountingNB):
    """Complement naive Bayes (Rennie et al. 2003). Negative values count as zero.

    Parameters
    ----------
    alpha : float, default=1.0
        Added to each column's total outside each class.

    Examples
    --------
    >>> ComplementNBClassifier().fit([[5, -1], [0, 4]], ["a", "b"]).predict([[3, 1]]).tolist()
    ['a']
    """

    def _train(self, counts: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[Any, Any]:
        model = ComplementNB(alpha=self.alpha).fit(counts, y, weights)
        return model.feature_log_prob_.T, np.zeros(self.n_classes_)


class RandomForestClassifier(_Prepared):
    """A forest with Weka's settings: entropy splits, each among log2(n_features) + 1 columns.

    Parameters
    ----------
    n_estimators : int, default=100
    random_state : int, RandomState or None, default=None

    Examples
    --------
    >>> forest = RandomForestClassifier(random_state=0).fit([[1], [2], [8], [9]], list("aabb"))
    >>> forest.predict([[0], [10]]).tolist()
    ['a', 'b']
    """

    _parameter_constraints = {"n_estimators": [_COUNT], "random_state": ["random_state"]}

    def __init__(self, *, n_estimators: int = 100, random_state: Any = None) -> None:
        self.n_estimators = n_estimators
        self.random_state = random_state

    def _train(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Any:
        # scikit-learn's trees cannot split a column in tiny units, such as moles.
        self.standardiser_, Z = Standardiser.fit_transform(X, weights)
        return ensemble.RandomForestClassifier(
            self.n_estimators,
            criterion="entropy",
            max_features=X.shape[1].bit_length(),
            random_state=self.random_state,
        ).fit(Z, y)

    def _inputs(self, X: np.ndarray) -> np.ndarray:
        return self.standardiser_.transform(X)


class MultilayerPerceptronClassifier(_Prepared):
    """A network with one hidden layer of sigmoid units, on standardised columns.

    Parameters
    ----------
    n_hidden : int, optional
        By default Weka's (n_features + n_classes) / 2, kept between 2 and 32. On a spectrum
        Weka's own figure would take gigabytes.
    alpha : float, default=0.1
        The penalty on the squared weights.
    max_iter : int, default=200
    random_state : int, RandomState or None, default=None

    Notes
    -----
    Weka trains row by row with momentum and no penalty. This trains by L-BFGS.

    Examples
    --------
    >>> X, y = [[1], [2], [8], [9]] * 5, list("aabb") * 5
    >>> MultilayerPerceptronClassifier(random_state=0).fit(X, y).predict([[0], [10]]).tolist()
    ['a', 'b']
    """

    keeps_rows = True  # those of a wide table, in `space_`
    _parameter_constraints = {
        "n_hidden": [_COUNT, None],
        "alpha": [Interval(Real, 0, None, closed="left")],
        "max_iter": [_COUNT],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        *,
        n_hidden: int | None = None,
        alpha: float = 0.1,
        max_iter: int = 200,
        random_state: Any = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.alpha = alpha
        self.max_iter = max_iter
        self.random_state = random_state

    def _train(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Any:
        self.space_, Z = RowSpace.fit_transform(X, weights)
        # Keep unit variance per input, or a wide table would saturate the first weights.
        self.gain_ = (Z.shape[1] / X.shape[1]) ** 0.5
        model = MLPClassifier(
            (self.n_hidden or int(np.clip((X.shape[1] + self.n_classes_) // 2, 2, 32)),),
            activation="logistic",
            solver="lbfgs",
            alpha=self.alpha,
            max_iter=self.max_iter,
            random_state=self.random_state,
        )
        _fit_quietly(model, Z * self.gain_, y, weights)
        self.n_iter_ = model.n_iter_
        return model

    def _inputs(self, X: np.ndarray) -> np.ndarray:
        return self.space_.transform(X) * self.gain_


def _fit_quietly(model: Any, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
    # With so little penalty, separable data has no optimum to reach: the budget ends the fit.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("ignore", LinAlgWarning)
        model.fit(X, y, sample_weight=weights)
