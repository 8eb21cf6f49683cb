"""A study's results, from its finished trials to its files."""

from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

lazy import pandas as pd

from biorepro import report
from biorepro._digests import NUMERIC, code_digest, versions
from biorepro._files import check_folder, hide_from_git, replacing
from biorepro.data import Dataset, source_of
from biorepro.data._hints import ASKED
from biorepro.evaluation import Audit, Evaluation, Finished, evaluate
from biorepro.model import Model
from biorepro.study._config import MODEL_FILE, Fetch, StudyConfig
from biorepro.study._fit import Build, fit_final
from biorepro.study._table import Order

SCIENCE = ("data", "features", "methods", "evaluation")


@dataclass(frozen=True, eq=False)
class Result:
    """What a study found. Nothing is on disk until `save` is called.

    Attributes
    ----------
    model : Model
        `auto`, fitted on all samples outside any fixed test set.
    """

    evaluation: Evaluation
    provenance: report.Provenance
    model: Model | None = None

    @property
    def scores(self) -> pd.DataFrame:
        """The table of ``results.csv``: a row for each method and task."""
        return _frame(report.results_table(self.evaluation))

    @property
    def heldout(self) -> pd.DataFrame:
        """The table of ``heldout.csv``: each sample's held-out class and probabilities."""
        return _frame(report.heldout_table(self.evaluation))

    @property
    def audits(self) -> list[Audit]:
        """The checks of the data, each with `check`, `flagged` and `text`."""
        return self.evaluation.audits

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the report, the result files and the model into a folder.

        It must be new or empty, or hold earlier results that have not been edited.
        """
        folder = Path(folder)
        check_folder(folder)
        with replacing(folder) as fresh:
            report.write_report(self.evaluation, self.provenance, fresh)
            hide_from_git(fresh)
            if self.model:
                self.model.save(fresh / MODEL_FILE)

    def __repr__(self) -> str:
        return report.summary_text(self.evaluation)

    def _repr_html_(self) -> str:
        return report.summary_html(self.evaluation)


def summarise(
    study: StudyConfig,
    dataset: Dataset,
    orders: list[Order],
    finished: list[Finished],
    failures: dict[str, str],
    *,
    build: Build,
    base: Path,
    model: Model | None = None,
    formula: str | None = None,
) -> Result:
    """Score and audit a study's finished settings. `base` is where its data's paths start."""
    evaluation = evaluate(study.about, dataset, finished)
    panels = [o for o in orders if o.setting.method == "panel" and o.setting.name not in failures]
    if formula is None:
        formula = panel_formula(dataset, panels[0], build) if panels else ""
    source = source_of(study.data)
    provenance = replace(
        describe(study, dataset, seed=orders[0].setting.seed),
        failures=failures,
        formula=formula,
        model=model.hash if model else "",
        pictures=partial(source.pictures, base) if hasattr(source, "pictures") else None,
    )
    return Result(evaluation, provenance, model and with_scores(model, evaluation))


def describe(study: StudyConfig, dataset: Dataset, *, seed: int) -> report.Provenance:
    """Give what a reader needs to repeat a study."""
    return report.Provenance(
        versions=versions("biorepro", *NUMERIC),
        data_hash=dataset.digest(),
        code_hash=code_digest(*SCIENCE),
        seed=seed,
        answers=_answers(study.data),
        bundled=study.fetch != Fetch(),
    )


def with_scores(model: Model, evaluation: Evaluation) -> Model:
    """Give a model the held-out scores of its method, if that has finished."""
    for row in evaluation.rows:
        if row.setting.method == model.origin.method and row.task == "overall":
            return replace(model, scores={k: round(float(v), 6) for k, v in row.scores.items()})
    return model


def _answers(block: dict[str, Any]) -> list[str]:
    """Spell, as options, the keys with which a user overrules what the data seems to show."""
    given = {flag: block.get(flag, []) for flag in ("keep", "only", "exclude", "missing")}
    given["drop"] = [name for name, reason in block.get("drop", {}).items() if reason == ASKED]
    answers = [f"--{flag} {value}" for flag, values in given.items() for value in values]
    return ["--independent", *answers] if block.get("independent") else answers


def panel_formula(dataset: Dataset, order: Order, build: Build) -> str:
    """Fit the panel on all samples outside any test set, and write out its formula."""
    step, panel = fit_final(dataset, order, build)
    layout = step.layout if step else dataset.layout
    return panel.formula(layout.features, layout.levels, dataset.classes)


def _frame(rows: list[dict[str, object]]) -> pd.DataFrame:
    return pd.DataFrame(rows)
