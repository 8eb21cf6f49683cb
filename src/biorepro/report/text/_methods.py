"""The methods section, as an author would write it: only what this study did."""

import re
from collections.abc import Iterator

import numpy as np

from biorepro.data import UNLABELED
from biorepro.evaluation import METRICS, Row, count_set_aside
from biorepro.evaluation.metrics._definitions import WITHIN_BATCH
from biorepro.report._provenance import Provenance
from biorepro.report.text._overview import Overview, grouped
from biorepro.report.text._wording import counted, listed, lower_case, paragraph, percent

MAX_DESCRIBED = 40
HASH_LENGTH = 12
OUR_METHODS = ("auto", "panel")  # these share one treatment of gaps and one decision rule
# A full stop outside brackets that no lower-case word follows, unlike that of "et al. 2020".
SENTENCE_END = re.compile(r"(?<!\bal)\.\s+(?![a-z]|[^(]*\))")


def methods_section(view: Overview, provenance: Provenance) -> dict[str, str]:
    """Describe what was run, as a paragraph under each heading."""
    parts = {"Data": _data(view), "Missing values": _gaps(view)}
    if row := view.headline:
        parts["Models"] = _frozen(provenance) if view.validates else _models(view)
        parts["Validation"] = _external(view) if view.validates else _validation(view, row)
        parts["Statistics"] = _statistics(view, row)
    parts["Software"] = _software(provenance)
    return {heading: paragraph(sentences) for heading, sentences in parts.items()}


def _data(view: Overview) -> Iterator[str]:
    data, study = view.dataset, view.study
    counts = [f'{n:,} "{name}"' for name, n in data.class_counts.items()]
    if unlabeled := np.sum(data.y == UNLABELED):
        counts.append(f"{unlabeled:,} without a label")
    noun = data.kind if data.kind in ("spectra", "images") else "samples"
    if study.simulated:
        noun = f"simulated {noun}"
    if view.has_groups:
        noun += f" from {counted(len(set(data.groups or [])), view.unit)}"
    features = counted(len(view.evaluation.measured.layout.features), "feature")
    yield f"We analysed {len(data.y):,} {noun} ({listed(counts)}), each described by {features}."
    if data.origin:
        yield f"The data was read from {data.origin}."
    if study.credit:
        yield f"Its source is: {study.credit.rstrip('.')}."
    yield data.grouping
    yield data.description
    if study.positive is not None:
        yield f'The positive class was "{study.positive}".'


def _gaps(view: Overview) -> Iterator[str]:
    gaps = np.isnan(view.dataset.X)
    if not gaps.any():
        yield "No value was missing."
        return
    yield (
        f"Of all values, {gaps.sum():,} ({percent(gaps.mean())}) were missing, in "
        f"{counted(int(gaps.any(axis=0).sum()), 'feature')} and "
        f"{counted(int(gaps.any(axis=1).sum()), 'sample')}."
    )
    if view.validates:
        yield "Each was handled by the fixed rule that the model carries from its training data."
        return
    if ours := _ours(view):
        yield (
            f"So that the pattern of gaps could tell nothing, {listed(ours)} trained on random "
            "draws from each feature's measured values in their place, and left out features that "
            "differed between classes only in their gaps. A gap in a held-out sample took the "
            "training set's median or commonest level."
        )
    if any(row.setting.method == "auto" for row in view.rows):
        yield "The trees and the kernel of auto averaged over the missing value instead."
    if any(row.setting.method not in OUR_METHODS and not row.setting.baseline for row in view.rows):
        which = "other method" if ours else "method"
        yield f"Each {which} imputed or skipped gaps by its own rule, from the training set alone."


def _models(view: Overview) -> Iterator[str]:
    """Describe each method. A sentence that several share, as of a base learner, is said once."""
    rows = sorted(view.rows, key=lambda row: (row is not view.headline, row.setting.baseline))
    sentences = dict.fromkeys(
        sentence.rstrip(".")
        for row in rows
        for sentence in SENTENCE_END.split(row.setting.description.strip())
        if sentence
    )
    yield from (f"{sentence}." for sentence in list(sentences)[:MAX_DESCRIBED])
    if len(sentences) > MAX_DESCRIBED:
        yield "The remaining methods are listed in results.csv."
    if any(row.setting.method == "auto" and _has_unlabeled(view, row) for row in view.rows):
        yield (
            "Unlabeled samples entered auto through a further linear discriminant, fitted by "
            "expectation-maximisation and weighted like its other members."
        )
    yield from _thresholds(view)
    if options := dict.fromkeys(row.setting.options for row in view.rows if row.setting.options):
        yield f"Changed settings were {listed(options)}."
    if ours := _ours(view):
        yield f"For {listed(ours)}, {_decision(view)}."


def _has_unlabeled(view: Overview, row: Row) -> bool:
    return (row.setting.labeled_ratio or 1) < 1 or UNLABELED in view.dataset.y


