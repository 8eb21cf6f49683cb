"""The workspace's own store, read straight from SQLite: importing MLflow takes seconds."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import unquote

from biorepro.workflow._workspace import Workspace
from biorepro.workflow.tracking._records import Logged

STORE, ARTIFACTS = "mlflow.db", "mlartifacts"


def named_server(workspace: Workspace) -> str | None:
    """Give the tracking store that the user chose, if that is not the workspace's own."""
    uri = os.environ.get("MLFLOW_TRACKING_URI", "")
    file = Path(unquote(uri.removeprefix("sqlite:///")))
    is_own = uri.startswith("sqlite:///") and file.resolve() == (workspace.root / STORE).resolve()
    return uri if uri and not is_own else None


def artifact_location(workspace: Workspace, study: str) -> str:
    """Give the place of a study's artifacts. MLflow's Python client needs it to be absolute."""
    return (workspace.root / ARTIFACTS / study).as_uri()


def logged_runs(workspace: Workspace, study: str) -> list[Logged]:
    """List a study's runs. A store that cannot be read has none."""
    runs: dict[str, Logged] = {}
    for run_id, status, key, value in query(
        workspace,
        "SELECT run_uuid, status, tags.key, tags.value FROM tags JOIN runs USING (run_uuid) "
        "JOIN experiments USING (experiment_id) WHERE experiments.name = ? "
        "AND runs.lifecycle_stage = 'active' AND experiments.lifecycle_stage = 'active'",
        study,
    ):
        runs.setdefault(run_id, Logged(run_id=run_id, status=status, tags={})).tags[key] = value
    return list(runs.values())


def repair_paths(workspace: Workspace) -> None:
    """Point the store at its artifacts again, after the workspace was moved or copied."""
    listed = query(workspace, "SELECT experiment_id, name, artifact_location FROM experiments")
    for number, study, old in listed:
        new = artifact_location(workspace, study)
        moved = old.startswith("file:") and old.endswith(f"/{ARTIFACTS}/{study}") and old != new
        if moved or old == f"mlflow-artifacts:/{study}":  # as version 0.1.0 wrote it
            # A store that is read-only or busy is left for the next command.
            with suppress(sqlite3.Error), closing(_connect(workspace, "rw")) as store, store:
                store.execute(
                    "UPDATE runs SET artifact_uri = replace(artifact_uri, ?, ?) "
                    "WHERE experiment_id = ?",
                    [old, new, number],
                )
                store.execute(
                    "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?",
                    [new, number],
                )


def query(workspace: Workspace, sql: str, *values: str) -> list[tuple[str, ...]]:
    """Read from the store. One that is absent or damaged gives no rows."""
    try:
        with closing(_connect(workspace, "ro")) as store:
            return store.execute(sql, values).fetchall()
    except sqlite3.Error:
        return []


def _connect(workspace: Workspace, mode: str) -> sqlite3.Connection:
    return sqlite3.connect(f"{(workspace.root / STORE).as_uri()}?mode={mode}", uri=True)
