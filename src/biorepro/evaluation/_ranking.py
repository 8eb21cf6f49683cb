"""Which single features tell the classes apart, and how steadily. No model is involved."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from biorepro.data import UNLABELED, Dataset
from biorepro.evaluation._splits import make_folds
from biorepro.evaluation._study import Design, Plan

N_TOP = 10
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
    rows = dataset.y != UNLABELED
    if dataset.test is not None:
        rows &= ~np.array(dataset.test)
    names, columns, X = _indicate_levels(dataset, rows)
    y = dataset.y[rows]
    # Centred on 0.5, which a gap takes too, so that gaps favour no class.
    table = pd.DataFrame(X, copy=False)
    ranks = ((table.rank() - 0.5) / table.count()).fillna(0.5).to_numpy()

    def separation(part: np.ndarray) -> np.ndarray:
        """Each class's AUC less 0.5, which is its mean rank less that of the rest."""
        members = np.zeros((len(dataset.classes), len(y)))
        members[y[part], part] = 1
        sums, sizes = members @ ranks, members.sum(axis=1, keepdims=True)
        with np.errstate(invalid="ignore", divide="ignore"):
            gaps = sums / sizes - (sums.sum(axis=0) - sums) / (len(part) - sizes)
        return np.nan_to_num(gaps, posinf=0, neginf=0).round(9)

    def top(gaps: np.ndarray) -> np.ndarray:
        n_top = min(N_TOP, max(1, len(names) // 2))  # being in the top must be able to fail
        return np.argsort(-np.abs(gaps).max(axis=0), kind="stable")[:n_top]

    gaps = separation(np.arange(len(y)))
    tops = [top(separation(fold.labeled)) for fold in make_folds(y, units[rows], RESAMPLING)]
    return [
        Feature(
            name=names[j],
            column=columns[j],
            auc=0.5 + float(np.abs(gaps[:, j]).max()),
            best_class=dataset.classes[best := int(np.abs(gaps[:, j]).argmax())],
            higher=bool(gaps[best, j] > 0),
            stability=float(np.mean([j in chosen for chosen in tops])),
        )
        for j in top(gaps)
    ]


def _indicate_levels(dataset: Dataset, rows: np.ndarray) -> tuple[list[str], list[int], np.ndarray]:
    """Replace each nominal column by a 0/1 column for each level (one, if it has two)."""
    layout, X = dataset.layout, dataset.X[rows]
    columns = [j for j, name in enumerate(layout.features) if name not in layout.levels]
    names, blocks = [layout.features[j] for j in columns], [X[:, columns]]
    for name, levels in layout.levels.items():
        j = layout.features.index(name)
        for code in range(len(levels) == 2, len(levels)):
            names.append(f"{name} = {levels[code]}")
            columns.append(j)
            blocks.append(np.where(np.isnan(X[:, j]), np.nan, X[:, j] == code)[:, None])
    return names, columns, np.hstack(blocks)
