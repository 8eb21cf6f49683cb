import pytest

from biorepro import InputError
from biorepro.data import Hints, SpectraSource, simulate
from biorepro.data.bundled._simulate import WRITERS


def content(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.txt")}


def test_simulated_spectra_are_ragged_and_follow_their_seed(tmp_path):
    folder = tmp_path / "demo"
    simulate("spectra", folder, 0)
    first = content(folder)
    assert len({text.count(b"\n") for text in first.values()}) > 5
    source = SpectraSource.infer(folder, Hints(), tmp_path)
    assert source == SpectraSource(path="demo", folders=["class"], align="peaks")
    assert source.read(tmp_path).class_counts == {"cancer": 56, "normal": 44}
    simulate("spectra", folder, 1)
    assert content(folder) != first
    simulate("spectra", folder, 0)
    assert content(folder) == first


def test_an_interrupted_simulation_leaves_no_folder(tmp_path, monkeypatch):
    def interrupted(folder, seed):
        (folder / "half.txt").touch()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setitem(WRITERS, "spectra", interrupted)
        with pytest.raises(KeyboardInterrupt):
            simulate("spectra", tmp_path / "demo", 0)
    assert not (tmp_path / "demo").exists()
    simulate("spectra", tmp_path / "demo", 0)
    assert len(content(tmp_path)) == 100


def test_a_users_files_are_never_replaced(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/a.txt").write_text("precious")
    with pytest.raises(InputError, match="holds other files"):
        simulate("spectra", tmp_path / "mine", 0)
    assert list(content(tmp_path).values()) == [b"precious"]


def test_an_unknown_name_gets_a_suggestion(tmp_path):
    with pytest.raises(InputError, match='Did you mean "spectra"'):
        simulate("spectrum", tmp_path / "demo", 0)