def _thresholds(view: Overview) -> Iterator[str]:
    """Tell the thresholds behind the table's scores from those that only a figure shows."""
    tunable = [row for row in view.rows if row.setting.threshold is not None]
    for in_table, sentence in [
        (True, "The threshold was {values} for {methods}."),
        (False, "In a separate analysis, {methods} was also run at thresholds of {values}."),
    ]:
        rows = [row for row in tunable if view.in_table(row) == in_table]
        tried = {
            view.method_name(same[0]): listed(sorted({str(row.setting.threshold) for row in same}))
            for same in grouped(rows, view.method_name)
        }
        for names in grouped(tried, tried.get):
            yield sentence.format(values=tried[names[0]], methods=listed(names))


def _decision(view: Overview) -> str:
    study = view.study
    for target, share in (("specificity", study.specificity), ("sensitivity", study.sensitivity)):
        if share is not None:
            return (
                f'a cut-off on the probability of "{study.positive}" was chosen inside each '
                f"training set, to give a {target} of {100 * share:g}%"
            )
    return (
        "each sample was assigned to the class whose probability was largest relative to its "
        "share of the training set, which allows for unequal classes"
    )


def _ours(view: Overview) -> list[str]:
    names = (view.method_name(row) for row in view.rows if row.setting.method in OUR_METHODS)
    return list(dict.fromkeys(names))


def _frozen(provenance: Provenance) -> Iterator[str]:
    name = f" (hash {provenance.model[:HASH_LENGTH]})" if provenance.model else ""
    yield f"The model{name} had been developed on another cohort, and frozen."
    yield "Its preprocessing, parameters and decision rule were applied unchanged."


def _external(view: Overview) -> Iterator[str]:
    yield "Every labeled sample was predicted once. Nothing was fitted, tuned or recalibrated."
    yield from _batches(view)


def _validation(view: Overview, row: Row) -> Iterator[str]:
    yield f"Performance was estimated using {row.design_name}."
    ratios = sorted({other.setting.labeled_ratio or 0 for other in view.rows} - {0})
    if ratios:
        shares = listed(f"{100 * ratio:g}%" for ratio in ratios)
        yield f"Labels were kept for {shares} of each training set and hidden for the rest."
    if strict := next((other for other in view.rows if other.setting.protocol == "strict"), None):
        start = "Every" if view.protocols == ["strict"] else "Under the strict protocol, every"
        yield f"{start} step that learns from data was fitted on the training set alone."
        if len(set(strict.units)) < len(strict.units):
            related = f"of one {view.unit}" if view.has_groups else "that were (nearly) identical"
            yield f"Samples {related} were kept on the same side of each split."
        if aside := count_set_aside(view.dataset, strict.units):
            yield f"That left out {counted(aside, 'training sample')} related to the test set."
    if "paper" in view.protocols:
        source = f" ({view.study.paper.rstrip('.')})" if view.study.paper else ""
        yield f"The paper's protocol followed the original study{source}, including any leakage."
    yield from _batches(view)


def _batches(view: Overview) -> Iterator[str]:
    if view.headline and view.headline.metric == WITHIN_BATCH:
        yield (
            "Because batch and class were linked, each class's sensitivity was taken within the "
            "batches that held at least two classes, each weighted by its smaller class."
        )
    if columns := dict.fromkeys(f'"{group.column}"' for group in view.evaluation.left_out):
        yield f"Levels of {listed(columns)} were also left out of training, one at a time."


def _statistics(view: Overview, row: Row) -> Iterator[str]:
    evaluation = view.evaluation
    metric = METRICS[row.metric]
    yield f"The main measure was {metric.title}: {lower_case(metric.meaning)}"
    if "auc" in row.scores:
        yield (
            "We also give the area under the ROC curve (AUC), each class's sensitivity and "
            "predictive values, and the calibration of the probabilities."
        )
    if view.study.prevalence:
        prevalence = percent(view.study.prevalence)
        yield f"Predictive values and net benefit refer to a prevalence of {prevalence}."
    yield f"The 95% interval of a share was {row.interval_words}."
    if evaluation.comparisons:
        test = "a sign-flip test"
        if row.design.kind == "kfold":
            test = "the larger p-value of a sign-flip test and the corrected resampled t-test"
        yield f"Methods were compared on the same samples by {test}."
        yield "These p-values were adjusted for the number of comparisons by Holm's method."
    if columns := dict.fromkeys(f'"{test.column}"' for test in evaluation.column_comparisons):
        yield f"The AUC was compared with that of {listed(columns)} on the samples that had it."
    if evaluation.importances:
        yield (
            "A feature's importance was the rise of the class-balanced Brier score on held-out "
            "samples when it took other patients' values."
        )
    if any("permutation_p" in other.scores for other in view.rows):
        yield "Balanced accuracy was tested against runs with permuted labels."


def _software(provenance: Provenance) -> Iterator[str]:
    versions = listed((f"{k} {v}" for k, v in provenance.versions.items()), limit=50)
    yield (
        f"The analysis used {versions or 'biorepro'}, with random seed {provenance.seed} "
        f"(data hash {provenance.data_hash[:HASH_LENGTH]}, "
        f"code hash {provenance.code_hash[:HASH_LENGTH]})."
    )
