"""Log finished results to MLflow, each once, from one process at a time."""

import json
import os
import sqlite3
import sys
from contextlib import closing
from typing import Any

from biorepro._digests import digest
from biorepro._files import write_whole
from biorepro.workflow._workspace import Workspace

KEY_TAG = "biorepro.key"
Record = dict[str, Any]


def named_server() -> str | None:
    """Give the tracking store that the user chose, if any."""
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def track(workspace: Workspace, records: list[Record]) -> None:
    """Log the records that the store lacks, and any that an earlier command could not log."""
    outbox = workspace.cache / "outbox"
    with workspace.lock("mlflow"):
        logged = set() if named_server() else _logged_locally(workspace)
        wanted = {key: record for record in records if (key := digest(record)) not in logged}
        if wanted:  # kept until MLflow has them, so that no kill or outage loses a run
            write_whole(outbox / f"{digest(list(wanted))}.json", json.dumps(wanted))
        if not (letters := sorted(outbox.glob("*.json"))):
            return
        for letter in letters:
            try:
                wanted |= json.loads(letter.read_bytes())
            except ValueError:
                print(f"Skipped the damaged {letter}: run its command again.", file=sys.stderr)
        from biorepro.workflow.tracking._mlflow import STORE_ERRORS, log_records

        try:
            n_new = log_records(workspace, wanted)
        except STORE_ERRORS as error:
            store = "The store in MLFLOW_TRACKING_URI" if named_server() else "mlflow.db"
            reason = " ".join(str(error).split())
            reason = "no connection" if "Failed to establish" in reason else reason[:150]
            print(
                f"{store} could not be written ({reason}).\n"
                "The results are kept, and the next command will log them.",
                file=sys.stderr,
            )
            return
        for letter in letters:
            letter.unlink()
    if n_new:
        print(f"Logged {n_new} run{'s' * (n_new > 1)} to MLflow.")


def _logged_locally(workspace: Workspace) -> set[str]:
    """Read the finished runs' keys straight from SQLite: importing MLflow takes seconds."""
    query = (
        "SELECT tags.value FROM tags JOIN runs USING (run_uuid) "
        "JOIN experiments USING (experiment_id) WHERE tags.key = ? "
        "AND runs.status = 'FINISHED' AND experiments.lifecycle_stage = 'active'"
    )
    try:
        uri = f"{(workspace.root / 'mlflow.db').as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True)) as store:
            return {key for (key,) in store.execute(query, [KEY_TAG])}
    except sqlite3.Error:
        return set()
