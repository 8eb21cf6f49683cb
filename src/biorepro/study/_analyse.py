"""From a file to a result in one call, with no workspace."""

from os import PathLike
from pathlib import Path
from typing import Any

from joblib import effective_n_jobs
from tqdm import tqdm
lazy import pandas as pd

from biorepro.data import Dataset, as_input
from biorepro.evaluation import Finished, Outcome, Trials
from biorepro.study._catalogue import Catalogue
from biorepro.study._config import Choice, Job, StudyConfig
from biorepro.study._fit import build_bundled, fit_model, run_trials
from biorepro.study._new import check_study, new_study
from biorepro.study._options import Options
from biorepro.study._result import Result, summarise
from biorepro.study._table import expand


def analyse(
    data: str | PathLike[str] | pd.DataFrame,
    *,
    seed: int = 0,
    n_jobs: int = -1,
    progress: bool = True,
    **options: Any,
) -> Result:
    """Score the default methods on a data set without leakage, audit it, and fit a model.

    The numbers are those of ``biorepro add`` and ``dvc repro``. Nothing is written.

    Parameters
    ----------
    data : DataFrame or path
        A table, or a folder of spectra or cell images.
    seed : int, default=0
        The root of all splits and fits.
    n_jobs : int, default=-1
        The cores that read files and fit folds; -1 uses them all. It never changes a result.
    progress : bool, default=True
        Show a progress bar on the standard error.
    **options
        Those of ``biorepro add``, such as ``label="dx"``, ``group="patient"`` and
        ``drop=["ward"]``. ``--class OLD=NEW`` is ``class_names={"OLD": "NEW"}``.

    Raises
    ------
    OpenQuestionsError
        If the data leaves open something that decides the score. It names the options to give.
    InputError
        If the data or an option cannot be used.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> result = analyse(load_iris(as_frame=True).frame, label="target", progress=False)
    >>> bool(result.scores.set_index("method").loc["auto", "balanced_accuracy"].max() > 0.9)
    True
    """
    study, dataset = read_study(data, options, n_jobs=n_jobs)
    return run_study(study, dataset, seed=seed, n_jobs=n_jobs, progress=progress)


def read_study(data: Any, options: dict[str, Any], *, n_jobs: int) -> tuple[StudyConfig, Dataset]:
    """Make a study of a path or a DataFrame, named after it."""
    found = as_input(data)
    name = found.resolve().stem if isinstance(found, Path) else "data"
    study, dataset = new_study(found, Options.of(options), name, Path.cwd(), n_jobs=n_jobs)
    check_study(study, dataset)
    return study, dataset


def run_study(
    study: StudyConfig, dataset: Dataset, *, seed: int, n_jobs: int, progress: bool
) -> Result:
    """Run a new study's table in this process, and fit its first method as the model."""
    orders = expand(Catalogue(), Job(study, Choice(seed=seed)))

    trials, finished, failures = Trials(dataset), [], {}
    with tqdm(total=len(orders) + 1, unit="method", disable=not progress, leave=False) as bar:
        for order in orders:
            setting = order.setting
            bar.set_description(f"Scoring {setting.title}")
            (outcome,) = run_trials(
                trials, [setting.estimator], order.plans[0], build_bundled, effective_n_jobs(n_jobs)
            )
            if isinstance(outcome, Outcome):
                finished.append(Finished(setting, [outcome]))
            else:
                failures[setting.name] = outcome
            bar.update()
        bar.set_description("Fitting the model")
        model = fit_model(study, dataset, orders[0], build_bundled)
    return summarise(
        study,
        dataset,
        orders,
        finished,
        failures,
        build=build_bundled,
        base=Path.cwd(),
        model=model,
    )
