import json
import shutil
import subprocess
import sys

import pytest

from biorepro.report import read_headline, write_index

# As version 0.1 wrote it.
EARLIER = {
    **{"study": "old", "title": "An old study", "simulated": False, "kind": "table"},
    **{"n_samples": 80, "n_features": 4, "class_counts": {"a": 40, "b": 40}, "n_unlabeled": 0},
    **{"n_groups": None, "n_test": None, "n_missing": 0, "notes": [], "caveats": [], "failed": []},
    "audits": [{"check": "Gaps", "flagged": True, "text": "They tell."}],
    "headline": {"auto": {"accuracy": 0.875, "accuracy_low": 0.78, "accuracy_high": 0.93}},
    "data_hash": "78676d735eadf95947ae",
}


def read(path):
    return path.read_text(encoding="utf-8")


def fake_report(folder, summary):
    folder.mkdir()
    for name in ("index.html", "confusion.json", "data.json"):
        (folder / name).write_text(summary)


def test_the_index_links_each_report_with_its_answer(reports, studies, tmp_path):
    shutil.copytree(reports / "clinic", tmp_path / "my study #1")
    write_index(tmp_path)
    page = read(tmp_path / "index.html")
    assert 'href="./my%20study%20%231/index.html">clinic<' in page
    assert "balanced accuracy of 52.5%" in page
    assert "1 of 20" in page
    assert not (tmp_path / "papers.html").exists()
    assert read_headline(tmp_path / "my study #1") == studies["clinic"].headline.text


def test_own_studies_demos_and_papers_stand_apart(workspace_reports):
    index, papers = (read(workspace_reports / name) for name in ("index.html", "papers.html"))
    order = ["papers.html", "Your studies", "./clinic/", "Demos", "./demo/"]
    assert sorted(order, key=index.index) == order
    assert "./spectra/" in papers
    assert "clinic" not in papers
    assert "demo" not in papers


def test_a_report_of_the_first_release_is_listed(tmp_path):
    fake_report(tmp_path / "old", json.dumps(EARLIER))
    write_index(tmp_path)
    assert read_headline(tmp_path / "old") == "accuracy 87.5% (78.0 to 93.0)"
    assert "auto: accuracy 87.5%" in read(tmp_path / "index.html")


@pytest.mark.parametrize("summary", ["{}", "[1]", '{"answer": 42}', '{"headline": "x"}', "{", "3"])
def test_a_folder_that_holds_no_report_is_passed_over(tmp_path, summary):
    fake_report(tmp_path / "other", summary)
    write_index(tmp_path)
    assert read_headline(tmp_path / "other") is None
    assert "No study has a report yet" in read(tmp_path / "index.html")


def test_a_users_own_index_is_left_alone(tmp_path):
    assert write_index(tmp_path) == write_index(tmp_path) == []
    (tmp_path / "index.html").write_text("mine")
    assert write_index(tmp_path) == [tmp_path / "index.html"]
    assert read(tmp_path / "index.html") == "mine"


def test_the_light_entry_points_import_no_numpy(tmp_path):
    code = (
        "import sys, pathlib; from biorepro.report import confusion_svg, write_csv, write_index;"
        "write_index(pathlib.Path('new')); confusion_svg('ab', [[1, 0], [0, 1]], 't');"
        "sys.exit('numpy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert "No study has a report yet" in (tmp_path / "new/index.html").read_text(encoding="utf-8")
