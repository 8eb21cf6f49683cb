"""No command costs a user a file, or shows git a patient."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cache._usage import prune
from biorepro.workflow.upkeep._studies import data_paths, register_study

MAJORITY = ["run", "study=mine", "method=majority"]


def put(root, path, text="my only copy"):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(text)
    return root / path


@pytest.mark.parametrize("folder", ["data/trials/aspirin", "data/prepared/aspirin", ".settings"])
def test_data_is_refused_where_the_pipeline_clears_up(desk, folder):
    (desk.root / folder).mkdir(parents=True)
    table = desk.table(f"{folder}/patients.csv")
    assert "cannot have its data in" in desk.call("add", "aspirin", table, status=1)


@pytest.mark.parametrize("path", ["reports/trial/README.md", "models/trial/weights.bin"])
def test_a_study_is_not_named_like_a_folder_of_the_users(desk, path):
    put(desk.root, path)
    assert path in desk.call("add", "trial", desk.table(), status=1)


@pytest.mark.parametrize(
    "path",
    [
        "data/fetched/mine/notes.txt",
        "data/prepared/mine/X.npy",
        "data/trials/mine/patients.csv",
        "models/mine/auto.model",
        "reports/mine/README.md",
    ],
)
def test_a_file_that_appears_later_stops_every_stage(small, path):
    mine = put(small.root, path)
    assert path in small.call("configure", status=1)
    for stage in ("fetch", "preprocess", "train", "evaluate"):
        assert path in small.call(stage, "study=mine", status=1)
    assert mine.read_text() == "my only copy"


def test_run_takes_no_other_run_yaml_for_its_own_and_keeps_an_edited_result(small):
    put(small.root, "theirs/run.yaml", "- {study: mine}")
    assert "holds other files" in small.call(*MAJORITY, "out=theirs", status=1)
    small.call(*MAJORITY, "out=o")
    put(small.root, "o/results.csv")
    assert "o/results.csv would be overwritten" in small.call(*MAJORITY, "out=o", status=1)


def test_studies_added_at_once_are_all_listed(desk):
    names = [f"study{number}" for number in range(8)]
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda name: register_study(Workspace(desk.root), name, "", []), names))
    assert set(names) <= set(yaml.safe_load((desk.root / "params.yaml").read_text())["studies"])


def test_git_sees_no_data_in_any_folder_of_a_new_workspace(desk):
    for path in ("tests/blood.csv", "docs/consent.csv", "conf/study/key.csv", "src/a.xlsx"):
        put(desk.root, path)
    seen = desk.seen_by_git()
    assert "conf/study/wdbc.yaml" in seen
    assert [path for path in seen if not path.endswith((".yaml", "ignore", ".dvc/config"))] == []


def test_in_someones_repository_their_rules_hold_and_a_studys_data_is_hidden(desk, monkeypatch):
    desk.root = desk.root.with_name("thesis")
    put(desk.root, ".gitignore", "docs/patients.csv\n")
    put(desk.root, ".dvc/config", "[core]\n    autostage = true\n")
    for path in ("docs/patients.csv", "analysis/a.R", "data/notes.md"):
        put(desk.root, path)
    desk.shell("git", "init")
    monkeypatch.chdir(desk.root)
    desk.call("init")
    desk.call("add", "mine", desk.table("data/cohort [1].csv"))
    put(desk.root, "reports/mine/heldout.csv")
    seen = [path for path in desk.seen_by_git() if not path.startswith((".", "conf/"))]
    assert seen == ["analysis/a.R", "data/notes.md", "dvc.yaml", "params.yaml"]
    config = (desk.root / ".dvc/config").read_text().lower()
    assert "autostage = true" in config
    assert "analytics = false" in config


def test_the_labels_of_a_bare_matrix_count_among_its_data(desk):
    files = [put(desk.root, name) for name in ("spectra.txt", "diagnoses.txt")]
    study = "data: {kind: matrix, path: spectra.txt, labels: diagnoses.txt}"
    put(desk.root, "conf/study/bare.yaml", study)
    assert data_paths(Workspace(desk.root), "bare") == files


def test_rules_that_an_earlier_version_added_to_a_repository_are_taken_back(desk):
    from biorepro.workflow.upkeep._git import RELEASED

    put(desk.root, ".gitignore", "\n".join(["docs/patients.csv", "", *RELEASED]))
    for path in ("docs/patients.csv", "analysis/a.R", "new.csv"):
        put(desk.root, path)
    desk.call("init")
    seen = [path for path in desk.seen_by_git() if not path.startswith((".", "conf/"))]
    assert seen == ["analysis/a.R", "dvc.yaml", "params.yaml"]


def test_init_leaves_another_pipeline_alone(desk):
    put(desk.root, "other/dvc.yaml", "stages: {}")
    assert "another pipeline" in desk.call("init", "other", status=1)


def test_a_checkout_with_windows_line_ends_is_unchanged(small):
    small.stages("mine")
    for path in [*small.root.glob("conf/**/*.yaml"), small.root / "reports/mine/README.md"]:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert "edited" not in small.call("init")
    small.call("configure")
    assert " current " in small.call("list")


def test_list_follows_a_study_from_adding_to_removal(small):
    def state():
        (line,) = [line for line in small.call("list").splitlines() if line.startswith("mine ")]
        return line

    assert "cohort.csv  not run" in state()
    small.stages("mine")
    assert " current " in state()
    assert "%" in state()
    small.table(seed=1)
    assert " outdated " in state()
    small.call(*MAJORITY)
    small.call("run", "study=wdbc", "method=majority")
    (small.root / "cohort.csv").rename(small.root / "away.csv")
    assert " data missing " in state()
    (small.root / "away.csv").rename(small.root / "cohort.csv")

    put(small.root, "reports/mine/notes.txt")
    assert "reports/mine/notes.txt" in small.call("remove", "mine")
    left = [p for p in small.root.rglob("*") if "mine" in str(p.relative_to(small.root))]
    assert [path.name for path in left if path.is_file()] == ["notes.txt"]
    assert (small.root / "cohort.csv").exists()
    assert (len(small.trials()), len(list(small.root.glob(".cache/datasets/*")))) == (1, 1)
    assert "mine" not in (small.root / "reports/index.html").read_text()
    assert "mine" not in small.call("list")
    assert small.query("SELECT name FROM experiments ORDER BY name") == [("Default",), ("wdbc",)]
    assert 'no study "mine"' in small.call("remove", "mine", status=1)


def test_the_cache_drops_what_was_used_longest_ago_and_nothing_else(desk, monkeypatch):
    def entry(name, days):
        path = put(desk.root, f".cache/trials/{name}", "x" * 1000)
        os.utime(path, (time.time() - days * 86400,) * 2)
        return path

    paths = [entry(f"{days:020d}.npz", days) for days in (0, 2, 3)] + [entry("mine.npz", 9)]
    for limit, kept in (("2.5e-6", [0, 1, 3]), ("0", [0, 3])):
        monkeypatch.setenv("BIOREPRO_CACHE_GB", limit)
        prune(Workspace(desk.root))
        assert [number for number, path in enumerate(paths) if path.exists()] == kept
    shutil.rmtree(desk.root / ".cache")
    prune(Workspace(desk.root))
