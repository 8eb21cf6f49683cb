"""The trial cache: name each trial by all that decides it, and compute only the missing ones."""

import sys
import zipfile
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

lazy from hydra.errors import InstantiationException
lazy from hydra.utils import instantiate

from biorepro._digests import digest
from biorepro._errors import InputError
from biorepro._files import write_whole
from biorepro.evaluation import Outcome, Plan, find_units
from biorepro.study import Order, error_text, run_trials
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cache._fingerprint import estimator_inputs
from biorepro.workflow.cache._prepare import Prepared
lazy from biorepro.evaluation import Finished, Trials

NOT_FOUND = "its job did not finish, or the code changed while it ran. Run the command again"
MAX_BATCH = 64  # bounds the work that a kill can lose, and the fits held in memory


@dataclass(frozen=True)
class Batch:
    """Trials on the same folds that can share their fits: one job for a worker."""

    workspace: Workspace
    data: Path
    data_hash: str
    plan: Plan
    estimators: dict[str, dict[str, Any]]  # by trial key
    n_threads: int

    def __call__(self) -> None:
        """Compute the trials, and leave each one's outcome or error in the cache."""
        # Another command may have got there first.
        keys = [key for key in self.estimators if not trial_file(self.workspace, key).exists()]
        results = run_trials(
            _trials_on(self.data, self.data_hash),
            [self.estimators[key] for key in keys],
            self.plan,
            partial(instantiate_estimator, self.workspace),
            self.n_threads,
        )
        for key, result in zip(keys, results, strict=True):
            if isinstance(result, Outcome):
                write_whole(trial_file(self.workspace, key), result.to_bytes())
            else:
                write_whole(trial_file(self.workspace, key).with_suffix(".error"), result)


@lru_cache(maxsize=1)
def _trials_on(folder: Path, data_hash: str) -> Trials:
    """Keep a data set's Gram matrix and units from one batch to the next."""
    return Trials(Prepared(folder).dataset)


def instantiate_estimator(workspace: Workspace, config: dict[str, Any]) -> Any:
    """Build an estimator. Its `_target_` may be in a module at the top of the workspace."""
    if str(workspace.root) not in sys.path:
        sys.path.append(str(workspace.root))
    try:
        estimator = instantiate(config, _convert_="all")
    except InstantiationException as error:
        cause = str(error.__cause__ or error).splitlines()[0]
        raise InputError(f"{config['_target_']} cannot be built: {cause}") from error
    if not all(hasattr(estimator, name) for name in ("get_params", "fit", "predict")):
        raise InputError(f"{config['_target_']} is not a scikit-learn classifier.")
    return estimator


def trial_file(workspace: Workspace, key: str) -> Path:
    """Give a trial's place in the cache."""
    return workspace.cache / "trials" / f"{key}.npz"


def record_failure(workspace: Workspace, key: str, error: BaseException) -> None:
    """Keep a trial's error for the report. The next command tries the trial again."""
    write_whole(trial_file(workspace, key).with_suffix(".error"), error_text(error))


class TrialSet:
    """The trials behind some settings of one data set."""

    def __init__(self, workspace: Workspace, prepared: Prepared, orders: list[Order]) -> None:
        self.workspace, self.prepared, self.orders = workspace, prepared, orders
        units = find_units(prepared.dataset)
        independent = units.max() + 1 == len(units)
        self.by_order: list[dict[str, Plan]] = []
        for order in orders:
            inputs = [prepared.digest, estimator_inputs(workspace, order.setting.estimator)]
            plans = [_as_run(plan, bool(independent)) for plan in order.plans]
            self.by_order.append({digest([inputs, asdict(plan)]): plan for plan in plans})

    @property
    def keys(self) -> list[str]:
        """Every trial's key, once."""
        return list(dict.fromkeys(key for trials in self.by_order for key in trials))

    def missing(self, n_cores: int = 1) -> list[Batch]:
        """Bundle the trials that the cache lacks. A family's batches share the cores."""
        wanted: dict[tuple[Plan, str], dict[str, dict[str, Any]]] = defaultdict(dict)
        absent = {key for key in self.keys if _load(trial_file(self.workspace, key)) is None}
        for order, trials in zip(self.orders, self.by_order, strict=True):
            for key in [key for key in trials if key in absent]:
                trial_file(self.workspace, key).with_suffix(".error").unlink(missing_ok=True)
                wanted[trials[key], order.family][key] = order.setting.estimator
        n_batches = Counter(family for _, family in wanted)
        return [
            Batch(
                self.workspace,
                self.prepared.folder,
                self.prepared.digest,
                plan,
                dict(list(found.items())[i : i + MAX_BATCH]),
                max(n_cores // n_batches[family], 1),
            )
            for (plan, family), found in wanted.items()
            for i in range(0, len(found), MAX_BATCH)
        ]

    def collect(self, folder: Path) -> tuple[list[Finished], dict[str, str]]:
        """Give the settings whose trials are all in a folder, and the error of each other one."""
        finished, failures = [], {}
        for order, trials in zip(self.orders, self.by_order, strict=True):
            found = {key: outcome for key in trials if (outcome := _load(folder / f"{key}.npz"))}
            if lost := [folder / f"{key}.error" for key in trials if key not in found]:
                known = lost[0].exists()
                reason = lost[0].read_text(encoding="utf-8") if known else NOT_FOUND
                failures[order.setting.name] = reason
                continue
            seeds = [found[key] for key, plan in trials.items() if not plan.permutation]
            permuted = [found[key] for key, plan in trials.items() if plan.permutation]
            finished.append(Finished(order.setting, seeds, permuted))
        return finished, failures


def _as_run(plan: Plan, independent: bool) -> Plan:
    """Where no samples belong together, the protocols coincide and share their trials."""
    grouped = plan.grouped or independent
    return replace(plan, grouped=grouped, examine=plan.examine and grouped)  # never a leaky fit


def _load(path: Path) -> Outcome | None:
    try:
        return Outcome.from_bytes(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValueError, KeyError, EOFError, zipfile.BadZipFile:
        path.unlink(missing_ok=True)  # damaged, so it is computed again
        return None
