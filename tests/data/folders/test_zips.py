import zipfile

import pytest

from biorepro import InputError
from biorepro.data.folders import _zips
from biorepro.data.folders._listing import list_files


def write_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def test_a_path_leads_into_a_zip_as_into_a_folder(tmp_path):
    path = write_zip(tmp_path / "x.ZIP", {"top/a/1.txt": "one", "__MACOSX/top/._1.txt": ""})
    assert list_files(path) == ["top/a/1.txt"]
    assert _zips.on_disk(path / "top/a/1.txt").read_text() == "one"
    assert _zips.holding_file(path / "top/a") == path
    assert _zips.on_disk(tmp_path) == _zips.holding_file(tmp_path) == tmp_path
    assert list_files(write_zip(path, {"2.txt": ""})) == ["2.txt"]


def test_no_member_is_written_outside_the_temporary_folder(tmp_path):
    path = write_zip(tmp_path / "x.zip", {"../up.txt": ""})
    assert list_files(path) == ["up.txt"]
    assert [other.name for other in _zips.on_disk(path).parent.iterdir()] == ["x.zip"]


def test_a_damaged_or_oversized_zip_says_so(tmp_path, monkeypatch):
    (tmp_path / "bad.zip").write_bytes(b"PK\3\4")
    with pytest.raises(InputError, match=r"bad\.zip cannot be unpacked"):
        list_files(tmp_path / "bad.zip")
    monkeypatch.setattr(_zips, "MAX_BYTES", 2)
    with pytest.raises(InputError, match="over the limit"):
        list_files(write_zip(tmp_path / "big.zip", {"1.txt": "one"}))
