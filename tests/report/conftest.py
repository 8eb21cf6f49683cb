"""Studies in the shapes of the real ones. Their predictions are drawn at random, not fitted."""

from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from biorepro._errors import Question
from biorepro.data import UNLABELED, Dataset, Layout, Note
from biorepro.evaluation import (
    Claim,
    Design,
    Finished,
    Outcome,
    Predictions,
    Published,
    Setting,
    Study,
    evaluate,
)
from biorepro.report import Provenance

PROTOCOLS = ("paper", "strict")
BASES = {"naive_bayes": "Naive Bayes", "smo": "SMO", "c45": "C4.5", "knn": "kNN"}
AUTO = {"method": "auto", "title": "Auto", "description": "Auto chose its model in each fold."}
MAJORITY = {"method": "majority", "title": "Majority class", "baseline": True}
CHOICES = [{"chose": "ridge"}] * 3 + [{"chose": "shrinkage LDA"}]
PROVENANCE = Provenance(
    versions={"biorepro": "0.1.0", "NumPy": "2.2.0"},
    data_hash="d" * 64,
    code_hash="c" * 64,
    seed=7,
)


def make_dataset(classes, sizes, n_features=12, **fields):
    y = np.repeat(np.arange(len(classes)), sizes)
    X = np.random.default_rng(0).normal(size=(len(y), n_features))
    X[:, :3] += y[:, None] * [1.0, -0.6, 0.4]
    layout = Layout(features=[f"marker {j}" for j in range(n_features)])
    names = [f"patient-{i}" for i in range(len(y))]
    given = {"kind": "table", "X": X, "y": y, "classes": classes, "names": names, "layout": layout}
    return Dataset(**given | fields)


def guess(truth, rows, design, skill, seed):
    """Predict each row once in each repeat, right about `skill` of the time."""
    rng, n_classes = np.random.default_rng(seed), truth.max() + 1
    repeat = np.repeat(np.arange(design.n_repeats), len(rows))
    fold = (
        repeat * design.n_splits + np.tile(np.arange(len(rows)), design.n_repeats) % design.n_splits
    )
    truth, rows = np.tile(truth, design.n_repeats), np.tile(rows, design.n_repeats)
    wrong = rng.integers(1, n_classes, len(rows)) * (rng.random(len(rows)) > skill)
    predicted = (truth + wrong) % n_classes
    weights = rng.random((len(rows), n_classes))
    weights[np.arange(len(rows)), predicted] += 1 + rng.exponential(np.where(wrong, 1, 8))
    proba = weights / weights.sum(axis=1, keepdims=True)
    return Predictions(
        row=rows, fold=fold, repeat=repeat, truth=truth, predicted=predicted, proba=proba
    )


def finish(data, design, skill, summaries=(), n_seeds=1, tasks=("overall",), **fields):
    rows = np.flatnonzero((data.y != UNLABELED) & np.array(data.test or True))
    y = data.y[rows]
    truths = {
        "overall": (y, rows),
        "stage1": (np.sign(y), rows),
        "stage2": (y[y > 0] - 1, rows[y > 0]),
    }
    outcomes = [
        Outcome(
            design=design,
            grouped=True,
            tasks={t: guess(*truths[t], design, skill, [seed, int(skill * 1e6)]) for t in tasks},
            summaries=list(summaries),
        )
        for seed in range(n_seeds)
    ]
    return Finished(Setting(**{"protocol": "strict"} | fields), outcomes)


def spectra():
    data = make_dataset(["normal", "cancer"], [40, 60], 3000, kind="spectra")
    axis = np.linspace(700, 12000, 3000)
    peaks = sum(np.exp(-(((axis - at) / 25) ** 2)) * at**0.4 for at in range(1000, 9000, 900))
    X = data.X + peaks * (1 + 0.02 * data.y[:, None] * np.sin(axis / 700))
    layout = replace(data.layout, axis=axis.tolist())
    data = replace(data, X=X, layout=layout, description="Spectra were binned.")
    design, main = Design("kfold", 5, 4), {"method": "one_pass_knn", "title": "One-pass kNN"}
    finished = []
    for protocol in PROTOCOLS:
        finished += [
            finish(
                data, design, 0.92, [{"clusters": 30, "threshold": 0.97}], protocol=protocol, **main
            ),
            finish(data, design, 0.98, CHOICES, protocol=protocol, **AUTO),
            finish(data, design, 0.5, protocol=protocol, **MAJORITY),
            finish(data, design, 0.995, protocol=protocol, method="smo", title="SMO"),
            finish(data, design, 0.75, protocol=protocol, method="c45", title="C4.5"),
        ]
    for t in (0.8, 0.9, 0.95, 0.99):
        summaries = [{"clusters": 80 * t**9}]
        finished.append(finish(data, design, t - 0.06, summaries, threshold=t, swept=True, **main))
    study = Study(
        name="spectra",
        title="Ovarian spectra",
        paper="A paper on spectra (2013).",
        credit="A public data bank.",
        caveats=["These are not the paper's features."],
        positive="cancer",
        main={"method": "one_pass_knn"},
        published=[Published("one_pass_knn", 0.978, sensitivity=0.979), Published("c45", 0.83)],
    )
    return evaluate(study, data, finished)


