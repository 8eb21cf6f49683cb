"""Turn each setting's predictions into the rows of a study's table."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from biorepro.data import Dataset
from biorepro.evaluation._study import Design, Published, Setting, Study
from biorepro.evaluation.metrics._batches import Batches
from biorepro.evaluation.metrics._curves import calibration_scores
from biorepro.evaluation.metrics._definitions import (
    ACCURACY,
    BALANCED,
    BY_PATIENT,
    WITHIN_BATCH,
    Estimate,
)
from biorepro.evaluation.metrics._intervals import interval_words
from biorepro.evaluation.metrics._scores import (
    Scorecard,
    balanced_accuracy,
    confusion_matrix,
    make_card,
    paper_scores,
)
from biorepro.evaluation.metrics._tally import Tally
from biorepro.evaluation.trials._outcome import SYNTHETIC, Outcome, Predictions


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
    scores: dict[str, float]  # those of `METRICS`; also the fits' mean "clusters" and such
    metric: str  # the score that leads
    tally: Tally  # the predictions, counted as that score counts them
    card: Scorecard  # of that tally
    by_sample: Scorecard
    confusion: np.ndarray
    choices: dict[str, dict[str, float]]  # such as {"chose": {"ridge": 0.7}}: shares of the fits
    published: Published | None
    outcome: Outcome

    @property
    def lead(self) -> Estimate:
        """The leading score."""
        return self.card.lead(self.metric)

    @property
    def design_name(self) -> str:
        """How the samples were held out, such as "a fixed test set, with 5 seeds"."""
        seeds = f", with {self.n_seeds} seeds" if self.n_seeds > 1 else ""
        return self.tally.scheme.name + seeds

    @property
    def interval_words(self) -> str:
        """What the interval of a share is, such as "Wilson's interval on the 80 ... units"."""
        return interval_words(self.tally)


def make_rows(
    study: Study,
    dataset: Dataset,
    units: np.ndarray,
    batches: Batches | None,
    finished: list[Finished],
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
        outcome = replace(outcome, tasks=tasks)
        seen = units if outcome.grouped else np.arange(len(units))
        rows += [_make_row(study, dataset, seen, batches, item, outcome, task) for task in tasks]
    return rows


def count_each_way(tally: Tally, batches: Batches | None) -> dict[str, Tally]:
    """Give the tally behind each kind of balanced accuracy that applies."""
    by_patient = tally.by_patient()
    within = (by_patient or tally).within(batches.of_row) if batches else None
    ways = {BALANCED: tally, BY_PATIENT: by_patient, WITHIN_BATCH: within}
    return {metric: counted for metric, counted in ways.items() if counted}


def _make_row(
    study: Study,
    dataset: Dataset,
    units: np.ndarray,
    batches: Batches | None,
    item: Finished,
    outcome: Outcome,
    task: str,
) -> Row:
    setting, scored = item.setting, outcome.tasks[task]
    classes, positive = _task_classes(study, dataset.classes, task)
    # A stage's positive class is another, or is set against other classes.
    prevalence = study.prevalence if task == "overall" else None
    tally = Tally.of(scored, units, outcome.design)
    # A paper's protocol may ignore patients, or score synthetic rows, which have none and no batch.
    real = outcome.grouped and (scored.row != SYNTHETIC).all()
    ways = count_each_way(tally, batches) if real else {BALANCED: tally}
    metric = _leading_metric(study, ways, batches)
    leading = ways.get(metric, tally)
    by_sample = card = make_card(tally, classes, positive, prevalence=prevalence, equal_folds=True)
    if leading is not tally:
        card = make_card(leading, classes, positive, prevalence=prevalence)
    known = {tally: by_sample.estimates[BALANCED], leading: card.estimates[BALANCED]}
    balanced = {name: known.get(way) or balanced_accuracy(way) for name, way in ways.items()}

    confusion = confusion_matrix(scored)
    means, choices = _combine(outcome.summaries, task, dataset.layout.features)
    scores: dict[str, float] = {"n": tally.n, "n_independent": tally.n_units}
    for name, found in (by_sample.estimates | balanced).items():
        scores |= {name: found.value, f"{name}_low": found.low, f"{name}_high": found.high}
    scores |= paper_scores(confusion) | calibration_scores(scored, positive) | means
    if item.permuted:
        scores["permutation_p"] = _permutation_p(item, task)
    case = setting.method, setting.base, task
    published = next((p for p in study.published if (p.method, p.base, p.task) == case), None)
    return Row(
        setting=setting,
        task=task,
        classes=classes,
        positive=positive,
        design=outcome.design,
        n_seeds=len(item.seeds),
        units=units,
        predictions=scored,
        scores=scores,
        metric=metric,
        tally=leading,
        card=card,
        by_sample=by_sample,
        confusion=confusion,
        choices=choices,
        published=published,
        outcome=outcome,
    )


def _leading_metric(study: Study, ways: dict[str, Tally], batches: Batches | None) -> str:
    """Choose the score that would survive review. A paper's study keeps its authors'."""
    if study.paper:
        return ACCURACY
    if batches and batches.linked and not batches.coincides and WITHIN_BATCH in ways:
        return WITHIN_BATCH
    if BY_PATIENT in ways and ways[BY_PATIENT].weighted:
        return BY_PATIENT
    return BALANCED


def _largest_class(scored: Predictions) -> Predictions:
    # Not refitted in each fold: with balanced classes, leaving one out would then score 0.
    shares = np.bincount(scored.truth, minlength=scored.proba.shape[1]) / len(scored.truth)
    everywhere = np.full(len(scored.truth), shares.argmax())
    proba = np.tile(shares, (len(everywhere), 1))
    return replace(scored, predicted=everywhere, proba=proba, margin=None)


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
            stage, name = "overall", key
            if key.startswith("stage"):
                stage, _, name = key.partition("_")
            if stage == task:
                values[name].append(value)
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
