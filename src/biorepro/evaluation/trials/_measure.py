"""A data set's features as a final model sees them, after any step that is fitted to samples."""

from dataclasses import replace

import numpy as np

from biorepro.data import Dataset
from biorepro.data._steps import Step, fit_step
from biorepro.evaluation.designs._splits import outside_test_set


def measure(dataset: Dataset, units: np.ndarray) -> tuple[Step | None, Dataset]:
    """Fit the layout's step outside any test set, and give it with the data that it makes.

    No score rests on this: each fold fits a step of its own.
    """
    outside = outside_test_set(dataset, units)
    if not outside.any():
        return None, dataset
    step = fit_step(dataset.layout, dataset.X if outside.all() else dataset.X[outside])
    if step is None:
        return None, dataset
    return step, replace(dataset, X=step.transform(dataset.X), layout=step.layout)
