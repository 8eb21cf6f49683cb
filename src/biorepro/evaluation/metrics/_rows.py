"""Turn each setting's predictions into the rows of a study's table."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from biorepro.data import Dataset
from biorepro.evaluation._study import Design, Published, Setting, Study
from biorepro.evaluation.metrics._scores import confusion_matrix, score
from biorepro.evaluation.trials._outcome import Outcome, Predictions


@dataclass(frozen=True)
class Finished:
    """A setting with the outcome of each of its seeds, and of any runs on shuffled labels."""

    setting: Setting
    seeds: list[Outcome]
    permuted: list[Outcome] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True, eq=False)
class Row:
    """The result of one setting on one task."""

    setting: Setting
    task: str  # "overall", "stage1" or "stage2"
    classes: list[str]
    positive: int | None  # index into `classes`
    design: Design  # as run: its kind may be "test", and it may have fewer folds than were asked
    n_seeds: int
    units: np.ndarray  # the independent unit of each sample, as the protocol sees it
    predictions: Predictions
    scores: dict[str, float]  # see `score`; also the fits' mean "clusters", "self_labeled" and such
    confusion: np.ndarray
    choices: dict[str, dict[str, float]]  # such as {"chose": {"ridge": 0.7}}: shares of the fits
    published: Published | None


def make_rows(
    study: Study, dataset: Dataset, units: np.ndarray, finished: list[Finished]
) -> list[Row]:
    """Score every task of every setting."""
    outcomes = [Outcome.join(item.seeds) for item in finished]
    rows = []
    for item, outcome in zip(finished, outcomes, strict=True):
        setting, tasks = item.setting, outcome.tasks
        if setting.baseline:
            # Every task gets its baseline, on the very rows that the other methods were scored on.
            for other, theirs in zip(finished, outcomes, strict=True):
                if other.setting.matches({"protocol": setting.protocol, "seed": setting.seed}):
                    tasks = tasks | {t: p for t, p in theirs.tasks.items() if t not in tasks}
            tasks = {task: _largest_class(scored) for task, scored in tasks.items()}
        seen = units if outcome.grouped else np.arange(len(units))
        for task, scored in tasks.items():
            classes, positive = _task_classes(study, dataset.classes, task)
            means, choices = _combine(outcome.summaries, task, dataset.layout.features)
            scores = score(scored, seen, outcome.design, positive) | means
            if item.permuted:
                scores["permutation_p"] = _permutation_p(item, task)
            published = [
                p
                for p in study.published
                if (p.method, p.base, p.task) == (setting.method, setting.base, task)
            ]
            rows.append(
                Row(
                    setting=setting,
                    task=task,
                    classes=classes,
                    positive=positive,
                    design=outcome.design,
                    n_seeds=len(item.seeds),
                    units=seen,
                    predictions=scored,
                    scores=scores,
                    confusion=confusion_matrix(scored),
                    choices=choices,
                    published=published[0] if published else None,
                )
            )
    return rows


def _largest_class(scored: Predictions) -> Predictions:
    # Not refitted in each fold: with balanced classes, leaving one out would then score 0.
    shares = np.bincount(scored.truth, minlength=scored.proba.shape[1]) / len(scored.truth)
    everywhere = np.full(len(scored.truth), shares.argmax())
    return replace(scored, predicted=everywhere, proba=np.tile(shares, (len(everywhere), 1)))


def _task_classes(study: Study, classes: list[str], task: str) -> tuple[list[str], int | None]:
    if task == "stage1":
        return [str(study.normal), f"not {study.normal}"], 1
    if task == "stage2":
        classes = [name for name in classes if name != study.normal]
    return classes, classes.index(study.positive) if study.positive in classes else None


def _combine(
    summaries: list[dict[str, Any]], task: str, features: list[str]
) -> tuple[dict[str, float], dict[str, dict[str, float]]]:
    """Average the fits' numbers, and count their choices. A stage's keys start with its name."""
    values: dict[str, list[Any]] = defaultdict(list)
    for summary in summaries:
        for key, value in summary.items():
            stage, _, rest = key.partition("_") if key.startswith("stage") else ("overall", "", key)
            if stage == task:
                values[rest].append(value)
    means, choices = {}, {}
    for key, found in values.items():
        if isinstance(found[0], str | list):
            names = [[v] if isinstance(v, str) else [features[j] for j in v] for v in found]
            counts = Counter(name for chosen in names for name in chosen)
            choices[key] = {name: count / len(found) for name, count in counts.most_common()}
        else:
            means["fitted_threshold" if key == "threshold" else key] = float(np.mean(found))
    return means, choices


def _permutation_p(item: Finished, task: str) -> float:
    """Rank the first seed's balanced accuracy among those of the runs on shuffled labels."""

    def balanced(outcome: Outcome) -> float:
        counts = confusion_matrix(outcome.tasks[task])
        present = counts.sum(axis=1) > 0
        return round(float(np.mean(np.diag(counts)[present] / counts.sum(axis=1)[present])), 9)

    as_good = sum(balanced(outcome) >= balanced(item.seeds[0]) for outcome in item.permuted)
    return (as_good + 1) / (len(item.permuted) + 1)
