"""Whole commands in a new workspace, with nothing compiled beforehand and every core in use."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks._data import simulate_table
from benchmarks._measure import Bench, apart
from benchmarks._table import duration, megabytes, verdict

COLUMNS = ("Command", "Input", "Time", "Target", "Result", "Largest process")
TABLES = {"small": (200, 20), "large": (20_000, 200)}


def rows(bench: Bench) -> Iterator[list[str]]:
    """Time each command once, in the order in which a new user would type them."""
    workspace = bench.folder / "commands"
    bench.command(["biorepro", "init", str(workspace)], bench.folder)

    def row(command: str, given: str, limit: float | None = None) -> list[str]:
        cost = bench.command(
            command.split(), workspace, NUMBA_CACHE_DIR=str(bench.folder / "numba")
        )
        target, met = (duration(limit), cost.seconds <= limit) if limit else ("none", None)
        time, peak = duration(cost.seconds), megabytes(cost.peak)
        return [f"`{command}`", given, time, target, verdict(met), peak]

    yield row("biorepro --help", "", 0.3)
    if not bench.small:
        yield row("dvc repro", "the bundled studies, first run", 60)
        yield row("dvc repro", "unchanged", 3)
    for name, shape in list(TABLES.items())[: 1 if bench.small else None]:
        apart(_write_table, workspace, name, *shape)
        given = f"simulated table of {shape[0]:,} x {shape[1]}"
        yield row(f"biorepro add {name} {name}.csv --label diagnosis", given)
        yield row(f"biorepro run study={name} method=auto", given)
        yield row("dvc repro", f"after adding the {given}")
        yield row(f"biorepro predict {name} new_{name}.csv --out {name}_out.csv", "one sample", 3)


def _write_table(folder: Path, name: str, n_rows: int, n_features: int) -> None:
    import pandas as pd

    data = simulate_table(n_rows + 1, n_features, 2)
    table = pd.DataFrame(data.X.round(4), columns=data.layout.features)
    table[:1].to_csv(folder / f"new_{name}.csv", index=False)
    diagnosis = [data.classes[label] for label in data.y]
    table.assign(diagnosis=diagnosis)[1:].to_csv(folder / f"{name}.csv", index=False)
