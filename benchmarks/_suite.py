"""`auto` on twenty biomedical tables, against the usual choices."""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

lazy import pandas as pd
lazy from lightgbm import LGBMClassifier
lazy from sklearn.ensemble import RandomForestClassifier
lazy from sklearn.impute import SimpleImputer
lazy from sklearn.linear_model import LogisticRegressionCV
lazy from sklearn.pipeline import make_pipeline
lazy from sklearn.preprocessing import StandardScaler

from benchmarks import _data
from benchmarks._measure import RSS_UNIT, Bench, Cost, apart
from benchmarks._suite_score import Table, read_tables, score
from benchmarks._table import Race
from biorepro import methods

CATBOOST = ("--python", "3.14", "--with", "catboost==1.2.10")


def races(bench: Bench) -> Iterator[Race]:
    """Against each peer, in five folds of each table."""
    if not bench.small and not find_spec("lightgbm"):
        raise SystemExit('The peer LightGBM is missing: pip install -e ".[peers]"')
    paths = sorted(bench.mirror.glob("suite/*.csv.gz")) if bench.mirror else []
    simulated = bench.folder / "suite.csv"
    apart(_write_simulated, simulated)
    title = "the suite's tables" if paths else "a simulated table"
    narrow_title = "the suite's narrow tables" if paths else title
    paths = paths or [simulated]

    auto, tables = partial(score, _auto, one_hot=False), partial(_inputs, simulated, paths)
    ours = bench.measure(auto, tables)
    peers = [
        ("random forest", _forest, 2),
        ("tuned logistic regression", _logistic, None),
        ("LightGBM", _lightgbm, None),
    ]
    for name, make, target in peers[:1] if bench.small else peers:
        peer = bench.measure(partial(score, make), tables)
        yield Race(f"auto against {name}, {title}", ours, peer, target)
    if not bench.small:
        ours = bench.measure(auto, partial(tables, narrow=True))
        yield Race(f"auto against CatBoost, {narrow_title}", ours, _catboost(bench, paths), 5)


def _write_simulated(path: Path) -> None:
    data = _data.simulate_table(_data.TINY_ROWS, 8, 2)
    pd.DataFrame(data.X).assign(**{"class": data.y}).to_csv(path, index=False)


def _inputs(
    tiny: Path, paths: list[Path], *, narrow: bool = False
) -> tuple[list[Table], list[Table]]:
    return read_tables([tiny], narrow=False), read_tables(paths, narrow=narrow)


def _catboost(bench: Bench, paths: list[Path]) -> Cost:
    """Run it in an environment of its own, with our versions of the other libraries."""
    words = [sys.executable, "-m", "uv", "run", "--quiet", "--no-project", "--system-certs"]
    words += ["--no-python-downloads", *CATBOOST]
    words += [f"--with={name}=={version(name)}" for name in ("numpy", "pandas", "scikit-learn")]
    words += ["python", "-m", "benchmarks.catboost_peer"]
    words += ["process_time" if bench.cpu else "perf_counter", *map(str, paths)]
    done = subprocess.run(words, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE)
    if done.returncode:
        raise SystemExit("The peer CatBoost needs Python 3.14 on the PATH.")
    seconds, peak, note = json.loads(done.stdout)
    return Cost(seconds, peak * RSS_UNIT, note)


def _auto() -> Any:
    return methods.AutoClassifier(random_state=0)


def _imputed(*steps: Any) -> Any:
    return make_pipeline(SimpleImputer(strategy="median"), *steps)


def _forest() -> Any:
    return _imputed(RandomForestClassifier(300, random_state=0))


def _logistic() -> Any:
    return _imputed(StandardScaler(), LogisticRegressionCV(Cs=5, cv=3, scoring="neg_log_loss"))


def _lightgbm() -> Any:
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
