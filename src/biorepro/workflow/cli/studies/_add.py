"""`biorepro add`: read a user's data, say what was understood, and write its study file."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

from jinja2 import Template

from biorepro._files import shown
from biorepro.data import source_class
from biorepro.evaluation import audit_data
from biorepro.study import Options, StudyConfig, new_study
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cli.studies._describe import print_reading
from biorepro.workflow.config._compose import literal, read_params
from biorepro.workflow.upkeep._studies import check_new_study, register_study


def add(name: str, path: Path, **options: Any) -> None:
    """Add a study to the root pipeline. Nothing is written unless the data can be analysed."""
    workspace = Workspace.find()
    check_new_study(workspace, name, [path])
    n_jobs = read_params(workspace).n_jobs
    study, dataset = new_study(path, Options.of(options), name, workspace.root, n_jobs=n_jobs)
    audits = audit_data(dataset) if dataset.classes else []
    register_study(workspace, name, _study_text(study), [path, *_named_files(options)])

    print_reading(study, dataset)
    for audit in audits:
        if audit.flagged:
            print(f"Check: {audit.text}")
    written = shown(workspace.option_file("study", name))
    if dataset.classes:
        print(f"\nWrote {written}: check it, then run `dvc repro`.")
    else:
        print(f"\nWrote {written}. No sample has a class yet: `biorepro suggest` chooses a few.")


def _named_files(options: dict[str, Any]) -> list[Path]:
    """Give the sample sheet and the test set, where those are files or folders."""
    named = [Path(options[key]) for key in ("sheet", "test") if options[key]]
    return [path for path in named if path.exists()]


def _study_text(study: StudyConfig) -> str:
    template = Template(
        Path(__file__).with_name("study.yaml.jinja").read_text(encoding="utf-8"),
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return template.render(
        study=study,
        keys=[(f.name, f.metadata.get("help")) for f in fields(source_class(study.data["kind"]))],
        quote=lambda value: json.dumps(literal(value), ensure_ascii=False),
        as_key=lambda key: json.dumps(key, ensure_ascii=False),
    )
