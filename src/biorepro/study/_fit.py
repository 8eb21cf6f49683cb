"""Build estimators from their configuration, and fit them: in trials, and as a final model."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import PurePath
from typing import Any

lazy from threadpoolctl import threadpool_limits

from biorepro import evaluation
from biorepro._digests import NUMERIC, versions
from biorepro._errors import InputError
from biorepro.data import Dataset
from biorepro.evaluation import Outcome, Plan, outside_test_set
from biorepro.study._config import PATH_KEYS, SHARES, SHEET_KEYS, StudyConfig
from biorepro.study._table import Order
lazy from biorepro.model import ColumnValues, Model, Origin

type Build = Callable[[dict[str, Any]], Any]

MAX_ERROR_LENGTH = 300


def build_bundled(config: Any) -> Any:
    """Build one of biorepro's own estimators, with any that are nested in it."""
    if not (isinstance(config, dict) and "_target_" in config):
        return config
    module, _, name = config["_target_"].rpartition(".")
    parameters = {key: build_bundled(value) for key, value in config.items() if key != "_target_"}
    return getattr(import_module(module), name)(**parameters)


def run_trials(
    trials: evaluation.Trials,
    configs: list[dict[str, Any]],
    plan: Plan,
    build: Build,
    n_threads: int,
) -> list[Outcome | str]:
    """Give each estimator's held-out predictions under one plan, or else what stopped it."""
    results: dict[int, Outcome | Exception] = {}
    built = {}
    for index, config in enumerate(configs):
        try:
            built[index] = build(config)
        except InputError as error:
            results[index] = error
    with _repeatably():
        outcomes = trials.run(list(built.values()), plan, n_threads=n_threads)
    results |= zip(built, outcomes, strict=True)
    ordered = [results[index] for index in range(len(configs))]
    return [item if isinstance(item, Outcome) else error_text(item) for item in ordered]


def error_text(error: BaseException) -> str:
    """Put a method's error into one line for the report."""
    text = " ".join(str(error).split())[:MAX_ERROR_LENGTH]
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"


def fit_final(dataset: Dataset, order: Order, build: Build) -> tuple[Any, Any]:
    """Fit a setting on all samples outside any fixed test set. Gives the step and the estimator."""
    estimator = build(order.setting.estimator)
    with _repeatably():
        try:
            return evaluation.fit_final(
                estimator, dataset, replace(order.plans[0], labeled_ratio=None)
            )
        except ValueError as error:
            raise InputError(f"The final model cannot be fitted: {error}") from error


def fit_model(study: StudyConfig, dataset: Dataset, order: Order, build: Build) -> Model:
    """Fit the model that predicts new samples."""
    step, estimator = fit_final(dataset, order, build)
    described = (
        replace(dataset, X=step.transform(dataset.X), layout=step.layout) if step else dataset
    )
    units = evaluation.find_units(dataset)
    trained = outside_test_set(dataset, units)
    setting = order.setting
    origin = Origin(
        study=study.name,
        simulated=study.simulated,
        method=setting.method,
        base=setting.base,
        title=setting.title,
        description=setting.description,
        positive=study.positive,
        positive_by=study.positive_by,
        **{key: getattr(study, key) for key in SHARES},
        class_counts=replace(dataset, y=dataset.y[trained]).class_counts,
        seed=setting.seed,
        versions=versions("biorepro", *NUMERIC),
        data_hash=dataset.digest(),
        values_hash=dataset.values_digest(),
    )
    with _repeatably():
        return Model(
            classes=dataset.classes,
            layout=dataset.layout,
            step_state=step.state if step else None,
            fitted=getattr(estimator, "predictor_", estimator),
            envelope=evaluation.Envelope.fit(described, units),
            values=ColumnValues.fit(described.X[trained], dataset.y[trained], described.layout),
            data=_without_folders(study.data),
            origin=origin,
        )


def _without_folders(block: dict[str, Any]) -> dict[str, Any]:
    """A model travels, and the folders of the computer that made it do not."""
    names = {key: PurePath(block[key]).name for key in PATH_KEYS + SHEET_KEYS if block.get(key)}
    return block | names | {"label_sheets": []}


@contextmanager
def _repeatably() -> Iterator[None]:
    """Give each fit one thread, so that sums are taken in the same order whatever the machine."""
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        yield
