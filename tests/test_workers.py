import os
import signal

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
