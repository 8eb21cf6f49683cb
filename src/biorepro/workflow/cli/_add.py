"""`biorepro add`: read a user's data, say what was understood, and write its study file."""

import io
import json
import re
import textwrap
from dataclasses import fields
from pathlib import Path
from typing import Any

from jinja2 import Template
from ruamel.yaml import YAML, CommentedSeq

from biorepro import data
from biorepro._errors import InputError, some, suggest
from biorepro._files import shown, write_whole
from biorepro.data import UNLABELED, Dataset, Hints, Source
from biorepro.evaluation import Design, Study, count_set_aside, evaluate, find_units, fit_design
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cache._prepare import SOURCES, prepare
from biorepro.workflow.config._compose import literal, read_params
from biorepro.workflow.config._schema import StudyConfig

PAPER_METHOD = {
    "table": {"method": "two_stage", "base": "naive_bayes"},
    "spectra": {"method": "one_pass_knn"},
    "images": {"method": "enssl", "base": "knn"},
}
MAX_LISTED = 60
NOT_NAMES = {"true", "false", "null", "yes", "no", "on", "off", "inf", "nan", "y", "n"}  # in YAML
HEALTHY = (
    r"normale?|controls?|ctrl|healthy|hc|he|cn|none|no|neg|negative|false|absent|donor|non|not|"
    r"volunteers?|alive|survived|sain|t[ée]moins?|gesund|kontrolle|sano"
)
MILD = r"benign|bn|^b$"
DISEASED = (
    r"cancer|malignant|tumou?r|carcinoma|cases?|diseased?|patients?|yes|pos|positive|true|dead"
)


def add(name: str, path: Path, positive: str | None, normal: str | None, **hints: Any) -> None:
    """Add a study to the root pipeline. Nothing is written unless the data can be analysed."""
    workspace = Workspace.find()
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,59}", name) or name.lower() in NOT_NAMES:
        raise InputError(
            f'"{name}" cannot name a study. Start with a letter, use letters, digits, _ and -, and '
            "avoid words that YAML reads as values, such as no and null."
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

    if dataset.kind != "table":  # only the two-stage method needs one
        roles["normal"] = normal and roles["normal"]
    asked = {"positive": positive, "normal": normal}
    guessed = [role for role in roles if roles[role] and not asked[role]]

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
        guessed=guessed,
        main=PAPER_METHOD[dataset.kind],
        **roles,
    )
    _keep_report_out_of_git(workspace, name)
    write_whole(workspace.option_file("study", name), text)
    _list_in_params(workspace, name)
    _describe(dataset, design, roles, guessed, getattr(source, "group", None))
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

    def named(words: str, taken: str | None, sign: str = "$^") -> str | None:
        pattern = re.compile(rf"(?<![a-z])({words})(?![a-z])|{sign}", re.IGNORECASE)
        return next((label for label in classes if label != taken and pattern.search(label)), None)

    positive, normal = given(positive), given(normal)
    if positive is not None and positive == normal:
        raise InputError(f'"{normal}" cannot be both the positive and the normal class.')
    normal = normal or named(HEALTHY, positive, sign=r"-$|^-1$") or named(MILD, positive)
    positive = positive or named(DISEASED, normal)
    normal = normal or next(label for label in classes if label != positive)
    if len(classes) == 2:
        positive = next(label for label in classes if label != normal)
    return {"positive": positive, "normal": normal}


def _keep_report_out_of_git(workspace: Workspace, name: str) -> None:
    """A study may take the name of a deleted paper study, whose report git would keep."""
    ignore, line = workspace.root / ".gitignore", f"!/reports/{name}/\n".encode()
    if ignore.exists() and line in (text := ignore.read_bytes()):
        write_whole(ignore, text.replace(line, b""))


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


def _describe(
    dataset: Dataset, design: Design, roles: dict[str, Any], guessed: list[str], group: str | None
) -> None:
    layout, units = dataset.layout, find_units(dataset)
    n_unlabeled, n_units = int((dataset.y == UNLABELED).sum()), int(units.max()) + 1
    groups = "none: every sample counts as a different patient"
    if n_units < len(units):
        by = [f'"{group}"' if group else "folders or file names"] * bool(dataset.groups)
        by += ["(nearly) identical values"] * (
            n_units < len(set(dataset.groups or units)) or not by
        )
        groups = f"{n_units:,}, by {' and '.join(by)}; each stays within one fold"
    folds = f"{design.n_splits}-fold cross-validation, {design.n_repeats} times"
    if design.kind == "test":
        folds = f"a fixed test set of {sum(dataset.test or []):,} samples"
        if aside := count_set_aside(dataset, units):
            folds += f"; {aside:,} other samples of its patients are not trained on"
    elif design.n_splits < Design().n_splits:
        folds += f" (the smallest class has only {design.n_splits} independent samples)"
    listable = dataset.kind == "table" and len(layout.features) <= MAX_LISTED
    features = ", ".join(layout.features) if listable else some(layout.features)
    lines = {
        "Samples": f"{len(units):,}" + f", of which {n_unlabeled:,} unlabeled" * bool(n_unlabeled),
        "Classes": ", ".join(f"{label} ({n:,})" for label, n in dataset.class_counts.items()),
        "Features": f"{len(layout.features):,}: {features}",
        "Nominal": ", ".join(layout.levels),
        "Groups": groups,
        "Batches": ", ".join(dataset.batches),
        "Scoring": folds,
    }
    for role, label in roles.items():
        guess = f" (a guess: change `{role}` in the study file)" * (role in guessed)
        lines[role.capitalize()] = label and label + guess
    for title, text in lines.items():
        if text:
            print(textwrap.fill(f"{title:<9} {text}", 100, subsequent_indent=" " * 10))
    for note in dataset.notes:
        print(note)
    for audit in evaluate(Study(), dataset, []).audits:
        if audit.flagged:
            print(f"Check: {audit.text}")
