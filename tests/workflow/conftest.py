import csv
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cli._main import main
from biorepro.workflow.tracking._store import open_store


class Desk:
    """A workspace, used as a user would: through commands and files."""

    def __init__(self, root, capsys, log):
        self.root, self.capsys = root, capsys
        # The product must turn telemetry off by itself, and the guard shows if it does not.
        self.environment = {
            k: v for k, v in os.environ.items() if not k.startswith(("MLFLOW_", "COV_"))
        } | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(Path(__file__).with_name("guard")),
            "CONNECTION_LOG": str(log),
        }

    def call(self, *arguments, status=0):
        """Run a biorepro command in this process, and give what it printed."""
        found = main([str(item) for item in arguments])
        printed = "".join(self.capsys.readouterr())
        assert found == status, printed
        return printed

    def start(self, *command, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        # A shell's background jobs ignore Ctrl-C, and the tests may be one.
        pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)
        command = [str(item) for item in command]
        return subprocess.Popen(command, cwd=self.root, env=self.environment, **pipes | options)

    def shell(self, *command, status=0, **options):
        process = self.start(*command, **options)
        printed = process.communicate(timeout=600)[0]
        assert process.returncode == status, printed
        assert "Traceback" not in printed, printed
        return printed

    def dvc_fails(self, *arguments):
        printed = self.shell("dvc", *arguments, status=255)
        assert "failed to reproduce 'track'" in printed, printed
        return printed

    def commit(self):
        for key, value in (("name", "Test"), ("email", "test@example.org")):
            self.shell("git", "config", f"user.{key}", value)
        self.shell("git", "add", "-A")
        self.shell("git", "commit", "-m", "Add a study")

    def seen_by_git(self):
        listed = self.shell("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return sorted(listed.split("\0")[:-1])

    def stages(self, study, status=0):
        """Do what `dvc repro` does for one study, in this process."""
        self.list_only(study)
        self.call("configure")
        for stage in ("fetch", "preprocess", "train", "evaluate"):
            self.call(stage, f"study={study}")
        return self.call("track", status=status)

    def list_only(self, *studies, n_jobs=1):
        (self.root / "params.yaml").write_text(
            f"studies: [{', '.join(studies)}]\nseed: 0\npermutations: 0\nn_jobs: {n_jobs}\n"
            + "".join(
                f"{key}: null\n"
                for key in ("method", "base", "protocol", "labeled_ratio", "threshold")
            )
        )

    def edit(self, path, old, new):
        text = (self.root / path).read_text(encoding="utf-8")
        assert old in text
        (self.root / path).write_text(text.replace(old, new), encoding="utf-8")

    def table(self, name="cohort.csv", classes=("healthy", "cancer"), n=60, seed=0, shift=1.5):
        rng = np.random.default_rng(seed)
        rows = [
            [
                classes[i % len(classes)],
                *rng.normal(10 + shift * (i % len(classes)), size=3).round(3),
            ]
            for i in range(n)
        ]
        self.write(name, [["Diagnosis", "CA15-3 (U/mL)", "CD4+", "1000.50"], *rows])
        return name

    def write(self, name, rows):
        with (self.root / name).open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream).writerows(rows)

    def rows(self, path):
        with (self.root / path).open(encoding="utf-8-sig", newline="") as stream:
            return list(csv.DictReader(stream))

    def query(self, sql):
        with closing(sqlite3.connect(self.root / "mlflow.db")) as store:
            return store.execute(sql).fetchall()

    def statuses(self):
        return [status for (status,) in self.query("SELECT status FROM runs")]

    def current(self, study):
        """The names of a study's current runs."""
        return [
            name
            for (name,) in self.query(
                "SELECT runs.name FROM runs JOIN tags USING (run_uuid) "
                "JOIN experiments USING (experiment_id) "
                f"WHERE experiments.name = '{study}' AND key = 'current' AND value = 'true'"
            )
        ]

    def trials(self):
        """Each cached trial, with the time when it was written."""
        return {
            path.name: path.stat().st_mtime_ns for path in self.root.glob(".cache/trials/*.npz")
        }


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    root = tmp_path_factory.mktemp("store")
    (root / ".cache").mkdir()
    open_store(Workspace(root))
    return root / "mlflow.db"


@pytest.fixture
def desk(tmp_path, monkeypatch, capsys, empty_store):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setattr(sys, "path", list(sys.path))
    log = tmp_path / "connections.log"
    found = Desk(tmp_path / "Études 2", capsys, log)
    found.call("init", found.root)
    found.edit("params.yaml", "n_jobs: -1", "n_jobs: 1")
    shutil.copy(empty_store, found.root)  # making a store takes seconds
    monkeypatch.chdir(found.root)
    yield found
    assert not log.exists(), log.read_text()


@pytest.fixture
def study(desk):
    """A workspace with the user's study "mine"."""
    desk.call("add", "mine", desk.table(), "--label", "Diagnosis")
    return desk


@pytest.fixture
def small(study):
    """The same, with as few fits as a pipeline can have."""
    study.edit("conf/study/mine.yaml", "n_repeats: 3", "n_repeats: 1")
    study.edit("conf/study/mine.yaml", "n_splits: 5", "n_splits: 2")
    study.edit("conf/study/mine.yaml", "[auto, panel, majority]", "[auto, majority]")
    return study


@pytest.fixture
def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
