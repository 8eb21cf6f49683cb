from importlib.resources import files

import pandas as pd
import pytest

from biorepro.data import TableSource
from biorepro.data.bundled._simulate_tables import write_biomarkers, write_breast, write_wdbc


@pytest.mark.parametrize(
    ("write", "n_features", "counts"),
    [
        (write_biomarkers, 9, {"benign": 30, "malignant": 50, "normal": 70}),
        (write_breast, 20, {"benign": 20, "malignant": 111, "normal": 50}),
        (write_wdbc, 30, {"benign": 357, "malignant": 212}),
    ],
)
def test_tables_are_seeded_and_read_whole(tmp_path, write, n_features, counts):
    write(tmp_path, 0)
    [path] = tmp_path.iterdir()
    first = path.read_bytes()
    write(tmp_path, 0)
    assert path.read_bytes() == first
    data = TableSource(path=path.name, label="diagnosis").read(tmp_path)
    assert (data.X.shape[1], data.class_counts) == (n_features, counts)


@pytest.mark.parametrize("seed", range(3))
def test_breast_has_the_published_ranges_and_moments(tmp_path, seed):
    write_breast(tmp_path, seed)
    table = pd.read_csv(tmp_path / "breast.csv")
    summary = pd.read_csv(files("biorepro.data.bundled") / "resources" / "breast_summary.csv")
    for row in summary.itertuples():
        values = table.loc[table.diagnosis == row.group, row.attribute]
        assert values.between(row.min, row.max).all()
        assert (values.mean(), values.std()) == pytest.approx((row.mean, row.std), abs=row.std / 10)
    assert set(table["Lewis blood type"]) == {0, 1, 2}
    assert table["Age"].dtype.kind == "i"
