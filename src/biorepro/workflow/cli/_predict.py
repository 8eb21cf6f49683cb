"""`biorepro predict`: apply a study's final model to new samples."""

from collections import Counter
from pathlib import Path

import numpy as np

from biorepro._errors import InputError, some
from biorepro._files import shown
from biorepro.evaluation import Setting, class_probabilities
from biorepro.report import write_csv
from biorepro.workflow._model import FinalFit, Model, model_key
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cache._prepare import check_study, make_source, prepare
from biorepro.workflow.config._compose import compose_study, read_params
from biorepro.workflow.config._schema import Fetch, StudyConfig
from biorepro.workflow.config._table import Catalogue, final_setting


def predict(name: str, path: Path, out: Path, method: str) -> None:
    """Write each sample's class and probabilities, and mark those unlike the training data."""
    workspace = Workspace.find()
    study = compose_study(workspace, name)
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if out.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(
            "Predictions are written as CSV, which spreadsheets open. End --out in .csv."
        )
    if out.exists() and not _holds_predictions(out):
        raise InputError(f"{out} exists and holds no earlier predictions. Choose another --out.")
    choice = read_params(workspace)
    setting = final_setting(Catalogue(workspace), study, method, choice.seed)
    model = _model(workspace, study, setting)
    source = make_source(model.data, name)
    samples = source.read_new(path, model.layout, n_jobs=choice.n_jobs)

    readable = [row for row in range(len(samples.names)) if row not in samples.unreadable]
    if not readable:
        raise InputError(
            f"{path} has no sample to predict. {some(samples.unreadable.values())}".strip()
        )
    X = samples.X[readable]
    table = model.layout.frame(X)
    labels = model.estimator.predict(table)
    proba = class_probabilities(model.estimator, table, len(model.classes))
    outside = {readable[i]: text for i, text in model.envelope.doubts(X, model.layout).items()}
    outside |= {row: text for row, text in samples.doubts.items() if row not in samples.unreadable}

    columns = ["predicted", *(f"p_{label}" for label in model.classes)]
    answers = {
        row: [model.classes[label], *(None if np.isnan(p) else round(float(p), 6) for p in shares)]
        for row, label, shares in zip(readable, labels, proba, strict=True)
    }
    rows = [
        {"sample": sample}
        | dict(zip(columns, answers.get(row, [None] * len(columns)), strict=True))
        | {"warning": samples.unreadable.get(row) or outside.get(row)}
        for row, sample in enumerate(samples.names)
    ]
    out.parent.mkdir(parents=True, exist_ok=True)
    write_csv(out, rows)

    for note in samples.notes:
        print(note)
    counts = Counter(model.classes[label] for label in labels)
    tally = ", ".join(f"{label} ({count})" for label, count in sorted(counts.items()))
    trained = " trained on simulated data" if study.simulated else ""
    print(
        f"Predicted {len(readable)} of {len(rows)} samples with {setting.title}{trained}: {tally}."
    )
    for reason in dict.fromkeys(samples.unreadable.values()):
        names = [samples.names[row] for row, why in samples.unreadable.items() if why == reason]
        print(f"No prediction for {some(names)}: {reason}.")
    if outside:
        first = min(outside)
        print(
            f"{len(outside)} of {len(readable)} lie far outside the training data: "
            "do not trust their predictions.\n"
            f'The "warning" column says why. For {samples.names[first]}: {outside[first]}.'
        )
    print(f"Wrote {shown(out)}")


def _model(workspace: Workspace, study: StudyConfig, setting: Setting) -> Model:
    """Open the saved model if it is the one asked for and is current. Otherwise fit one now."""
    if setting.method == "auto" and (path := workspace.model(study.name)).exists():
        model = Model.load(path)
        if study.fetch == Fetch() and not (workspace.root / str(study.data.get("path"))).exists():
            print("The study's data is not here, so the saved model is used as it is.")
            return model
        if model.key == model_key(workspace, study, setting.estimator, setting.seed):
            return model
        print(
            "The data, settings or code have changed since `dvc repro`, so a new model is fitted."
        )
    prepared = prepare(workspace, study, read_params(workspace).n_jobs)
    check_study(study, prepared.dataset)
    return FinalFit(workspace, study, prepared.folder, setting.estimator, setting.seed).fit()


def _holds_predictions(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        header = stream.readline()
    return not header or b"sample,predicted," in header
