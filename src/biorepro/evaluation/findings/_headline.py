"""The one number that answers a study, and what must be said with it."""

from dataclasses import dataclass

from biorepro._errors import some
from biorepro.data import Dataset
from biorepro.evaluation._study import Study
from biorepro.evaluation.metrics._batches import Batches
from biorepro.evaluation.metrics._comparisons import is_main
from biorepro.evaluation.metrics._definitions import (
    ACCURACY,
    BALANCED,
    BY_PATIENT,
    METRICS,
    WITHIN_BATCH,
    Estimate,
)
from biorepro.evaluation.metrics._rows import Row, count_each_way
from biorepro.evaluation.metrics._scores import Scorecard, make_card
from biorepro.evaluation.metrics._tally import Tally
from biorepro.evaluation.trials._separation import Separation


@dataclass(frozen=True)
class Headline:
    """A study's answer. It has no estimate if no score of this cohort can be trusted."""

    row: Row
    metric: str
    estimate: Estimate | None
    text: str  # one line, such as "balanced accuracy 81.2% (75.0 to 86.1)"
    qualification: str = ""  # whole sentences
    confounded: bool = False  # it has no estimate because class and batch coincide


@dataclass(frozen=True)
class Without:
    """The headline method's score without the measurements that nearly tell the class."""

    features: list[str]
    card: Scorecard  # counted as the headline is
    lead: Estimate


def leading_row(study: Study, rows: list[Row]) -> Row | None:
    """Give the row that answers the study. No score has a say: picking the best is itself a fit."""
    return min(
        rows,
        key=lambda row: (
            row.setting.baseline,
            row.setting.protocol != "strict",
            row.task != "overall",
            row.setting.method != "auto",
            not is_main(study, row),
            row.setting.swept,
            row.setting.labeled_ratio or 0,
        ),
        default=None,
    )


def make_headline(row: Row, batches: Batches | None) -> Headline:
    """Give a row's leading score, and say how it differs from the plain one."""
    metric, pooled = METRICS[row.metric], METRICS[BALANCED].format(row.scores[BALANCED])
    text, qualification = f"{metric.title} {metric.describe(row.lead)}", ""
    if batches and batches.linked and row.metric != ACCURACY and row.outcome.grouped:
        named = " and ".join(f'"{column}"' for column in batches.columns)
        if row.metric != WITHIN_BATCH:
            qualification = (
                f"The disease cannot be told from the batch: the classes hardly ever share a value "
                f"of {named}. The balanced accuracy of {pooled} may measure the batch alone. "
                "Only samples of each class from the same batches can settle it."
            )
            text = f"no score: the disease cannot be told from the batch ({named})"
            return Headline(row, row.metric, None, text, qualification, confounded=True)
        qualification = (
            f"The class goes with {named}, so classes are compared within those batches. "
            f"Pooled over them, the balanced accuracy is {pooled}.{_left_out(row)}"
        )
    elif row.metric == BY_PATIENT:
        qualification = (
            f"Each of the {row.card.n_units:,} patients counts once, however many samples they "
            f"gave. By sample, the balanced accuracy is {pooled}."
        )
    return Headline(row, row.metric, row.lead, text, qualification)


def score_without(
    study: Study, dataset: Dataset, row: Row, batches: Batches | None, found: Separation
) -> Without | None:
    """Score the refit without giveaways, if the trial made one."""
    if row.task not in row.outcome.without:
        return None
    tally = Tally.of(row.outcome.without[row.task], row.units, row.design)
    counted = count_each_way(tally, batches).get(row.metric, tally)
    card = make_card(counted, row.classes, row.positive, prevalence=study.prevalence)
    features = [dataset.layout.features[j] for j in dict.fromkeys(found.columns[found.giveaway])]
    return Without(features, card, card.lead(row.metric))


def _left_out(row: Row) -> str:
    if not (n := row.by_sample.n - row.card.n):
        return ""
    text = f" Batches of a single class are left out: {n:,} of {row.by_sample.n:,} samples."
    both = zip(row.card.classes, row.by_sample.classes, strict=True)
    if alone := [f'"{within.name}"' for within, pooled in both if pooled.n and not within.n]:
        text += f" That is all of {some(alone)}, which cannot be told from the batch."
    return text
