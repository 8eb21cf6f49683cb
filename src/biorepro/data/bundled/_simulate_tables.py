"""Write the tables of the bundled studies: two simulated cohorts, and scikit-learn's real WDBC."""

import csv
from collections.abc import Iterable, Sequence
from importlib.resources import read_text
from pathlib import Path

import numpy as np
lazy from sklearn.datasets import load_breast_cancer

_COHORT = {"normal": 70, "benign": 30, "malignant": 50}
# The median of normal patients, the spread of the logarithm, and the shifts, in spreads, of benign
# patients and of two kinds of malignant ones. No marker shows both kinds, and two show nothing.
_MARKERS = {
    "CA15-3 (U/mL)": (14.0, 0.55, (0.5, 2.4, 0.4)),
    "CEA (ng/mL)": (1.8, 0.65, (0.2, 0.3, 2.3)),
    "CA125 (U/mL)": (16.0, 0.7, (1.2, 1.3, 1.0)),
    "CRP (mg/L)": (2.0, 0.9, (1.6, 0.5, 0.7)),
    "Estradiol (pg/mL)": (60.0, 0.6, (0.6, 1.0, -0.6)),
    "Ferritin (ng/mL)": (70.0, 0.7, (0.0, 0.0, 0.0)),
    "Creatinine (mg/dL)": (0.8, 0.2, (0.0, 0.0, 0.0)),
}
_WHOLE = (
    "Age",
    "Mens. cycles/year",
    "Dur. of contracept./year",
    "Mens. cycle status",
    "FUT2 gene type",
    "Lewis blood type",
)


def _write(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def write_biomarkers(folder: Path, seed: int) -> None:
    """Write biomarkers.csv: 150 simulated patients with skewed, correlated markers and gaps."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(list(_COHORT), list(_COHORT.values())))
    rows = []
    for number, label in enumerate(labels, 1):
        kind = {"normal": None, "benign": 0, "malignant": 1 + rng.integers(2)}[label]
        age = round(np.clip(rng.normal(57 if kind else 50, 11), 25, 85))
        smoking = rng.choice(
            ["never", "former", "current"], p=[0.4, 0.3, 0.3] if kind else [0.6, 0.25, 0.15]
        )
        shared, markers = rng.normal(), []
        for median, spread, shifts in _MARKERS.values():
            z = 0.5 * shared + 0.87 * rng.normal() + (0 if kind is None else shifts[kind])
            markers.append("" if rng.random() < 0.04 else f"{median * np.exp(spread * z):.2f}")
        rows.append([f"SIM{number:03}", age, smoking, *markers, label])
    _write(
        folder / "biomarkers.csv", ["patient_id", "age", "smoking", *_MARKERS, "diagnosis"], rows
    )


def write_breast(folder: Path, seed: int) -> None:
    """Write breast.csv: 181 patients simulated from Tables 1 to 3 of Mohammed et al. (2020).

    Each class has the published range, mean and deviation in each column. The paper gives no
    correlations, so the columns are independent within a class.
    """
    rng = np.random.default_rng(seed)
    summary = read_text("biorepro.data.bundled", "resources/breast_summary.csv")
    columns: dict[str, list[str]] = {}
    sizes = {}
    for line in csv.DictReader(summary.splitlines()):
        name, n = line["attribute"], int(line["n"])
        low, high, mean, std = (float(line[key]) for key in ("min", "max", "mean", "std"))
        values = _draw(rng, n, low, high, mean, std, step=1 if name in _WHOLE else 0.001)
        columns.setdefault(name, []).extend(f"{value:g}" for value in values)
        sizes[line["group"]] = n
    labels = np.repeat(list(sizes), list(sizes.values()))
    rows = list(zip(*columns.values(), labels, strict=True))
    order = rng.permutation(len(rows))
    _write(folder / "breast.csv", [*columns, "diagnosis"], (rows[i] for i in order))


def _draw(
    rng: np.random.Generator, n: int, low: float, high: float, mean: float, std: float, step: float
) -> np.ndarray:
    """Draw bounded multiples of `step` whose own mean and deviation are those given."""
    if not std:
        return np.full(n, mean)
    centre, spread = (mean - low) / (high - low), std / (high - low)
    weight = max(centre * (1 - centre) / spread**2 - 1, 0.2)  # of the beta with these moments
    values = low + (high - low) * rng.beta(centre * weight, (1 - centre) * weight, n)
    for _ in range(50):
        values = np.clip(mean + (values - values.mean()) * std / values.std(ddof=1), low, high)
    values = np.round(values / step) * step

    # Rounding shifts the moments of counts and codes: move single values while that helps.
    moves = np.array([[-step], [step]])
    for _ in range(n):
        moved = np.clip(values + moves, low, high)
        means = values.mean() + (moved - values) / n
        squares = (values**2).sum() + moved**2 - values**2 - n * means**2
        errors = (means - mean) ** 2 + (np.sqrt(np.abs(squares) / (n - 1)) - std) ** 2
        errors = errors.round(12)  # so that ties break the same way on every machine
        way, i = np.unravel_index(errors.argmin(), errors.shape)
        if errors[way, i] >= (values.mean() - mean) ** 2 + (values.std(ddof=1) - std) ** 2 - 1e-9:
            break
        values[i] = moved[way, i]
    return values


def write_wdbc(folder: Path, seed: int) -> None:
    """Write wdbc.csv: the 569 real tumours of Wolberg, Street and Mangasarian. No seed is used."""
    data = load_breast_cancer()
    rows = zip(*data.data.T.tolist(), data.target_names[data.target], strict=True)
    _write(folder / "wdbc.csv", [*data.feature_names, "diagnosis"], rows)
