"""The two passages that are written from the results: the answer, and the methods."""

import re
from collections.abc import Iterator

import numpy as np

from biorepro.data import UNLABELED
from biorepro.evaluation import Row, count_set_aside, is_main
from biorepro.report._provenance import Provenance
from biorepro.report.text._overview import Overview, grouped
from biorepro.report.text._wording import (
    ALPHA,
    PROTOCOLS,
    case_name,
    counted,
    design_name,
    estimate,
    listed,
    p_value,
    percent,
    reading_of,
)

MAX_DESCRIBED = 40
HASH_LENGTH = 12
# A full stop outside brackets that no lower-case word follows, unlike that of "et al. 2020".
SENTENCE_END = re.compile(r"(?<!\bal)\.\s+(?![a-z]|[^(]*\))")


def answer(view: Overview) -> list[str]:
    """Give the study's result in plain words, the most important paragraph first."""
    if (row := view.headline) is None:
        return ["No setting finished, so there is no result."]
    paragraphs = [
        _score(view, row),
        _chance(row),
        _choice(view, row),
        _main(view, row),
        _reproduction(view),
    ]
    return [text for parts in paragraphs if (text := " ".join(parts))]


def _score(view: Overview, row: Row) -> Iterator[str]:
    scores, strict = row.scores, row.setting.protocol == "strict"
    samples = counted(scores["n"], f"held-out {'simulated ' * view.study.simulated}sample")
    limits = f"95% interval {percent(scores['accuracy_low'])} to {percent(scores['accuracy_high'])}"
    aside = "; ".join(filter(None, [limits, case_name(row, protocol=not strict)]))
    yield (
        f"Of {samples}, {view.label(row)} classified {percent(scores['accuracy'])} correctly "
        f"({aside})."
    )
    if not strict:
        yield "That protocol keeps the paper's flaws, so the figure may be too high."


def _chance(row: Row) -> Iterator[str]:
    scores, sizes = row.scores, row.confusion.sum(axis=1)
    largest, chance = sizes.max() / sizes.sum(), 1 / np.count_nonzero(sizes)
    yield (
        f"That is {'clearly' if scores['accuracy_low'] > largest else 'not clearly'} better than "
        f'always answering "{row.classes[sizes.argmax()]}", which scores {percent(largest)}.'
    )
    yield (
        f"With every class counted equally the score is {estimate(scores, 'balanced_accuracy')}, "
        f"where guessing gives {percent(chance)}."
    )
    if row.positive is not None and {"sensitivity", "specificity"} <= set(scores):
        yield (
            f'Sensitivity for "{row.classes[row.positive]}" is {estimate(scores, "sensitivity")} '
            f"and specificity is {estimate(scores, 'specificity')}."
        )
    if scores["n_independent"] < scores["n"]:
        yield f"The intervals rest on {counted(scores['n_independent'], 'independent unit')}."
    if "permutation_p" in scores:
        yield f"Against shuffled labels the p-value is {p_value(scores['permutation_p'])}."


def _choice(view: Overview, row: Row) -> Iterator[str]:
    if chose := row.choices.get("chose"):
        shares = listed(f'"{name}" in {share:.0%}' for name, share in chose.items())
        yield f"Inside each training set, {view.label(row)} picks its own model."
        yield f"It chose {shares} of the fits."
    rivals = [
        other
        for other in view.rows
        if (other.task, other.setting.protocol) == (row.task, row.setting.protocol)
        and other.setting.labeled_ratio == row.setting.labeled_ratio
        and not other.setting.baseline
    ]
    best = max(rivals, key=lambda other: other.scores["accuracy"], default=row)
    if percent(best.scores["accuracy"]) != percent(row.scores["accuracy"]):
        yield (
            f"The highest of the {len(rivals)} comparable scores is "
            f"{percent(best.scores['accuracy'])}, by {view.label(best)}, but a winner that is "
            "picked after seeing the scores tends to look better than it is."
        )


def _main(view: Overview, row: Row) -> Iterator[str]:
    main = view.leaders.get("main")
    if main and main is not row:
        yield f"The study's main method, {view.label(main)}, scores {estimate(main.scores)}."
    for test in view.evaluation.comparisons:
        if test.row is row and test.against is main:
            reading = reading_of(test)
            finding = reading if test.p_holm >= ALPHA else f"{view.label(row)} to be {reading}"
            yield f"A paired test finds {finding} (corrected p-value {p_value(test.p_holm)})."


def _reproduction(view: Overview) -> Iterator[str]:
    entries = [entry for panel in view.panels if panel.leading for entry in panel.entries]
    for entry in entries:
        published = entry.row.published
        if is_main(view.study, entry.row) and entry.leading and (published or len(entry.rows) > 1):
            ours = listed(
                f"{percent(row.scores['accuracy'])} under the {PROTOCOLS.get(protocol, protocol)}"
                for protocol, row in sorted(entry.rows.items())
            )
            case = case_name(entry.row)
            subject = f"{entry.label}, at {case}," if case else entry.label
            theirs = f"; the paper reports {percent(published.accuracy)}" if published else ""
            yield f"{subject} gives {ours}{theirs}."


