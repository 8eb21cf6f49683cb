"""Write all of a study's result files."""

import json
from pathlib import Path
from typing import Any

from biorepro._files import write_whole
from biorepro.evaluation import Evaluation
from biorepro.report._content import Content
from biorepro.report._provenance import Provenance
from biorepro.report.charts._spectra import PEAK_COLUMNS, peaks_table
from biorepro.report.files import _results, _samples, _summaries
from biorepro.report.files._csv import csv_bytes, csv_text, rounded
from biorepro.report.files._pages import report_pages
from biorepro.report.manuscript._outline import outline
from biorepro.report.text._overview import Overview

NO_FORMULA = "This study fitted no panel, so it has no formula.\n"


def write_report(evaluation: Evaluation, provenance: Provenance, folder: Path) -> None:
    """Write every file of `REPORT_FILES`, each whole. Equal input gives equal bytes.

    A file that does not apply holds only its header, even if no setting finished. Nothing is
    written until all is ready, and nothing is removed: `replacing` clears an earlier report.
    """
    content = Content.of(Overview(evaluation), provenance)
    figures = [figure for section in content.figures.values() for figure in section]
    files: dict[str, str | bytes] = {
        **{f"figures/{figure.name}.svg": figure.svg for figure in figures},
        **_spreadsheets(evaluation),
        **_for_programs(content),
        **report_pages(content),
        "formula.txt": provenance.formula or NO_FORMULA,
    }
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        write_whole(folder / name, text)


def _spreadsheets(evaluation: Evaluation) -> dict[str, bytes]:
    tables = {
        "results.csv": (_results.results_table, _results.RESULT_COLUMNS),
        "classes.csv": (_results.classes_table, _results.CLASS_COLUMNS),
        "subgroups.csv": (_results.subgroups_table, _results.SUBGROUP_COLUMNS),
        "comparisons.csv": (_results.comparisons_table, _results.COMPARISON_COLUMNS),
        "features.csv": (_results.features_table, _results.FEATURE_COLUMNS),
        "peaks.csv": (peaks_table, PEAK_COLUMNS),
        "heldout.csv": (_samples.heldout_table, _samples.HELDOUT_COLUMNS),
        "quality.csv": (_samples.quality_table, ["sample"]),
    }
    return {name: csv_bytes(rows(evaluation), columns) for name, (rows, columns) in tables.items()}


def _for_programs(content: Content) -> dict[str, str]:
    view = content.view
    return {
        "data.json": _json(_summaries.data_summary(content), indent=2) + "\n",
        "metrics.json": _json(_summaries.headline_metrics(view), indent=2) + "\n",
        "manuscript.json": _json(outline(content), indent=1) + "\n",
        "confusion.json": _json_lines(_results.confusion_matrices(view.evaluation)),
        # DVC plots these two, and would take a byte-order mark for a part of the first header.
        "confusion.csv": csv_text(_summaries.confusion_lines(view), ["actual", "predicted"]),
        "scores.csv": csv_text(_summaries.scores_table(view), ["setting", "accuracy"]),
    }


def _json(value: Any, indent: int | None = None) -> str:
    return json.dumps(rounded(value), indent=indent, ensure_ascii=False)


def _json_lines(items: list[Any]) -> str:
    """Give a list with an item on each line, which keeps a diff readable."""
    return "[\n" + ",\n".join(map(_json, items)) + "\n]\n"
