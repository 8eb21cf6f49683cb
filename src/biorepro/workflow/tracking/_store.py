"""Open, make and migrate an MLflow store. Only this module uses MLflow's private names."""

import logging
import shutil
import sqlite3
import sys
from contextlib import closing
from itertools import count
from pathlib import Path

from alembic.util import CommandError
from mlflow import MlflowClient, MlflowException
from mlflow.entities import Run, ViewType
from mlflow.store.db import utils as database
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from biorepro.workflow._workspace import Workspace
from biorepro.workflow.tracking._local import ARTIFACTS, STORE, named_server, query, repair_paths
from biorepro.workflow.tracking._records import KEY

STORE_ERRORS = (MlflowException, SQLAlchemyError, sqlite3.Error, CommandError, OSError)
SIDE_FILES = ("-journal", "-wal", "-shm")  # SQLite's, beside a database

logging.getLogger("mlflow").setLevel(logging.ERROR)


def open_store(workspace: Workspace) -> MlflowClient:
    """Connect to the user's store, or to the workspace's. The caller holds the "mlflow" lock."""
    if server := named_server(workspace):
        return MlflowClient(server)
    return _open_own_store(workspace)


def _open_own_store(workspace: Workspace) -> MlflowClient:
    store = workspace.root / STORE
    schema = query(workspace, "SELECT version_num FROM alembic_version")
    is_older = schema and schema != [(database._get_latest_schema_revision(),)]
    if is_older or not store.exists():
        _build(store, workspace.cache / "new-mlflow.db")
    repair_paths(workspace)
    return MlflowClient(sqlite_uri(store))


def sqlite_uri(path: Path) -> str:
    """Name an SQLite file as MLflow wants it."""
    return URL.create("sqlite", database=str(path)).render_as_string()


def reason(error: BaseException) -> str:
    """Say in one line why a store failed, with all of MLflow's advice."""
    text = " ".join(str(error).split())
    if "Failed to establish" in text:
        return "no connection"
    if "timed out" in text:
        return "no answer"
    if isinstance(error, CommandError):
        return "a newer MLflow made it"
    return text.split(" [SQL:")[0].split(" (Background on")[0]


def all_runs(client: MlflowClient, experiment: str, view: int = ViewType.ACTIVE_ONLY) -> list[Run]:
    """List an experiment's runs, newest first."""
    runs: list[Run] = []
    token = None
    while True:
        page = client.search_runs([experiment], run_view_type=view, page_token=token)
        runs += page
        if not (token := page.token):
            return runs


def erase_study(workspace: Workspace, study: str) -> None:
    """Delete a study's runs from the workspace's store for good. The user's own runs stay."""
    client = _open_own_store(workspace)
    if (experiment := client.get_experiment_by_name(study)) is None:
        return
    backend = client._tracking_client.store
    runs = all_runs(client, experiment.experiment_id, ViewType.ALL)
    ours = [run.info.run_id for run in runs if KEY in run.data.tags]
    for run_id in ours:
        shutil.rmtree(workspace.root / ARTIFACTS / study / run_id, ignore_errors=True)
        backend._hard_delete_run(run_id)
    if len(ours) == len(runs):
        if experiment.lifecycle_stage == "active":
            client.delete_experiment(experiment.experiment_id)
        backend._hard_delete_experiment(experiment.experiment_id)


def _build(store: Path, new: Path) -> None:
    """Make or migrate a store aside: one whose migrations were cut short cannot be opened again."""
    new.parent.mkdir(parents=True, exist_ok=True)
    for ending in ("", *SIDE_FILES):
        new.with_name(new.name + ending).unlink(missing_ok=True)
    if store.exists():
        _copy(store, new)
    engine = database.create_sqlalchemy_engine(sqlite_uri(new))
    try:
        (database._upgrade_db if store.exists() else database._initialize_tables)(engine)
    finally:
        engine.dispose()
    if store.exists():
        names = (store.with_name(f"{store.name}.backup{number}") for number in count(1))
        backup = next(path for path in names if not path.exists())
        _copy(store, backup)
        _copy(new, store)
        new.unlink()
        print(f"Migrated {STORE} to this MLflow. Its backup is {backup.name}.", file=sys.stderr)
    else:
        for ending in SIDE_FILES:
            store.with_name(store.name + ending).unlink(missing_ok=True)
        new.rename(store)


def _copy(source: Path, target: Path) -> None:
    """Copy a database in one transaction, also while a server has it open."""
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)
