"""Tables of paired comparisons, and what each family of them shows."""

from dataclasses import dataclass

from biorepro.evaluation import METRICS, Comparison, Estimate
from biorepro.report.tables._table import Cell, Line, Table
from biorepro.report.text._overview import Overview, grouped
from biorepro.report.text._wording import (
    counted,
    p_value,
    points,
    protocol_words,
    reading_of,
    sentence_case,
)

# Shared by the tables of one family, so that the page of any sweep stays small.
MAX_TABLES = 16
MAX_ROWS = 200
FAMILIES = {
    "main": ("Is one method better?", "Each is set against the same method, on the same samples."),
    "labeled_only": (
        "Did unlabeled data help?",
        "Each self-labelled method is compared with its base learner, trained on the labeled "
        "samples alone.",
    ),
}


@dataclass(frozen=True)
class Family:
    """The comparisons that answer one question."""

    question: str
    text: str
    tables: list[Table]


def comparison_families(view: Overview) -> list[Family]:
    """Group the paired tests by their question, and then by case, with the strict ones first."""
    shown = {row for row in view.distinct if view.in_table(row) and row.task in view.tasks}
    every = [test for test in view.evaluation.comparisons if test.row in shown]
    every.sort(key=lambda test: (*_case(test), -round(test.gain, 9)))
    families = []
    for kind, (question, text) in FAMILIES.items():
        if tests := [test for test in every if test.kind == kind]:
            # Protocols are never pooled: a leak can make any method seem to help.
            tallies = [_tally(view, same) for same in grouped(tests, lambda t: _case(t)[0])]
            cases = grouped(tests, _case)[:MAX_TABLES]
            tables = [_table(view, same, MAX_ROWS // len(cases)) for same in cases]
            families.append(Family(question, " ".join([text, *tallies]), tables))
    return families


def columns_table(view: Overview) -> Table:
    """Compare the methods with each existing test, on the samples that have it."""
    lines = [
        Line(
            f"{view.full_label(test.row)} against {test.column}",
            {
                "Samples": Cell(f"{test.n:,}"),
                "AUC of the test": Cell.of("auc", test.column_auc),
                "AUC of the method": Cell.of("auc", test.model_auc),
                "Gain": _auc_gain(test.gain),
                "p": Cell(p_value(test.p_value)),
                "Reading": Cell(reading_of(test.gain.value, test.p_value)),
            },
            leading=test.row is view.headline,
        )
        for test in view.evaluation.column_comparisons[:MAX_ROWS]
    ]
    note = "Both are scored on the same samples: those that have the test."
    return Table("The methods against the existing test", "Comparison", lines, note)


def _auc_gain(gain: Estimate | None) -> Cell:
    """Give a difference between two AUCs, with its sign and its interval."""
    if gain is None:
        return Cell()
    value, low, high = (f"{v:+z.3f}".replace("-", "−") for v in (gain.value, gain.low, gain.high))
    return Cell(value, f"{low} to {high}")


def _case(test: Comparison) -> tuple[tuple[bool, str], str, float]:
    setting = test.row.setting
    return (
        (setting.protocol != "strict", setting.protocol),
        test.row.task,
        setting.labeled_ratio or 0,
    )


def _tally(view: Overview, tests: list[Comparison]) -> str:
    readings = [reading_of(test.gain, test.p_holm) for test in tests]
    better, worse = (readings.count(reading) or "none" for reading in ("better", "worse"))
    protocol = tests[0].row.setting.protocol
    under = "" if view.protocols == ["strict"] else f"under the {protocol_words(protocol)}, "
    return sentence_case(
        f"{under}of {counted(len(tests), 'comparison')}, {better} came out clearly better and "
        f"{worse} clearly worse."
    )


def _table(view: Overview, tests: list[Comparison], limit: int) -> Table:
    first = tests[0]
    against = view.label(first.against) if first.kind == "main" else "its base learner"
    lines = [
        Line(
            view.label(test.row),
            {
                f"Gain over {against}": Cell(
                    points(test.gain), " to ".join(map(points, test.interval))
                ),
                "Corrected p": Cell(p_value(test.p_holm)),
                "Reading": Cell(reading_of(test.gain, test.p_holm)),
                "Gain in AUC": _auc_gain(test.auc_gain),
            },
        )
        for test in tests[:limit]
    ]
    note = f"Gains are in points of {METRICS[first.metric].title}."
    if len(tests) > limit:
        note += f" Showing {limit} of {len(tests)}; all are in comparisons.csv."
    return Table(view.case(first.row) or "All classes", "Method", lines, note)
