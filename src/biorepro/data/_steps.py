"""The part of making features that learns from samples, and so is fitted in each fold."""

from typing import Any, Protocol

import numpy as np

from biorepro.data._dataset import Layout


class Step(Protocol):
    """Turns rows in a data set's columns into the rows that estimators take."""

    @property
    def layout(self) -> Layout:
        """What the columns of `transform` mean."""

    @property
    def state(self) -> dict[str, Any]:
        """JSON values and arrays, from which `load_step` builds it again. No sample's row."""

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Give the features of each row, which do not depend on the other rows."""

    def doubts(self, X: np.ndarray) -> dict[int, str]:
        """Say, for each row whose features cannot be trusted, why."""


def fit_step(layout: Layout, X: np.ndarray) -> Step | None:
    """Fit a layout's step to training rows, or give None if it has none. No label is used."""
    return None


def load_step(layout: Layout, state: dict[str, Any]) -> Step:
    """Build a step again from its `state` and the layout that it was fitted with."""
    raise ValueError("This layout has no step.")
