"""The verdict on a paper: its published accuracy and its claims, against what was found."""

from dataclasses import dataclass
from typing import Any

from biorepro.evaluation import Verdict, is_main
from biorepro.report.tables._table import Cell, Line, Table
from biorepro.report.text._answer import missed_classes
from biorepro.report.text._overview import Entry, Overview, grouped
from biorepro.report.text._wording import (
    case_name,
    counted,
    joined,
    listed,
    lower_case,
    percent,
    protocol_name,
    protocol_words,
)

NEAR = 0.01  # about what another split of the same data moves an accuracy by
CLAIMS_NOTE = (
    "A published accuracy holds if ours is at most a point lower. A ranking holds if its method "
    "has the highest mean accuracy in every case, or ties for it. That is no test: a lead may be "
    "smaller than the noise."
)


@dataclass(frozen=True)
class Judgement:
    """What became of a paper when its analysis was repeated."""

    verdict: str
    findings: list[str]  # a sentence for each score of the paper's own method
    figures: list[dict[str, Any]]  # the same scores, for the page of all papers
    claims: Table


def judge_paper(view: Overview) -> Judgement | None:
    """Judge the paper, if the study ran any of it under the paper's own protocol."""
    entries = [
        entry
        for panel in view.panels
        if panel.leading
        for entry in panel.entries
        if entry.leading and is_main(view.study, entry.row) and "paper" in entry.rows
    ]
    if not view.study.paper or not entries:
        return None
    published = [entry for entry in entries if entry.published is not None]
    verdicts = view.evaluation.verdicts
    held = [_reached(entry) != "not reached" for entry in published]
    held += [verdict.held == verdict.cases for verdict in verdicts if verdict.protocol == "paper"]
    lines = [_published_line(entry) for entry in published]
    lines += [_claim_line(same) for same in grouped(verdicts, lambda verdict: verdict.claim)]
    return Judgement(
        verdict=_verdict(held, view.study.simulated),
        findings=[*map(_finding, entries), *_weakness(view)],
        figures=[_figures(entry) for entry in entries],
        claims=Table("The paper's claims", "Claim", lines, CLAIMS_NOTE),
    )


def _verdict(held: list[bool], simulated: bool) -> str:
    where = " on simulated data" if simulated else ""
    if not held:
        return f"No claim of the paper was tested{where}."
    word = "Reproduced" if all(held) else "Partly reproduced" if any(held) else "Not reproduced"
    return f"{word}{where}: {sum(held)} of {counted(len(held), 'claim')} held."


def _reached(entry: Entry) -> str:
    """Compare at the precision that papers print."""
    shortfall = round((entry.published or 0) - entry.rows["paper"].scores["accuracy"], 3)
    if shortfall <= 0:
        return "reached"
    return "nearly reached" if shortfall <= NEAR else "not reached"


def _subject(entry: Entry) -> str:
    return joined(entry.label, case_name(entry.row))


def _finding(entry: Entry) -> str:
    ours = listed(
        f"{percent(row.scores['accuracy'])} under the {protocol_words(protocol)}"
        for protocol, row in sorted(entry.rows.items())
    )
    if (published := entry.published) is None:
        return f"{_subject(entry)}: its accuracy is {ours}."
    reading = _reached(entry)
    if reading == "not reached" and published <= entry.rows["paper"].scores["accuracy_high"]:
        reading += ", though it lies within our 95% interval"
    return (
        f"{_subject(entry)}: the published accuracy of {percent(published)} is {reading}. "
        f"Ours is {ours}."
    )


def _weakness(view: Overview) -> list[str]:
    """Say what the paper's method misses over all classes, unless the headline says it."""
    row = view.leaders.get("main")
    if row is None or row is view.headline or row.setting.protocol != "strict":
        return []
    missed = next(missed_classes(view, row))
    if len(view.tasks) == 1:
        return [f"Under the latter, {lower_case(missed)}"]
    accuracy = percent(row.scores["accuracy"])
    return [f"With both stages together, its strict accuracy is {accuracy}. {missed}"]


def _figures(entry: Entry) -> dict[str, Any]:
    ours = {protocol: vars(Cell.of("accuracy", row.lead)) for protocol, row in entry.rows.items()}
    return {"method": _subject(entry), "published": percent(entry.published)} | ours


def _published_line(entry: Entry) -> Line:
    claim = f"{_subject(entry)}: an accuracy of {percent(entry.published)}"
    ours = percent(entry.rows["paper"].scores["accuracy"])
    return Line(claim, {protocol_name("paper"): Cell(_reached(entry).capitalize(), ours)})


def _claim_line(verdicts: list[Verdict]) -> Line:
    cells = {}
    for verdict in sorted(verdicts, key=lambda verdict: verdict.protocol):
        failed, cases = verdict.cases - verdict.held, verdict.cases
        tally = f"fails in {failed} of {cases} cases" if failed else f"in all {cases} cases"
        cell = Cell("Does not hold" if failed else "Holds", tally if cases > 1 else "")
        cells[protocol_name(verdict.protocol)] = cell
    return Line(verdicts[0].claim.rstrip("."), cells)
