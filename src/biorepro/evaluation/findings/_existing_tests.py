"""Is a model better than today's test? Set its AUC against a column's, on the same patients."""

from dataclasses import dataclass, replace

import numpy as np

from biorepro.data import Dataset
from biorepro.evaluation._study import Design
from biorepro.evaluation.designs._schemes import scheme_of
from biorepro.evaluation.metrics._auc import Area, class_area
from biorepro.evaluation.metrics._definitions import Estimate
from biorepro.evaluation.metrics._rows import Row
from biorepro.evaluation.metrics._tally import Tally


@dataclass(frozen=True, kw_only=True)
class ColumnComparison:
    """A row's AUC against that of a column, on the samples that have a value in the column.

    Both are of the positive class against the rest or, without one, the mean over the classes.
    """

    row: Row
    column: str
    n: int
    n_units: int
    higher: bool  # whether the positive class, or else the last, has the higher values
    column_auc: Estimate
    model_auc: Estimate
    gain: Estimate
    p_value: float


def compare_columns(dataset: Dataset, rows: list[Row]) -> list[ColumnComparison]:
    """Compare each method with each column that holds an existing test's score."""
    found = (
        _compare(row, column, np.array(values, dtype=float))
        for row in rows
        if row.task == "overall" and not row.setting.baseline
        for column, values in dataset.compare.items()
    )
    return [comparison for comparison in found if comparison]


def _compare(row: Row, column: str, values: np.ndarray) -> ColumnComparison | None:
    measured = ~np.isnan(values[row.predictions.row])
    if not measured.any():
        return None
    tally = Tally.of(row.predictions, row.units, row.design).select(measured)
    tally = tally.by_patient() or tally
    labels = range(tally.n_classes) if row.positive is None else [row.positive]
    ours, theirs = [], []
    for label in labels:
        model = class_area(tally, label, equal_folds=measured.all() and not tally.weighted)
        rising, falling = (_column_area(tally, sign * values, label) for sign in (1, -1))
        if model and rising and falling:
            higher = rising.value >= falling.value  # the test gets the direction that suits it
            ours.append(model)
            theirs.append(rising if higher else falling)
    if not ours:
        return None
    model_area, column_area = Area.mean(ours), Area.mean(theirs)
    gain, p_value = model_area.gain_over(column_area)
    return ColumnComparison(
        row=row,
        column=column,
        n=tally.n,
        n_units=tally.n_units,
        higher=higher,
        column_auc=column_area.estimate,
        model_auc=model_area.estimate,
        gain=gain,
        p_value=p_value,
    )


def _column_area(tally: Tally, values: np.ndarray, label: int) -> Area | None:
    """Rank all samples against each other: nothing was fitted, so folds play no part."""
    ranking = np.tile(values[tally.scored.row, None], tally.n_classes)
    unfitted = replace(
        tally,
        scheme=scheme_of(Design("external", 1, 1)),
        stratum=np.zeros_like(tally.stratum),
        ranking=ranking,
        lenient=ranking,
    )
    return class_area(unfitted, label)
