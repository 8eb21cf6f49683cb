"""`auto` on twenty biomedical tables, against the usual choices."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmarks import _data
from benchmarks._measure import Bench
from benchmarks._table import Race
from biorepro import methods

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

Table = tuple["pd.DataFrame", "np.ndarray"]

NARROW = 100  # columns: CatBoost is too slow to race on wider tables


@dataclass(frozen=True)
class Tables:
    """Files with a column `class`. Calling it gives a table to warm up on, and all of them."""

    paths: list[Path]
    narrow: bool = False

    def __call__(self) -> tuple[list[Table], list[Table]]:
        tables = [_read(path) for path in self.paths] or [_simulated()]
        return [_simulated()], [
            (X, y) for X, y in tables if not self.narrow or X.shape[1] <= NARROW
        ]


def races(bench: Bench) -> Iterator[Race]:
    """Against each peer that is installed, in five folds of each table."""
    paths = sorted(bench.mirror.glob("suite/*.csv.gz")) if bench.mirror else []
    peers = [
        ("random forest", _forest, "sklearn", Tables(paths), 2),
        ("tuned logistic regression", _logistic, "sklearn", Tables(paths), None),
        ("LightGBM", _lightgbm, "lightgbm", Tables(paths), None),
        ("CatBoost", _catboost, "catboost", Tables(paths, narrow=True), 5),
    ]
    ours = {}
    for name, make, package, tables, target in peers[:1] if bench.small else peers:
        if not find_spec(package):
            raise SystemExit(f'The peer {name} is missing: pip install -e ".[peers]"')
        if tables.narrow not in ours:
            ours[tables.narrow] = bench.measure(partial(_score, _auto), tables)
        title = f"the suite's {'narrow ' if tables.narrow else ''}tables"
        job = f"auto against {name}, {title if paths else 'a simulated table'}"
        yield Race(job, ours[tables.narrow], bench.measure(partial(_score, make), tables), target)


def _read(path: Path) -> Table:
    import numpy as np
    import pandas as pd

    X = pd.read_csv(path)
    y = np.unique(X.pop("class").astype(str), return_inverse=True)[1]
    return X.astype(dict.fromkeys(X.select_dtypes("str").columns, "category")), y


def _simulated() -> Table:
    import pandas as pd

    data = _data.simulate_table(_data.TINY_ROWS, 8, 2)
    return pd.DataFrame(data.X), data.y


def _score(make: Callable[[], Any], tables: list[Table]) -> str:
    """Give the mean over tables and folds of the AUC, each class against the rest."""
    import numpy as np
    import pandas as pd
    from sklearn.metrics import balanced_accuracy_score, roc_auc_score
    from sklearn.model_selection import StratifiedKFold

    aucs, accuracies = [], []
    for table, y in tables:
        X = table if make is _auto else pd.get_dummies(table).to_numpy(dtype=float)
        for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
            model, new = make().fit(X.take(train, axis=0), y[train]), X.take(test, axis=0)
            proba = model.predict_proba(new)
            aucs.append(roc_auc_score(np.eye(proba.shape[1])[y[test]], proba))
            accuracies.append(balanced_accuracy_score(y[test], model.predict(new).ravel()))
    return f"AUC {np.mean(aucs):.3f}, {np.mean(accuracies):.1%} balanced"


def _auto() -> Any:
    return methods.AutoClassifier(random_state=0)


def _imputed(*steps: Any) -> Any:
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline

    return make_pipeline(SimpleImputer(strategy="median"), *steps)


def _forest() -> Any:
    from sklearn.ensemble import RandomForestClassifier

    return _imputed(RandomForestClassifier(300, random_state=0))


def _logistic() -> Any:
    from sklearn.linear_model import LogisticRegressionCV
    from sklearn.preprocessing import StandardScaler

    return _imputed(StandardScaler(), LogisticRegressionCV(Cs=5, cv=3, scoring="neg_log_loss"))


def _lightgbm() -> Any:
    from lightgbm import LGBMClassifier

    small_and_random = {"num_leaves": 8, "min_child_samples": 5, "extra_trees": True}
    return LGBMClassifier(
        n_estimators=150,
        learning_rate=0.05,
        colsample_bytree=0.5,
        n_jobs=1,
        random_state=0,
        verbose=-1,
        **small_and_random,
    )


def _catboost() -> Any:
    from catboost import CatBoostClassifier

    return CatBoostClassifier(thread_count=1, verbose=False, allow_writing_files=False)
