"""Run batches of trials: on this machine's cores, or through a Hydra launcher."""

import os
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from operator import call
from pathlib import Path
from typing import Any
lazy from unittest import mock

from joblib import effective_n_jobs
from omegaconf import DictConfig
from tqdm import tqdm
lazy import psutil
lazy import submitit
lazy from hydra._internal.callbacks import Callbacks
lazy from hydra.core.global_hydra import GlobalHydra
lazy from hydra.core.plugins import Plugins
lazy from hydra.core.utils import JobStatus
lazy from hydra.types import HydraContext

from biorepro._files import write_whole
from biorepro._workers import count_workers, follow_parent, submit_all
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cache._trials import Batch, TrialSet, trial_file
from biorepro.workflow.cache._usage import note_use, time_file
from biorepro.workflow.config._compose import explained, hydra_config

type Work = Callable[[], None]

MAX_JOBS = 1000  # SLURM's default limit on an array is 1,001


def compute(
    workspace: Workspace,
    studies: Sequence[tuple[str, TrialSet]],
    n_jobs: int,
    *,
    launcher: Sequence[str] = (),
    also: Sequence[Work] = (),
) -> None:
    """Run the trials that the cache lacks, and `also` some other work."""
    for name, trials in studies:  # now, so that no other command tidies them away meanwhile
        note_use(workspace, name, _cache_entries(trials))
    n_cores = 1 if launcher else effective_n_jobs(n_jobs)  # a launcher gives each job its share
    batches = [batch for _, trials in studies for batch in trials.missing(n_cores)]
    work: list[Work] = [*(partial(_run_timed, batch) for batch in batches), *also]
    if launcher:
        _run_launcher(workspace, work, launcher)
    else:
        _run_locally(work, n_jobs)
    for name, trials in studies:
        note_use(workspace, name, _cache_entries(trials))


def _run_timed(batch: Batch) -> None:
    """Run a batch. Its trials share their fits, and so its time, in equal parts."""
    start = time.perf_counter()
    batch()
    share = (time.perf_counter() - start) / len(batch.estimators)
    for key in batch.estimators:
        write_whole(time_file(batch.workspace, key), f"{share:.4f}")


def _cache_entries(trials: TrialSet) -> list[Path]:
    workspace, data = trials.workspace, trials.prepared.folder
    entries = [data] if data.is_relative_to(workspace.cache) else []
    for key in trials.keys:
        entries += [trial_file(workspace, key), time_file(workspace, key)]
    return entries


def _run_locally(batches: Sequence[Work], n_jobs: int) -> None:
    """Run batches in worker processes. One whose worker dies is left undone, and the rest go on."""
    n_workers = count_workers(n_jobs, len(batches))
    with tqdm(total=len(batches), desc="Training", unit="job", disable=None, leave=False) as bar:
        if n_workers == 1:
            for batch in batches:
                batch()
                bar.update()
            return
        _run_apart(_run_in_pool(batches, n_workers, bar.update))


def _run_apart(batches: Sequence[Work]) -> None:
    """A worker's death breaks its whole pool, so the batches that it took down get one each."""
    for batch in batches:
        _run_in_pool([batch], 1, lambda: None)


def _run_in_pool(
    batches: Sequence[Work], n_workers: int, on_done: Callable[[], object]
) -> list[Work]:
    lost = []
    with submit_all(call, batches, n_workers) as futures:
        for future in as_completed(futures):
            try:
                future.result()
                on_done()
            except BrokenExecutor:
                lost.append(batches[futures.index(future)])
    return lost


def _run_launcher(workspace: Workspace, batches: Sequence[Work], overrides: Sequence[str]) -> None:
    """Hand the batches to the launcher that `overrides` choose, such as joblib or slurm."""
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
        jobs = [[f"batch={number}"] for number in range(min(len(batches), MAX_JOBS))]
        print(f"Launching {len(jobs)} jobs. Their logs go to {config.hydra.sweep.dir}", flush=True)
        try:
            with _waiting_for_all_jobs() if "submitit" in launcher.__module__ else nullcontext():
                results = launcher.launch(jobs, initial_job_idx=0)
            errors = [r._return_value for r in results if r.status == JobStatus.FAILED]
        except BrokenExecutor:  # joblib lost a worker, and the other jobs with it
            errors = []
            _run_apart(batches)
        except RuntimeError as error:  # the base of submitit's errors
            errors = [error]
    for failure in errors:
        print(f"A job failed: {' '.join(str(failure).split())[:200]}", file=sys.stderr)


def _run_job(batches: Sequence[Work], submitter: int, config: DictConfig) -> None:
    # Not only the parent: on Windows, a virtual environment's launcher stands between the two.
    if submitter in [process.pid for process in psutil.Process().parents()[:2]]:
        follow_parent(submitter)
    for batch in batches[config.batch :: MAX_JOBS]:
        batch()


def _waiting_for_all_jobs() -> AbstractContextManager[object]:
    """Hydra's submitit launcher gives up at the first job that fails, while others still run."""
    submit = submitit.AutoExecutor.map_array

    def submit_and_wait(*args: Any) -> Any:
        jobs = submit(*args)
        for job in tqdm(jobs, desc="Waiting", unit="job", disable=None, leave=False):
            job.wait()
        return jobs

    return mock.patch.object(submitit.AutoExecutor, "map_array", submit_and_wait)
