"""Freund and Schapire's voted perceptron."""

from numbers import Integral
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils._param_validation import Interval

from biorepro.methods.core._base import ColumnClassifier
from biorepro.methods.core._columns import Preparation

_BLOCK_ROWS = 256  # each meets thousands of perceptrons, so this bounds the memory


class VotedPerceptronClassifier(ColumnClassifier):
    """Let every state of a one-pass perceptron vote, by the number of rows that it survived.

    As in Weka, columns are not scaled, and probabilities are nearly always 0 or 1.

    Parameters
    ----------
    max_mistakes : int, default=10000
        Training stops after this many.
    shuffle : bool, default=True
    random_state : int, RandomState or None, default=None
        Seeds the order of the rows.

    Notes
    -----
    Weka takes two classes only. With more, each class gets a perceptron against the rest.

    References
    ----------
    Freund and Schapire (1999), Large margin classification using the perceptron algorithm.

    Examples
    --------
    >>> X, y = [[-2], [-1], [1], [2]] * 5, list("aabb") * 5
    >>> VotedPerceptronClassifier(random_state=0).fit(X, y).predict([[-3], [3]]).tolist()
    ['a', 'b']
    """

    keeps_rows = True  # one perceptron differs from the next by a row
    _parameter_constraints = {
        "max_mistakes": [Interval(Integral, 1, None, closed="left")],
        "shuffle": ["boolean"],
        "random_state": ["random_state"],
    }

    def __init__(
        self, *, max_mistakes: int = 10_000, shuffle: bool = True, random_state: Any = None
    ) -> None:
        self.max_mistakes = max_mistakes
        self.shuffle = shuffle
        self.random_state = random_state

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self.preparation_ = Preparation.fit(X, self.columns_.n_levels)
        X, order = self.preparation_.transform(X), np.arange(len(y))
        if self.shuffle:
            check_random_state(self.random_state).shuffle(order)
        positives = [1] if self.n_classes_ == 2 else range(self.n_classes_)
        self.machines_ = {c: self._train(X, y == c, order) for c in positives}

    def _train(self, X: np.ndarray, positive: np.ndarray, order: np.ndarray) -> list[np.ndarray]:
        slopes, intercepts, counts = [np.zeros(X.shape[1])], [0], [0]
        for row in order:
            if (X[row] @ slopes[-1] + intercepts[-1] >= 0) != positive[row]:
                sign = 1 if positive[row] else -1
                slopes.append(slopes[-1] + sign * X[row])
                intercepts.append(intercepts[-1] + sign)
                counts.append(0)
            counts[-1] += 1
            if len(counts) > self.max_mistakes:
                break
        return [np.array(slopes), np.array(intercepts), np.array(counts)]

    def _proba(self, X: np.ndarray) -> np.ndarray:
        X, votes = self.preparation_.transform(X), np.zeros((len(X), self.n_classes_))
        for c, (slopes, intercepts, counts) in self.machines_.items():
            for rows in gen_batches(len(X), _BLOCK_ROWS):
                votes[rows, c] = np.where(X[rows] @ slopes.T + intercepts >= 0, 1.0, -1.0) @ counts
        return softmax(votes, axis=1)
