"""What a notebook shows of a result."""

from biorepro.evaluation import Evaluation
from biorepro.report._templates import render
from biorepro.report.text._overview import Overview
from biorepro.report.text._prose import answer


def summary_html(evaluation: Evaluation) -> str:
    """Give the top of a study's report as a piece of HTML that brings no style of its own."""
    view = Overview(evaluation)
    return render("summary.html", view=view, answer=answer(view))
