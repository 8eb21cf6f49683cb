"""The small result files: what DVC shows and plots, and what the index reads."""

from dataclasses import asdict
from typing import Any

import numpy as np

from biorepro.data import UNLABELED
from biorepro.report._content import Content
from biorepro.report.files._results import Records
from biorepro.report.text._overview import Overview
from biorepro.report.text._wording import paragraph

MAX_BARS = 20
ACCURACY = ("accuracy", "accuracy_low", "accuracy_high")


def confusion_lines(view: Overview) -> Records:
    """Give a line for each sample. Mean counts are rounded so that each class keeps its size."""
    if (row := view.headline) is None:
        return []
    counts = np.diff(row.confusion.cumsum(axis=1).round(), axis=1, prepend=0).astype(int)
    names = [_marked(view, name) for name in row.classes]
    pairs = [(names[i], names[j]) for (i, j), n in np.ndenumerate(counts) for _ in range(n)]
    return [{"actual": actual, "predicted": predicted} for actual, predicted in sorted(pairs)]


def scores_table(view: Overview) -> Records:
    """Give the accuracies that stand beside the headline's, few enough for a bar chart."""
    if (headline := view.headline) is None:
        return []
    entries = [entry for panel in view.front for entry in panel.top(MAX_BARS)]
    rows = [entry.rows.get(headline.setting.protocol) for entry in entries]
    return [
        {"setting": _marked(view, view.full_label(row)), "accuracy": row.scores["accuracy"]}
        for row in rows
        if row and row.task == headline.task
    ]


def headline_metrics(view: Overview) -> dict[str, Any]:
    """Give a few figures by role. A protocol other than strict is named in the key."""
    metrics: dict[str, Any] = {}
    for role, row in view.leaders.items():
        names = [*ACCURACY, "balanced_accuracy", "auc"] if row is view.headline else ["accuracy"]
        key = role if row.setting.protocol == "strict" else f"{role}_{row.setting.protocol}"
        metrics[key] = {
            name: row.scores[name] for name in [*names, row.metric] if name in row.scores
        }
    return metrics | {"simulated": view.study.simulated}


def data_summary(content: Content) -> dict[str, Any]:
    """Describe the data and how it was read, with what the index shows of the study."""
    view, provenance = content.view, content.provenance
    answer, paper = content.answer, content.paper
    data, study, headline = view.dataset, view.study, view.evaluation.headline
    return {
        "study": study.name,
        "title": view.title,
        "simulated": study.simulated,
        "bundled": provenance.bundled,
        "kind": data.kind,
        "origin": data.origin,
        "n_samples": len(data.y),
        "n_features": len(view.evaluation.measured.layout.features),
        "class_counts": data.class_counts,
        "n_unlabeled": int(np.sum(data.y == UNLABELED)),
        "n_groups": None if data.groups is None else len(set(data.groups)),
        "n_test": None if data.test is None else int(sum(data.test)),
        "n_missing": int(np.isnan(data.X).sum()),
        "grouping": data.grouping,
        "positive": study.positive,
        "positive_by": None if study.positive is None else study.positive_by,
        "answers": provenance.answers,
        "questions": [asdict(question) for question in data.questions],
        "notes": [asdict(note) for note in data.notes],
        "audits": [asdict(a) | {"flagged": bool(a.flagged)} for a in view.evaluation.audits],
        "answer": {
            "line": headline.text if headline else "no setting finished",
            "score": paragraph([answer.score, answer.qualification]),
            "missed": answer.missed,
        },
        "headline": {
            view.full_label(row): {name: row.scores[name] for name in ACCURACY}
            for row in view.leaders.values()
        },
        "paper": study.paper,
        "verdict": paper.verdict if paper else None,
        "replication": paper.figures if paper else [],
        "caveats": list(study.caveats),
        "failed": sorted(provenance.failures),
        "data_hash": provenance.data_hash,
        "model": provenance.model,
    }


def _marked(view: Overview, name: str) -> str:
    return f"{name} (simulated)" if view.study.simulated else name
