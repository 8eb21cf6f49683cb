"""The contents of the result files that programs read: spreadsheets, DVC and the index."""

from dataclasses import asdict
from typing import Any

import numpy as np

from biorepro.data import UNLABELED
from biorepro.evaluation import Evaluation, Row
from biorepro.report._provenance import Provenance
from biorepro.report.files._csv import rounded
from biorepro.report.text._overview import Overview

Table = list[dict[str, Any]]

MAX_BARS = 20
ACCURACY = ("accuracy", "accuracy_low", "accuracy_high")
PUBLISHED = ("accuracy", "sensitivity", "specificity", "mcc")
SETTING = ["study", "protocol", "method", "base", "labeled_ratio", "threshold", "task"]
RESULT_COLUMNS = [
    *SETTING,
    *("n", "accuracy", "accuracy_low", "accuracy_high", "balanced_accuracy"),
    *("sensitivity", "specificity", "precision", "recall", "mcc", "auc", "published_accuracy"),
    *("options", "seed", "n_seeds", "n_independent"),
    *("balanced_accuracy_low", "balanced_accuracy_high", "sensitivity_low", "sensitivity_high"),
    *("specificity_low", "specificity_high"),
    *("published_sensitivity", "published_specificity", "published_mcc"),
    *("clusters", "fitted_threshold", "self_labeled", "self_labeled_right", "chose"),
    *("permutation_p", "simulated"),
]
COMPARISON_COLUMNS = [
    *SETTING,
    *("options", "seed", "kind", "against", "gain", "gain_low", "gain_high"),
    *("p_value", "p_holm", "simulated"),
]
FEATURE_COLUMNS = [
    *("study", "source", "task", "feature", "auc", "best_class", "higher", "stability"),
    "simulated",
]


def results_table(evaluation: Evaluation) -> Table:
    """Give the rows of ``results.csv``: one for each setting and task. None is "does not apply"."""
    return _table(
        evaluation,
        RESULT_COLUMNS,
        [
            row.scores
            | _identify(row)
            | {f"published_{name}": getattr(row.published, name, None) for name in PUBLISHED}
            | {"n_seeds": row.n_seeds, "chose": _chose(row)}
            for row in evaluation.rows
        ],
    )


def comparisons_table(evaluation: Evaluation) -> Table:
    """Give the paired comparisons. A gain is the row's accuracy less that of `against`."""
    rows = [
        vars(c)
        | _identify(c.row)
        | {"against": c.against.setting.name, "gain_low": c.interval[0], "gain_high": c.interval[1]}
        for c in evaluation.comparisons
    ]
    return _table(evaluation, COMPARISON_COLUMNS, rows)


def features_table(evaluation: Evaluation) -> Table:
    """Give the features ranked by AUC, then how often each selector kept each feature."""
    ranked = [vars(f) | {"source": "ranking", "feature": f.name} for f in evaluation.features]
    selected = [
        {"source": row.setting.name, "task": row.task, "feature": name, "stability": share}
        for row in evaluation.rows
        for name, share in selection_shares(row).items()
    ]
    return _table(evaluation, FEATURE_COLUMNS, ranked + selected)


def selection_shares(row: Row) -> dict[str, float]:
    """Give the share of a row's fits that kept each feature."""
    return row.choices.get("features", {})


def confusion_table(row: Row | None, simulated: bool) -> Table:
    """Give a line for each sample. Mean counts are rounded so that each class keeps its size."""
    if row is None:
        return []
    counts = np.diff(row.confusion.cumsum(axis=1).round(), axis=1, prepend=0).astype(int)
    names = [name + " (simulated)" * simulated for name in row.classes]
    pairs = [(names[i], names[j]) for (i, j), n in np.ndenumerate(counts) for _ in range(n)]
    return [{"actual": actual, "predicted": predicted} for actual, predicted in sorted(pairs)]


def confusion_matrices(evaluation: Evaluation) -> Table:
    """Give every row's mean counts, with true classes in rows and predicted ones in columns."""
    return [
        _identify(row)
        | {"classes": row.classes, "counts": row.confusion.tolist()}
        | {"simulated": evaluation.study.simulated}
        for row in evaluation.rows
    ]


def scores_table(view: Overview) -> Table:
    """Give the accuracies that stand beside the headline's, few enough for a bar chart."""
    if (headline := view.headline) is None:
        return []
    entries = [entry for panel in view.front for entry in panel.top(MAX_BARS)]
    rows = [entry.rows.get(headline.setting.protocol) for entry in entries]
    return [
        {
            "setting": view.full_label(row) + " (simulated)" * view.study.simulated,
            "accuracy": row.scores["accuracy"],
        }
        for row in rows
        if row and row.task == headline.task
    ]


def headline_metrics(view: Overview) -> dict[str, Any]:
    """Give a few figures by role. A protocol other than strict is named in the key."""
    metrics: dict[str, Any] = {}
    for role, row in view.leaders.items():
        names = [*ACCURACY, "balanced_accuracy"] if row is view.headline else ["accuracy"]
        key = role if row.setting.protocol == "strict" else f"{role}_{row.setting.protocol}"
        metrics[key] = {name: row.scores[name] for name in names}
    return metrics | {"simulated": view.study.simulated}


def data_summary(view: Overview, provenance: Provenance) -> dict[str, Any]:
    """Describe the data and how it was read, with what the index shows of the study."""
    data = view.dataset
    return {
        "study": view.study.name,
        "title": view.title,
        "simulated": view.study.simulated,
        "kind": data.kind,
        "n_samples": len(data.y),
        "n_features": len(data.layout.features),
        "class_counts": data.class_counts,
        "n_unlabeled": int(np.sum(data.y == UNLABELED)),
        "n_groups": None if data.groups is None else len(set(data.groups)),
        "n_test": None if data.test is None else int(sum(data.test)),
        "n_missing": int(np.isnan(data.X).sum()),
        "notes": [asdict(note) for note in data.notes],
        "audits": [asdict(a) | {"flagged": bool(a.flagged)} for a in view.evaluation.audits],
        "headline": {
            view.full_label(row): {name: row.scores[name] for name in ACCURACY}
            for row in view.leaders.values()
        },
        "caveats": list(view.study.caveats),
        "failed": sorted(provenance.failures),
        "data_hash": provenance.data_hash,
    }


def _identify(row: Row) -> dict[str, Any]:
    return row.setting.key | {"task": row.task}


def _chose(row: Row) -> str | None:
    shares = row.choices.get("chose", {})
    return "; ".join(f"{name} {share:.0%}" for name, share in shares.items()) or None


def _table(evaluation: Evaluation, columns: list[str], rows: Table) -> Table:
    about = {"study": evaluation.study.name, "simulated": evaluation.study.simulated}
    filled = (row | about for row in rows)
    return [{name: rounded(row.get(name)) for name in columns} for row in filled]
