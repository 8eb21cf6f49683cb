import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from joblib.externals.loky import ProcessPoolExecutor

from biorepro._workers import submit_all


@pytest.fixture(autouse=True)
def heed_ctrl_c():
    """A shell's background jobs ignore Ctrl-C, and the tests may be one."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, handler)


def test_ctrl_c_while_workers_start_is_not_lost(monkeypatch):
    submit = ProcessPoolExecutor.submit

    def interrupted(*arguments):
        os.kill(os.getpid(), signal.SIGINT)
        return submit(*arguments)

    monkeypatch.setattr(ProcessPoolExecutor, "submit", interrupted)
    with pytest.raises(KeyboardInterrupt), submit_all(abs, [-1], 1) as futures:
        futures[0].result()


def test_ctrl_c_does_not_reach_a_worker():
    with submit_all(signal.raise_signal, [signal.SIGINT], 1) as futures:
        assert futures[0].exception() is None


def test_a_worker_ends_with_its_parent_though_it_is_not_told_of_a_new_one():
    """On Windows an orphan keeps its parent's id. So does a process that was never its child."""
    code = "import sys, time; from biorepro._workers import follow_parent; {}; time.sleep(60)"
    parent = subprocess.Popen([sys.executable, "-c", code.format("pass")])
    follow = f"follow_parent({parent.pid}); print(flush=True)"
    worker = subprocess.Popen([sys.executable, "-c", code.format(follow)], stdout=subprocess.PIPE)
    worker.stdout.readline()
    with pytest.raises(subprocess.TimeoutExpired):
        worker.wait(0.3)
    parent.kill()
    parent.wait()
    worker.communicate(timeout=30)
    assert worker.returncode == 1


def test_workers_start_from_any_thread():
    def work():
        with submit_all(abs, [-1], 1) as futures:
            return futures[0].result()

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(work).result() == 1
