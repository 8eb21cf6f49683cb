"""Gather all that is known of a study once its trials have run."""

from dataclasses import dataclass

from biorepro.data import Dataset
from biorepro.evaluation._study import Study
from biorepro.evaluation.audits._audits import Audit, audit_data
from biorepro.evaluation.audits._ranking import Feature, rank_features
from biorepro.evaluation.designs._units import find_units
from biorepro.evaluation.metrics._comparisons import (
    Comparison,
    Verdict,
    audit_rows,
    compare_rows,
    judge_claim,
)
from biorepro.evaluation.metrics._rows import Finished, Row, make_rows


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """A study's results, ready to be reported."""

    study: Study
    dataset: Dataset
    rows: list[Row]
    comparisons: list[Comparison]
    verdicts: list[Verdict]
    audits: list[Audit]
    features: list[Feature]


def evaluate(study: Study, dataset: Dataset, finished: list[Finished]) -> Evaluation:
    """Score, compare and audit the finished settings of a study."""
    units = find_units(dataset)
    rows = make_rows(study, dataset, units, finished)
    features = rank_features(dataset, units)
    return Evaluation(
        study=study,
        dataset=dataset,
        rows=rows,
        comparisons=compare_rows(study, rows),
        verdicts=[verdict for claim in study.claims for verdict in judge_claim(claim, rows)],
        audits=audit_data(dataset, units, features) + audit_rows(study, rows),
        features=features,
    )
