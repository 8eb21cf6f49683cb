"""Run batches of trials: on this machine's cores, or through a Hydra launcher."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from contextlib import contextmanager
from functools import partial
from operator import call
from typing import Any

from omegaconf import DictConfig
from tqdm import tqdm

from biorepro._workers import count_workers, follow_parent, submit_all
from biorepro.workflow._compose import explained, hydra_config
from biorepro.workflow._workspace import Workspace

Work = Callable[[], None]


def run_locally(batches: Sequence[Work], n_jobs: int) -> None:
    """Run batches in worker processes. One whose worker dies is left undone, and the rest go on."""
    n_workers = count_workers(n_jobs, len(batches))
    with tqdm(total=len(batches), desc="Training", unit="job", disable=None, leave=False) as bar:
        if n_workers == 1:
            for batch in batches:
                batch()
                bar.update()
            return
        # A death breaks the whole pool, so the batches that it took down get a process each.
        for batch in _run_in_pool(batches, n_workers, bar):
            _run_in_pool([batch], 1, bar)


def _run_in_pool(batches: Sequence[Work], n_workers: int, bar: Any) -> list[Work]:
    lost = []
    with submit_all(call, batches, n_workers) as futures:
        for future in as_completed(futures):
            try:
                future.result()
                bar.update()
            except BrokenExecutor:
                lost.append(batches[futures.index(future)])
    return lost


def run_launcher(workspace: Workspace, batches: Sequence[Work], overrides: list[str]) -> None:
    """Hand each batch to the launcher that `overrides` choose, such as joblib or slurm."""
    from hydra._internal.callbacks import Callbacks
    from hydra.core.global_hydra import GlobalHydra
    from hydra.core.plugins import Plugins
    from hydra.types import HydraContext

    with (
        explained("Launcher"),
        hydra_config(workspace, ["hydra.mode=MULTIRUN", *overrides]) as config,
    ):
        if not batches:
            return
        config.hydra.sweep.dir = str(workspace.root / config.hydra.sweep.dir)
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=HydraContext(GlobalHydra.instance().config_loader(), Callbacks(config)),
            task_function=partial(_run_job, batches, os.getpid()),
            config=config,
        )
        print(
            f"Launching {len(batches)} jobs. Their logs go to {config.hydra.sweep.dir}", flush=True
        )
        jobs = [[f"batch={number}"] for number in range(len(batches))]
        with _outlasting_failures(type(launcher).__module__):
            for result in launcher.launch(jobs, initial_job_idx=0):
                if isinstance(error := result._return_value, BaseException):
                    print(f"A job failed: {error}", file=sys.stderr)


def _run_job(batches: Sequence[Work], submitter: int, config: DictConfig) -> None:
    if os.getppid() == submitter:
        follow_parent(submitter)
    batches[config.batch]()


@contextmanager
def _outlasting_failures(launcher: str) -> Iterator[None]:
    """Wait for every job and go on, where launchers would give up at the first that dies."""
    from unittest import mock

    try:
        if "submitit" not in launcher:
            yield
            return
        import submitit

        submit = submitit.AutoExecutor.map_array

        def submit_and_wait(*args: Any) -> Any:
            jobs = submit(*args)
            for job in tqdm(jobs, desc="Waiting", unit="job", disable=None, leave=False):
                job.wait()
            return jobs

        with mock.patch.object(submitit.AutoExecutor, "map_array", submit_and_wait):
            yield
    except RuntimeError as error:  # the base of both submitit's and joblib's errors
        print(f"A job did not finish: {str(error).strip().splitlines()[0]}", file=sys.stderr)
