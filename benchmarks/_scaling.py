"""Each estimator at a usual size, at ten times the samples and at ten times the features."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks._data import simulate_table
from benchmarks._measure import Bench
from benchmarks._table import duration, megabytes
from biorepro import methods

SHAPES = ((2000, 76), (20_000, 76), (2000, 760))
COLUMNS = ("Estimator, simulated data", *(f"{rows:,} x {width}" for rows, width in SHAPES))


def estimators() -> list[str]:
    """Name the estimators that `biorepro.methods` exports."""
    return [name for name in methods.__all__ if name.endswith(("Classifier", "Selector"))]


def rows(bench: Bench) -> Iterator[list[str]]:
    """Time a fit with the defaults, and the prediction of a quarter as many new rows."""
    names = estimators()
    for name in names[::12] if bench.small else names:
        shapes = [(n // 20, p // 10) for n, p in SHAPES] if bench.small else SHAPES
        usual, *larger = (bench.measure(partial(_use, name), partial(_inputs, *s)) for s in shapes)
        cells = [f"{duration(c.seconds)} ({c.seconds / usual.seconds:.0f}x)" for c in larger]
        times = zip([duration(usual.seconds), *cells], [usual, *larger], strict=True)
        yield [name, *(f"{time}, {megabytes(cost.peak)}" for time, cost in times)]


def _inputs(n_rows: int, n_features: int) -> tuple[Any, Any]:
    return simulate_table(150, 8, 3), simulate_table(n_rows * 5 // 4, n_features, 3)


def _use(name: str, data: Any) -> None:
    model, n_train = getattr(methods, name)(), len(data.y) * 4 // 5
    y, params = data.y[:n_train].copy(), model.get_params()
    if "random_state" in params:
        model.set_params(random_state=0)
    if "unlabeled" in params:
        y[n_train // 10 :] = -1
    model.fit(data.X[:n_train], y)
    (model.transform if hasattr(model, "transform") else model.predict)(data.X[n_train:])
