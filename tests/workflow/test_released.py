"""A workspace that version 0.1.0 made, from simulated data: a table, spectra and cell images.

It was taken after `dvc repro` and one `biorepro run`. `expected` holds its own predictions.
"""

import shutil
import tarfile
from pathlib import Path

import pytest
from mlflow import MlflowClient

from biorepro.study import TEMPLATE
from biorepro.workflow.tracking._store import sqlite_uri

STUDIES = {"table": "cohort.csv", "spectra": "spectra", "cells": "cells"}


@pytest.fixture
def old(desk):
    for path in desk.root.iterdir():
        if path.name != ".git":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    with tarfile.open(Path(__file__).with_name("stored") / "workspace-0.1.0.tar.xz") as archive:
        archive.extractall(desk.root, filter="data")
    return desk


@pytest.mark.parametrize("name", STUDIES)
def test_its_models_give_the_same_probabilities_with_no_refit(old, name):
    old.call("predict", name, STUDIES[name], "--out", "now.csv")
    for now, then in zip(old.rows("now.csv"), old.rows(f"expected/{name}.csv"), strict=True):
        assert (now["sample"], now["predicted"]) == (then["sample"], then["predicted"])
        for column in [column for column in then if column.startswith("p_")]:
            assert float(now[column]) == pytest.approx(float(then[column]), abs=1e-4)
    assert not old.trials()


def test_its_runs_remain_with_their_artifacts_and_its_results_are_replaced(old):
    before = old.query("SELECT run_uuid FROM runs")
    assert "outdated" in old.call("list")
    old.stages("table")
    old.call("run", "study=table", "method=knn", "out=runs/knn")
    assert [path.name for path in old.root.glob("models/table/auto.*")] == ["auto.model"]
    client = MlflowClient(sqlite_uri(old.root / "mlflow.db"))
    for (run,) in before:
        assert "confusion_matrix.svg" in [file.path for file in client.list_artifacts(run)]
    assert [name.split()[0] for name in old.current("table")].count("auto") == 1


def test_init_updates_what_it_copied_unless_that_was_edited(old):
    old.edit("conf/method/auto.yaml", "about:", "# mine\nabout:")
    params = (old.root / "params.yaml").read_text()
    assert "Left as you edited it: conf/method/auto.yaml" in old.call("init")
    assert "# mine" in (old.root / "conf/method/auto.yaml").read_text()
    assert (old.root / "dvc.yaml").read_text() == (TEMPLATE / "dvc.yaml").read_text()
    assert (old.root / "params.yaml").read_text() == params


@pytest.mark.parametrize("command", ["init", "configure"])
def test_its_git_rules_are_repaired(old, command):
    for path in ("tests/blood.csv", "docs/consent.csv", "conf/key.csv", "mine/plot.R"):
        (old.root / path).parent.mkdir(exist_ok=True)
        (old.root / path).touch()
    old.edit(".gitignore", "!/README.md\n", "!/README.md\n!/mine/\n")
    old.call(command)
    seen = old.seen_by_git()
    assert "mine/plot.R" in seen
    assert not [path for path in seen if path.endswith(".csv")]


@pytest.mark.parametrize(
    "path",
    [
        "data/trials/table/patients.csv",
        "data/prepared/table/raw/patients.csv",
        "reports/table/figures/mine.svg",
        "reports/table/results.csv",
    ],
)
def test_its_first_stage_stops_dvc_from_clearing_a_users_file(old, path):
    (old.root / path).parent.mkdir(exist_ok=True)
    (old.root / path).write_text("my only copy")
    assert path in old.call("configure", status=1)


def test_removing_a_study_leaves_no_copy_of_its_data(old):
    copies = [old.root / "data/prepared/table/X.npy", old.root / "models/table/auto.skops"]
    contents = {path.read_bytes() for path in copies}
    old.call("remove", "table")
    left = [path for path in old.root.rglob("*") if path.is_file()]
    assert not [path for path in left if path.read_bytes() in contents]
    assert (old.root / "data/prepared/cells/X.npy").exists()
    assert not (old.root / "runs/knn").exists()


@pytest.mark.slow
def test_dvc_repro_runs_before_and_after_init_and_deletes_no_users_file(old):
    (mine := old.root / "data/trials/table/patients.csv").write_text("my only copy")
    assert old.start("dvc", "repro").communicate()[0].count("patients.csv") == 1
    mine.unlink()

    (old.root / "cohort.csv").rename(old.root / "away.csv")
    printed = old.dvc_fails("repro")
    assert 'Study "table" failed' in printed
    assert "biorepro init" in printed
    assert (old.root / "models/table/auto.skops").exists()
    assert old.rows("reports/cells/heldout.csv")

    (old.root / "away.csv").rename(old.root / "cohort.csv")
    old.call("init")
    old.shell("dvc", "repro")
    assert old.call("list").count(" current ") == 3
