"""Log finished results to MLflow, each once, from one process at a time."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from biorepro._digests import digest
from biorepro._files import shown, write_whole
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.tracking._local import STORE, logged_runs, named_server, repair_paths
from biorepro.workflow.tracking._records import Delivery
lazy from biorepro.workflow.tracking._mlflow import Logger
lazy from biorepro.workflow.tracking._store import STORE_ERRORS, erase_study, open_store, reason


def track(workspace: Workspace, deliveries: list[Delivery]) -> None:
    """Log what the store lacks, after anything that an earlier command could not log."""
    outbox, server = workspace.cache / "outbox", named_server(workspace)
    with workspace.lock("mlflow"):
        repair_paths(workspace)
        is_due = server or any(outbox.glob("*.json"))
        for delivery in deliveries:
            if is_due or delivery.changes(logged_runs(workspace, delivery.study)):
                # Kept until MLflow has it, so that no kill or outage loses a run.
                values = asdict(delivery)
                write_whole(outbox / f"{delivery.study}.{digest(values)}.json", json.dumps(values))
        if letters := sorted(outbox.glob("*.json"), key=lambda path: path.stat().st_mtime_ns):
            _send(workspace, letters)


def forget(workspace: Workspace, study: str) -> None:
    """Delete a study's runs from the workspace's own store, and those that wait to be logged."""
    with workspace.lock("mlflow"):
        for letter in (workspace.cache / "outbox").glob(f"{study}.*.json"):
            letter.unlink()
        if named_server(workspace):
            print("Its runs in the store of MLFLOW_TRACKING_URI stay. Delete them there.")
        if (workspace.root / STORE).exists():
            try:
                erase_study(workspace, study)
            except STORE_ERRORS as error:
                print(f"Its runs in {STORE} stay ({reason(error)}).", file=sys.stderr)


def _send(workspace: Workspace, letters: list[Path]) -> None:
    n_new = 0
    try:
        client = open_store(workspace)
        for letter in letters:
            if delivery := _read(letter):
                n_new += Logger(workspace, client, delivery).log()
            letter.unlink()
    except STORE_ERRORS as error:
        store = "The store in MLFLOW_TRACKING_URI" if named_server(workspace) else STORE
        print(
            f"{store} could not be written ({reason(error)}).\n"
            "The results are kept, and the next command will log them.",
            file=sys.stderr,
        )
    if n_new:
        print(f"Logged {n_new} {'run' if n_new == 1 else 'runs'} to MLflow.")


def _read(letter: Path) -> Delivery | None:
    try:
        return Delivery.from_json(json.loads(letter.read_bytes()))
    except ValueError, KeyError, TypeError:
        print(f"Skipped the damaged {shown(letter)}: run its command again.", file=sys.stderr)
        return None
