"""The result tables that have a row for each sample, and so stay out of git."""

from biorepro.data import UNLABELED
from biorepro.evaluation import Evaluation
from biorepro.report.files._results import Records

HELDOUT_COLUMNS = ["sample", "patient", "actual", "predicted"]


def heldout_table(evaluation: Evaluation) -> Records:
    """Give the rows of ``heldout.csv``: the headline method's answer for each scored sample."""
    if (held := evaluation.heldout) is None:
        return []
    columns = [*HELDOUT_COLUMNS, *(f"p_{name}" for name in held.classes)]
    rows = zip(held.samples, held.patients, held.actual, held.predicted, strict=True)
    return [
        dict(zip(columns, [*row, *proba], strict=True))
        for row, proba in zip(rows, held.proba.tolist(), strict=True)
    ]


def quality_table(evaluation: Evaluation) -> Records:
    """Give each sample's measures of quality, such as a spectrum's drift and noise."""
    data = evaluation.dataset
    if not data.quality:
        return []
    return [
        {"sample": name, "class": None if label == UNLABELED else data.classes[label]}
        | {measure: values[row] for measure, values in data.quality.items()}
        for row, (name, label) in enumerate(zip(data.names, data.y, strict=True))
    ]
