"""Checks of the columns: a feature, its gaps or a batch that tells the class."""

import numpy as np
from scipy.special import chdtrc, xlogy

from biorepro._errors import some
from biorepro.data import UNLABELED, Dataset
from biorepro.evaluation.audits._audit import Audit
from biorepro.evaluation.designs._splits import once_per_class
from biorepro.evaluation.metrics._batches import SIGNIFICANCE, Link
from biorepro.evaluation.trials._separation import Separation

MAX_NAMED = 3
MIN_GAP_DIFFERENCE = 0.1  # between two classes' shares: with many patients, trifles are significant
LEAST_SHARE = 1e-12  # keeps a logarithm finite


def audit_features(dataset: Dataset, found: Separation) -> Audit:
    """Look for features that nearly tell a class by themselves."""

    def evidence(j: int) -> str:
        measured = f" on the {found.n[j]:,} samples that have it" if found.n[j] < n_most else ""
        return f"{found.auc[j]:.2f} for {dataset.classes[found.best_class[j]]}{measured}"

    n_most, order = found.n.max(), np.argsort(-found.strength[:, 0], kind="stable")
    suspects = order[found.giveaway[order]]
    if not len(suspects):
        best = f'the best, "{found.names[order[0]]}", has an AUC of {evidence(order[0])}'
        return Audit("Single features", False, f"No feature gives the label away: {best}.")
    named = some([f'"{found.names[j]}" (AUC {evidence(j)})' for j in suspects[:MAX_NAMED]])
    if len(suspects) > MAX_NAMED:
        named = f"each of {len(suspects):,} features, led by {named}"
    advice = "Check that the classes were collected, stored and measured alike."
    if dataset.kind == "table":
        advice = "Leave out with --drop whatever was measured after, or in view of, the diagnosis."
    return Audit.flag("Single features", f"A class can nearly be read off {named}.", advice)


def audit_gaps(dataset: Dataset, units: np.ndarray) -> list[Audit]:
    """Look for columns whose gaps go with the class, and for a class with more gaps throughout."""
    labeled = dataset.y != UNLABELED
    gaps = np.isnan(dataset.X)[labeled]
    columns = np.flatnonzero(gaps.any(axis=0))
    if not len(columns):
        return []
    y, n_gaps = dataset.y[labeled], gaps.sum(axis=1)
    present = np.unique(y)
    patients = (y == present[:, None]) * once_per_class(y, units[labeled])
    sizes = patients.sum(axis=1, keepdims=True)
    counts = patients @ np.column_stack([gaps[:, columns], n_gaps > np.median(n_gaps)])
    shares, p_values = counts / sizes, _g_test(counts, sizes)
    spread = np.ptp(shares, axis=0)
    linked = (p_values * len(p_values) < SIGNIFICANCE) & (spread >= MIN_GAP_DIFFERENCE)
    if not linked.any():
        text = f"In no column do the gaps clearly go with the class ({len(columns):,} have gaps)."
        return [Audit("Gaps", False, text)]

    def by_class(values: np.ndarray) -> str:
        pairs = zip(values, present, strict=True)
        return some(f"{share:.0%} of {dataset.classes[label]}" for share, label in pairs)

    features = dataset.layout.features
    worst = [j for j in np.argsort(p_values[:-1], kind="stable") if linked[j]]
    if worst:
        named = some([f'"{features[columns[j]]}" ({by_class(shares[:, j])})' for j in worst])
        found = f"Gaps go with the class in {named}."
        advice = "Leave those columns out with --drop before you quote another method."
    else:
        overall = by_class(patients @ gaps.mean(axis=1) / sizes[:, 0])
        found = f"Some classes lack more of their values ({overall})."
        advice = "Quote one of those two."
    return [Audit.flag("Gaps", f"{found} Only auto and panel take no hint from a gap.", advice)]


def audit_batch(link: Link, classes: list[str]) -> Audit:
    """Say whether a batch column goes with the class, and where it does so most."""
    name, table = f'"{link.column}"', link.table
    if not link.linked:
        text = f"{name} shows no clear link to the class among {table.sum():,} patients."
        return Audit("Batch", False, text)
    shares = table / np.maximum(table.sum(axis=0), 1)
    rest = (table.sum(axis=1, keepdims=True) - table) / (table.sum() - table.sum(axis=0))
    level, label = np.unravel_index((shares - rest).argmax(), table.shape)
    evidence = (
        f'"{link.levels[level]}" holds {shares[level, label]:.0%} of {classes[label]} and '
        f"{rest[level, label]:.0%} of the other patients"
    )
    if link.coincides:
        text = (
            f"The class cannot be told from {name}: {evidence}, and the classes hardly ever share "
            "a batch."
        )
        return Audit.flag("Batch", text, "Measure some samples of each class in the same batches.")
    text = (
        f"{name} goes with the class: {evidence}. Differences between batches can pass for the "
        "disease."
    )
    return Audit.flag("Batch", text, "Quote the score within batches.")


def _g_test(counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Give, for each column of counts, the p-value that all classes have the same share."""
    overall = counts.sum(axis=0) / sizes.sum()

    def likelihood(share: np.ndarray) -> np.ndarray:
        share = np.clip(share, LEAST_SHARE, 1 - LEAST_SHARE)
        return np.sum(xlogy(counts, share) + xlogy(sizes - counts, 1 - share), axis=0)

    statistic = 2 * (likelihood(counts / sizes) - likelihood(overall))
    return chdtrc(max(len(sizes) - 1, 1), np.maximum(statistic, 0))
