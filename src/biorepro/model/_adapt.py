"""Fit a model of cells to another laboratory, from unlabeled cells of mixed types."""

from collections.abc import Callable

import numpy as np

from biorepro._errors import InputError
from biorepro.evaluation.novelty._clouds import balanced_moments
from biorepro.evaluation.novelty._envelope import Envelope

MIN_CELLS = 30
N_ROUNDS = 3
TELLING_COLUMNS = 15
MIN_VARIETY = 0.42  # of the training cells' spread; cells of one type reach about a third


def adaptation(
    envelope: Envelope, X: np.ndarray, proba: Callable[[np.ndarray], np.ndarray]
) -> Callable[[np.ndarray], np.ndarray]:
    """Give the map from a laboratory's measurements to those of the training data.

    Each column gets the training data's mean and spread. The two sets of cells hold the types in
    different shares, so each type is given the same weight in both, as far as `proba` can tell.
    """
    if envelope.moments is None or envelope.centres is None:
        raise InputError(
            "--adapt needs a model of cell images in format 2, with at least five labeled cells "
            "in a class. Leave it out, or fit the model again."
        )
    if len(X) < MIN_CELLS:
        raise InputError(
            f"--adapt needs at least {MIN_CELLS} whole cells of mixed types, and found {len(X)}."
        )
    mean, spread = envelope.moments
    telling = np.argsort(envelope.centres.var(axis=0))[-TELLING_COLUMNS:]
    if np.median((X.std(axis=0) / spread)[telling]) < MIN_VARIETY:
        raise InputError(
            "The cells given to --adapt look like one type, which the model would then split into "
            "all of its classes. Give it cells of mixed types, as from healthy donors."
        )

    def standardiser(types: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        own_mean, own_spread = balanced_moments(X, types)
        return lambda new: (new - own_mean) / own_spread * spread + mean

    adapt = standardiser(np.ones((len(X), 1)))
    for _ in range(N_ROUNDS):
        adapt = standardiser(proba(adapt(X)))
    return adapt
