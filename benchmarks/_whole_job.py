"""From a spreadsheet to nested, grouped scores with intervals, beside plain scikit-learn."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

lazy import numpy as np
lazy import pandas as pd
lazy from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
lazy from sklearn.impute import SimpleImputer
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.metrics import roc_auc_score
lazy from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold
lazy from sklearn.pipeline import Pipeline
lazy from sklearn.preprocessing import StandardScaler

from benchmarks._measure import Bench
from benchmarks._table import Race
lazy import biorepro

N_FEATURES, N_SAMPLES_EACH = 16, 2
N_RESAMPLES = 2000


def races(bench: Bench) -> Iterator[Race]:
    """Both sides hold out whole patients in three rounds of five folds, and choose inside them."""
    n_patients = 20 if bench.small else 120
    inputs = partial(_inputs, bench.folder, n_patients)
    rounds = 1 if bench.small else 3
    ours, peer = (bench.measure(side, inputs) for side in (_ours, partial(_peer, rounds)))
    job = f"A spreadsheet to scores with intervals, {n_patients} simulated patients x 2 x 16"
    yield Race(job, ours, peer, 10)


def _inputs(folder: Path, n_patients: int) -> tuple[Path, Path]:
    return _write(folder / "tiny.xlsx", 20), _write(folder / "cohort.xlsx", n_patients)


def _write(path: Path, n_patients: int) -> Path:
    """Write skewed markers, of which three shift with the disease and one spreads."""
    rng = np.random.default_rng(0)
    sick = rng.permutation(np.arange(n_patients) % 2)
    levels = rng.normal(size=(n_patients, N_FEATURES))
    levels[:, :3] += 0.8 * sick[:, None]
    levels[:, 3] *= 1 + sick
    patient = np.repeat(np.arange(n_patients), N_SAMPLES_EACH)
    values = np.exp((levels[patient] + rng.normal(0, 0.5, (len(patient), N_FEATURES))) / 2)
    table = pd.DataFrame(values.round(3)).add_prefix("marker ")
    table["patient"] = [f"P{number}" for number in patient]
    table["diagnosis"] = np.where(sick[patient], "cancer", "healthy")
    table.to_excel(path, index=False)
    return path


def _ours(path: Path) -> str:
    result = biorepro.analyse(path, label="diagnosis", group="patient", progress=False)
    return _words(*result.scores.loc[0, ["auc", "auc_low", "auc_high"]])


def _peer(rounds: int, path: Path) -> str:
    table = pd.read_excel(path, engine="calamine")
    y, groups = (table.pop("diagnosis") == "cancer").to_numpy(), table.pop("patient").factorize()[0]
    X = table.to_numpy()
    steps = [
        ("fill", SimpleImputer()),
        ("scale", StandardScaler()),
        ("model", LogisticRegression()),
    ]
    grid = [
        {"model__C": [0.01, 0.1, 1]},
        {"model": [RandomForestClassifier(random_state=0)], "model__min_samples_leaf": [1, 5]},
        {"model": [HistGradientBoostingClassifier()], "model__max_depth": [2, 4]},
    ]
    search = GridSearchCV(Pipeline(steps), grid, cv=StratifiedGroupKFold(3), scoring="roc_auc")
    areas, held_out = [], np.zeros(len(y))
    for seed in range(rounds):
        folds = StratifiedGroupKFold(5, shuffle=True, random_state=seed)
        for train, test in folds.split(X, y, groups):
            p = search.fit(X[train], y[train], groups=groups[train]).predict_proba(X[test])[:, 1]
            areas.append(roc_auc_score(y[test], p))
            held_out[test] += p
    rows = np.argsort(groups, kind="stable").reshape(-1, N_SAMPLES_EACH)
    draws = np.random.default_rng(0).choice(rows, (N_RESAMPLES, len(rows))).reshape(N_RESAMPLES, -1)
    resampled = [roc_auc_score(y[draw], held_out[draw]) for draw in draws]
    return _words(np.mean(areas), *np.nanquantile(resampled, [0.025, 0.975]))


def _words(auc: float, low: float, high: float) -> str:
    return f"AUC {auc:.3f} ({low:.2f} to {high:.2f})"
