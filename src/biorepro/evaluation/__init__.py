"""Splits, trials, scores, intervals and audits."""

lazy from biorepro.evaluation._evaluate import Evaluation, audit_data, evaluate
lazy from biorepro.evaluation._study import Claim, Design, Plan, Published, Setting, Study
lazy from biorepro.evaluation.audits._audit import Audit
lazy from biorepro.evaluation.audits._ranking import Feature
lazy from biorepro.evaluation.audits._samples import audit_shift
lazy from biorepro.evaluation.designs._splits import count_set_aside, fit_design, outside_test_set
lazy from biorepro.evaluation.designs._units import find_units
lazy from biorepro.evaluation.findings._existing_tests import ColumnComparison
lazy from biorepro.evaluation.findings._headline import Headline, Without
lazy from biorepro.evaluation.findings._heldout import Doubt, HeldOut
lazy from biorepro.evaluation.findings._markers import Importance, PanelCurve
lazy from biorepro.evaluation.findings._subgroups import Subgroup
lazy from biorepro.evaluation.metrics._comparisons import Comparison, Verdict, is_main
lazy from biorepro.evaluation.metrics._curves import (
    ROC_GRID,
    DecisionCurve,
    calibration_curve,
    roc_curve,
)
lazy from biorepro.evaluation.metrics._definitions import METRICS, Estimate, Metric
lazy from biorepro.evaluation.metrics._intervals import wilson_interval
lazy from biorepro.evaluation.metrics._rows import Finished, Row
lazy from biorepro.evaluation.metrics._scores import ClassScore, Scorecard, score_repeats
lazy from biorepro.evaluation.novelty._envelope import Envelope
lazy from biorepro.evaluation.trials._fitting import fit_final
lazy from biorepro.evaluation.trials._measure import measure
lazy from biorepro.evaluation.trials._outcome import Outcome, Predictions
lazy from biorepro.evaluation.trials._trials import Trials

__all__ = [
    "METRICS",
    "ROC_GRID",
    "Audit",
    "Claim",
    "ClassScore",
    "ColumnComparison",
    "Comparison",
    "DecisionCurve",
    "Design",
    "Doubt",
    "Envelope",
    "Estimate",
    "Evaluation",
    "Feature",
    "Finished",
    "Headline",
    "HeldOut",
    "Importance",
    "Metric",
    "Outcome",
    "PanelCurve",
    "Plan",
    "Predictions",
    "Published",
    "Row",
    "Scorecard",
    "Setting",
    "Study",
    "Subgroup",
    "Trials",
    "Verdict",
    "Without",
    "audit_data",
    "audit_shift",
    "calibration_curve",
    "count_set_aside",
    "evaluate",
    "find_units",
    "fit_design",
    "fit_final",
    "is_main",
    "measure",
    "outside_test_set",
    "roc_curve",
    "score_repeats",
    "wilson_interval",
]
