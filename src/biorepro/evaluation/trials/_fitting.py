"""Hand an estimator what it may know of a data set, and nothing more."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from biorepro._errors import InputError
from biorepro.data import UNLABELED, Dataset
from biorepro.data._steps import Step
from biorepro.evaluation._study import Plan
from biorepro.evaluation.designs._splits import outside_test_set
from biorepro.evaluation.designs._units import find_units
from biorepro.evaluation.trials._matrices import Matrices
from biorepro.evaluation.trials._measure import measure
from biorepro.methods import final_step, fit_with, uses_unlabeled


def prepare_estimator(estimator: BaseEstimator, dataset: Dataset, plan: Plan) -> BaseEstimator:
    """Copy an estimator, and fill in the parameters that come from the study."""
    estimator = clone(estimator)
    classifier = final_step(estimator)
    own = classifier.get_params(deep=False)
    if own.get("normal") is not None:
        raise InputError("`normal` belongs in the study file, and not among a method's parameters.")
    wanted: dict[str, Any] = {
        "unlabeled": UNLABELED,
        "normal": None if plan.normal is None else dataset.classes.index(plan.normal),
    }
    if classifier is estimator:  # an earlier step could move the columns
        wanted["views"] = own.get("views") or dataset.layout.views
    # Some of scikit-learn's estimators have a `positive` that means something else.
    if plan.positive is not None and "specificity" in own:
        wanted["positive"] = dataset.classes.index(plan.positive)
        wanted |= {"specificity": plan.specificity, "sensitivity": plan.sensitivity}
    classifier.set_params(**{name: value for name, value in wanted.items() if name in own})
    seeds = {
        name: plan.seed
        for name, value in estimator.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    }
    return estimator.set_params(**seeds)


def fit_final(
    estimator: BaseEstimator, dataset: Dataset, plan: Plan
) -> tuple[Step | None, BaseEstimator]:
    """Fit the step and the model that predict new samples, on all rows outside any test set."""
    units = find_units(dataset)
    step, measured = measure(dataset, units)
    rows = outside_test_set(dataset, units)
    if not uses_unlabeled(estimator):
        rows &= dataset.y != UNLABELED
    X = Matrices(measured.X, measured.layout).take(np.flatnonzero(rows))
    estimator = prepare_estimator(estimator, dataset, plan)
    return step, fit_with(estimator, X, dataset.y[rows], units[rows])
