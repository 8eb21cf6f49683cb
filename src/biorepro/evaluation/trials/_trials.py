"""Run estimators over the folds of a plan."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from sklearn.base import BaseEstimator

from biorepro._workers import map_in_threads
from biorepro.data import Dataset, Layout
from biorepro.evaluation._study import Plan
from biorepro.evaluation.designs._splits import (
    batch_folds,
    fit_design,
    make_folds,
    permute_labels,
)
from biorepro.evaluation.designs._units import find_units
from biorepro.evaluation.trials._fitting import prepare_estimator
from biorepro.evaluation.trials._fold import Fitted, Split
from biorepro.evaluation.trials._matrices import Matrices
from biorepro.evaluation.trials._measure import measure
from biorepro.evaluation.trials._outcome import Log, Outcome
from biorepro.evaluation.trials._oversampled import score_oversampled
from biorepro.evaluation.trials._reliance import measure_reliance
from biorepro.evaluation.trials._separation import separate
from biorepro.methods import Encoded, class_probabilities, shared_fits

RELIANCE_ROWS = 600  # about as many held-out rows measure what a model relies on
MIN_THREADED_CELLS = 100_000  # a smaller fit is mostly Python, which runs in one thread at a time
MAX_CELLS_AT_ONCE = 16_000_000  # over all threads: a fit holds about ten copies of its rows

type Task = Callable[[BaseEstimator], Log]  # the work of one fold


class Trials:
    """Runs trials on one data set, and keeps what they can all share."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self._matrices = Matrices(dataset.X, dataset.layout)

    @cached_property
    def units(self) -> np.ndarray:
        """The independent unit of each sample."""
        return find_units(self.dataset)

    def run(
        self, estimators: Sequence[BaseEstimator], plan: Plan, *, n_threads: int = 1
    ) -> list[Outcome | Exception]:
        """Give each estimator's held-out predictions, or the error that stopped it.

        `n_threads` is the most folds that are fitted at once. It never changes a result.
        """
        data = self.dataset
        units = self.units if plan.grouped else np.arange(len(data.y))
        plan = replace(
            plan,
            design=fit_design(data, units, plan.design),
            examine=plan.examine and not plan.permutation,
        )
        running: dict[int, BaseEstimator] = {}
        logs = [Log() for _ in estimators]
        for index, estimator in enumerate(estimators):
            try:
                running[index] = prepare_estimator(estimator, data, plan)
            except Exception as error:
                logs[index].error = error

        def attempt(task: Task) -> dict[int, Log]:
            with shared_fits():
                return {i: _attempt(task, running[i]) for i in running if not logs[i].error}

        n_threads = min(n_threads, self._useful_threads(estimators))
        for found in map_in_threads(attempt, self._tasks(units, plan), n_threads):
            for index, log in found.items():
                logs[index].extend(log)
        return [log.error or log.outcome(plan) for log in logs]

    def _useful_threads(self, estimators: Sequence[BaseEstimator]) -> int:
        n_cells = self.dataset.X.size
        if n_cells < MIN_THREADED_CELLS:
            return 1
        if not all(getattr(estimator, "fits_in_threads", False) for estimator in estimators):
            return 1
        return max(MAX_CELLS_AT_ONCE // n_cells, 1)

    def _tasks(self, units: np.ndarray, plan: Plan) -> Iterator[Task]:
        data, y = self.dataset, self.dataset.y
        if plan.permutation:
            y = permute_labels(y, units, np.random.default_rng([plan.seed, plan.permutation]))
        if plan.oversample_first:
            yield partial(self._score_oversampled, y, plan)
            return
        for number, fold in enumerate(make_folds(y, units, plan, data.test)):
            split = Split(self._matrices, y, units, len(data.classes), fold, number)
            yield partial(self._score_fold, split, plan)
        if plan.examine:
            for part, key, split in self._extra_splits(units, plan):
                yield partial(self._score_extra, part, key, split)

    def _score_fold(self, split: Split, plan: Plan, estimator: BaseEstimator) -> Log:
        examined, log = plan.examine and split.fold.repeat == 0, Log()
        fitted = split.fit(estimator, on_gram=not examined)
        log.add("tasks", {"overall": fitted.predict()} | fitted.stages())
        log.add("by_size", fitted.by_size())
        summary = fitted.summary()
        for key, value in summary.items():
            if isinstance(value, list):
                summary[key] = self._shared_columns(split, np.array(value, dtype=int)).tolist()
        log.summaries.append(summary)
        if examined and hasattr(fitted.model, "predict_proba"):
            log.reliance.append(self._reliance(fitted, plan))
        return log

    def _score_oversampled(self, y: np.ndarray, plan: Plan, estimator: BaseEstimator) -> Log:
        matrices, log = Matrices(self._measured.X, self._measured.layout), Log()
        for task, scored, summary in score_oversampled(estimator, matrices, y, plan):
            log.add("tasks", {task: scored})
            log.summaries.append(summary)
        return log

    def _score_extra(self, part: str, key: str, split: Split, estimator: BaseEstimator) -> Log:
        log = Log()
        log.add(part, {key: split.fit(estimator, on_gram=False).predict()})
        return log

    def _extra_splits(self, units: np.ndarray, plan: Plan) -> Iterator[tuple[str, str, Split]]:
        """Give the folds without each batch, and the first repeat's without any giveaway."""
        data, n_classes = self.dataset, len(self.dataset.classes)
        for column in data.batches:
            for number, fold in enumerate(batch_folds(data, units, column, plan)):
                split = Split(self._matrices, data.y, units, n_classes, fold, number)
                yield "left_out", column, split
        if rest := self._without_giveaways(units):
            once = replace(plan, design=replace(plan.design, n_repeats=1))
            for number, fold in enumerate(make_folds(data.y, units, once, data.test)):
                yield "without", "overall", Split(rest, data.y, units, n_classes, fold, number)

    def _without_giveaways(self, units: np.ndarray) -> Matrices | None:
        # An instrument's features cannot have been filled in after the diagnosis.
        if self.dataset.kind != "table":
            return None
        found, layout = separate(self.dataset, units), self.dataset.layout
        kept = np.setdiff1d(found.columns, found.columns[found.giveaway])
        if len(kept) in (0, len(layout.features)):
            return None
        features = [layout.features[j] for j in kept]
        levels = {name: layout.levels[name] for name in features if name in layout.levels}
        return Matrices(self.dataset.X[:, kept], Layout(features=features, levels=levels))

    def _reliance(self, fitted: Fitted, plan: Plan) -> np.ndarray:
        split, matrices = fitted.split, fitted.split.matrices
        rng, y = np.random.default_rng([plan.seed, split.number]), split.y
        limit = 1 + RELIANCE_ROWS // (plan.design.n_splits * split.n_classes)
        test = rng.permutation(split.fold.test)
        test = np.concatenate([test[y[test] == label][:limit] for label in np.unique(y[test])])

        def proba(X: np.ndarray) -> np.ndarray:
            return class_probabilities(fitted.model, Encoded(X, matrices.columns), split.n_classes)

        lines = measure_reliance(proba, matrices.X, y, split.fold.labeled, test, rng)
        lines[:, 1] = self._shared_columns(split, lines[:, 1].astype(int))
        return lines

    @cached_property
    def _measured(self) -> Dataset:
        return measure(self.dataset, self.units)[1]

    def _shared_columns(self, split: Split, columns: np.ndarray) -> np.ndarray:
        """Name the peaks that a fold's step found by the nearest of the whole study's."""
        if split.matrices is split.source:
            return columns
        ours, shared = np.array(split.matrices.layout.axis), np.array(self._measured.layout.axis)
        return np.abs(ours[columns, None] - shared).argmin(axis=1)


def _attempt(task: Task, estimator: BaseEstimator) -> Log:
    """Do a fold's work for one estimator. One that fails must not cost the others."""
    try:
        return task(estimator)
    except Exception as error:
        return Log(error=error)
