import csv
import errno
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biorepro.report import csv_bytes, write_csv


def round_trip(path, value):
    write_csv(path, [{"id": 1, "value": value}])
    with path.open(encoding="utf-8-sig", newline="") as file:
        _, (_, cell) = csv.reader(file)
    return cell


@pytest.mark.parametrize("text", ["=1+1", "+x", "-x", "@x", " =1", "\t=1", "-1+1", "+1", "-inf"])
def test_formulas_stay_text(tmp_path, text):
    assert round_trip(tmp_path / "t.csv", text) == f"'{text}"


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        (-2 / 3, "-0.666667"),
        (np.float32(0.1), "0.1"),
        (np.int64(-3), "-3"),
        ("-0.25", "-0.25"),
        ("-1e-06", "-1e-06"),
        (None, ""),
        (np.nan, ""),
        (True, "True"),
    ],
)
def test_numbers_stay_numbers(tmp_path, value, cell):
    assert round_trip(tmp_path / "t.csv", value) == cell


def test_the_header_is_guarded_and_covers_every_row(tmp_path):
    write_csv(tmp_path / "t.csv", [{"=a": 1}, {"b": 2}])
    assert (tmp_path / "t.csv").read_bytes() == b"'=a,b\n1,\n,2\n"


@given(st.text(alphabet='=+-@ \t\r\n,"aé'))
def test_any_text_stays_one_cell_that_is_no_formula(tmp_path_factory, text):
    cell = round_trip(tmp_path_factory.getbasetemp() / "any.csv", text)
    assert not cell.lstrip().startswith(tuple("=+-@"))
    assert cell.removeprefix("'").split() == text.split()


def test_only_text_beyond_ascii_gets_the_mark_that_excel_needs():
    assert csv_bytes([{"class": "a"}]) == b"class\na\n"
    assert csv_bytes([{"class": "µ"}]) == b"\xef\xbb\xbfclass\n\xc2\xb5\n"


def test_a_full_disk_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    def fill_up(path, content):
        with path.open("wb") as file:
            file.write(content[:3])
        raise OSError(errno.ENOSPC, "No space left on device")

    write_csv(tmp_path / "t.csv", [{"a": 1}])
    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(OSError, match="No space"):
        write_csv(tmp_path / "t.csv", [{"a": 2}, {"a": 3}])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a\n1\n"]
