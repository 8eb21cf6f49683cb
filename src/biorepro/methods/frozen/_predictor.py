"""From encoded rows to probabilities, and from probabilities to a decision."""

from dataclasses import dataclass

import numpy as np

from biorepro.methods.frozen._forest import Forest
from biorepro.methods.frozen._formula import Formula
from biorepro.methods.frozen._smooth import Kernel, Linear

_BATCH_ROWS = 256  # bounds the memory of a prediction


def expand_levels(X: np.ndarray, n_levels: np.ndarray) -> np.ndarray:
    """Put a one-hot block in the place of each column that has more than two levels."""
    wide = n_levels > 2
    if not wide.any():
        return X
    widths = np.where(wide, n_levels, 1)
    starts = np.cumsum(widths) - widths
    expanded = np.zeros((len(X), widths.sum()))
    expanded[:, starts[~wide]] = X[:, ~wide]
    np.put_along_axis(expanded, starts[wide] + X[:, wide].astype(np.intp), 1.0, axis=1)
    return expanded


def source_columns(n_levels: np.ndarray) -> np.ndarray:
    """Give the column that each one of `expand_levels` comes from."""
    return np.repeat(np.arange(len(n_levels)), np.where(n_levels > 2, n_levels, 1))


def fill_gaps(
    X: np.ndarray, typical: np.ndarray, n_levels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give the expanded rows with typical values in their gaps, and a mask of those."""
    gaps = np.isnan(X)
    filled = expand_levels(np.where(gaps, typical, X), n_levels)
    return filled, gaps.take(source_columns(n_levels), axis=1)


def log_softmax(scores: np.ndarray, axis: int = -1) -> np.ndarray:
    """Turn scores into log probabilities."""
    scores = scores - scores.max(axis=axis, keepdims=True)
    return scores - np.log(np.exp(scores).sum(axis=axis, keepdims=True))


@dataclass(frozen=True)
class Rule:
    """Answers the class whose probability is largest relative to its share in training.

    With a `cutoff`, it answers `positive` where that class's probability is above it, and chooses
    among the other classes elsewhere.

    Examples
    --------
    >>> proba, shares = np.array([[0.95, 0.05], [0.8, 0.2]]), np.array([0.9, 0.1])
    >>> Rule(shares).decide(proba), Rule(shares, positive=1, cutoff=0.3).decide(proba)
    (array([0, 1]), array([0, 0]))
    """

    shares: np.ndarray
    positive: int | None = None
    cutoff: float | None = None

    def decide(self, proba: np.ndarray) -> np.ndarray:
        """Give each row's class, as a column of `proba`."""
        lift = proba / self.shares
        if self.cutoff is not None:
            lift[:, self.positive] = np.where(proba[:, self.positive] > self.cutoff, np.inf, -1)
        return lift.argmax(axis=1)


@dataclass(frozen=True)
class Predictor:
    """A fitted `auto` or `panel`: the softmax of its members' summed scores, and a decision rule.

    It reads an encoded matrix, in which a nominal column holds the index of its level and NaN is a
    gap. The members see that matrix with its gaps filled and its levels expanded, and a mask of
    the gaps. Curved members average over what a gap might hold: at one fixed value they could by
    chance single out the rows that lack a test.
    """

    typical: np.ndarray  # each column's median or mode, which fills its gaps
    n_levels: np.ndarray  # of each column; 0 means numeric
    members: list[Linear | Kernel | Forest | Formula]
    intercept: np.ndarray  # (n_classes,)
    rule: Rule

    def proba(self, X: np.ndarray) -> np.ndarray:
        """Give each row's class probabilities."""
        scores = np.tile(self.intercept, (len(X), 1))
        for start in range(0, len(X), _BATCH_ROWS):
            batch = slice(start, start + _BATCH_ROWS)
            filled, gaps = fill_gaps(X[batch], self.typical, self.n_levels)
            for member in self.members:
                scores[batch] += member.scores(filled, gaps)
        return np.exp(log_softmax(scores))

    def decide(self, proba: np.ndarray) -> np.ndarray:
        """Give each row's class, as a column of `proba`."""
        return self.rule.decide(proba)
