"""What MLflow's UI shows of a study: the link to its scores, and the descriptions."""

import json
import re

from biorepro.workflow.tracking._records import CURRENT, SWEEP, Delivery, Record

# The UI hides all columns but those of a saved view. Its format is the one internal that we use.
VIEW_TAG = "mlflow.sharedViewState.main"
PARAMS = ("labeled_ratio", "protocol", "threshold")
METRICS = ("accuracy", "balanced_accuracy", "auc", "stage1_accuracy", "stage2_accuracy")
VIEW = json.dumps(
    {
        "selectedColumns": [
            *(f"params.`{name}`" for name in PARAMS),
            *(f"metrics.`{name}`" for name in METRICS),
            f"tags.`{SWEEP}`",
        ],
        "searchFilter": f"tags.{CURRENT} = 'true'",
    }
)


def scores_page(experiment: str) -> str:
    """Give the address of an experiment's current runs and their scores, within the UI."""
    return f"#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey=main"


def describe_study(experiment: str, headline: str) -> str:
    """Write an experiment's description, in Markdown."""
    link = f"[Current runs and their scores]({scores_page(experiment)})"
    return f"{_text(headline)}, at the last `dvc repro`. {link}" if headline else link


def describe_run(experiment: str, delivery: Delivery, record: Record, holder: str | None) -> str:
    """Write a run's description. `holder` is the run that has a copy of the report, if any."""
    report = f"Report: {_text(delivery.report)}"
    if holder:
        report = f"[{report}](#/experiments/{experiment}/runs/{holder}/artifacts/index.html)"
    lines = [_text(record.description), report, f"[All current runs]({scores_page(experiment)})"]
    return "\n\n".join(filter(None, lines))


def _text(text: str) -> str:
    """Keep users' words from being read as Markdown."""
    return re.sub(r"([\\`*_\[\]<>#|~&])", r"\\\1", text)