def methods_paragraph(view: Overview, provenance: Provenance) -> str:
    """Describe what was run, for a manuscript."""
    parts = [*_data(view, provenance)]
    if view.headline:
        parts += [
            *_methods(view),
            *_evaluation(view, view.headline),
            *_statistics(view, view.headline),
        ]
    versions = listed((f"{k} {v}" for k, v in provenance.versions.items()), limit=50)
    parts.append(
        f"The analysis used {versions or 'biorepro'}, with random seed {provenance.seed} "
        f"(data hash {provenance.data_hash[:HASH_LENGTH]}, "
        f"code hash {provenance.code_hash[:HASH_LENGTH]})."
    )
    return " ".join(parts)


def _data(view: Overview, provenance: Provenance) -> Iterator[str]:
    data = view.dataset
    counts = [
        f"{n:,} in class {name}" if name[:1] in "+-0123456789" else f"{n:,} {name}"
        for name, n in data.class_counts.items()
    ]
    if unlabeled := np.sum(data.y == UNLABELED):
        counts.append(f"{unlabeled:,} without a label")
    noun = {"spectra": "spectra", "images": "images"}.get(data.kind, "samples")
    groups = f" in {counted(len(set(data.groups)), 'group')}" if data.groups else ""
    yield (
        f"We analysed {len(data.y):,} {'simulated ' * view.study.simulated}{noun}{groups} "
        f"({listed(counts)}), each described by {counted(len(data.layout.features), 'feature')}."
    )
    if provenance.reading:
        yield provenance.reading


def _methods(view: Overview) -> Iterator[str]:
    """Describe each method. A sentence that several share, as of a base learner, is said once."""
    sentences = dict.fromkeys(
        sentence.rstrip(".")
        for row in view.rows
        for sentence in SENTENCE_END.split(row.setting.description.strip())
        if sentence
    )
    yield from (f"{sentence}." for sentence in list(sentences)[:MAX_DESCRIBED])
    tunable = (row for row in view.rows if row.setting.threshold is not None)
    tried = {
        view.method_name(rows[0]): listed(sorted({str(row.setting.threshold) for row in rows}))
        for rows in grouped(tunable, view.method_name)
    }
    for names in grouped(tried, tried.get):
        yield f"The threshold was set to {tried[names[0]]} for {listed(names)}."
    if options := dict.fromkeys(row.setting.options for row in view.rows if row.setting.options):
        yield f"Changed settings were {listed(options)}."
    if len(sentences) > MAX_DESCRIBED:
        yield "The remaining methods are listed in results.csv."


def _evaluation(view: Overview, row: Row) -> Iterator[str]:
    settings = [other.setting for other in view.rows]
    yield f"Performance was estimated using {design_name(row)}."
    if ratios := sorted({s.labeled_ratio for s in settings if s.labeled_ratio is not None}):
        shares = listed(f"{100 * ratio:g}%" for ratio in ratios)
        yield f"Labels were kept for {shares} of each training set and hidden for the rest."
    if any(s.protocol == "strict" for s in settings):
        yield (
            "Under the strict protocol, every step that learns from data was fitted on the "
            "training set alone, duplicated samples"
            + " and samples of one group" * bool(view.dataset.groups)
            + " were kept on one side of each split, and only samples of the data set were scored."
        )
        strict = next(other for other in view.rows if other.setting.protocol == "strict")
        if aside := count_set_aside(view.dataset, strict.units):
            yield f"That left out {counted(aside, 'training sample')} related to the test set."
    if any(s.protocol == "paper" for s in settings):
        source = f" ({view.study.paper.rstrip('.')})" if view.study.paper else ""
        yield f"The paper's protocol follows the original study{source}, including any leakage."


def _statistics(view: Overview, row: Row) -> Iterator[str]:
    kinds = [f"Wilson's interval on the {row.scores['n_independent']:,.0f} independent units"]
    if row.design.kind == "kfold":
        kinds.append("the Nadeau–Bengio corrected t-interval")
    if row.scores["n_independent"] < row.scores["n"]:
        kinds.append("a bootstrap of whole groups")
    yield f"The 95% interval of accuracy {'spans' if len(kinds) > 1 else 'is'} {listed(kinds)}."
    if view.evaluation.comparisons:
        test = "sign-flip test"
        if row.design.kind == "kfold":
            test = "larger p-value of a sign-flip test and the corrected resampled t-test"
        yield f"Methods were compared on the same samples by the {test}, with Holm's correction."
    if any("permutation_p" in other.scores for other in view.rows):
        yield "Balanced accuracy was tested against runs whose labels were permuted by group."
