"""Use several cores: by threads, or by processes that never outlive the command."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any
lazy from multiprocessing import resource_tracker

lazy import psutil
lazy from joblib import effective_n_jobs
lazy from joblib.externals.loky import ProcessPoolExecutor

CHUNK = 100
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def count_workers(n_jobs: int, n_tasks: int) -> int:
    """Give the number of workers worth starting. As in joblib, -1 asks for every core."""
    return max(1, min(effective_n_jobs(n_jobs), n_tasks))


def follow_parent(parent: int) -> None:
    """End this worker as soon as the process that started it is gone, even by SIGKILL."""

    def watch() -> None:
        # Not by os.getppid, which on Windows goes on naming a parent that has died.
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """Put Ctrl-C off until the block ends. Processes started in it never get one to print."""
    if os.name != "posix" or threading.current_thread() is not threading.main_thread():
        yield
        return
    resource_tracker.ensure_running()  # its start would unblock the signal
    held: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: held.append(number))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # children inherit this
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
        if held:
            signal.raise_signal(signal.SIGINT)


@contextmanager
def submit_all(
    function: Callable[[Any], Any], items: Sequence[Any], n_workers: int
) -> Iterator[list[Future[Any]]]:
    """Start `function` on each item, and stop the workers when the block ends."""
    pool = ProcessPoolExecutor(
        n_workers, initializer=follow_parent, initargs=(os.getpid(),), env=ONE_THREAD
    )
    try:
        with _holding_ctrl_c():
            futures = [pool.submit(function, items[0])]  # this starts every worker
        yield futures + [pool.submit(function, item) for item in items[1:]]
    finally:
        pool.shutdown(kill_workers=True)


def map_in_threads[T, R](
    function: Callable[[T], R], items: Iterable[T], n_threads: int
) -> Iterator[R]:
    """Apply a function that spends its time outside Python, and give the results in order."""
    if n_threads == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(n_threads) as pool:
        yield from pool.map(function, items, buffersize=2 * n_threads)


def map_in_workers(
    function: Callable[[Any], Any], items: Sequence[Any], n_workers: int
) -> Iterator[Any]:
    """Apply a quick function to many items, and give the results in order."""
    if n_workers == 1:
        yield from map(function, items)
        return
    chunks = [items[start : start + CHUNK] for start in range(0, len(items), CHUNK)]
    with submit_all(lambda chunk: list(map(function, chunk)), chunks, n_workers) as futures:
        for future in futures:
            yield from future.result()
