"""The first screen of a report: how good the model is, what it misses, and what to be wary of."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from biorepro.data._label_sheets import CHOSEN
from biorepro.evaluation import METRICS, ClassScore, Headline, Row
from biorepro.evaluation.metrics._definitions import BY_PATIENT, WITHIN_BATCH
from biorepro.report.tables._table import Cell
from biorepro.report.text._overview import Overview
from biorepro.report.text._wording import (
    case_name,
    counted,
    listed,
    lower_case,
    p_value,
    paragraph,
    percent,
    reading_of,
    sentence_case,
)

PROBABILITY_SCORES = ("calibration_slope", "calibration_intercept", "brier")
DEVELOPMENT_SCORES = ("balanced_accuracy", "auc")
POSITIVE_BY = {
    "user": "as the study's settings say",
    "name": "judged by its name",
    "convention": "by convention only",
}


@dataclass(frozen=True)
class Caution:
    """A reason not to take the score at its face value."""

    topic: str
    finding: str
    advice: str = ""  # what to do about it, which a manuscript leaves out

    @property
    def text(self) -> str:
        """The finding and the advice."""
        return paragraph([self.finding, self.advice])


@dataclass(frozen=True)
class Answer:
    """A study's result in plain words. A part that does not apply is empty."""

    score: str
    qualification: str = ""
    meaning: str = ""
    missed: str = ""
    versus: str = ""  # the score without a dominant feature, and against an existing test


def answer(view: Overview) -> Answer:
    """Put the headline into words."""
    if (headline := view.evaluation.headline) is None:
        return Answer("No setting finished, so there is no result.")
    if headline.estimate is None:
        return Answer("This cohort gives no score that can be trusted.", headline.qualification)
    return Answer(
        score=_score(view, headline),
        qualification=headline.qualification,
        meaning=paragraph(_meaning(headline.row)),
        missed=paragraph(missed_classes(view, headline.row)),
        versus=paragraph(_versus(view)),
    )


def cautions(view: Overview, failures: Mapping[str, str]) -> list[Caution]:
    """List what a reader must know before quoting the score, the gravest first."""
    found = []
    for question in view.dataset.questions:
        finding = f"{question.evidence} Assumed: {question.assumed.rstrip('.')}."
        found.append(Caution("Open question", finding, "Answer it in the study file."))
    if view.headline and view.headline.setting.protocol == "paper":
        finding = "It keeps the paper's flaws, so the score may be too high."
        found.append(Caution("The paper's protocol", finding, "Run protocol=strict too."))
    if view.dataset.test is None and any(note.reason == CHOSEN for note in view.dataset.notes):
        found.append(Caution("Chosen labels", f"{sentence_case(CHOSEN)}."))
    if failures:
        finding = f"No table or figure includes {listed(sorted(failures), 3)}."
        found.append(Caution(f"{counted(len(failures), 'setting')} failed", finding))
    for audit in view.evaluation.audits:
        if audit.flagged:
            finding = audit.text.removesuffix(audit.advice).strip()
            found.append(Caution(audit.check, finding, audit.advice))
    if view.study.positive is not None and view.study.positive_by == "convention":
        advice = "If it is not the disease, name that with --positive."
        found.append(Caution("Positive class", positive_class(view), advice))
    return found


def positive_class(view: Overview) -> str:
    """Say which class sensitivity and specificity refer to, and who chose it."""
    if view.study.positive is None:
        return (
            "No class is taken as positive, so each has its own sensitivity; --positive names one."
        )
    return f'The positive class is "{view.study.positive}", {POSITIVE_BY[view.study.positive_by]}.'


def rivals(view: Overview) -> str:
    """Warn against the best row of a table, if that is not the headline's."""
    if (row := view.headline) is None:
        return ""
    peers = [
        other
        for other in view.rows
        if (other.task, other.setting.protocol) == (row.task, row.setting.protocol)
        and other.setting.labeled_ratio == row.setting.labeled_ratio
        and not other.setting.baseline
    ]
    best = max(peers, key=lambda other: other.lead.value, default=row)
    if percent(best.lead.value) == percent(row.lead.value):
        return ""
    return (
        f"The highest of the {len(peers)} comparable scores is {percent(best.lead.value)}, by "
        f"{view.label(best)}, but a winner that is picked after seeing the scores tends to look "
        "better than it is."
    )


