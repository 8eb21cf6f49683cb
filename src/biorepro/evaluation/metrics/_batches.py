"""Whether a site, plate or run day goes with the class, and the batches to score within."""

from dataclasses import dataclass

import numpy as np

from biorepro.data import UNLABELED, Dataset

SIGNIFICANCE = 0.01
MIN_SHUFFLES = 1000
MIN_GAIN = 0.05  # in balanced accuracy over chance: with many patients, trifles are significant
MIN_MATCHED = 5  # patients who meet another class in their batch; fewer cannot carry a score
MIN_BATCH_SIZE = 3  # on average: smaller batches are of one class by chance


@dataclass(frozen=True)
class Link:
    """How one batch column goes with the class. Patients are counted, once in each class."""

    column: str
    levels: list[str]
    table: np.ndarray  # of shape (n_levels, n_classes)
    gain: float  # what the batch alone adds to the balanced accuracy of a class against the rest
    linked: bool
    coincides: bool  # too few patients meet another class in their batch


@dataclass(frozen=True)
class Batches:
    """The batches within which classes are compared."""

    columns: list[str]
    of_row: np.ndarray
    linked: bool
    coincides: bool


def find_links(dataset: Dataset, units: np.ndarray) -> list[Link]:
    """Test each batch column against the class."""
    links = []
    for column, values in dataset.batches.items():
        levels, batch = np.unique(values, return_inverse=True)
        table = _count_patients(batch, dataset, units)
        gain, p_value = _test(table)
        apart = np.count_nonzero(table, axis=1).max() == 1
        sizeable = table.sum() >= MIN_BATCH_SIZE * np.count_nonzero(table.sum(axis=1))
        several = np.count_nonzero(table.sum(axis=0)) > 1
        telling = p_value < SIGNIFICANCE and gain >= MIN_GAIN
        linked = several and (telling or (apart and sizeable))
        coincides = linked and _matched(table) < MIN_MATCHED
        links.append(Link(column, levels.tolist(), table, gain, bool(linked), bool(coincides)))
    return links


def choose_batches(dataset: Dataset, units: np.ndarray, links: list[Link]) -> Batches | None:
    """Cross the linked columns, strongest first, as far as that leaves classes side by side.

    If none is linked, give the one that comes nearest.
    """
    if not links:
        return None
    first, *rest = sorted(links, key=lambda k: (k.coincides, k.linked, k.gain), reverse=True)
    columns = [first.column]
    batch = np.unique(dataset.batches[first.column], return_inverse=True)[1]
    for link in rest:
        other = np.unique(dataset.batches[link.column], return_inverse=True)[1]
        crossed = np.unique(batch * len(link.levels) + other, return_inverse=True)[1]
        finer = crossed.max() > batch.max()
        n_matched = _matched(_count_patients(crossed, dataset, units))
        if link.linked and finer and n_matched >= MIN_MATCHED:
            columns, batch = [*columns, link.column], crossed
    return Batches(columns, batch, first.linked, first.coincides)


def _count_patients(batch: np.ndarray, dataset: Dataset, units: np.ndarray) -> np.ndarray:
    """Count each patient once in each class that they have, in the batch of most of its rows."""
    labeled = dataset.y != UNLABELED
    n_batches, n_classes = batch.max() + 1, len(dataset.classes)
    keys = (units * n_classes + dataset.y) * n_batches + batch
    found, first, n_rows = np.unique(keys[labeled], return_index=True, return_counts=True)
    case, where = np.divmod(found[np.lexsort((first, -n_rows))], n_batches)
    case, commonest = np.unique(case, return_index=True)
    table = np.zeros((n_batches, n_classes), dtype=int)
    np.add.at(table, (where[commonest], case % n_classes), 1)
    return table


def _matched(table: np.ndarray) -> int:
    """Count the patients outside the largest class of their batch."""
    return int(table.sum() - table.max(axis=1).sum())


def _test(table: np.ndarray) -> tuple[float, float]:
    """Give the largest gain for any class, and its p-value against patients dealt at random."""
    sizes, rng = table.sum(axis=1), np.random.default_rng(0)
    classes = [counts for counts in table.T if 0 < counts.sum() < sizes.sum()]
    classes = classes[:1] if len(classes) == 2 else classes
    n_shuffles = max(MIN_SHUFFLES, round(2 * len(classes) / SIGNIFICANCE))  # enough to reach it

    def balanced(counts: np.ndarray, n: int) -> np.ndarray:
        return np.maximum(counts / n, (sizes - counts) / (sizes.sum() - n)).sum(axis=-1) / 2

    gains, p_values = [0.0], [1.0]
    for counts in classes:
        n = counts.sum()
        by_chance = balanced(rng.multivariate_hypergeometric(sizes, n, n_shuffles), n).round(9)
        observed = balanced(counts, n).round(9)
        gains.append(float(observed - by_chance.mean()))
        p_values.append(len(classes) * (np.sum(by_chance >= observed) + 1) / (n_shuffles + 1))
    return max(gains), min(p_values)
