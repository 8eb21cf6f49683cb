"""Set rows of a table against each other: paired tests, and a paper's claims."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from biorepro.evaluation._study import Claim, Study
from biorepro.evaluation.metrics._definitions import ACCURACY, Estimate
from biorepro.evaluation.metrics._intervals import Interval, holm, paired_test
from biorepro.evaluation.metrics._rows import Row

TIE = 1e-12  # equal accuracies can differ by this much in floating point


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """How much better `row` is than `against`, on the same samples."""

    kind: str  # "main" or "labeled_only"
    row: Row
    against: Row
    metric: str  # what the gain is in: the rows' leading score
    gain: float
    interval: Interval
    p_value: float
    p_holm: float = 1.0  # corrected within its kind and protocol
    auc_gain: Estimate | None = None


@dataclass(frozen=True)
class Verdict:
    """In how many of its cases a paper's claim holds, by mean accuracy. A tie counts for it."""

    claim: str
    protocol: str
    held: int
    cases: int


def is_main(study: Study, row: Row) -> bool:
    """Tell whether a row is the study's main method, at its default threshold."""
    return bool(study.main) and row.setting.matches(study.main) and not row.setting.swept


def compare_rows(study: Study, rows: list[Row], headline: Row | None) -> list[Comparison]:
    """Test each row against the main method, and each self-labelled one against its base alone.

    Where a study names no main method, the headline's takes its place.
    """
    peers: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
    for row in rows:
        setting = row.setting
        peers[setting.protocol, setting.labeled_ratio, setting.seed, row.task].append(row)
    families: dict[tuple[str, str], list[Comparison]] = defaultdict(list)
    for (protocol, *_), alike in peers.items():
        main = [row for row in alike if (is_main(study, row) if study.main else row is headline)]
        for row in alike:
            base = row.setting.estimator.get("estimator") if "self_labeled" in row.scores else None
            rivals = {
                "main": main,
                "labeled_only": [other for other in alike if other.setting.estimator == base],
            }
            for kind, found in rivals.items():
                if found and found[0] is not row and _same_rows(row, found[0]):
                    families[kind, protocol].append(_compare(kind, row, found[0]))
    return [
        replace(comparison, p_holm=float(p))
        for family in families.values()
        for comparison, p in zip(family, holm(np.array([c.p_value for c in family])), strict=True)
    ]


def judge_claim(claim: Claim, rows: list[Row]) -> list[Verdict]:
    """Check a claim under each protocol, wherever the table has the claimed best and a rival."""
    cases: dict[str, dict[tuple[Any, ...], list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        setting = row.setting
        if not setting.swept and any(setting.matches(wanted) for wanted in claim.among):
            case = (row.task, setting.seed, *(getattr(setting, key) for key in claim.for_each))
            cases[setting.protocol][case].append(row)
    verdicts = []
    for protocol, by_case in cases.items():
        held = []
        for rivals in by_case.values():
            best = [r.scores[ACCURACY] for r in rivals if r.setting.matches(claim.best)]
            rest = [r.scores[ACCURACY] for r in rivals if not r.setting.matches(claim.best)]
            if best and rest:
                held.append(max(best) >= max(rest) - TIE)
        if held:
            verdicts.append(Verdict(claim.text, protocol, int(sum(held)), len(held)))
    return verdicts


def _compare(kind: str, row: Row, against: Row) -> Comparison:
    ours = row.tally
    if row.metric != ACCURACY:
        ours = ours.with_class_weights(np.full(ours.n_classes, ours.weight.sum()))
    gain, p_value = paired_test(ours, against.tally)
    area, theirs = row.card.area, against.card.area
    return Comparison(
        kind=kind,
        row=row,
        against=against,
        metric=row.metric,
        gain=gain.value,
        interval=(gain.low, gain.high),
        p_value=p_value,
        auc_gain=area.gain_over(theirs)[0] if area and theirs else None,
    )


def _same_rows(first: Row, second: Row) -> bool:
    ours, theirs = first.predictions, second.predictions
    return np.array_equal(ours.row, theirs.row) and np.array_equal(ours.fold, theirs.fold)