def _score(view: Overview, headline: Headline) -> str:
    row, score = headline.row, Cell.of(headline.metric, headline.estimate)
    kind = "simulated " if view.study.simulated else ""
    scored = counted(row.card.n, f"{kind}sample")
    if row.card.n_units < row.card.n and view.has_groups:
        scored += f" from {counted(row.card.n_units, view.unit)}"
    if view.validates:
        subject = f"On {scored} of another cohort, the frozen model"
    else:
        default = " (the default method)" if row.setting.method == "auto" else ""
        subject = f"On {scored} held out from training, {view.label(row)}{default}"
    case = case_name(row, protocol=row.setting.protocol != "strict")
    aside = "; ".join(filter(None, [f"95% interval {score.aside}", case]))
    return f"{subject} has {_a(METRICS[headline.metric].title)} of {score.value} ({aside})."


def _meaning(row: Row) -> Iterator[str]:
    yield f"That is {lower_case(METRICS[row.metric].meaning)}"
    sizes = row.confusion.sum(axis=1)
    if row.metric == "accuracy":
        chance, way = sizes.max() / sizes.sum(), f'always answering "{row.classes[sizes.argmax()]}"'
    else:
        chance, way = 1 / len(row.card.sensitivities), "guessing"
    clearly = "clearly" if row.lead.low > chance else "not clearly"
    yield f"It is {clearly} better than {way}, which scores {percent(chance)}."
    if "permutation_p" in row.scores:
        yield f"Against shuffled labels the p-value is {p_value(row.scores['permutation_p'])}."


def missed_classes(view: Overview, row: Row) -> Iterator[str]:
    """Name the class of the lowest sensitivity and what it is taken for, then the positive one."""
    shares = row.card.sensitivities
    weakest = min(shares, key=shares.__getitem__)
    if np.isclose(shares[weakest], 1):
        where = " within batches" if row.metric == WITHIN_BATCH else ""
        yield f"It missed no sample of any class{where}."
        return

    def found(score: ClassScore) -> str:
        share = shares[score]
        if row.metric == WITHIN_BATCH:  # weighted, so the share is no count
            return f"{percent(share)} within batches"
        by_patient = row.metric == BY_PATIENT
        n, noun = (score.n_units, view.unit) if by_patient else (score.n, "sample")
        about = "" if np.isclose(share * n, round(share * n)) else "about "
        return f"{about}{share * n:,.0f} of {counted(n, noun)} ({percent(share)})"

    yield f'It does worst on "{weakest.name}", where it recognises {found(weakest)}.'
    if len(row.classes) > 2:
        label = row.classes.index(weakest.name)
        errors = np.where(np.arange(len(row.classes)) == label, 0, row.confusion[label])
        yield f'Its commonest mistake there is "{row.classes[errors.argmax()]}".'
    for score in shares:
        if score.name == view.study.positive and score is not weakest:
            yield f'Of "{score.name}" it recognises {found(score)}.'


def _versus(view: Overview) -> Iterator[str]:
    if without := view.evaluation.without:
        names = listed((f'"{name}"' for name in without.features), 3)
        yield f"Without {names}, the score is {percent(without.lead.value)}."
    for test in view.evaluation.column_comparisons:
        if test.row is view.headline:
            reading = reading_of(test.gain.value, test.p_value)
            finding = {"better": "a clear gain", "worse": "a clear loss"}.get(reading, reading)
            yield (
                f'On the {counted(test.n, "sample")} with "{test.column}", its AUC is '
                f"{test.model_auc.value:.3f} against that test's {test.column_auc.value:.3f}: "
                f"{finding}."
            )


def calibration(row: Row) -> str:
    """Give the numbers that say whether a row's probabilities can be taken at their word."""
    return _recite("The held-out probabilities have", row.scores, PROBABILITY_SCORES)


def development(scores: Mapping[str, float]) -> str:
    """Recall what a validated model scored in the study that made it."""
    return _recite("In its own study, on held-out samples, it had", scores, DEVELOPMENT_SCORES)


def _recite(start: str, scores: Mapping[str, float], keys: Sequence[str]) -> str:
    known = [(METRICS[key], scores[key]) for key in keys if key in scores]
    parts = listed(f"{_a(metric.title)} of {metric.format(value)}" for metric, value in known)
    return f"{start} {parts}." if known else ""


def _a(noun: str) -> str:
    return f"an {noun}" if noun[0] in "aA" else f"a {noun}"
