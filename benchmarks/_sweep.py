"""A sweep of EnSSL over ratios and thresholds, against a plain Hydra job."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from benchmarks._measure import Bench, Cost
from benchmarks._table import Race


def races(bench: Bench) -> Iterator[Race]:
    """Both commands run whole, once the features are measured and their MLflow stores exist."""
    n_ratios, n_thresholds = (1, 2) if bench.small else (10, 20)
    grid = [
        f"labeled_ratio={','.join(f'{0.1 + 0.05 * i:.2f}' for i in range(n_ratios))}",
        f"threshold={','.join(f'{0.5 + 0.025 * i:.3f}' for i in range(n_thresholds))}",
    ]
    workspace, plain = bench.folder / "sweep", bench.folder / "plain_sweep"
    plain.mkdir()
    bench.command(["biorepro", "init", str(workspace)], bench.folder)
    words = ["biorepro", "run", "-m", "study=demo_cells", "method=enssl", "n_jobs=1"]
    ours = _sweep(bench, words, grid, workspace)
    (features,) = workspace.glob(".cache/datasets/*/X.npy")
    script = Path(__file__).with_name("plain_sweep.py")
    peer = _sweep(
        bench, [sys.executable, str(script), "-m", f"data='{features.parent}'"], grid, plain
    )
    job = f"Sweep of {n_ratios * n_thresholds} settings to MLflow, 5 folds of 240 simulated cells"
    yield Race(job, ours, peer, 5)


def _sweep(bench: Bench, words: list[str], grid: list[str], folder: Path) -> Cost:
    bench.command([*words, "labeled_ratio=0.9", "threshold=0.5"], folder)  # shares no fit with it
    cost = bench.command([*words, *grid], folder)
    with closing(sqlite3.connect(folder / "mlflow.db")) as store:
        (n_runs,) = store.execute("SELECT count(*) FROM runs WHERE status = 'FINISHED'").fetchone()
    return replace(cost, note=f"{n_runs - 1} runs")
