import os
import random
import resource
import shutil
import signal
import sys
import time

import psutil
import pytest

from biorepro.workflow.cache import _fingerprint, _launch

KNN = ["run", "study=mine", "method=knn", "out=o"]
OWN = """
import os
from sklearn.dummy import DummyClassifier

class Mine(DummyClassifier):
    def fit(self, X, y):
        if os.path.exists("fail"):
            raise RuntimeError("no luck")
        if os.path.exists("die"):
            os._exit(1)
        return super().fit(X, y)
"""


@pytest.fixture
def own_method(small, monkeypatch):
    (small.root / "my_model.py").write_text(OWN)
    (small.root / "conf/method/own.yaml").write_text("_target_: my_model.Mine\n")
    yield small
    sys.modules.pop("my_model", None)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def still_running(desk):
    found = []
    for process in psutil.process_iter(["cwd", "cmdline"]):
        if process.info["cwd"] == str(desk.root) and process.pid != os.getpid():
            found.append(process.info["cmdline"])
    return found


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "sigkill"])
@pytest.mark.slow
def test_a_run_stopped_in_each_step_resumes_to_the_same_results(desk, stop):
    command = [
        "run",
        "-m",
        "study=demo_cells",
        "method=self_training",
        "labeled_ratio=0.1,0.2,0.3,0.4,0.5",
        "threshold=0.5,0.7,0.9",
    ]
    (desk.root / "mlflow.db").unlink()
    # The first sign that each step has begun: fetch, preprocess, train, new store, track.
    signs = [
        "data/bundled/.cells*",
        "data/bundled/cells.txt",
        ".cache/trials/*.npz",
        ".cache/new-mlflow.db",
        "mlartifacts/*/*",
    ]
    rng, kept, statuses = random.Random(stop), {}, []
    for sign in signs:
        process = desk.start(
            "biorepro", *command, "n_jobs=2", "out=stopped", start_new_session=True
        )
        wait_until(lambda: any(desk.root.glob(sign)) or process.poll() is not None)  # noqa: B023
        time.sleep(rng.uniform(0, 0.05))
        if process.poll() is None:
            # Ctrl-C reaches the whole group. A kill reaches only the command, not its workers.
            (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
        assert "Traceback" not in (printed := process.communicate(timeout=60)[0]), printed
        statuses.append(process.returncode)
        wait_until(lambda: not still_running(desk), 10)
        assert desk.trials().items() >= kept.items()
        kept = desk.trials()
    assert set(statuses[:4]) == {130 if stop == signal.SIGINT else -stop}
    desk.call(*command, "out=stopped")
    assert desk.statuses() == ["FINISHED"] * 15
    for folder in (".cache", "data"):
        shutil.rmtree(desk.root / folder)
    desk.call(*command, "out=calm")
    assert desk.rows("stopped/results.csv") == desk.rows("calm/results.csv")


def test_a_stop_that_a_library_turns_into_an_error_is_still_a_stop(desk, monkeypatch):
    def configure():
        try:
            signal.raise_signal(signal.SIGTERM)
        finally:
            raise AttributeError("left half built")

    monkeypatch.setattr("biorepro.workflow.pipeline._configure.configure", configure)
    assert desk.call("configure", status=130).startswith("Stopped.")


def test_a_stop_that_lands_in_a_finaliser_is_not_lost(desk, monkeypatch):
    class Garbage:
        def __del__(self):
            signal.raise_signal(signal.SIGTERM)

    def configure():
        Garbage()
        wait_until(lambda: False, 10)

    monkeypatch.setattr("biorepro.workflow.pipeline._configure.configure", configure)
    assert desk.call("configure", status=130).startswith("Stopped.")


@pytest.mark.slow
def test_two_sweeps_at_once_share_a_new_store(desk):
    (desk.root / "mlflow.db").unlink()
    sweeps = [
        desk.start("biorepro", "run", "-m", "study=wdbc", "method=knn", f"labeled_ratio={ratios}")
        for ratios in ("0.1,0.2,0.3", "0.3,0.4")
    ]
    printed = [sweep.communicate(timeout=300)[0] for sweep in sweeps]
    assert [sweep.returncode for sweep in sweeps] == [0, 0], printed
    assert desk.statuses() == ["FINISHED"] * 4


@pytest.mark.parametrize("room", [1000, 20_000])
def test_a_full_disk_is_a_short_error_and_the_next_run_is_right(small, room):
    def fill():  # no file can grow past this, as on a full disk
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    small.environment["PYTHONDONTWRITEBYTECODE"] = "1"
    printed = small.shell("biorepro", *KNN, status=1, preexec_fn=fill)
    assert printed.startswith("Error: File too large")
    assert len(printed.splitlines()) == 1
    small.call(*KNN)
    shutil.rmtree(small.root / ".cache")
    small.call(*KNN[:3], "out=calm")
    assert small.rows("o/results.csv") == small.rows("calm/results.csv")


@pytest.mark.parametrize(
    "pattern", ["trials/*.npz", "datasets/*/X.npy", "datasets/*/*.json", "digests/*"]
)
def test_a_truncated_cache_entry_is_made_again(small, pattern):
    small.call(*KNN)
    expected = small.rows("o/results.csv")
    (path,) = (small.root / ".cache").glob(pattern)
    whole = path.read_bytes()
    path.unlink()
    path.write_bytes(whole[: len(whole) // 2])
    small.call(*KNN)
    assert small.rows("o/results.csv") == expected
    assert path.read_bytes() == whole


@pytest.mark.parametrize("change", ["data", "setting", "design", "code", "library"])
def test_no_stale_trial_is_served(own_method, monkeypatch, change):
    command = ["run", "study=mine", "method=own", "out=o"]
    own_method.call(*command)
    if change == "data":
        own_method.table(seed=1)
    elif change == "setting":
        own_method.edit("conf/method/own.yaml", "Mine\n", "Mine\nstrategy: uniform\n")
    elif change == "design":
        own_method.edit("conf/study/mine.yaml", "n_splits: 2", "n_splits: 3")
    elif change == "code":
        own_method.edit("my_model.py", "no luck", "bad luck")
        _fingerprint._foreign.cache_clear()
    else:
        monkeypatch.setattr(_fingerprint, "versions", lambda *names: {"numpy": "9"})
    own_method.call(*command)
    assert len(own_method.trials()) == 2


def test_a_failing_method_is_named_the_rest_are_reported_and_it_is_tried_again(own_method):
    own_method.edit("conf/study/mine.yaml", "[auto, majority]", "[own, majority]")
    (own_method.root / "fail").touch()
    printed = own_method.stages("mine", status=1)
    assert "mine: own [strict]" in printed
    assert "RuntimeError: no luck" in printed
    assert [row["method"] for row in own_method.rows("reports/mine/results.csv")] == [
        "majority",
        "two_stage",
    ]
    settings = own_method.root / ".settings/mine/train.json"
    before = settings.read_text()
    (own_method.root / "fail").unlink()
    own_method.stages("mine")
    assert settings.read_text() != before  # so DVC runs the stage again
    assert len(own_method.rows("reports/mine/results.csv")) == 3


@pytest.mark.slow
def test_dvc_runs_the_other_studies_past_a_failure_and_does_not_bring_it_back(own_method):
    desk = own_method
    desk.call("add", "lost", desk.table("lost.csv"))
    desk.list_only("lost", "mine")
    desk.edit("conf/study/mine.yaml", "table:", "table:\n  - {method: own}")
    (desk.root / "lost.csv").rename(desk.root / "fail")
    printed = desk.dvc_fails("repro")
    assert 'Study "lost" failed. The data of study "lost" is missing' in printed
    assert "1 setting failed" in printed
    assert desk.rows("reports/mine/results.csv")
    (desk.root / "fail").rename(desk.root / "lost.csv")
    desk.shell("dvc", "repro")
    assert desk.call("list").count(" current ") == 2


@pytest.mark.parametrize("fault", ["data", "study file"])
def test_a_failed_study_keeps_its_report_and_model_and_is_tried_again(small, monkeypatch, fault):
    monkeypatch.setenv("DVC_STAGE", "any")
    good, bad = {"data": ("cohort.csv", "cohort.tsv"), "study file": ("design:", "desing:")}[fault]
    for _ in range(2):  # with no report yet, and with one
        kept = {p: p.read_bytes() for p in small.root.glob("[rm][eo]*s/mine/*") if p.is_file()}
        small.edit("conf/study/mine.yaml", good, bad)
        assert 'Study "mine" failed' in small.stages("mine", status=1)
        assert {path: path.read_bytes() for path in kept} == kept
        small.edit("conf/study/mine.yaml", bad, good)
        small.stages("mine")
    assert small.root / "models/mine/auto.model" in kept


@pytest.mark.parametrize(
    "launcher", ["n_jobs=2", "hydra/launcher=joblib", "hydra/launcher=submitit_local"]
)
@pytest.mark.slow
def test_a_job_that_dies_costs_no_other_and_a_rerun_does_only_what_is_missing(own_method, launcher):
    command = ["run", "-m", "study=mine", "method=own,majority,knn", "out=o"]
    (own_method.root / "die").touch()
    assert "1 setting failed" in own_method.shell("biorepro", *command, launcher, status=1)
    done = own_method.trials()
    (own_method.root / "die").unlink()
    own_method.call(*command)
    assert (len(done), len(own_method.trials())) == (2, 3)
    assert own_method.trials().items() >= done.items()


def test_a_launcher_gets_no_more_jobs_than_its_limit_and_every_trial_runs(small, monkeypatch):
    monkeypatch.setattr(_launch, "MAX_JOBS", 2)
    printed = small.call(*KNN, "permutations=4", "hydra/launcher=basic")
    assert "Launching 2 jobs" in printed
    assert len(small.trials()) == 5


def test_the_guard_on_connections_notices_one(desk):
    # Only the audit event is raised: no name is looked up, and no socket opens.
    event = "import sys; sys.audit('socket.getaddrinfo', 'outside.invalid')"
    desk.start(sys.executable, "-c", event).communicate()
    log = desk.root.parent / "connections.log"
    assert log.read_text() == "outside.invalid\n"
    log.unlink()
