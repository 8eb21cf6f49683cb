"""All calls into MLflow. Import it late: MLflow is slow to load."""

import json
import logging
import time
from itertools import groupby, product
from pathlib import Path

import numpy as np
from mlflow import MlflowClient, MlflowException
from mlflow.entities import Metric, Param, Run, ViewType
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError
from tqdm import tqdm

from biorepro._files import write_whole
from biorepro.report import confusion_svg
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.tracking._tracking import KEY_TAG, Record, named_server

STORE_ERRORS = (MlflowException, SQLAlchemyError)
VIEW_TAG = "mlflow.sharedViewState.main"  # read by MLflow's UI, which otherwise hides all columns
SHOWN_PARAMS = ("labeled_ratio", "protocol", "threshold")
SHOWN_METRICS = ("accuracy", "balanced_accuracy", "stage1_accuracy", "stage2_accuracy")

logging.getLogger("mlflow").setLevel(logging.ERROR)


def open_store(workspace: Workspace) -> MlflowClient:
    """Connect to the user's store, or to the workspace's. The caller holds the "mlflow" lock."""
    if server := named_server():
        return MlflowClient(server)
    store = workspace.root / "mlflow.db"
    if not store.exists():
        # Built aside, because a store whose migrations were cut short cannot be opened again.
        from mlflow.store.db.utils import _initialize_tables, create_sqlalchemy_engine

        new = workspace.cache / "new-mlflow.db"
        for path, ending in product((new, store), ("", "-journal", "-wal", "-shm")):
            path.with_name(path.name + ending).unlink(missing_ok=True)
        engine = create_sqlalchemy_engine(sqlite_uri(new))
        _initialize_tables(engine)
        engine.dispose()
        new.rename(store)
    return MlflowClient(sqlite_uri(store))


def sqlite_uri(path: Path) -> str:
    """Name an SQLite file as MLflow wants it."""
    return URL.create("sqlite", database=str(path)).render_as_string()


def log_records(workspace: Workspace, records: dict[str, Record]) -> int:
    """Log each record that has no finished run yet, and count them."""
    client, n_new = open_store(workspace), 0
    by_study = sorted(records.items(), key=lambda item: item[1]["study"])
    for study, items in groupby(by_study, lambda item: item[1]["study"]):
        experiment = _experiment(client, study)
        runs = _runs_by_key(client, experiment)
        new = [(k, r) for k, r in items if k not in runs or runs[k].info.status != "FINISHED"]
        for key, record in tqdm(new, desc="Logging", unit="run", disable=None, leave=False):
            run = runs.get(key)  # one that a killed command left open is completed
            if run is None or run.info.lifecycle_stage != "active":
                tags = record["tags"] | {KEY_TAG: key}
                run = client.create_run(experiment, run_name=record["name"], tags=tags)
            _fill_run(workspace, client, run, record)
        n_new += len(new)
    return n_new


def _experiment(client: MlflowClient, study: str) -> str:
    if found := client.get_experiment_by_name(study):
        if found.lifecycle_stage != "active":
            client.restore_experiment(found.experiment_id)
        return str(found.experiment_id)
    columns = [f"params.`{name}`" for name in SHOWN_PARAMS]
    columns += [f"metrics.`{name}`" for name in SHOWN_METRICS]
    tags = {
        VIEW_TAG: json.dumps({"selectedColumns": columns}),
        "mlflow.experimentKind": "custom_model_development",
    }
    # A relative location, which the UI still finds after the workspace has moved.
    location = None if named_server() else f"mlflow-artifacts:/{study}"
    return str(client.create_experiment(study, location, tags))


def _runs_by_key(client: MlflowClient, experiment: str) -> dict[str, Run]:
    runs: list[Run] = []
    token = None
    while True:
        page = client.search_runs([experiment], run_view_type=ViewType.ALL, page_token=token)
        runs += page
        if not (token := page.token):
            break
    runs.sort(key=lambda run: run.info.status == "FINISHED")
    return {run.data.tags.get(KEY_TAG, ""): run for run in runs}


def _fill_run(workspace: Workspace, client: MlflowClient, run: Run, record: Record) -> None:
    run_id, now = run.info.run_id, int(1000 * time.time())
    metrics = [
        Metric(k, v, now, 0) for k, v in record["metrics"].items() if k not in run.data.metrics
    ]
    client.log_batch(run_id, metrics, [Param(*item) for item in record["params"].items()])
    for name, matrix in record["confusions"].items():
        picture = confusion_svg(matrix["classes"], np.array(matrix["counts"]), record["name"])
        for file, text in ((f"{name}.svg", picture), (f"{name}.json", json.dumps(matrix))):
            if named_server():
                client.log_text(run_id, text, file)
            else:
                folder = workspace.root / "mlartifacts" / record["study"] / run_id / "artifacts"
                write_whole(folder / file, text)
    client.set_terminated(run_id)
