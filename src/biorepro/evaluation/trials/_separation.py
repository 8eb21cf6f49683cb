"""How well each feature tells the classes apart by itself. No model is involved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np
from scipy.special import ndtr

from biorepro.data import Dataset
from biorepro.evaluation.designs._splits import once_per_class, rows_to_describe
from biorepro.features._ranks import rank

BLOCK_COLUMNS = 4096  # ranking makes several copies
GIVEAWAY_AUC = 0.95
SIGNIFICANCE = 0.01
GAP_PENALTY = 2  # standard errors: a column with few values separates them by luck


@dataclass(frozen=True)
class Separation:
    """One entry for each numeric column, and for each level of a nominal one."""

    names: np.ndarray  # for a nominal column, with its level: "sex = F"
    columns: np.ndarray
    n: np.ndarray  # the rows in which it was measured
    auc: np.ndarray  # on those rows, of its best class against the rest, from 0.5 to 1
    best_class: np.ndarray
    higher: np.ndarray  # whether that class has the higher values
    giveaway: np.ndarray  # it nearly tells that class, beyond chance
    strength: np.ndarray  # to rank by: a column for all rows, then one for each part of them


def separate(dataset: Dataset, units: np.ndarray, parts: Sequence[np.ndarray] = ()) -> Separation:
    """Judge each feature on the labeled rows outside any test set, and on `parts` of those."""
    rows = rows_to_describe(dataset, units)
    y = dataset.y[rows]
    in_class = y == np.arange(len(dataset.classes))[:, None]
    members = np.array([in_class & np.isin(rows, part) for part in [rows, *parts]])
    patients = in_class * once_per_class(y, units[rows])
    blocks = [
        _judge(names, columns, X, members, patients, dataset.X.shape[1])
        for names, columns, X in _numeric_blocks(dataset, rows)
    ]
    return Separation(
        *(np.concatenate([vars(block)[f.name] for block in blocks]) for f in fields(Separation))
    )


def _judge(
    names: list[str],
    columns: list[int],
    X: np.ndarray,
    members: np.ndarray,
    patients: np.ndarray,
    n_features: int,
) -> Separation:
    known = (~np.isnan(X)).astype(float)
    ranks = np.nan_to_num(rank(X) / known.sum(axis=0), copy=False)
    leads = np.array([_lead(member @ ranks, member @ known) for member in members])
    error = _chance_error(patients @ known)
    error_if_complete = _chance_error(patients.sum(axis=1, keepdims=True))
    strength = np.abs(leads) - GAP_PENALTY * (error - error_if_complete).round(9)
    best = strength[0].argmax(axis=0), np.arange(len(names))
    lead = leads[0][best]
    auc = 0.5 + np.abs(lead)
    beyond_chance = 2 * ndtr(-np.abs(lead) / error[best]) * n_features < SIGNIFICANCE
    return Separation(
        names=np.array(names, dtype=object),
        columns=np.array(columns),
        n=known.sum(axis=0).astype(int),
        auc=auc,
        best_class=best[0],
        higher=lead > 0,
        giveaway=(auc >= GIVEAWAY_AUC) & beyond_chance,
        strength=strength.max(axis=1).T,
    )


def _lead(sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Give each class's AUC less 0.5, which is its mean rank less that of the rest."""
    with np.errstate(invalid="ignore", divide="ignore"):
        leads = sums / sizes - (sums.sum(axis=0) - sums) / (sizes.sum(axis=0) - sizes)
    return np.nan_to_num(leads, posinf=0, neginf=0).round(9)


def _chance_error(sizes: np.ndarray) -> np.ndarray:
    """Give the standard error of each class's AUC on a column that tells nothing."""
    inside, outside = np.maximum(sizes, 1), np.maximum(sizes.sum(axis=0) - sizes, 1)
    return np.sqrt((1 / inside + 1 / outside) / 12)


def _numeric_blocks(
    dataset: Dataset, rows: np.ndarray
) -> Iterator[tuple[list[str], list[int], np.ndarray]]:
    """Give names, columns and values, a nominal column as a 0/1 column for each level."""
    layout = dataset.layout
    numeric = [j for j, name in enumerate(layout.features) if name not in layout.levels]
    for start in range(0, len(numeric), BLOCK_COLUMNS):
        columns = numeric[start : start + BLOCK_COLUMNS]
        yield [layout.features[j] for j in columns], columns, dataset.X[rows[:, None], columns]
    for j, name in enumerate(layout.features):
        if levels := layout.levels.get(name):
            codes = [1] if len(levels) == 2 else list(range(len(levels)))
            values = dataset.X[rows, j, None]
            indicators = np.where(np.isnan(values), np.nan, values == np.array(codes))
            yield [f"{name} = {levels[code]}" for code in codes], [j] * len(codes), indicators
