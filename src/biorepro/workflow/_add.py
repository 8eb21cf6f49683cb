"""`biorepro add`: read a user's data, say what was understood, and write its study file."""

import io
import json
import re
from dataclasses import fields
from pathlib import Path
from typing import Any

from jinja2 import Template
from ruamel.yaml import YAML, CommentedSeq

from biorepro import data
from biorepro._errors import InputError, some, suggest
from biorepro.data import UNLABELED, Dataset, Hints, Source
from biorepro.evaluation import Design, count_set_aside, find_units, fit_design
from biorepro.workflow._compose import literal, read_params
from biorepro.workflow._prepare import SOURCES, prepare
from biorepro.workflow._schema import StudyConfig
from biorepro.workflow._workspace import Workspace, shown, write_whole

PAPER_METHOD = {
    "table": {"method": "two_stage", "base": "naive_bayes"},
    "spectra": {"method": "one_pass_knn"},
    "images": {"method": "enssl", "base": "knn"},
}
NOT_NAMES = {"true", "false", "null", "yes", "no", "on", "off", "inf", "nan", "y", "n"}  # in YAML
HEALTHY = r"normal|controls?|ctrl|healthy|hc|he|none|no|neg|negative|false|absent|donor|non|not"
MILD = r"benign|bn|b"
DISEASED = r"cancer|malignant|tumou?r|carcinoma|cases?|diseased?|patients?|yes|pos|positive|true"


