"""Run estimators over the folds of a plan."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from biorepro._errors import InputError
from biorepro.data import UNLABELED, Dataset
from biorepro.evaluation._study import Design, Plan
from biorepro.evaluation.designs._splits import Fold, fit_design, make_folds, permute_labels
from biorepro.evaluation.designs._units import find_units
from biorepro.evaluation.trials._fitting import (
    class_probabilities,
    fit_copy,
    prepare_estimator,
    uses_unlabeled,
)
from biorepro.evaluation.trials._outcome import SYNTHETIC, Outcome, Predictions
from biorepro.evaluation.trials._scaled_gram import ScaledGram
from biorepro.methods import Columns, Encoded, shared_fits

MAX_GRAM_ROWS = 4000  # 128 MB


@dataclass
class _Log:
    """What one estimator has given so far."""

    estimator: BaseEstimator
    tasks: dict[str, list[Predictions]] = field(default_factory=lambda: defaultdict(list))
    summaries: list[dict[str, Any]] = field(default_factory=list)

    @cached_property
    def on_gram(self) -> BaseEstimator:
        return self.estimator.on_gram()

    def add(self, task: str, fold: int, repeat: int, **arrays: np.ndarray) -> None:
        if not len(arrays["row"]):
            return
        if not np.isin(arrays["predicted"], np.arange(arrays["proba"].shape[1])).all():
            raise InputError("It predicts values that are not classes, so it is no classifier.")
        arrays["predicted"] = arrays["predicted"].astype(int).reshape(len(arrays["row"]))
        where = {"fold": fold, "repeat": repeat}
        filled = {name: np.full(len(arrays["row"]), value) for name, value in where.items()}
        self.tasks[task].append(Predictions(**filled, **arrays))


class Trials:
    """Runs trials on one data set, and keeps what they can all share."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    @cached_property
    def units(self) -> np.ndarray:
        """The independent unit of each sample."""
        return find_units(self.dataset)

    @cached_property
    def _gram(self) -> np.ndarray | None:
        # Each entry depends on two rows alone, so one matrix for all folds leaks nothing.
        X = self.dataset.X
        if self.dataset.layout.levels or len(X) > MAX_GRAM_ROWS:
            return None
        gram = X @ X.T
        return gram if np.isfinite(gram).all() else None

    @cached_property
    def _scaled_gram(self) -> ScaledGram | None:
        X = self.dataset.X
        wide = len(X) <= min(X.shape[1], MAX_GRAM_ROWS) and not self.dataset.layout.levels
        return ScaledGram(X) if wide and np.isfinite(X.sum()) else None

    def _gram_for(self, estimator: BaseEstimator, train: np.ndarray) -> np.ndarray | None:
        """Give the dot products of all rows, if the estimator can learn from them."""
        if not hasattr(estimator, "on_gram"):
            return None
        if not getattr(estimator, "scales_columns", False):
            return self._gram
        if 2 * len(train) > len(self.dataset.y) and self._scaled_gram:
            return self._scaled_gram.for_fold(train)
        return None

    @cached_property
    def _columns(self) -> Columns:
        return Columns.of(self.dataset.layout.frame(self.dataset.X[:1]))

    def _take(self, rows: np.ndarray, estimator: BaseEstimator) -> Any:
        """Give some rows in the form that an estimator reads fastest."""
        if type(estimator).__module__.startswith("biorepro."):
            return Encoded(self.dataset.X[rows], self._columns)
        return self.dataset.layout.frame(self.dataset.X[rows])

    def run(self, estimators: Sequence[BaseEstimator], plan: Plan) -> list[Outcome | Exception]:
        """Give each estimator's held-out predictions, or the error that stopped it."""
        data = self.dataset
        units = self.units if plan.grouped else np.arange(len(data.y))
        plan = replace(plan, design=fit_design(data, units, plan.design))
        y = data.y
        if plan.permutation:
            y = permute_labels(y, units, np.random.default_rng([plan.seed, plan.permutation]))
        logs: list[_Log | Exception] = [_Log(estimator) for estimator in estimators]

        def each(step: Any, *args: Any) -> None:
            with shared_fits():
                for index, log in enumerate(logs):
                    if isinstance(log, _Log):
                        try:
                            step(log, *args)
                        except Exception as error:  # one failing method must not cost the others
                            logs[index] = error

        def prepare(log: _Log) -> None:
            log.estimator = prepare_estimator(
                log.estimator, data, seed=plan.seed, normal=plan.normal
            )

        each(prepare)
        if plan.oversample_first:
            each(self._score_oversampled, y, plan)
        else:
            for number, fold in enumerate(make_folds(y, units, plan, data.test)):
                each(self._score_fold, y, units, number, fold)
        return [
            Outcome(
                design=plan.design,
                grouped=plan.grouped,
                tasks={task: Predictions.join(parts) for task, parts in log.tasks.items()},
                summaries=log.summaries,
            )
            if isinstance(log, _Log)
            else log
            for log in logs
        ]

    def _score_fold(
        self,
        log: _Log,
        y: np.ndarray,
        units: np.ndarray,
        number: int,
        fold: Fold,
    ) -> None:
        estimator, data, train = log.estimator, self.dataset, fold.labeled
        if uses_unlabeled(estimator):
            train = np.union1d(train, fold.unlabeled)
        shown = np.where(np.isin(train, fold.labeled), y[train], UNLABELED)
        if (gram := self._gram_for(estimator, train)) is not None:
            estimator = log.on_gram
            X_train, X_test = (gram[rows].take(train, axis=1) for rows in (train, fold.test))
        else:
            X_train, X_test = (self._take(rows, estimator) for rows in (train, fold.test))
        model = fit_copy(estimator, X_train, shown, units[train])
        log.summaries.append(_summarise(model, y[train]))

        truth = y[fold.test]
        log.add(
            "overall",
            number,
            fold.repeat,
            row=fold.test,
            truth=truth,
            predicted=np.asarray(model.predict(X_test)),
            proba=class_probabilities(model, X_test, len(data.classes)),
        )
        if not hasattr(model, "stage_proba") or len(data.classes) == 2:
            return
        first, *second = model.stage_proba(X_test)
        sick = truth != model.normal
        # Stage 2 is scored on every abnormal patient, whatever stage 1 said.
        among = np.zeros((len(truth), len(data.classes)))
        among[:, model.classes_[model.classes_ != model.normal]] = second[0] if second else 1
        stages = {
            "stage1": (fold.test, sick.astype(int), first),
            "stage2": (
                fold.test[sick],
                truth[sick] - (truth[sick] > model.normal),
                np.delete(among, model.normal, axis=1)[sick],
            ),
        }
        for task, (row, labels, proba) in stages.items():
            scored = {
                "row": row,
                "truth": labels,
                "predicted": proba.argmax(axis=1),
                "proba": proba,
            }
            log.add(task, number, fold.repeat, **scored)

    def _score_oversampled(self, log: _Log, y: np.ndarray, plan: Plan) -> None:
        """Repeat the breast paper: oversample everything, then score real and synthetic alike."""
        estimator, known = log.estimator, np.flatnonzero(y != UNLABELED)
        table = self.dataset.layout.frame(self.dataset.X[known])
        plain = estimator.stage_estimator()
        for stage, (X, labels, rows) in enumerate(estimator.oversampled_stages(table, y[known]), 1):
            task, units = f"stage{stage}", np.arange(len(labels))
            row = np.where(rows < 0, SYNTHETIC, known[rows])
            design = Design("loo", len(units), 1) if plan.design.kind != "kfold" else plan.design
            for number, fold in enumerate(make_folds(labels, units, replace(plan, design=design))):
                X_train, X_test = (X.take(part, axis=0) for part in (fold.labeled, fold.test))
                model = fit_copy(plain, X_train, labels[fold.labeled], fold.labeled)
                summary = getattr(model, "summary_", {})
                log.summaries.append({f"{task}_{key}": value for key, value in summary.items()})
                proba = class_probabilities(model, X_test, labels.max() + 1)
                scored = {"truth": labels[fold.test], "predicted": proba.argmax(axis=1)}
                log.add(task, number, fold.repeat, row=row[fold.test], proba=proba, **scored)


def _summarise(model: BaseEstimator, truth: np.ndarray) -> dict[str, Any]:
    """Collect what a fit says of itself, and check the labels that it gave against hidden ones."""
    summary = dict(getattr(model, "summary_", {}))
    if hasattr(model, "pseudo_labels_"):
        rows, labels = model.pseudo_labels_.T
        summary["self_labeled"] = len(rows)
        if (truth[rows] != UNLABELED).all():
            summary["self_labeled_right"] = int(np.sum(truth[rows] == labels))
    return summary
