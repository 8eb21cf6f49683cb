"""The data that both sides get: from the mirror if there is one, and otherwise simulated."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

lazy import numpy as np
lazy from sklearn.impute import SimpleImputer
lazy from sklearn.preprocessing import minmax_scale

from benchmarks._measure import Bench, apart
lazy from biorepro.data import Dataset, ImageSource, Layout, TableSource
lazy from biorepro.features.cells._measure import CELL_VIEWS

TINY_ROWS = 48


@dataclass(frozen=True)
class Saved:
    """A data set on disk. Calling it gives a few of its rows, and the whole."""

    folder: Path
    title: str

    def __call__(self) -> tuple[Dataset, Dataset]:
        data = Dataset.load(self.folder)
        rows = slice(None, None, max(len(data.y) // TINY_ROWS, 1))
        tiny = {name: getattr(data, name)[rows] for name in ("X", "y", "names")}
        return replace(data, **tiny, test=data.test and data.test[rows]), data


def saved(bench: Bench, make: Callable[[Bench], tuple[Dataset, str]]) -> Saved:
    """Make a data set, once for all jobs."""
    folder = bench.folder / make.__name__
    if not folder.exists():
        apart(_save, bench, make, folder)
    return Saved(folder, (folder / "title.txt").read_text())


def _save(bench: Bench, make: Callable[[Bench], tuple[Dataset, str]], folder: Path) -> None:
    data, name = make(bench)
    folder.mkdir()
    data.save(folder)
    n_rows = len(data.y) - sum(data.test or [])
    (folder / "title.txt").write_text(f"{n_rows:,} x {data.X.shape[1]:,} {name}")


def simulate_table(n_rows: int, n_features: int, n_classes: int) -> Dataset:
    """Draw overlapping classes whose positive features share a few hidden factors."""
    rng = np.random.default_rng(0)
    y = rng.permutation(n_rows) % n_classes
    factors = 0.6 * rng.normal(size=(n_classes, 12))[y] + rng.normal(size=(n_rows, 12))
    X = rng.normal(scale=0.1, size=(n_rows, n_features))
    X += factors @ rng.normal(scale=0.05, size=(12, n_features))
    return Dataset(
        kind="table",
        X=np.exp(X + rng.normal(size=n_features)),
        y=y,
        classes=[f"class {c}" for c in range(n_classes)],
        names=[f"sample {i}" for i in range(n_rows)],
        layout=Layout(features=[f"marker_{j}" for j in range(n_features)]),
    )


def spectra(bench: Bench) -> tuple[Dataset, str]:
    """A matrix of the ovarian paper's shape. No mirror holds the real one."""
    return simulate_table(*((40, 200) if bench.small else (216, 39_905)), 2), "simulated values"


def blood_cell_files(bench: Bench, split: str) -> list[Path]:
    """List the mirror's images of TRAIN or TEST, if it holds them as a folder."""
    pattern = f"blood_cells/images/{split}/*/*.jpeg"
    return sorted(bench.mirror.glob(pattern)) if bench.mirror else []


def cell_features(bench: Bench) -> tuple[Dataset, str]:
    """The blood cells' TRAIN and TEST measurements, with gaps filled and scaled to 0-1."""
    train, test = (blood_cell_files(bench, split) for split in ("TRAIN", "TEST"))
    n_train, n_test = (len(train), len(test)) if train else (9957, 2487)
    if bench.small:
        n_train, n_test = 240, 60
    data = simulate_table(n_train + n_test, CELL_VIEWS[1].stop, 4)
    if train:
        paths = train + test
        X = ImageSource(path=".", keep_empty=True).measure(paths, data.names, None, -1).X
        y = np.unique([path.parent.name for path in paths], return_inverse=True)[1]
        data = replace(data, X=X, y=y)
    return replace(
        data,
        X=minmax_scale(SimpleImputer().fit_transform(data.X)),
        test=[False] * n_train + [True] * n_test,
        layout=replace(data.layout, views=[list(view) for view in CELL_VIEWS]),
    ), "cell features" if train else "simulated values"


def pancreas(bench: Bench) -> tuple[Dataset, str]:
    """The pancreas study's table, with its gaps and its nominal column. Class 0 is normal."""
    if not (bench.mirror and (found := sorted(bench.mirror.glob("pancreas/*.csv")))):
        return simulate_table(30 if bench.small else 590, 8, 3), "simulated values"
    source = TableSource(
        path=str(found[0]),
        label="diagnosis",
        id="sample_id",
        batch=["patient_cohort", "sample_origin"],
        drop=dict.fromkeys(["stage", "benign_sample_diagnosis"], "it gives the label away"),
    )
    return replace(source.read(Path()), batches={}), "pancreas biomarkers"
