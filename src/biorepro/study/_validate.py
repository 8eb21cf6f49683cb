"""Score a frozen model on another labeled cohort. Nothing is fitted."""

from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
lazy import pandas as pd

from biorepro._errors import InputError, OpenQuestionsError, some, suggest
from biorepro.data import UNLABELED, Dataset, as_input
from biorepro.data._labels import level_key
from biorepro.evaluation import Audit, Finished, Outcome, Setting, audit_shift, evaluate
from biorepro.model import Model, load_model
from biorepro.study._config import StudyConfig
from biorepro.study._new import positive_question, spelt_as
from biorepro.study._options import COHORT_OPTIONS, Options
from biorepro.study._result import Result, describe

SAME_DATA = (
    "These are the very samples that the model was fitted on, so the scores are too high and "
    "validate nothing. Give another cohort."
)
NO_OTHER_COHORT = "It is the model's own training data."


def validate(
    model: Model | str | PathLike[str],
    data: str | PathLike[str] | pd.DataFrame,
    *,
    n_jobs: int = -1,
    **options: Any,
) -> Result:
    """Score a model on labeled samples that it has never seen, with intervals and audits.

    Parameters
    ----------
    model : Model or path
    data : DataFrame or path
    **options
        Those of ``biorepro validate``, such as `label` where the column has another name now.
    """
    if foreign := sorted(set(options) - set(COHORT_OPTIONS)):
        raise InputError(f'validate takes no "{foreign[0]}". {suggest(foreign[0], COHORT_OPTIONS)}')
    if not isinstance(model, Model):
        model = load_model(model)
    found, asked, origin = as_input(data), Options.of(options), model.origin
    read = model.source.read_cohort(found, model.layout, asked, n_jobs=n_jobs)
    dataset = _in_terms_of(model, read)
    study = StudyConfig(
        name=origin.study,
        title=f"{origin.study or 'The model'}, validated on {dataset.origin or 'another cohort'}",
        positive=spelt_as(asked.positive, model.classes) or origin.positive,
        positive_by="user" if asked.positive else origin.positive_by,
        specificity=origin.specificity,
        sensitivity=origin.sensitivity,
        prevalence=origin.prevalence if asked.prevalence is None else asked.prevalence,
        caveats=["The model was fitted on simulated data."] if origin.simulated else [],
        data={"kind": model.data["kind"]},
    )
    if is_training_data := read.values_digest() == origin.values_hash:
        study.caveats.append(SAME_DATA)
    if questions := dataset.questions + positive_question(study, dataset):
        raise OpenQuestionsError(questions)
    study.check()

    labels, proba = model.classifier.answer(dataset.X)
    setting = Setting(
        protocol="strict",
        method=origin.method,
        base=origin.base,
        title=origin.title,
        description=origin.description,
    )
    outcome = Outcome.of_cohort(dataset.y, proba, labels)
    evaluation = evaluate(study.about, dataset, [Finished(setting, [outcome])])
    shift = audit_shift(model.envelope, dataset, np.array(dataset.test))
    evaluation = replace(evaluation, audits=[*shift, *map(_for_frozen_model, evaluation.audits)])
    if is_training_data and evaluation.headline:
        withheld = replace(
            evaluation.headline, estimate=None, text="no score", qualification=NO_OTHER_COHORT
        )
        evaluation = replace(evaluation, headline=withheld)
    provenance = describe(study, dataset, seed=origin.seed)
    return Result(evaluation, replace(provenance, model=model.hash, developed=model.scores))


def _for_frozen_model(audit: Audit) -> Audit:
    """Take from an audit the advice to drop a column, which a frozen model cannot follow."""
    if "--drop" not in audit.advice:
        return audit
    return replace(audit, text=audit.text.removesuffix(audit.advice).strip(), advice="")


def _in_terms_of(model: Model, cohort: Dataset) -> Dataset:
    """Give a cohort the model's classes and features, and make all of it the test set."""
    codes = {level_key(name): code for code, name in enumerate(model.classes)}
    if strangers := [name for name in cohort.classes if level_key(name) not in codes]:
        raise InputError(
            f"The model does not know the class {some(strangers)}, only {some(model.classes)}. "
            "Rename it with --class OLD=NEW, or leave it out with --exclude."
        )
    if len(cohort.classes) < 2:
        raise InputError(
            "A validation needs labeled samples of two classes or more. To see how one class is "
            "classified, use `biorepro predict`."
        )
    recode = np.array([*(codes[level_key(name)] for name in cohort.classes), UNLABELED])
    return replace(
        cohort,
        X=model.features(cohort.X),
        y=recode[cohort.y],
        classes=model.classes,
        layout=model.classifier.layout,
        test=[True] * len(cohort.y),
    )
