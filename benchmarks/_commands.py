"""Whole commands in a new workspace, with nothing compiled beforehand and every core in use."""

import sys
from collections.abc import Iterator
from pathlib import Path

lazy import pandas as pd

from benchmarks._data import simulate_table
from benchmarks._measure import Bench, apart
from benchmarks._table import duration, megabytes, verdict

COLUMNS = ("Command", "Input", "Time", "Imports", "Target", "Result", "Largest process")
TABLES = {"small": (240, 16), "large": (20_000, 200)}
IMPORTS = [sys.executable, "-c", "import pandas, sklearn.ensemble"]


def rows(bench: Bench) -> Iterator[list[str]]:
    """Time each command once, in the order in which a new user would type them."""
    workspace = bench.folder / "commands"
    bench.command(["biorepro", "init", str(workspace)], bench.folder)
    imports = min(bench.command(IMPORTS, workspace).seconds for _ in range(3))

    def row(command: str, given: str, seconds: float = 0, times: float = 0) -> list[str]:
        """The target is in seconds, or in times the imports."""
        numba = str(bench.folder / "numba")
        cost = bench.command(command.split(), workspace, NUMBA_CACHE_DIR=numba)
        limit = seconds or times * imports
        target = duration(seconds) if seconds else f"{times:g}x" if times else "none"
        return [
            *(f"`{command}`", given, duration(cost.seconds), f"{cost.seconds / imports:.1f}x"),
            *(target, verdict(cost.seconds <= limit if limit else None), megabytes(cost.peak)),
        ]

    yield row("biorepro --help", "", seconds=0.3)
    if not bench.small:
        yield row("dvc repro", "the bundled studies, first run", seconds=35)
        yield row("dvc repro", "unchanged", seconds=2)
    for name, shape in list(TABLES.items())[: 1 if bench.small else None]:
        apart(_write_table, workspace, name, *shape)
        given, small = f"simulated table of {shape[0]:,} x {shape[1]}", name == "small"
        yield row(f"biorepro analyse {name}.csv", given, times=3.5 if small else 0)
        yield row(
            f"biorepro predict {name}_results/auto.model new_{name}.csv", "one sample", times=1
        )
        yield row(f"biorepro validate {name}_results/auto.model {name}.csv", given)
        yield row(f"biorepro add {name} {name}.csv", given)
        yield row("dvc repro", f"after adding the {given}", times=5 if small else 0)
        yield row(f"biorepro predict {name} new_{name}.csv", "one sample")
        yield row(f"biorepro export {name} --out {name}.model", "")
        yield row(f"biorepro manuscript {name} --out {name}.docx", "")
    yield row("biorepro list", "")


def _write_table(folder: Path, name: str, n_rows: int, n_features: int) -> None:
    data = simulate_table(n_rows + 1, n_features, 2)
    table = pd.DataFrame(data.X.round(4), columns=data.layout.features)
    table[:1].to_csv(folder / f"new_{name}.csv", index=False)
    diagnosis = [data.classes[label] for label in data.y]
    table.assign(diagnosis=diagnosis)[1:].to_csv(folder / f"{name}.csv", index=False)
