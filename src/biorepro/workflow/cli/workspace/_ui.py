"""`biorepro ui`: the MLflow UI, on loopback, with a link to each study's scores."""

import os
import socket
import subprocess
import sys
import time
import webbrowser
from contextlib import suppress

import psutil
from filelock import Timeout

from biorepro._errors import InputError, suggest
from biorepro._files import shown, write_whole
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.tracking._local import ARTIFACTS, STORE, named_server
from biorepro.workflow.tracking._view import VIEW_TAG, scores_page
lazy from biorepro.workflow.tracking._mlflow import present
lazy from biorepro.workflow.tracking._store import STORE_ERRORS, open_store, reason

HOST = "127.0.0.1"
MAX_PORT = 65535


def ui(study: str | None, port: int, no_browser: bool) -> None:
    """Serve the store until Ctrl-C. One that is being served already is only linked to."""
    if not 1 <= port <= MAX_PORT:
        raise InputError(f"--port is {port}. It must be from 1 to {MAX_PORT}, such as 5050.")
    workspace = Workspace.find()
    store = named_server(workspace)
    if not store and not (workspace.root / STORE).exists():
        raise InputError("There are no runs yet. Make some with `dvc repro` or `biorepro run`.")
    pages = _pages(workspace, study)
    if store and store.startswith("http"):
        _show(store.rstrip("/"), pages, no_browser)
        return
    address = workspace.cache / "ui.txt"
    try:
        with workspace.lock("ui", wait=False):
            if _listening(port):
                other = port + 1 if port < MAX_PORT else port - 1
                raise InputError(f"Port {port} is in use. Choose another, as --port {other}.")
            write_whole(address, f"http://{HOST}:{port}")
            _serve(workspace, port, pages, no_browser)
    except Timeout:
        print("The MLflow UI of this workspace is running already.")
        _show(address.read_text(encoding="utf-8"), pages, no_browser)


def _serve(workspace: Workspace, port: int, pages: dict[str, str], no_browser: bool) -> None:
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port)]
    command += ["--backend-store-uri", named_server(workspace) or f"sqlite:///{STORE}"]
    command += ["--workers", "1", "--artifacts-destination", ARTIFACTS]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    log = workspace.cache / "ui.log"
    with log.open("wb") as output:
        server = subprocess.Popen(
            command, cwd=workspace.root, env=environment, stdout=output, stderr=output
        )
    try:
        print("Starting the MLflow UI. Stop it with Ctrl-C.", flush=True)
        while server.poll() is None and not _listening(port):
            time.sleep(0.2)
        if server.poll() is None:
            _show(f"http://{HOST}:{port}", pages, no_browser)
        while server.poll() is None:  # on Windows, Ctrl-C does not interrupt `wait`
            time.sleep(0.2)
        raise InputError(f"The MLflow UI stopped. Its messages are in {shown(log)}.")
    except KeyboardInterrupt:
        pass
    finally:
        with suppress(psutil.Error):  # on Windows, a process takes no children with it
            for process in psutil.Process(server.pid).children(recursive=True):
                process.terminate()
        server.terminate()
        server.wait()


def _pages(workspace: Workspace, study: str | None) -> dict[str, str]:
    """Give each study's page. First is the one asked for, or else that of the latest run."""
    try:
        with workspace.lock("mlflow"):
            client = open_store(workspace)
            ours = [found for found in client.search_experiments() if VIEW_TAG in found.tags]
            for experiment in ours:
                present(client, experiment)
        numbers = dict(sorted((found.name, found.experiment_id) for found in ours))
        latest = client.search_runs(list(numbers.values()), max_results=1) if ours else []
    except STORE_ERRORS as error:
        raise InputError(f"The MLflow store cannot be read: {reason(error)}") from error
    if study and study not in numbers:
        raise InputError(f'MLflow has no runs of "{study}". {suggest(study, numbers)}')
    first = numbers[study] if study else next((run.info.experiment_id for run in latest), None)
    names = sorted(numbers, key=lambda name: numbers[name] != first)
    return {name: scores_page(numbers[name]) for name in names}


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _show(server: str, pages: dict[str, str], no_browser: bool) -> None:
    links = {name: f"{server}/{page}" for name, page in pages.items()}
    first = next(iter(links.values()), server)
    print(first)
    if len(links) > 1:
        width = max(map(len, links))
        print("\nEach study's scores:")
        for name, link in links.items():
            print(f"  {name:<{width}}  {link}")
    sys.stdout.flush()
    if not no_browser:
        webbrowser.open(first)
