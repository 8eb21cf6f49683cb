import pytest

from biorepro import _digests


@pytest.fixture
def hash_of(tmp_path, monkeypatch):
    monkeypatch.setattr(_digests, "PACKAGE", tmp_path)
    (tmp_path / "methods/deep").mkdir(parents=True)

    def hash_of(text, name="methods/deep/a.py"):
        (tmp_path / name).write_bytes(text)
        return _digests.code_digest.__wrapped__("methods")

    return hash_of


def test_a_change_at_any_depth_changes_the_hash_and_one_elsewhere_does_not(hash_of):
    before = hash_of(b"x = 1\n")
    assert hash_of(b"y = 1\n", "report.py") == before
    assert hash_of(b"x = 2\n") != before


def test_a_checkout_with_windows_line_ends_has_the_same_hash(hash_of):
    assert hash_of(b"x = 1\r\n") == hash_of(b"x = 1\n")


def test_code_that_has_moved_is_an_error():
    with pytest.raises(FileNotFoundError, match="no code at methods/_gone"):
        _digests.code_digest("methods", "methods/_gone.py")
