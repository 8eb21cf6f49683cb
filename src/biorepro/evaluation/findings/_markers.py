"""Which features the model relies on, and how many markers a panel needs."""

from dataclasses import dataclass

import numpy as np

from biorepro.data import Dataset
from biorepro.evaluation.designs._splits import once_per_class
from biorepro.evaluation.metrics._auc import Area, class_areas
from biorepro.evaluation.metrics._definitions import Estimate
from biorepro.evaluation.metrics._intervals import t_quantile, unit_error
from biorepro.evaluation.metrics._rows import Row
from biorepro.evaluation.metrics._tally import Tally
from biorepro.evaluation.trials._reliance import MAX_SINGLE, alike_sets, standardise


@dataclass(frozen=True)
class Importance:
    """How much worse the held-out probabilities get when a feature takes other patients' values."""

    name: str
    column: int
    loss: Estimate  # the rise of the Brier score, with classes and patients weighted equally
    n_alike: int  # in wide data, the number of correlated features that go with it


@dataclass(frozen=True)
class PanelCurve:
    """A panel's held-out AUC by its number of markers, and the share of fits that chose each."""

    row: Row
    auc: dict[int, Estimate]
    chosen: dict[str, float]


def rank_importances(measured: Dataset, row: Row) -> list[Importance]:
    """Give the features that the trial swapped, the most relied on first.

    A feature that a fold did not try counts as useless in that fold.
    """
    if not len(row.outcome.reliance):
        return []
    samples, columns, losses = row.outcome.reliance.T
    rows, sample = np.unique(samples.astype(int), return_inverse=True)
    y, units, columns = measured.y[rows], row.units[rows], columns.astype(int)
    weight = once_per_class(y, units)
    weight /= np.bincount(y, weight)[y]
    tried = np.unique(columns)
    sets = list(tried[:, None])
    if measured.X.shape[1] > MAX_SINGLE:  # folds choose different features of one alike set
        totals = np.bincount(columns, losses * weight[sample])[tried]
        sets = list(alike_sets(standardise(measured.X), tried[np.argsort(-totals, kind="stable")]))
    found = []
    for alike in sets:
        lines = np.isin(columns, alike)
        loss = np.bincount(sample[lines], losses[lines], len(rows))
        mean = float(np.average(loss, weights=weight))
        error, freedom = unit_error(loss, weight, units)
        half, leader = t_quantile(freedom) * error, int(alike[0])
        estimate = Estimate(mean, mean - half, mean + half)
        found.append(Importance(measured.layout.features[leader], leader, estimate, len(alike) - 1))
    return sorted(found, key=lambda importance: -importance.loss.value)


def trace_panel(rows: list[Row]) -> PanelCurve | None:
    """Score the first panel of a table at each size that all of its fits reached."""
    panels = [row for row in rows if row.outcome.by_size and row.task == "overall"]
    if not panels:
        return None
    row = min(panels, key=lambda row: row.setting.protocol != "strict")
    complete = len(row.predictions.row) // row.n_seeds
    curve = {}
    for size, scored in sorted(row.outcome.by_size.items()):
        areas = class_areas(Tally.of(scored, row.units, row.design), equal_folds=True)
        if areas and len(scored.row) == complete:
            curve[size] = Area.mean(list(areas.values())).estimate
    return PanelCurve(row, curve, row.choices.get("markers", {}))
