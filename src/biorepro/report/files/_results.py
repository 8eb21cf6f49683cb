"""The tables of scores that programs and spreadsheets read."""

from collections.abc import Iterable, Mapping
from typing import Any

from biorepro.evaluation import Estimate, Evaluation, Row
from biorepro.report.files._csv import rounded
from biorepro.report.tables._scores import CLASS_SCORES

type Records = list[dict[str, Any]]


def _with_intervals(*names: str) -> list[str]:
    return [name + end for name in names for end in ("", "_low", "_high")]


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
    *("auc_low", "auc_high", "ppv", "npv", "brier", "calibration_slope", "calibration_intercept"),
    *_with_intervals("balanced_accuracy_by_patient", "balanced_accuracy_within_batch"),
]
CLASS_COLUMNS = [
    *SETTING,
    *("options", "seed", "class", "n", "n_independent"),
    *_with_intervals(*CLASS_SCORES),
    "simulated",
]
SUBGROUP_COLUMNS = [
    *("study", "method", "kind", "column", "level", "against_controls", "n", "n_independent"),
    *_with_intervals("auc", "balanced_accuracy", "sensitivity", "specificity", "accuracy"),
    "simulated",
]
COMPARISON_COLUMNS = [
    *SETTING,
    *("options", "seed", "kind", "against", "gain", "gain_low", "gain_high"),
    *("p_value", "p_holm", "simulated", "metric", "n"),
    *_with_intervals("auc_gain", "auc", "against_auc"),
]
FEATURE_COLUMNS = [
    *("study", "source", "task", "feature", "auc", "best_class", "higher", "stability"),
    *("simulated", "n", *_with_intervals("importance"), "n_alike"),
]


def results_table(evaluation: Evaluation) -> Records:
    """Give the rows of ``results.csv``: one for each setting and task. None is "does not apply"."""
    rows = [
        row.scores
        | _identify(row)
        | {f"published_{name}": getattr(row.published, name, None) for name in PUBLISHED}
        | {"n_seeds": row.n_seeds, "chose": _chose(row)}
        for row in evaluation.rows
    ]
    return _table(evaluation, RESULT_COLUMNS, rows)


def classes_table(evaluation: Evaluation) -> Records:
    """Give each class's scores against the rest, for each setting, with the headline's first."""
    first = evaluation.headline.row if evaluation.headline else None
    rows = [
        _identify(row)
        | {"class": score.name, "n": score.n, "n_independent": score.n_units}
        | _spread({name: getattr(score, name) for name in CLASS_SCORES})
        for row in sorted(evaluation.rows, key=lambda row: row is not first)
        for score in row.card.classes
    ]
    return _table(evaluation, CLASS_COLUMNS, rows)


def subgroups_table(evaluation: Evaluation) -> Records:
    """Give the headline method's scores in each subgroup, and in each batch that was left out."""
    method = evaluation.headline.row.setting.method if evaluation.headline else None
    kinds = {"subgroup": evaluation.subgroups, "left_out": evaluation.left_out}
    rows = [
        vars(group)
        | {"method": method, "kind": kind, "n": group.card.n, "n_independent": group.card.n_units}
        | _spread(group.card.estimates)
        for kind, groups in kinds.items()
        for group in groups
    ]
    return _table(evaluation, SUBGROUP_COLUMNS, rows)


def comparisons_table(evaluation: Evaluation) -> Records:
    """Give the paired comparisons. A gain is the row's `metric` less that of `against`."""
    methods = [
        vars(test)
        | _identify(test.row)
        | {"against": test.against.setting.name, "n": test.row.scores["n"]}
        | _spread({"gain": Estimate(test.gain, *test.interval), "auc_gain": test.auc_gain})
        for test in evaluation.comparisons
    ]
    columns = [
        _identify(test.row)
        | {"kind": "column", "against": test.column, "metric": "auc"}
        | {"n": test.n, "p_value": test.p_value}
        | _spread({"gain": test.gain, "auc_gain": test.gain})
        | _spread({"auc": test.model_auc, "against_auc": test.column_auc})
        for test in evaluation.column_comparisons
    ]
    return _table(evaluation, COMPARISON_COLUMNS, methods + columns)


def features_table(evaluation: Evaluation) -> Records:
    """Give the features by AUC, how often each selector kept each, and what the model relies on."""
    ranked = [vars(f) | {"source": "ranking", "feature": f.name} for f in evaluation.features]
    selected = [
        {"source": row.setting.name, "task": row.task, "feature": name, "stability": share}
        for row in evaluation.rows
        for name, share in _selection_shares(row).items()
    ]
    relied_on = [
        {"source": "importance", "feature": f.name, "n_alike": f.n_alike}
        | _spread({"importance": f.loss})
        for f in evaluation.importances
    ]
    return _table(evaluation, FEATURE_COLUMNS, ranked + selected + relied_on)


def confusion_matrices(evaluation: Evaluation) -> Records:
    """Give every row's mean counts, with true classes in rows and predicted ones in columns."""
    return [
        _identify(row)
        | {"classes": row.classes, "counts": row.confusion.tolist()}
        | {"simulated": evaluation.study.simulated}
        for row in evaluation.rows
    ]


def _identify(row: Row) -> dict[str, Any]:
    return row.setting.key | {"task": row.task}


def _spread(estimates: Mapping[str, Estimate | None]) -> dict[str, float]:
    """Give each estimate three columns."""
    columns: dict[str, float] = {}
    for name, estimate in estimates.items():
        if estimate is not None:
            values = estimate.value, estimate.low, estimate.high
            columns |= dict(zip(_with_intervals(name), values, strict=True))
    return columns


def _selection_shares(row: Row) -> dict[str, float]:
    """Give the share of a row's fits in which a selector, or the panel, kept each feature."""
    return row.choices.get("features") or row.choices.get("markers", {})


def _chose(row: Row) -> str | None:
    shares = row.choices.get("chose", {})
    return "; ".join(f"{name} {share:.0%}" for name, share in shares.items()) or None


def _table(evaluation: Evaluation, columns: list[str], rows: Iterable[dict[str, Any]]) -> Records:
    about = {"study": evaluation.study.name, "simulated": evaluation.study.simulated}
    filled = (row | about for row in rows)
    return [{name: rounded(row.get(name)) for name in columns} for row in filled]