def add(name: str, path: Path, positive: str | None, normal: str | None, **hints: Any) -> None:
    """Add a study to the root pipeline. Nothing is written unless the data can be analysed."""
    workspace = Workspace.find()
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,59}", name) or name.lower() in NOT_NAMES:
        raise InputError(
            f'"{name}" cannot name a study. Use letters, digits, _ and -, as my_study.'
        )
    if name.lower() in map(str.lower, workspace.options("study")):
        raise InputError(
            f'Study "{name}" exists, and is never overwritten. Edit or delete '
            f"conf/study/{name}.yaml, or choose another name."
        )
    kind, source = _infer_source(path, Hints(**hints), workspace.root)
    study = StudyConfig(name=name, data={"kind": kind} | vars(source))
    dataset = prepare(workspace, study, read_params(workspace).n_jobs).dataset
    design = fit_design(dataset, find_units(dataset), Design(n_splits=5, n_repeats=3))
    roles = _class_roles(dataset.classes, positive, normal)

    template = Template(
        Path(__file__).with_name("study.yaml.jinja").read_text(encoding="utf-8"),
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    text = template.render(
        quote=lambda value: json.dumps(literal(value), ensure_ascii=False),
        as_key=lambda key: json.dumps(key, ensure_ascii=False),
        name=name,
        kind=kind,
        keys=[(f.name, getattr(source, f.name), f.metadata.get("help")) for f in fields(source)],
        design=design,
        main=PAPER_METHOD[dataset.kind],
        **roles,
    )
    _keep_out_of_git(workspace, name, source, path)
    write_whole(workspace.option_file("study", name), text)
    _list_in_params(workspace, name)
    guessed = [
        role for role, given in (("positive", positive), ("normal", normal)) if given is None
    ]
    _describe(dataset, design, roles, guessed)
    print(f"\nWrote {shown(workspace.option_file('study', name))}: check it, then run `dvc repro`.")


def _infer_source(path: Path, hints: Hints, base: Path) -> tuple[str, Source]:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    for kind, class_name in SOURCES.items():
        if (source := getattr(data, class_name)).accepts(path):
            return kind, source.infer(path, hints, base)
    raise InputError(
        f"{path} is not a table (csv, tsv, txt, xlsx, xls, arff), or a folder of spectra "
        "(csv, tsv, txt, mzML) or images (JPEG, PNG, BMP, TIFF)."
    )


def _class_roles(classes: list[str], positive: str | None, normal: str | None) -> dict[str, Any]:
    """Take the positive and normal classes as given, or guess them from their names."""

    def given(name: str | None) -> str | None:
        known = {label.casefold(): label for label in classes}
        if name is not None and name.strip().casefold() not in known:
            raise InputError(f'There is no class "{name}". {suggest(name, classes)}')
        return name and known[name.strip().casefold()]

    def named(words: str, taken: str | None) -> str | None:
        pattern = re.compile(rf"(?<![a-z])({words})(?![a-z])", re.IGNORECASE)
        return next((label for label in classes if label != taken and pattern.search(label)), None)

    positive, normal = given(positive), given(normal)
    if positive is not None and positive == normal:
        raise InputError(f'"{normal}" cannot be both the positive and the normal class.')
    normal = normal or named(HEALTHY, positive) or named(MILD, positive)
    positive = positive or named(DISEASED, normal)
    normal = normal or next(label for label in classes if label != positive)
    if len(classes) == 2:
        positive = next(label for label in classes if label != normal)
    return {"positive": positive, "normal": normal}


def _keep_out_of_git(workspace: Workspace, name: str, source: Source, path: Path) -> None:
    """Ignore the data wherever it is in the workspace, whatever its files are called."""
    inside = [file.resolve() for file in (path, *source.files(workspace.root))]
    inside = [file.relative_to(workspace.root) for file in inside if workspace.root in file.parents]
    tops = sorted({file for file in inside if not set(file.parents) & set(inside[:1])})
    ignore = workspace.root / ".gitignore"
    text = ignore.read_text(encoding="utf-8") if ignore.exists() else ""
    lines = ["/" + re.sub(r"([\\\[\]*?! ])", r"\\\1", top.as_posix()) for top in tops]
    if f"!/reports/{name}/" in text.splitlines():  # it took the name of a deleted paper study
        lines.append(f"/reports/{name}/")
    if new := [line for line in lines if line not in text.splitlines()]:
        write_whole(ignore, "\n".join([*text.splitlines(), *new, ""]))


def _list_in_params(workspace: Workspace, name: str) -> None:
    yaml, path, output = YAML(), workspace.root / "params.yaml", io.StringIO()
    yaml.indent(sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda r, _: r.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    params = yaml.load(path)
    studies = params["studies"] = params.get("studies") or CommentedSeq()
    if name not in studies:
        studies.append(name)
        # Comments after the list belong to its last item, and must stay at its end.
        if following := studies.ca.items.pop(len(studies) - 2, None):
            studies.ca.items[len(studies) - 1] = following
    yaml.dump(params, output)
    write_whole(path, output.getvalue())


def _describe(dataset: Dataset, design: Design, roles: dict[str, Any], guessed: list[str]) -> None:
    layout, n_unlabeled = dataset.layout, int((dataset.y == UNLABELED).sum())
    folds = f"{design.n_splits}-fold cross-validation, {design.n_repeats} times"
    if design.kind == "test":
        folds = f"a fixed test set of {sum(dataset.test or []):,} samples"
        if aside := count_set_aside(dataset, find_units(dataset)):
            folds += f"; {aside:,} other samples of its patients are not trained on"
    elif design.n_splits < Design().n_splits:
        folds += f" (the smallest class has only {design.n_splits} independent samples)"
    lines = {
        "Samples": f"{len(dataset.y):,}"
        + f", of which {n_unlabeled:,} unlabeled" * bool(n_unlabeled),
        "Classes": ", ".join(f"{label} ({n:,})" for label, n in dataset.class_counts.items()),
        "Features": f"{len(layout.features):,}: {some(layout.features)}"
        + f"; nominal: {some(layout.levels)}" * bool(layout.levels),
        "Groups": f"{len(set(dataset.groups)):,}, each kept within one fold"
        if dataset.groups
        else "none: every sample counts as a different patient",
        "Batches": ", ".join(dataset.batches),
        "Scoring": folds,
    }
    for role, label in roles.items():
        if label and (role == "positive" or dataset.kind == "table"):
            lines[role.capitalize()] = label + f" (a guess: change `{role}` in the study file)" * (
                role in guessed
            )
    for title, text in lines.items():
        if text:
            print(f"{title:<9} {text}")
    for note in dataset.notes:
        print(note)
