from dataclasses import replace

import numpy as np
import pytest

from biorepro.data import Dataset, Layout
from biorepro.evaluation import (
    Design,
    Finished,
    Outcome,
    Plan,
    Setting,
    Study,
    Trials,
    evaluate,
)


@pytest.fixture(scope="session")
def make_dataset():
    def make(X, y, **rest):
        X, y = np.asarray(X, dtype=float), np.asarray(y)
        layout = Layout(
            features=[f"x{j}" for j in range(X.shape[1])], levels=rest.pop("levels", {})
        )
        return Dataset(
            kind="table",
            X=X,
            y=y,
            classes=[f"c{k}" for k in range(y.max() + 1)],
            names=[f"s{i}" for i in range(len(y))],
            layout=layout,
            **rest,
        )

    return make


@pytest.fixture(scope="session")
def run():
    """Evaluate one estimator in five folds, with the extra fits of a study's leading method."""

    def run(data, estimator, study=None, **plan):
        plan = Plan(**{"design": Design("kfold", 5, 1), "seed": 0, "examine": True} | plan)
        (outcome,) = Trials(data).run([estimator], plan)
        if isinstance(outcome, Exception):
            raise outcome
        outcome = Outcome.from_bytes(outcome.to_bytes())
        finished = Finished(Setting(protocol="strict", method="tried"), [outcome])
        return evaluate(study or Study(), data, [finished])

    return run


@pytest.fixture(scope="session")
def given(make_dataset):
    """Evaluate given probabilities, or risks of the second class, as a frozen model's."""

    def given(y, proba, study=None, **rest):
        y, proba = np.asarray(y), np.asarray(proba, dtype=float)
        proba = proba if proba.ndim == 2 else np.column_stack([1 - proba, proba])
        X = np.random.default_rng(0).normal(size=(len(y), 1))
        data = make_dataset(X, y, test=[True] * len(y), **rest)
        data = replace(data, classes=[f"c{k}" for k in range(proba.shape[1])])
        outcome = Outcome.of_cohort(y, proba, proba.argmax(axis=1))
        finished = Finished(Setting(protocol="strict", method="frozen"), [outcome])
        return evaluate(study or Study(positive="c1"), data, [finished])

    return given
