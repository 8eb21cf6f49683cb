"""Hand an estimator what it may know of a data set, and nothing more."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

from biorepro._errors import InputError
from biorepro.data import UNLABELED, Dataset
from biorepro.evaluation.designs._splits import outside_test_set


def prepare_estimator(
    estimator: BaseEstimator, dataset: Dataset, *, seed: int, normal: str | None
) -> BaseEstimator:
    """Copy an estimator, and fill in the parameters that come from the study."""
    own = estimator.get_params(deep=False)
    if own.get("normal") is not None:
        raise InputError("`normal` belongs in the study file, and not among a method's parameters.")
    wanted: dict[str, Any] = {
        "unlabeled": UNLABELED,
        "views": own.get("views") or dataset.layout.views,
        "normal": None if normal is None else dataset.classes.index(normal),
    }
    params = {name: value for name, value in wanted.items() if name in own}
    for name, value in estimator.get_params().items():
        if name.split("__")[-1] == "random_state" and value is None:
            params[name] = seed
    return clone(estimator).set_params(**params)


def uses_unlabeled(estimator: BaseEstimator) -> bool:
    """Tell whether an estimator learns from rows whose label is -1."""
    ours = "unlabeled" in estimator.get_params(deep=False)
    return ours or type(estimator).__module__.startswith("sklearn.semi_supervised")


def fit_copy(estimator: BaseEstimator, X: Any, y: np.ndarray, units: np.ndarray) -> BaseEstimator:
    """Fit a fresh copy. One that validates inside itself gets the units, to do so by group."""
    extra = {"groups": units} if has_fit_parameter(estimator, "groups") else {}
    return clone(estimator).fit(X, y, **extra)


def class_probabilities(model: BaseEstimator, X: Any, n_classes: int) -> np.ndarray:
    """Give a column for every class, also for one that the training rows lacked."""
    if not hasattr(model, "predict_proba"):
        return np.full((len(X), n_classes), np.nan)
    proba = np.zeros((len(X), n_classes))
    proba[:, model.classes_] = model.predict_proba(X)
    return proba


def fit_final(
    estimator: BaseEstimator, dataset: Dataset, units: np.ndarray, *, seed: int, normal: str | None
) -> BaseEstimator:
    """Fit the model that predicts new samples, on all rows outside any fixed test set."""
    keep = np.ones(len(dataset.y), bool) if uses_unlabeled(estimator) else dataset.y != UNLABELED
    keep &= outside_test_set(dataset, units)
    estimator = prepare_estimator(estimator, dataset, seed=seed, normal=normal)
    return fit_copy(estimator, dataset.layout.frame(dataset.X[keep]), dataset.y[keep], units[keep])