def cells():
    about = {
        "groups": [f"cell {i // 3}" for i in range(240)],
        "test": [i // 3 % 2 == 0 for i in range(240)],
    }
    classes = ["eosinophil", "lymphocyte", "monocyte", "neutrophil"]
    data, design = make_dataset(classes, [60] * 4, kind="images", **about), Design("test", 1, 1)
    wrappers = {"self_training": "Self-training", "tri_training": "Tri-training", "enssl": "EnSSL"}
    counts, finished = [{"self_labeled": 80, "self_labeled_right": 60}], []
    for protocol, ratio in product(PROTOCOLS, (0.2, 0.1, 0.4)):
        case = {"protocol": protocol, "labeled_ratio": ratio, "n_seeds": 2}
        skill = 0.7 + ratio / 4 + 0.1 * (protocol == "paper")
        finished += [finish(data, design, skill + 0.08, CHOICES, **AUTO, **case)]
        finished += [finish(data, design, 0.2, **MAJORITY, **case)]
        for i, (base, name) in enumerate(list(BASES.items())[2:]):
            alone = {"method": base, "title": name, "estimator": {"name": base}}
            finished.append(finish(data, design, skill - i / 90, **alone, **case))
            for j, (method, title) in enumerate(wrappers.items()):
                fields = {"method": method, "base": base, "title": f"{title} over {name}"}
                fields |= {"estimator": {"estimator": {"name": base}}}
                finished.append(
                    finish(data, design, skill + j / 40 + i / 99, counts, **fields, **case)
                )
    claim = Claim(
        "EnSSL is best.",
        {"method": "enssl"},
        [{"method": list(wrappers)}],
        ["base", "labeled_ratio"],
    )
    study = Study(
        name="cells",
        title="Blood cells",
        paper="A paper on cells (2018).",
        main={"method": "enssl", "base": "knn"},
        claims=[claim],
    )
    return evaluate(study, data, finished)


def stages():
    data = make_dataset(["normal", "benign", "malignant"], [40, 20, 30])
    data = replace(
        data, notes=[Note("dropped", 'column "stage"', "it is filled for one class only")]
    )
    design, both = Design("loo", 90, 1), ("stage1", "stage2")
    finished = [finish(data, design, 0.8, CHOICES, **AUTO), finish(data, design, 0.3, **MAJORITY)]
    kept = [{"stage1_features": [0, 1]}, {"stage1_features": [0]}, {"stage2_features": [2]}]
    for protocol, (base, name), cfs in product(PROTOCOLS, list(BASES.items())[:2], (False, True)):
        fields = {"method": "two_stage" + "_cfs" * cfs, "base": base, "protocol": protocol}
        fields["title"] = f"Two-stage {name}" + " with CFS" * cfs
        tasks = both if protocol == "paper" else ("overall", *both)
        skill = 0.8 + 0.1 * (protocol == "paper") + cfs / 50 + len(name) / 500
        finished.append(finish(data, design, skill, kept * cfs, tasks=tasks, **fields))
    study = Study(
        name="stages",
        title="Breast biomarkers",
        paper="A paper on markers (2020).",
        simulated=True,
        normal="normal",
        main={"method": "two_stage", "base": "naive_bayes"},
        published=[Published("two_stage", 0.941, "naive_bayes", "stage1", mcc=0.889)],
    )
    return evaluate(study, data, finished)


def clinic():
    """A user's table with a rare class that is mostly missed, and all that a study can ask for."""
    data = make_dataset(["healthy", "cancer"], [180, 20], origin="clinic.xlsx")
    data.X[:, 1] = data.X[:, 1] > -0.3
    data.X[:30, 2] = np.nan
    data = replace(
        data,
        subgroups={"sex": ["F", "M"] * 100},
        compare={"marker 0": data.X[:, 0].tolist()},
        quality={"noise": [0.5] * 200},
        questions=[Question('"ward" nearly tells the class.', ["--keep ward"], "it is dropped")],
        notes=[
            Note("dropped", "3 rows", "they have no measurement", 3),
            Note("dropped", "12 columns", "they are empty", 12),
        ],
    )
    design = Design("kfold", 5, 2)
    auto = finish(data, design, 0.9, **AUTO)
    scored = auto.seeds[0].tasks["overall"]
    scored.predicted[:] = scored.row == 199
    scored.proba[:] = np.where(scored.row[:, None] == 199, [0.2, 0.8], [0.9, 0.1])
    finished = [auto, finish(data, design, 0.5, **MAJORITY)]
    study = Study(name="clinic", positive="cancer", positive_by="convention")
    return evaluate(study, data, finished)


def sweep():
    data, design = make_dataset(["no", "yes"], [15, 15]), Design("kfold", 2, 1)
    finished = [
        finish(data, design, 0.6 + t / 4 + k / 99, method="mine", threshold=t, options=f"k={k}")
        for k, t in product(range(10), np.arange(20) / 20)
    ]
    return evaluate(Study(name="sweep"), data, finished)


@pytest.fixture(scope="session")
def studies():
    return {make.__name__: make() for make in (spectra, cells, stages, clinic, sweep)}


@pytest.fixture(scope="session")
def reports(studies, tmp_path_factory):
    """A folder with the report of each study."""
    from biorepro.report import write_report

    folder = tmp_path_factory.mktemp("reports")
    for name, evaluation in studies.items():
        write_report(evaluation, PROVENANCE, folder / name)
    return folder


@pytest.fixture(scope="session")
def workspace_reports(studies, tmp_path_factory):
    """The reports folder of a workspace that has a paper, a demo and a study of the user's own."""
    from biorepro.report import write_index, write_report

    folder = tmp_path_factory.mktemp("workspace")
    demo = replace(studies["clinic"], study=Study(name="demo", title="A demo", simulated=True))
    for evaluation in (studies["spectra"], studies["clinic"], demo):
        name = evaluation.study.name
        provenance = replace(PROVENANCE, indexed=True, bundled=name != "clinic")
        write_report(evaluation, provenance, folder / name)
    write_index(folder)
    return folder


@pytest.fixture(scope="session")
def build():
    """The parts from which a test can put together a study of its own."""
    return SimpleNamespace(dataset=make_dataset, finish=finish, provenance=PROVENANCE)
