"""Which single features tell the classes apart, and how steadily. No model is involved."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biorepro.data import UNLABELED, Dataset
from biorepro.evaluation._study import Design, Plan
from biorepro.evaluation.designs._splits import make_folds, outside_test_set

N_TOP = 10
BLOCK_COLUMNS = 4096  # ranking makes several copies
RESAMPLING = Plan(design=Design("kfold", 5, 4), seed=0)


@dataclass(frozen=True)
class Feature:
    """One of the features that best separate the classes."""

    name: str  # for a nominal column, with its level: "sex = F"
    column: int
    auc: float  # of its best class against the rest, from 0.5 to 1
    best_class: str
    higher: bool  # whether that class has the higher values
    stability: float  # the share of training folds in which it is among the top features


def rank_features(dataset: Dataset, units: np.ndarray) -> list[Feature]:
    """Give the features with the highest AUC, on the labeled rows outside any test set."""
    rows = np.flatnonzero((dataset.y != UNLABELED) & outside_test_set(dataset, units))
    y, n_classes = dataset.y[rows], len(dataset.classes)
    parts = [np.arange(len(y)), *(f.labeled for f in make_folds(y, units[rows], RESAMPLING))]
    members = np.zeros((len(parts), n_classes, len(y)), dtype=bool)
    for member, part in zip(members, parts, strict=True):
        member[y[part], part] = True

    names, columns, overall, strengths = [], [], [], []
    for block_names, block_columns, X in _numeric_blocks(dataset, rows):
        # Centred on 0.5, which a gap takes too, so that gaps favour no class.
        table = pd.DataFrame(X, copy=False)
        ranks = ((table.rank() - 0.5) / table.count()).fillna(0.5).to_numpy()
        gaps = np.array([_separation(member, ranks) for member in members])
        names += block_names
        columns += block_columns
        overall.append(gaps[0].copy())
        strengths.append(np.abs(gaps).max(axis=1))

    gaps = np.hstack(overall)
    n_top = min(N_TOP, max(1, len(names) // 2))  # being in the top must be able to fail
    top, *tops = (np.argsort(-part, kind="stable")[:n_top].copy() for part in np.hstack(strengths))
    return [
        Feature(
            name=names[j],
            column=columns[j],
            auc=0.5 + float(np.abs(gaps[:, j]).max()),
            best_class=dataset.classes[best := int(np.abs(gaps[:, j]).argmax())],
            higher=bool(gaps[best, j] > 0),
            stability=float(np.mean([j in chosen for chosen in tops])),
        )
        for j in top
    ]


def _separation(members: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Give each class's AUC less 0.5, which is its mean rank less that of the rest."""
    sums, sizes = members @ ranks, members.sum(axis=1, keepdims=True)
    with np.errstate(invalid="ignore", divide="ignore"):
        gaps = sums / sizes - (sums.sum(axis=0) - sums) / (sizes.sum() - sizes)
    return np.nan_to_num(gaps, posinf=0, neginf=0).round(9)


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
            codes, values = range(len(levels) == 2, len(levels)), dataset.X[rows, j, None]
            indicators = np.where(np.isnan(values), np.nan, values == np.array(codes))
            yield [f"{name} = {levels[code]}" for code in codes], [j] * len(codes), indicators
