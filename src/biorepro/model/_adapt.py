"""Fit a model of cells to another laboratory, from unlabeled cells of mixed types."""

from collections.abc import Callable

import numpy as np

from biorepro._errors import InputError
from biorepro.evaluation.novelty._envelope import Envelope

MIN_CELLS = 30


def adaptation(envelope: Envelope, X: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Give the map from a laboratory's measurements to those of the training data."""
    if envelope.centres is None or envelope.whiteners is None:
        raise InputError(
            "--adapt needs a model of cell images in format 2, with at least five labeled cells "
            "in a class. Leave it out, or fit the model again."
        )
    X = X[~np.isnan(X).any(axis=1)]
    if len(X) < MIN_CELLS:
        raise InputError(
            f"--adapt needs at least {MIN_CELLS} cells of mixed types, and found {len(X)}."
        )
    within = np.square(np.linalg.inv(envelope.whiteners)).sum(axis=1).mean(axis=0)
    spread = np.sqrt(within + envelope.centres.var(axis=0))
    scale = spread / np.where(X.std(axis=0) > 0, X.std(axis=0), spread)
    offset = envelope.centres.mean(axis=0) - scale * X.mean(axis=0)
    return lambda new: new * scale + offset
