"""The pages of a report, for a browser and for a code host."""

from typing import Any

from biorepro.evaluation import METRICS
from biorepro.report._content import Content
from biorepro.report._templates import render
from biorepro.report.charts._figures import MAX_PER_SECTION
from biorepro.report.files._gallery import gallery, image_url
from biorepro.report.tables import _scores
from biorepro.report.tables._cohort import features_table
from biorepro.report.tables._comparisons import MAX_ROWS, MAX_TABLES, comparison_families
from biorepro.report.text._answer import PROBABILITY_SCORES, calibration, positive_class, rivals
from biorepro.report.text._overview import grouped

MAX_IN_README = 30
MAX_MATRIX_CELLS = 20_000  # in all, which keeps the page of any sweep under 1 MB
MAX_REVIEWED = 1000
MAX_PICTURES = 200
TERMS = ("accuracy", "balanced_accuracy", "auc", "sensitivity", "specificity", "ppv", "npv")


def report_pages(content: Content) -> dict[str, str]:
    """Give the text of each page, by its file's name."""
    view, provenance = content.view, content.provenance
    # A committed report is read in a clone, which has neither the private files nor the index.
    committed = provenance.bundled and bool(view.study.paper)
    index = "../papers.html" if committed else "../index.html"
    values = vars(content) | {
        "study": view.study,
        "committed": committed,
        "index": index if provenance.indexed else None,
    }
    front = [_scores.methods_table(view, panel, MAX_IN_README) for panel in view.front]
    n_matrices = MAX_MATRIX_CELLS // (len(view.dataset.classes) + 1) ** 2
    return {
        "index.html": render("report.html", **values, **_sections(content)),
        "README.md": render("report.md", **values, tables=front),
        "confusion.html": render("confusion.html", **values, rows=view.rows[:n_matrices]),
        "review.html": render("review.html", **values, **_review(content)),
    }


def _sections(content: Content) -> dict[str, Any]:
    """Give what only the main page shows."""
    view = content.view
    panels = view.panels[:MAX_TABLES]
    failures = sorted(content.provenance.failures.items())
    values = {
        "positive": positive_class(view),
        "failures": grouped(failures, lambda failure: failure[1]),
        "features": features_table(view),
        "max_figures": MAX_PER_SECTION,
    }
    if (row := view.headline) is None:
        return values
    return values | {
        "glance": _scores.glance_table(view, row),
        "classes": _scores.classes_table(view, row),
        "results": [
            (panel, _scores.methods_table(view, panel, 2 * MAX_ROWS // len(panels)))
            for panel in panels
        ],
        "rivals": rivals(view),
        "published": _scores.published_table(view),
        "countings": _scores.countings_table(view, row),
        "families": comparison_families(view),
        "labelling": _scores.labelling_table(view, MAX_ROWS),
        "calibration": calibration(row),
        "terms": [METRICS[key] for key in dict.fromkeys([row.metric, *TERMS])],
        "probability_terms": [METRICS[key] for key in PROBABILITY_SCORES if key in row.scores],
    }


def _review(content: Content) -> dict[str, Any]:
    """List the held-out errors and doubtful labels, worst first."""
    view, find_pictures = content.view, content.provenance.pictures
    doubts = view.evaluation.review[: MAX_PICTURES if find_pictures else MAX_REVIEWED]
    rows = [
        {"sample": doubt.sample}
        | ({view.unit: doubt.patient} if view.has_groups else {})
        | {
            "label": doubt.actual,
            "probability of the label": doubt.p_actual,
            "predicted": doubt.predicted,
            "its probability": doubt.p_predicted,
            "wrong in": f"{doubt.wrong:.0%} of repeats",
        }
        for doubt in doubts
    ]
    pictures = find_pictures([doubt.sample for doubt in doubts]) if find_pictures else {}
    sheet = view.dataset.contact_sheet
    return gallery(rows, pictures) | {
        "title": f"Samples to review: {view.title}",
        "contact_sheet": image_url(sheet) if sheet else None,
    }
