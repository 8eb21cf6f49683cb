"""Checks of a study's table: what a paper's protocol adds, and self-labelling that did nothing."""

from collections import defaultdict
from typing import Any

from biorepro.data import UNLABELED, Dataset
from biorepro.evaluation._study import Study
from biorepro.evaluation.audits._audit import Audit
from biorepro.evaluation.metrics._comparisons import is_main
from biorepro.evaluation.metrics._definitions import ACCURACY
from biorepro.evaluation.metrics._rows import Row

SUSPICIOUS_GAP = 0.025  # in accuracy


def audit_protocols(study: Study, rows: list[Row]) -> list[Audit]:
    """Measure the most that the paper's protocol adds to the main method's accuracy."""
    main: dict[tuple[Any, ...], dict[str, Row]] = defaultdict(dict)
    for row in rows:
        if is_main(study, row):
            main[row.task, row.setting.labeled_ratio, row.setting.seed][row.setting.protocol] = row
    pairs = [
        (both["paper"], both["strict"])
        for both in main.values()
        if {"paper", "strict"} <= set(both)
    ]
    if not pairs:
        return []
    paper, strict = max(pairs, key=lambda p: p[0].scores[ACCURACY] - p[1].scores[ACCURACY])
    gap = paper.scores[ACCURACY] - strict.scores[ACCURACY]
    where = "" if paper.task == "overall" else f" in {paper.task.replace('stage', 'stage ')}"
    if (ratio := paper.setting.labeled_ratio) is not None:
        where += f" with {ratio:.0%} labeled"
    largest = ", the largest for this method" if len(pairs) > 1 else ""
    text = (
        f"{paper.setting.title}{where} scores {paper.scores[ACCURACY]:.1%} under the paper's "
        f"protocol and {strict.scores[ACCURACY]:.1%} under the strict one: a gap of "
        f"{100 * gap:.1f} points{largest}."
    )
    if gap < SUSPICIOUS_GAP:
        return [Audit("Paper against strict", False, text)]
    return [Audit.flag("Paper against strict", text, "Quote the strict score.")]


def audit_self_labelling(dataset: Dataset, rows: list[Row]) -> list[Audit]:
    """Name the self-labelled methods that had unlabeled rows, and labelled none."""
    has_unlabeled = (dataset.y == UNLABELED).any()
    offered = [row for row in rows if has_unlabeled or row.setting.labeled_ratio not in (None, 1)]
    idle = [r for r in offered if r.scores.get("self_labeled") == 0 and r.setting.method != "auto"]
    if not idle:
        return []
    titles = ", ".join(dict.fromkeys(row.setting.title for row in idle))
    text = f"No unlabeled row qualified in {len(idle)} of the settings ({titles})."
    advice = "Read their scores as those of the labeled rows alone."
    return [Audit.flag("Self-labelling", text, advice)]
