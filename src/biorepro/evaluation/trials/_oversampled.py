"""The breast paper's protocol: oversample everything, then score real and synthetic rows alike."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from biorepro.data import UNLABELED
from biorepro.evaluation._study import Design, Plan
from biorepro.evaluation.designs._splits import make_folds
from biorepro.evaluation.trials._matrices import Matrices
from biorepro.evaluation.trials._outcome import SYNTHETIC, Predictions
from biorepro.methods import class_probabilities, fit_with


def score_oversampled(
    estimator: Any, matrices: Matrices, y: np.ndarray, plan: Plan
) -> Iterator[tuple[str, Predictions, dict[str, Any]]]:
    """Give the task, the predictions and the fit's summary for each fold of each stage."""
    known = np.flatnonzero(y != UNLABELED)
    table, plain = matrices.columns.decode(matrices.X[known]), estimator.stage_estimator()
    for stage, (X, labels, rows) in enumerate(estimator.oversampled_stages(table, y[known]), 1):
        task, units = f"stage{stage}", np.arange(len(labels))
        row = np.where(rows < 0, SYNTHETIC, known[rows])
        design = plan.design if plan.design.kind == "kfold" else Design("loo", len(units), 1)
        for number, fold in enumerate(make_folds(labels, units, replace(plan, design=design))):
            X_train, X_test = (X.take(part, axis=0) for part in (fold.labeled, fold.test))
            model = fit_with(plain, X_train, labels[fold.labeled], fold.labeled)
            proba = class_probabilities(model, X_test, labels.max() + 1)
            scored = Predictions(
                row=row[fold.test],
                fold=np.full(len(proba), number),
                repeat=np.full(len(proba), fold.repeat),
                truth=labels[fold.test],
                predicted=proba.argmax(axis=1),
                proba=proba,
            )
            summary = getattr(model, "summary_", {})
            yield task, scored, {f"{task}_{key}": value for key, value in summary.items()}
