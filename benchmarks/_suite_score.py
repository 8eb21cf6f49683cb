"""Score a classifier on the suite's tables. CatBoost's side imports this too, in Python 3.14."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

NARROW = 100  # columns: CatBoost is too slow to race on wider tables

type Table = tuple[Any, Any]  # a DataFrame, and each row's class


def read_tables(paths: list[Path], *, narrow: bool) -> list[Table]:
    """Read files with a column `class`."""
    import numpy as np
    import pandas as pd

    tables = []
    for X in map(pd.read_csv, paths):
        y = np.unique(X.pop("class").astype(str), return_inverse=True)[1]
        if not narrow or X.shape[1] <= NARROW:
            tables.append((X.astype(dict.fromkeys(X.select_dtypes("str").columns, "category")), y))
    return tables


def score(make: Callable[[], Any], tables: list[Table], *, one_hot: bool = True) -> str:
    """Give the mean over tables and folds of the AUC, each class against the rest."""
    import numpy as np
    import pandas as pd
    from sklearn.metrics import balanced_accuracy_score, roc_auc_score
    from sklearn.model_selection import StratifiedKFold

    aucs, accuracies = [], []
    for table, y in tables:
        X = pd.get_dummies(table).to_numpy(dtype=float) if one_hot else table
        for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
            model, new = make().fit(X.take(train, axis=0), y[train]), X.take(test, axis=0)
            proba = model.predict_proba(new)
            aucs.append(roc_auc_score(np.eye(proba.shape[1])[y[test]], proba))
            accuracies.append(balanced_accuracy_score(y[test], model.predict(new).ravel()))
    return f"AUC {np.mean(aucs):.3f}, {np.mean(accuracies):.1%} balanced"
