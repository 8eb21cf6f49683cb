"""`biorepro ui`: the MLflow UI, on loopback, opened on a study's runs."""

import os
import socket
import subprocess
import sys
import time
import webbrowser

from biorepro._errors import InputError, suggest
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.tracking._tracking import named_server

HOST = "127.0.0.1"


def ui(study: str | None, port: int, no_browser: bool) -> None:
    """Serve the store until Ctrl-C. A tracking server that the user named is only linked to."""
    workspace, store = Workspace.find(), named_server()
    if not store and not (workspace.root / "mlflow.db").exists():
        raise InputError("There are no runs yet. Make some with `dvc repro` or `biorepro run`.")
    if store and store.startswith("http"):
        _show(store.rstrip("/") + _runs_page(workspace, study), no_browser)
        return
    if _listening(port):
        raise InputError(f"Port {port} is in use. Choose another, as --port {port + 1}.")
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port)]
    command += ["--workers", "1", "--backend-store-uri", store or "sqlite:///mlflow.db"]
    command += ["--artifacts-destination", "mlartifacts"]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    page, log = _runs_page(workspace, study), workspace.cache / "ui.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            command, cwd=workspace.root, env=environment, stdout=output, stderr=output
        )
    try:
        print("Starting the MLflow UI. Stop it with Ctrl-C.", flush=True)
        while server.poll() is None and not _listening(port):
            time.sleep(0.2)
        if server.poll() is None:
            _show(f"http://{HOST}:{port}{page}", no_browser)
        server.wait()
        raise InputError(f"The MLflow UI stopped. Its messages are in {log}.")
    except KeyboardInterrupt:
        pass
    finally:
        server.terminate()
        server.wait()


def _runs_page(workspace: Workspace, study: str | None) -> str:
    """Link to a study's runs table, by default that of the latest run."""
    from biorepro.workflow.tracking._mlflow import STORE_ERRORS, open_store

    try:
        with workspace.lock("mlflow"):
            client = open_store(workspace)
        known = {found.name: found.experiment_id for found in client.search_experiments()}
        if study and study not in known:
            raise InputError(f'MLflow has no runs of "{study}". {suggest(study, known)}')
        latest = client.search_runs(
            [known[study]] if study else list(known.values()), max_results=1
        )
    except STORE_ERRORS as error:
        raise InputError(f"The MLflow store cannot be read: {str(error)[:150]}") from error
    if not latest:
        return "/"
    view = "workflowType=machine_learning&viewStateShareKey=main"
    return f"/#/experiments/{latest[0].info.experiment_id}/runs?{view}"


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _show(url: str, no_browser: bool) -> None:
    print(url, flush=True)
    if not no_browser:
        webbrowser.open(url)
