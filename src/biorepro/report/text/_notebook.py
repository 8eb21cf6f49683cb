"""What a notebook shows of a result."""

from biorepro.evaluation import Evaluation
from biorepro.report._templates import render
from biorepro.report.tables._scores import methods_table
from biorepro.report.text._answer import answer, cautions, positive_class
from biorepro.report.text._overview import Overview
from biorepro.report.text._paper import judge_paper

MAX_METHODS = 12


def summary_html(evaluation: Evaluation) -> str:
    """Give the top of a study's report as a piece of HTML that brings no style of its own."""
    view = Overview(evaluation)
    return render(
        "summary.html",
        view=view,
        paper=judge_paper(view),
        answer=answer(view),
        positive=positive_class(view),
        cautions=cautions(view, {}),
        tables=[methods_table(view, panel, MAX_METHODS) for panel in view.front],
    )
