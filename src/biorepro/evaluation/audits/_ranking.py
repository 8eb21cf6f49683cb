"""Which single features tell the classes apart, and how steadily."""

from dataclasses import dataclass

import numpy as np

from biorepro.data import Dataset
from biorepro.evaluation._study import Design, Plan
from biorepro.evaluation.designs._splits import make_folds, rows_to_describe
from biorepro.evaluation.trials._separation import Separation, separate

N_TOP = 10
RESAMPLING = Plan(design=Design("kfold", 5, 4), seed=0)


@dataclass(frozen=True)
class Feature:
    """One of the features that best separate the classes."""

    name: str  # for a nominal column, with its level: "sex = F"
    column: int
    n: int  # the samples in which it was measured
    auc: float  # on those, of its best class against the rest, from 0.5 to 1
    best_class: str
    higher: bool  # whether that class has the higher values
    stability: float  # the share of training folds in which it is among the top features


def separate_in_folds(dataset: Dataset, units: np.ndarray) -> Separation:
    """Judge each feature on the rows outside any test set, and on training folds of those."""
    rows = rows_to_describe(dataset, units)
    folds = make_folds(dataset.y[rows], units[rows], RESAMPLING)
    return separate(dataset, units, [rows[fold.labeled] for fold in folds])


def rank_features(found: Separation, classes: list[str]) -> list[Feature]:
    """Give the leading features, the highest AUC first."""
    n_top = min(N_TOP, max(1, len(found.names) // 2))  # being in the top must be able to fail
    top, *tops = (np.argsort(-part, kind="stable")[:n_top].copy() for part in found.strength.T)
    features = [
        Feature(
            name=found.names[j],
            column=int(found.columns[j]),
            n=int(found.n[j]),
            auc=float(found.auc[j]),
            best_class=classes[found.best_class[j]],
            higher=bool(found.higher[j]),
            stability=float(np.mean([j in chosen for chosen in tops])),
        )
        for j in top
    ]
    return sorted(features, key=lambda feature: -feature.auc)
