"""A logistic formula in the markers' own units."""

from dataclasses import dataclass

import numpy as np


def take_logs(X: np.ndarray, floors: np.ndarray) -> np.ndarray:
    """Take the logarithm of each column with a positive floor, raising lower values to it."""
    logged = floors > 0
    terms = X.copy()
    terms[:, logged] = np.log(np.maximum(X[:, logged], floors[logged]))
    return terms


@dataclass(frozen=True)
class Formula:
    """Scores that are a weighted sum of a few columns, or of their logarithms."""

    columns: np.ndarray  # (n_terms,)
    floors: np.ndarray  # (n_terms,): 0 for a column that counts as it is
    slopes: np.ndarray  # (n_terms, n_classes)

    def scores(self, X: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """Give each row a score for each class."""
        return take_logs(X[:, self.columns], self.floors) @ self.slopes
