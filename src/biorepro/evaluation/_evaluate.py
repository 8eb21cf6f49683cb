"""Gather all that is known of a study once its trials have run."""

from dataclasses import dataclass, field, replace

import numpy as np

from biorepro.data import Dataset
from biorepro.data._steps import Step
from biorepro.evaluation._study import Study
from biorepro.evaluation.audits._audit import Audit
from biorepro.evaluation.audits._columns import audit_batch, audit_features, audit_gaps
from biorepro.evaluation.audits._methods import audit_protocols, audit_self_labelling
from biorepro.evaluation.audits._ranking import Feature, rank_features, separate_in_folds
from biorepro.evaluation.audits._samples import (
    audit_class_sizes,
    audit_duplicates,
    audit_replicates,
    audit_test_set,
)
from biorepro.evaluation.designs._units import find_units
from biorepro.evaluation.findings._existing_tests import ColumnComparison, compare_columns
from biorepro.evaluation.findings._headline import (
    Headline,
    Without,
    leading_row,
    make_headline,
    score_without,
)
from biorepro.evaluation.findings._heldout import Doubt, HeldOut, hold_out, review
from biorepro.evaluation.findings._markers import (
    Importance,
    PanelCurve,
    rank_importances,
    trace_panel,
)
from biorepro.evaluation.findings._subgroups import Subgroup, score_left_out, score_subgroups
from biorepro.evaluation.metrics._batches import Link, choose_batches, find_links
from biorepro.evaluation.metrics._comparisons import Comparison, Verdict, compare_rows, judge_claim
from biorepro.evaluation.metrics._curves import DecisionCurve, decision_curve
from biorepro.evaluation.metrics._rows import Finished, Row, make_rows
from biorepro.evaluation.metrics._tally import Tally
from biorepro.evaluation.trials._measure import measure
from biorepro.evaluation.trials._separation import Separation, separate


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """A study's results, ready to be reported. From `headline` on, they are of its row."""

    study: Study
    dataset: Dataset
    step: Step | None  # fitted outside any test set, to describe the data and to score nothing
    measured: Dataset  # after that step: a feature's `column` is one of these
    rows: list[Row]
    comparisons: list[Comparison]
    verdicts: list[Verdict]
    audits: list[Audit]
    features: list[Feature]
    column_comparisons: list[ColumnComparison]
    panel: PanelCurve | None
    headline: Headline | None = None
    heldout: HeldOut | None = None
    review: list[Doubt] = field(default_factory=list)
    subgroups: list[Subgroup] = field(default_factory=list)
    left_out: list[Subgroup] = field(default_factory=list)
    without: Without | None = None
    decision_curve: DecisionCurve | None = None
    importances: list[Importance] = field(default_factory=list)


def evaluate(study: Study, dataset: Dataset, finished: list[Finished]) -> Evaluation:
    """Score, compare and audit the finished settings of a study."""
    units = find_units(dataset)
    step, measured = measure(dataset, units)
    separation, links = separate_in_folds(measured, units), find_links(dataset, units)
    batches = choose_batches(dataset, units, links)
    rows = make_rows(study, measured, units, batches, finished)
    row = leading_row(study, rows)
    audits = _audit(dataset, measured, units, separation, links)
    table = Evaluation(
        study=study,
        dataset=dataset,
        step=step,
        measured=measured,
        rows=rows,
        comparisons=compare_rows(study, rows, row),
        verdicts=[verdict for claim in study.claims for verdict in judge_claim(claim, rows)],
        audits=audits + audit_protocols(study, rows) + audit_self_labelling(dataset, rows),
        features=rank_features(separation, dataset.classes),
        column_comparisons=compare_columns(dataset, sorted(rows, key=lambda r: r is not row)),
        panel=trace_panel(rows),
    )
    if row is None:
        return table
    heldout = hold_out(dataset, row)
    return replace(
        table,
        headline=make_headline(row, batches),
        heldout=heldout,
        review=review(heldout),
        subgroups=score_subgroups(study, dataset, row),
        left_out=score_left_out(study, dataset, row),
        without=score_without(study, dataset, row, batches, separation),
        decision_curve=_decision_curve(study, row),
        importances=rank_importances(measured, row),
    )


def audit_data(dataset: Dataset) -> list[Audit]:
    """Give the audits that need no trial."""
    units = find_units(dataset)
    measured = measure(dataset, units)[1]
    return _audit(dataset, measured, units, separate(measured, units), find_links(dataset, units))


def _audit(
    dataset: Dataset,
    measured: Dataset,
    units: np.ndarray,
    separation: Separation,
    links: list[Link],
) -> list[Audit]:
    return [
        audit_duplicates(dataset),
        audit_features(measured, separation),
        audit_class_sizes(dataset, units),
        *audit_replicates(dataset),
        *audit_test_set(measured, units),
        *audit_gaps(measured, units),
        *(audit_batch(link, dataset.classes) for link in links),
    ]


def _decision_curve(study: Study, row: Row) -> DecisionCurve | None:
    if row.positive is None:
        return None
    tally = Tally.of(row.predictions, row.units, row.design)
    name = row.classes[row.positive]
    return decision_curve(tally.by_patient() or tally, row.positive, name, study.prevalence)
