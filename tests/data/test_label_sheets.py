import numpy as np
import pytest

from biorepro import InputError
from biorepro.data import UNLABELED, Dataset, Layout
from biorepro.data._label_sheets import add_labels


def label(tmp_path, rows):
    (tmp_path / "s.csv").write_text(f"sample,label\n{rows}", encoding="utf-8")
    data = Dataset(
        kind="table",
        X=np.zeros((3, 1)),
        y=np.array([0, 1, UNLABELED]),
        classes=["ill", "well"],
        names=["P1", "P2", "P3"],
        layout=Layout(features=["x"]),
    )
    return add_labels(data, tmp_path / "s.csv", {}, []).y.tolist()


def test_two_rows_for_one_sample_must_agree(tmp_path):
    assert label(tmp_path, "P3,well\nP3,Well\n") == [0, 1, 1]
    with pytest.raises(InputError, match='labels P3 as "well", but it is "ill" already'):
        label(tmp_path, "P3,ill\nP3,well\n")
