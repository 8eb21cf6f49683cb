"""What MLflow holds, in the workspace's store and on a server."""

import os
import shutil
import signal
import socket
import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import mlflow
import pandas as pd
import pytest
from alembic import command
from mlflow import MlflowClient
from mlflow.store.db.utils import _get_alembic_config

import biorepro
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.pipeline._results import _from_root
from biorepro.workflow.tracking._store import sqlite_uri

KNN = ["run", "study=mine", "method=knn", "out=o"]


def runs(desk, where=""):
    client = MlflowClient(sqlite_uri(desk.root / "mlflow.db"))
    return client.search_runs([client.get_experiment_by_name("mine").experiment_id], where)


def test_the_current_run_follows_an_edit_of_the_data_and_its_undoing(small):
    small.call(*KNN)
    small.call("run", "study=mine", "method=majority")
    (first,) = runs(small, "params.method = 'knn'")
    small.table(seed=1)
    small.call(*KNN)
    (second,) = runs(small, "tags.current = 'true'")
    assert second.info.run_id != first.info.run_id
    small.table(seed=0)
    assert "Logged" not in small.call(*KNN)
    assert [run.info.run_id for run in runs(small, "tags.current = 'true'")] == [first.info.run_id]
    assert len(runs(small, "tags.current = 'false'")) == 2


def test_a_run_says_where_it_came_from_and_its_model_predicts_after_a_move(small, monkeypatch):
    small.commit()
    small.stages("mine")
    small.root = small.root.rename(small.root.with_name("moved #1"))
    monkeypatch.chdir(small.root)
    small.call("list")
    (run,) = runs(small, "params.method = 'auto'")
    tags = run.data.tags
    assert (tags["data"], tags["command"], tags["sweep"]) == ("cohort.csv", "dvc repro", "pipeline")
    assert (tags["version"], run.data.params["positive"]) == (biorepro.__version__, "cancer")
    assert tags["mlflow.source.git.commit"] == small.shell("git", "rev-parse", "HEAD").strip()
    assert tags["code_hash"] in (small.root / tags["report"]).read_text()
    assert run.info.end_time > run.info.start_time

    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///mlflow.db")
    table = pd.read_csv("cohort.csv")
    logged = mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model").predict(table)
    assert logged.equals(biorepro.load_model("models/mine/auto.model").predict(table))
    assert "<html" in mlflow.artifacts.load_text(f"{run.info.artifact_uri}/index.html")


def test_a_sweep_is_a_set_with_its_cached_runs_and_its_parameters_apart(small):
    small.call(*KNN, "method.n_neighbors=3")
    printed = small.call(*KNN, "-m", "method.n_neighbors=3,5,7,0", status=1)
    found = runs(small, printed[printed.index("tags.`") :].split(".\n")[0])
    assert {run.data.params["n_neighbors"]: run.info.status for run in found} == {
        "3": "FINISHED",
        "5": "FINISHED",
        "7": "FINISHED",
        "0": "FAILED",
    }
    assert len(runs(small)) == 4
    assert found[0].info.run_name.startswith("n_neighbors=")


def test_a_deleted_current_run_is_logged_again_and_none_is_revived(small):
    small.call("run", "study=mine", "method=majority")
    small.call(*KNN)
    client = MlflowClient(sqlite_uri(small.root / "mlflow.db"))
    for run in runs(small):
        client.delete_run(run.info.run_id)
    assert "Logged 1 run" in small.call(*KNN)
    client.delete_experiment(run.info.experiment_id)
    small.call(*KNN)
    assert [(run.data.params["method"], run.info.status) for run in runs(small)] == [
        ("knn", "FINISHED")
    ]


