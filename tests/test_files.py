import pytest

from biorepro import InputError
from biorepro._files import RECEIPT, check_folder, files_in, replacing, write_own


def publish(folder, **texts):
    with replacing(folder) as fresh:
        for name, text in texts.items():
            (fresh / name).write_text(text)


def contents(folder):
    return {path.name: path.read_text() for path in files_in(folder)}


def test_a_result_file_is_replaced_until_someone_edits_it(tmp_path):
    path = tmp_path / "é.csv"
    write_own(path, "sample\n")
    write_own(path, "sample,predicted\n")
    path.write_text("sample,predicted,my notes\n")
    with pytest.raises(InputError, match=r"é\.csv would be overwritten"):
        write_own(path, "sample\n")
    assert "my notes" in path.read_text()


def test_new_results_take_the_place_of_old_ones_and_other_files_stay(tmp_path):
    publish(tmp_path, page="1", figure="1")
    (tmp_path / "notes").write_text("mine")
    check_folder(tmp_path)
    publish(tmp_path, page="2")
    assert contents(tmp_path) == {"page": "2", "notes": "mine"}


def test_a_file_written_by_itself_outlives_the_results_beside_it(tmp_path):
    publish(tmp_path, page="1")
    write_own(tmp_path / "predictions", "kept")
    publish(tmp_path, page="2")
    assert contents(tmp_path) == {"page": "2", "predictions": "kept"}


def test_an_edited_result_stops_the_whole_replacement(tmp_path):
    publish(tmp_path, a="1", b="1")
    (tmp_path / "b").write_text("mine")
    with pytest.raises(InputError, match="b would be overwritten"):
        check_folder(tmp_path)
    with pytest.raises(InputError, match="b would be overwritten"):
        publish(tmp_path, a="2", b="2")
    assert contents(tmp_path) == {"a": "1", "b": "mine"}


def test_a_failure_while_writing_leaves_the_earlier_results_whole(tmp_path):
    publish(tmp_path, a="1", b="1")
    with pytest.raises(TypeError):
        publish(tmp_path, a="2", b=None)
    assert contents(tmp_path) == {"a": "1", "b": "1"}
    assert len(list(tmp_path.iterdir())) == 3


def test_a_folder_of_other_files_is_refused_but_not_one_of_litter(tmp_path):
    (tmp_path / ".DS_Store").touch()
    check_folder(tmp_path)
    (tmp_path / "run.yaml").touch()
    with pytest.raises(InputError, match="holds other files"):
        check_folder(tmp_path)


def test_a_receipt_vouches_for_nothing_outside_its_folder(tmp_path):
    publish(tmp_path / "out", page="1")
    (tmp_path / "page").write_text("1")
    receipt = tmp_path / "out" / RECEIPT
    line = receipt.read_text()
    receipt.write_text(line + line.replace("page", "../page") + line.replace("page", "\\"))
    publish(tmp_path / "out", other="2")
    assert (tmp_path / "page").exists()
