"""Set rows of a table against each other: paired tests, the paper's claims, and its protocol."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from biorepro.evaluation._study import Claim, Study
from biorepro.evaluation.audits._audits import SUSPICIOUS_GAIN, Audit
from biorepro.evaluation.metrics._intervals import Interval, holm, paired_test
from biorepro.evaluation.metrics._rows import Row


@dataclass(frozen=True)
class Comparison:
    """How much more accurate `row` is than `against`, on the same samples."""

    kind: str  # "main" or "labeled_only"
    row: Row
    against: Row
    gain: float
    interval: Interval
    p_value: float
    p_holm: float = 1.0  # corrected within its kind and protocol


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


def compare_rows(study: Study, rows: list[Row]) -> list[Comparison]:
    """Test each row against the main method, and each self-labelled one against its base alone."""
    peers: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
    for row in rows:
        setting = row.setting
        peers[setting.protocol, setting.labeled_ratio, setting.seed, row.task].append(row)
    families: dict[tuple[str, str], list[Comparison]] = defaultdict(list)
    for (protocol, *_), alike in peers.items():
        for row in alike:
            base = row.setting.estimator.get("estimator") if "self_labeled" in row.scores else None
            rivals = {
                "main": [other for other in alike if is_main(study, other)],
                "labeled_only": [other for other in alike if other.setting.estimator == base],
            }
            for kind, found in rivals.items():
                if found and found[0] is not row and _same_rows(row, found[0]):
                    test = paired_test(row.predictions, found[0].predictions, row.units, row.design)
                    families[kind, protocol].append(Comparison(kind, row, found[0], *test))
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
            best = [r.scores["accuracy"] for r in rivals if r.setting.matches(claim.best)]
            rest = [r.scores["accuracy"] for r in rivals if not r.setting.matches(claim.best)]
            if best and rest:
                held.append(max(best) >= max(rest) - 1e-12)
        if held:
            verdicts.append(Verdict(claim.text, protocol, int(sum(held)), len(held)))
    return verdicts


def audit_rows(study: Study, rows: list[Row]) -> list[Audit]:
    """Measure what the paper's protocol adds, and name self-labelled fits that labelled nothing."""
    audits = []
    main: dict[tuple[Any, ...], dict[str, Row]] = defaultdict(dict)
    for row in rows:
        if is_main(study, row):
            main[row.task, row.setting.labeled_ratio, row.setting.seed][row.setting.protocol] = row
    pairs = [
        (both["paper"], both["strict"])
        for both in main.values()
        if {"paper", "strict"} <= set(both)
    ]
    if pairs:
        paper, strict = max(pairs, key=lambda p: p[0].scores["accuracy"] - p[1].scores["accuracy"])
        gap = paper.scores["accuracy"] - strict.scores["accuracy"]
        ratio = paper.setting.labeled_ratio
        where = "" if paper.task == "overall" else f" in {paper.task.replace('stage', 'stage ')}"
        where += "" if ratio is None else f" with {ratio:.0%} labeled"
        text = (
            f"{paper.setting.title}{where} scores {paper.scores['accuracy']:.1%} under the paper's "
            f"protocol and {strict.scores['accuracy']:.1%} under the strict one: a gap of "
            f"{100 * gap:.1f} points"
            + (", the largest for this method." if len(pairs) > 1 else ".")
        )
        audits.append(Audit("Paper against strict", gap >= SUSPICIOUS_GAIN / 2, text))
    idle = [r for r in rows if r.scores.get("self_labeled") == 0 and r.setting.method != "auto"]
    if idle:
        titles = ", ".join(dict.fromkeys(row.setting.title for row in idle))
        text = (
            f"Unlabeled data played no part in {len(idle)} settings ({titles}): no row qualified."
        )
        audits.append(Audit("Self-labelling", True, text))
    return audits


def _same_rows(first: Row, second: Row) -> bool:
    ours, theirs = first.predictions, second.predictions
    return np.array_equal(ours.row, theirs.row) and np.array_equal(ours.fold, theirs.fold)
