import pytest

from biorepro import InputError
from biorepro.data import Hints, MatrixSource


def test_rows_and_labels_are_paired(tmp_path):
    (tmp_path / "X.csv").write_text("1,2\n3,4\n5,6\n")
    (tmp_path / "y.csv").write_text("B\nQC\nA\n\n")
    source = MatrixSource(path="X.csv", labels="y.csv", exclude=["QC"], class_names={"B": "b"})
    data = source.read(tmp_path)
    assert (data.X.tolist(), data.y.tolist()) == ([[1, 2], [5, 6]], [1, 0])
    assert (data.kind, data.names, data.classes) == ("spectra", ["1", "3"], ["A", "b"])
    assert source.files(tmp_path) == [tmp_path / "X.csv", tmp_path / "y.csv"]
    assert source.read_new(tmp_path / "X.csv", data.layout).X.shape == (3, 2)
    (tmp_path / "new.csv").write_text("1,2,3\n")
    with pytest.raises(InputError, match="has 3 columns"):
        source.read_new(tmp_path / "new.csv", data.layout)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2\n", "has 2 labels, but X.csv has 1 rows"),
        ("a,b\n1,2\n", "numbers with no header"),
        ("1,2\n3,inf\n", "row 2, column 2"),
        ("", "is empty"),
        (None, "cannot be read"),
    ],
)
def test_a_bad_matrix_says_why(tmp_path, text, message):
    if text is not None:
        (tmp_path / "X.csv").write_text(text)
    (tmp_path / "y.csv").write_text("A\nB\n")
    with pytest.raises(InputError, match=message):
        MatrixSource(path="X.csv", labels="y.csv").read(tmp_path)


def test_a_matrix_is_never_inferred(tmp_path):
    assert not MatrixSource.accepts(tmp_path)
    with pytest.raises(InputError, match="in a study file"):
        MatrixSource.discover(tmp_path, Hints(), tmp_path)
