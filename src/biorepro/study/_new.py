"""Make a study of a user's data, or stop with the questions that the data leaves open."""

from pathlib import Path
from typing import Any

from biorepro import data
from biorepro._errors import InputError, OpenQuestionsError, Question, some, suggest
from biorepro.data import Dataset
from biorepro.data._labels import level_key
from biorepro.data.evidence._classes import find_normal, find_positive
from biorepro.evaluation import Design, find_units, fit_design
from biorepro.study._config import SHARES, Entry, StudyConfig
from biorepro.study._options import Options

DESIGN = Design(n_splits=5, n_repeats=3)
PAPER_METHOD = {
    "table": Entry("two_stage", base="naive_bayes"),
    "spectra": Entry("one_pass_knn"),
    "images": Entry("enssl", base="knn"),
}


def new_study(
    found: Any, options: Options, name: str, base: Path, *, n_jobs: int = 1
) -> tuple[StudyConfig, Dataset]:
    """Read a path or a DataFrame, and give it the default design and table.

    Data without any label is accepted, since `suggest` can start from it.
    """
    study = StudyConfig(name=name, title=name, **{key: getattr(options, key) for key in SHARES})
    study.data, dataset = data.discover(found, options, base, n_jobs=n_jobs)
    _settle_classes(study, dataset, options)
    if questions := dataset.questions + positive_question(study, dataset):
        raise OpenQuestionsError(questions)
    study.check()

    design = fit_design(dataset, find_units(dataset), DESIGN) if dataset.classes else DESIGN
    study.design = design if design.kind == "kfold" else Design()
    leading = ["auto", "majority"] if dataset.kind == "images" else ["auto", "panel", "majority"]
    study.table = [Entry(leading)]
    if study.normal or dataset.kind != "table":  # the two-stage method needs that class
        study.table.append(PAPER_METHOD[dataset.kind])
        study.main = {"method": study.table[-1].method}
    return study, dataset


def check_study(study: StudyConfig, dataset: Dataset) -> None:
    """Refuse, before the first fit, a study that its data cannot answer."""
    if not dataset.classes:
        raise InputError(
            f'No sample of "{study.name}" has a class. Put the files in a folder for each class, '
            "or give the labels with --label or --sheet. To label a few first, `biorepro add` the "
            "data, and `biorepro suggest` chooses them."
        )
    fit_design(dataset, find_units(dataset), study.design)
    where = f"conf/study/{study.name}.yaml"
    for role in ("positive", "normal"):
        if (name := getattr(study, role)) is not None and name not in dataset.classes:
            raise InputError(
                f'The {role} class "{name}" is not in the data. {suggest(name, dataset.classes)}\n'
                f"Set `{role}` in {where}."
            )
    if asking := positive_question(study, dataset):
        raise InputError(f"{asking[0].evidence} Set `positive` in {where}.")


def _settle_classes(study: StudyConfig, dataset: Dataset, options: Options) -> None:
    """Take the positive and the normal class as given, or where their names make them plain."""
    classes = dataset.classes
    positive, normal = (spelt_as(name, classes) for name in (options.positive, options.normal))
    if positive is not None and positive == normal:
        raise InputError(f'"{normal}" cannot be both the positive and the normal class.')
    if positive is None and normal and len(classes) == 2:
        positive = next(name for name in classes if name != normal)
    if positive is None and classes:
        plain, chosen_by = find_positive(classes)
        if plain not in (None, normal):
            positive, study.positive_by = plain, chosen_by
    if normal is None and classes and dataset.kind == "table":
        others = {name: n for name, n in dataset.class_counts.items() if name != positive}
        plain = find_normal(classes)
        normal = plain if plain in others else max(others, key=others.__getitem__, default=None)
    study.positive, study.normal = positive, normal


def spelt_as(name: str | None, classes: list[str]) -> str | None:
    """Give a class that the user named as the data spells it."""
    if name is None or not classes:
        return name
    known = {level_key(label): label for label in classes}
    if level_key(name) not in known:
        raise InputError(f'There is no class "{name}". {suggest(name, classes)}')
    return known[level_key(name)]


def positive_question(study: StudyConfig, dataset: Dataset) -> list[Question]:
    """Ask for the positive class, if an option needs one and there is none."""
    needing = [key for key in SHARES if getattr(study, key) is not None]
    if dataset.compare and len(dataset.classes) > 2:
        needing.append("compare")
    if study.positive is not None or not needing:
        return []
    evidence = (
        f"--{needing[0]} refers to the positive class, and the names {some(dataset.classes)} do "
        "not show which that is."
    )
    return [Question(evidence, ["--positive CLASS  the class that the test is to find"])]
