"""Choose and draw the figures that a study's results allow."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

from biorepro.report.charts import _data_figures as data
from biorepro.report.charts import _model_figures as models
from biorepro.report.charts import _score_figures as scores
from biorepro.report.charts._headings import Drawn
from biorepro.report.charts._spectra import spectra_figures
from biorepro.report.text._overview import Overview

MAX_PER_SECTION = 12
MAX_NAME_LENGTH = 60
# Each gives its most telling figure first.
SECTIONS: dict[str, Callable[[Overview], Drawn]] = {
    "accuracy": scores.accuracies,
    "confusion": models.confusions,
    "subgroups": models.subgroups,
    "repeats": scores.repeats,
    "threshold": scores.thresholds,
    "ratio": scores.ratios,
    "boxes": scores.boxes,
    "roc": models.roc_curves,
    "calibration": models.calibrations,
    "decision": models.decision_curve,
    "panel": models.panel_curve,
    "markers_chosen": data.panel_markers,
    "importance": models.importances,
    "spectra": spectra_figures,
    "marker": data.markers,
    "selected": data.selections,
}


@dataclass(frozen=True)
class Figure:
    """A stand-alone SVG document, with a name that is safe for a file."""

    name: str
    svg: str


def draw_figures(view: Overview) -> dict[str, list[Figure]]:
    """Give the figures of each section of the page. A section that does not apply has none."""
    figures: dict[str, list[Figure]] = {section: [] for section in SECTIONS}
    used: Counter[str] = Counter()
    for section, draw in SECTIONS.items():
        for detail, svg in islice(draw(view), MAX_PER_SECTION):
            words = re.findall("[a-z0-9]+", f"{section} {detail}".lower())
            name = "_".join(words)[:MAX_NAME_LENGTH]
            used[name] += 1
            if used[name] > 1:
                name += f"-{used[name]}"
            figures[section].append(Figure(name, svg))
    return figures
