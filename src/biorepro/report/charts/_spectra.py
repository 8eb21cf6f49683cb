"""Figures and the table of a spectra study. They hold means, and never one patient's spectrum."""

from typing import Any

import numpy as np

from biorepro.data import Dataset
from biorepro.evaluation import Evaluation, find_units
from biorepro.evaluation.trials._separation import separate
from biorepro.report.charts._axes import Axis
from biorepro.report.charts._charts import COLOURS, Curve, line_chart
from biorepro.report.charts._headings import Drawn, heading, showing
from biorepro.report.tables._cohort import MIN_SUMMARISED
from biorepro.report.text._overview import Overview

PEAK_COLUMNS = ["mz", "share_of_spectra", "auc", "best_class", "higher"]
N_BINS = 450  # across a figure: about one for every two pixels


def peaks_table(evaluation: Evaluation) -> list[dict[str, Any]]:
    """Give a row for each peak: how common it is, how well it separates, and each class's mean."""
    if evaluation.step is None:
        return []
    data = evaluation.measured
    found = separate(data, find_units(evaluation.dataset))
    shares, means = evaluation.step.state["shares"], _class_means(data)
    return [
        {
            "mz": name,
            "share_of_spectra": float(shares[j]),
            "auc": float(found.auc[j]),
            "best_class": data.classes[found.best_class[j]],
            "higher": bool(found.higher[j]),
        }
        | {f"mean_{label}": float(mean[j]) for label, mean in means.items()}
        for j, name in enumerate(data.layout.features)
    ]


def spectra_figures(view: Overview) -> Drawn:
    """Each class's mean spectrum with its telling peaks, and what the preprocessing did."""
    data = view.dataset
    if data.kind != "spectra":
        return
    axis = np.array(data.layout.axis or range(1, data.X.shape[1] + 1))
    x = Axis.around("m/z" if data.layout.axis else "Feature", axis[[0, -1]])
    means = dict(list(_class_means(data).items())[: len(COLOURS)])
    # Preprocessed spectra have an area of 1. Their peaks are given relative to their mean.
    scale, unit = 1.0, "Mean intensity"
    if view.evaluation.step:
        scale, unit = np.ptp(axis), "Relative intensity"

    def draw(title: str, note: str, lines: dict[str, np.ndarray], unit: str, **more: Any) -> str:
        curves = [_thinned(name, axis, values) for name, values in lines.items()]
        y = Axis.around(unit, (point[1] for curve in curves for point in curve.points))
        head = heading(view, title, note)
        return line_chart(head, curves, x, y, markers=False, dense=True, **more)

    if means:
        lines = {name: scale * mean for name, mean in means.items()}
        labels = _telling_peaks(view.evaluation, axis, np.max(list(lines.values()), axis=0))
        title = "Mean spectrum of each class"
        if labels:
            title += ", and the peaks that tell them apart best"
        yield "", draw(title, showing(means, data.classes), lines, unit, labels=labels)
    if data.raw_mean and len(data.X) >= MIN_SUMMARISED:
        note = f"The mean of all {len(data.X):,} spectra"
        before, after = {"": np.array(data.raw_mean)}, {"": scale * data.X.mean(axis=0)}
        yield "before", draw("Before preprocessing", note, before, "Intensity")
        yield "after", draw("After preprocessing", note, after, unit)


def _class_means(data: Dataset) -> dict[str, np.ndarray]:
    """Give each class's mean row, with NaN where it has too few values to be summarised."""
    means = {}
    for label, name in enumerate(data.classes):
        known = (data.y == label)[:, None] & np.isfinite(data.X)
        sizes = known.sum(axis=0)
        if sizes.max() >= MIN_SUMMARISED:
            enough = np.where(sizes >= MIN_SUMMARISED, sizes, np.nan)
            means[name] = data.X.sum(axis=0, where=known) / enough
    return means


def _telling_peaks(
    evaluation: Evaluation, axis: np.ndarray, highest: np.ndarray
) -> list[tuple[float, float, str]]:
    """Place the name of each of the best peaks on the highest of the curves."""
    if evaluation.step is None:
        return []
    peaks = np.array(evaluation.measured.layout.axis)
    named = [(float(peaks[feature.column]), feature.name) for feature in evaluation.features]
    return [(mz, float(np.interp(mz, axis, highest)), name) for mz, name in sorted(named)]


def _thinned(name: str, axis: np.ndarray, values: np.ndarray) -> Curve:
    """Keep the lowest and the highest point in each of some even bins, and so every peak."""
    axis, values = axis[np.isfinite(values)], values[np.isfinite(values)]
    bins = np.array_split(np.arange(len(values)), min(N_BINS, len(values)))
    kept = np.unique([part[pick(values[part])] for part in bins for pick in (np.argmin, np.argmax)])
    return Curve(name, np.column_stack([axis[kept], values[kept]]).tolist())