def test_a_description_that_the_user_edited_stays(small):
    small.stages("mine")
    client = MlflowClient(sqlite_uri(small.root / "mlflow.db"))
    experiment = client.get_experiment_by_name("mine")
    assert "%" in experiment.tags["mlflow.note.content"]
    client.set_experiment_tag(experiment.experiment_id, "mlflow.note.content", "my notes")
    small.edit("conf/study/mine.yaml", "n_splits: 2", "n_splits: 3")
    small.stages("mine")
    assert client.get_experiment_by_name("mine").tags["mlflow.note.content"] == "my notes"


def test_artifacts_that_cannot_be_written_leave_no_run_open(small):
    (small.root / "mlartifacts").write_text("a file in the way")
    assert "could not be written" in small.call(*KNN)
    assert small.statuses() == ["KILLED"]
    (small.root / "mlartifacts").unlink()
    small.call(*KNN)
    assert small.statuses() == ["FINISHED"]


def test_a_broken_store_loses_no_result(small):
    (small.root / "mlflow.db").write_text("not a database")
    assert "mlflow.db could not be written" in small.call(*KNN)
    assert len(small.rows("o/results.csv")) == 1
    assert len(list(small.root.glob(".cache/outbox/*.json"))) == 1


def test_an_older_store_is_backed_up_and_migrated(small):
    def schema(name):
        with closing(sqlite3.connect(small.root / name)) as store:
            return store.execute("SELECT version_num FROM alembic_version").fetchall()

    latest = schema("mlflow.db")
    command.downgrade(_get_alembic_config(sqlite_uri(small.root / "mlflow.db")), "-1")
    older = schema("mlflow.db")
    assert "mlflow.db.backup1" in small.call(*KNN)
    assert (schema("mlflow.db"), schema("mlflow.db.backup1")) == (latest, older)
    assert small.statuses() == ["FINISHED"]


def test_a_server_that_hangs_holds_nothing_up(small, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        assert "could not be written (no answer)" in small.call(*KNN)
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    assert "Logged 2 runs" in small.call("run", "study=mine", "method=majority")


@pytest.mark.slow
def test_runs_wait_for_a_server_which_gets_the_model_and_no_sample(desk, free_port, monkeypatch):
    table = pd.read_csv(desk.table())
    table.insert(0, "sample_id", [f"Zx{number:03d}q" for number in table.index])
    table["CD4+"] += 0.000123
    table.to_csv("cohort.csv", index=False)
    desk.call("add", "mine", "cohort.csv")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{free_port}")
    assert "results are kept" in desk.call(*KNN)

    (remote := desk.root.parent / "server").mkdir()
    store = f"sqlite:///{shutil.copy(desk.root / 'mlflow.db', remote)}"
    desk.environment |= {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    options = ["--host", "127.0.0.1", "--port", free_port, "--workers", 1]
    options += ["--backend-store-uri", store, "--artifacts-destination", remote / "files"]
    server = desk.start("mlflow", "server", *options, start_new_session=True)
    try:
        assert any("startup complete" in line for line in server.stdout)
        desk.stages("mine")
        assert f":{free_port}/#/experiments/1/runs" in desk.call("ui", "--no-browser")
        found = MlflowClient().search_runs(["1"], "tags.current = 'true'")
        assert {"knn", "auto"} <= {run.data.params["method"] for run in found}
        (run,) = [run for run in found if "model" in run.data.tags]
        model = mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model")
        assert list(model.predict(table)["sample"]) == list(table["sample_id"])
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.communicate()
    sent = b"".join(path.read_bytes() for path in remote.rglob("*") if path.is_file())
    private = [*table["sample_id"], *(f"{value:.6f}" for value in table["CD4+"])]
    assert [text for text in private if text.encode() in sent] == []
    assert desk.statuses() == []


def test_a_report_on_another_drive_keeps_its_whole_path():
    workspace = Workspace(PureWindowsPath("C:/work"))
    assert _from_root(workspace, PureWindowsPath("C:/work/runs/a")) == "runs/a"
    assert _from_root(workspace, PureWindowsPath("D:/out/a")) == "D:/out/a"
