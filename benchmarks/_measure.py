"""Measure the time and peak memory of a function or a command, each in a process of its own."""

import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from biorepro._workers import ONE_THREAD

RSS_UNIT = 1 if sys.platform == "darwin" else 1024
MAX_RUNS = 5
CHEAP = 1.5  # seconds: runs are repeated until they have taken this long

type Side = Callable[[Any], str | None]  # does the work, and may say what came of it
type Inputs = Callable[[], tuple[Any, Any]]  # gives a tiny input to warm up on, and the real one


@dataclass(frozen=True)
class Cost:
    """What a piece of work took."""

    seconds: float
    peak: int  # bytes resident in the largest process
    note: str = ""


@dataclass(frozen=True)
class Bench:
    """Where and how the jobs run."""

    folder: Path  # deleted at the end
    mirror: Path | None
    small: bool
    cpu: bool

    def measure(self, side: Side, inputs: Inputs) -> Cost:
        """Give the best of a few runs, after a warm-up."""
        return apart(_measure, side, inputs, self.cpu, 1 if self.small else MAX_RUNS)

    def command(self, words: list[str], folder: Path, **variables: str) -> Cost:
        """Run a whole command once. It sees no MLflow server, so it logs into its own folder."""
        env = {key: value for key, value in os.environ.items() if not key.startswith("MLFLOW_")}
        env |= ONE_THREAD | variables
        env |= {"DVC_NO_ANALYTICS": "1", "MLFLOW_DISABLE_TELEMETRY": "true"}
        env |= {"DVC_SITE_CACHE_DIR": str(self.folder / "dvc"), "MLFLOW_MODEL_CATALOG_URI": ""}
        env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
        with tempfile.TemporaryFile("w+") as output:
            start = time.perf_counter()
            with subprocess.Popen(
                words, cwd=folder, env=env, stdout=output, stderr=output
            ) as child:
                _, status, usage = os.wait4(child.pid, 0)
            wall = time.perf_counter() - start
            if status:
                output.seek(0)
                raise SystemExit(f"`{' '.join(words)}` failed:\n{output.read()[-2000:]}")
        seconds = usage.ru_utime + usage.ru_stime if self.cpu else wall
        return Cost(seconds, usage.ru_maxrss * RSS_UNIT)


def apart(function: Callable[..., Any], *args: Any) -> Any:
    """Call a function in a new process with one thread.

    A command's peak memory starts from that of its parent, so this process must stay small: all
    that needs NumPy goes through here.
    """
    os.environ |= ONE_THREAD
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pandas", "sklearn.base"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(function, *args).result()


def _measure(side: Side, inputs: Inputs, cpu: bool, max_runs: int) -> Cost:
    warnings.simplefilter("ignore")
    clock = time.process_time if cpu else time.perf_counter
    tiny, real = inputs()
    side(tiny)
    times: list[float] = []
    while len(times) < max_runs and sum(times) < CHEAP:
        start = clock()
        note = side(real)
        times.append(clock() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_UNIT
    return Cost(min(times), peak, note or "")
