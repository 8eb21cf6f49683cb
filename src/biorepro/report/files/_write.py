"""Write all of a study's result files."""

import json
import re
from pathlib import Path
from typing import Any

from biorepro._files import write_whole
from biorepro.evaluation import Comparison, Evaluation, Row
from biorepro.report._provenance import Provenance
from biorepro.report._templates import render
from biorepro.report.charts._figures import MAX_PER_SECTION, draw_figures
from biorepro.report.files import _results
from biorepro.report.files._csv import csv_text, rounded, write_csv
from biorepro.report.files._names import REPORT_FILES
from biorepro.report.text._overview import Overview, grouped
from biorepro.report.text._prose import answer, methods_paragraph

# Shared by the tables of one section, so that the page of any sweep stays under 1 MB.
MAX_TABLES = 16
MAX_ROWS = 400


def write_report(evaluation: Evaluation, provenance: Provenance, folder: Path) -> None:
    """Write a study's page, README, tables and figures. Equal input gives equal bytes.

    Every file is written even if no setting finished. The figures of an earlier report in the
    folder are removed, and any other files stay.
    """
    view = Overview(evaluation)
    figures = draw_figures(view)
    data = _results.data_summary(view, provenance)
    values = {
        "view": view,
        "study": view.study,
        "data": data,
        "provenance": provenance,
        "figures": figures,
        "answer": answer(view),
        "methods": methods_paragraph(view, provenance),
        "labelling": [row for row in view.distinct if view.in_table(row) and _self_labels(row)],
        "max_tables": MAX_TABLES,
        "max_figures": MAX_PER_SECTION,
        "max_rows": MAX_ROWS,
        "comparisons": _comparison_groups(view),
        "failures": grouped(sorted(provenance.failures.items()), lambda failure: failure[1]),
    }
    matrices = ",\n".join(_json(matrix) for matrix in _results.confusion_matrices(evaluation))
    texts = {
        "index.html": render("report.html", **values),
        "README.md": render("report.md", **values),
        "data.json": _json(data, indent=2) + "\n",
        "metrics.json": _json(_results.headline_metrics(view), indent=2) + "\n",
        "confusion.json": f"[\n{matrices}\n]\n",
    }
    texts |= {f"figures/{f.name}.svg": f.svg for section in figures.values() for f in section}
    tables = {
        "results": (_results.results_table(evaluation), _results.RESULT_COLUMNS),
        "comparisons": (_results.comparisons_table(evaluation), _results.COMPARISON_COLUMNS),
        "features": (_results.features_table(evaluation), _results.FEATURE_COLUMNS),
    }
    # DVC plots these two, and would take a byte-order mark for a part of the first column's name.
    lines = _results.confusion_table(view.headline, view.study.simulated)
    texts["confusion.csv"] = csv_text(lines, ["actual", "predicted"])
    texts["scores.csv"] = csv_text(_results.scores_table(view), ["setting", "accuracy"])

    texts |= {name: "" for name in REPORT_FILES if name not in texts and name != "figures"}
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    _remove_old_figures(folder)
    for name, text in texts.items():
        write_whole(folder / name, text)
    for name, (rows, columns) in tables.items():
        write_csv(folder / f"{name}.csv", rows, columns)


def _remove_old_figures(folder: Path) -> None:
    if (page := folder / "index.html").exists():
        for name in re.findall(rb'<figcaption><a href="figures/([\w-]+\.svg)"', page.read_bytes()):
            (folder / "figures" / name.decode()).unlink(missing_ok=True)


def _json(value: Any, indent: int | None = None) -> str:
    return json.dumps(rounded(value), indent=indent, ensure_ascii=False)


def _self_labels(row: Row) -> bool:
    """Tell whether a row is of a self-labelled method that had any rows to label."""
    given = row.scores.get("self_labeled")
    return given is not None and bool(given or row.setting.labeled_ratio)


def _comparison_groups(view: Overview) -> list[list[Comparison]]:
    """Group the paired tests by what they share, with the headline's own case first."""
    shown = set(filter(view.in_table, view.distinct))
    tests = [c for c in view.evaluation.comparisons if c.row in shown]
    tests.sort(key=lambda c: -round(c.gain, 9))
    groups = grouped(
        tests, lambda c: (c.kind, c.row.setting.protocol, c.row.task, c.row.setting.labeled_ratio)
    )
    return sorted(
        groups,
        key=lambda group: (
            (row := group[0].row).setting.protocol != "strict",
            row.task,
            row.setting.labeled_ratio or 0,
        ),
    )
