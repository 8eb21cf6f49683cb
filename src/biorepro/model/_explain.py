"""Why a sample got its class: found by trying other values, so it works for any method."""

import numpy as np

from biorepro._errors import some
lazy from biorepro.model._classifier import Classifier

N_REASONS = 3
MAX_BLOCKS = 100  # columns tried at once; of more, neighbours are tried together first
MIN_EFFECT = 0.05  # in log odds
SUREST = 1 - 1e-9


def deciding_gaps(classifier: Classifier, X: np.ndarray, labels: np.ndarray) -> dict[int, str]:
    """Warn of each row whose class would change with a plausible value in one of its gaps."""
    values, layout = classifier.values, classifier.layout
    if values is None:
        return {}
    deciding: dict[int, dict[str, None]] = {}
    for column in values.telling:
        if not len(rows := np.flatnonzero(np.isnan(X[:, column]))):
            continue
        tried = X[rows]
        for value in values.plausible(column, layout):
            tried[:, column] = value
            for row in rows[classifier.answer(tried)[0] != labels[rows]]:
                deciding.setdefault(int(row), {})[layout.features[column]] = None
    return {row: f"its class depends on the missing {some(n)}" for row, n in deciding.items()}


def reasons(classifier: Classifier, sample: np.ndarray, label: int, name: str) -> str:
    """Name the features whose values, against typical ones, moved a sample's class most."""
    candidates = np.flatnonzero(~np.isnan(sample))
    while True:
        blocks = np.array_split(candidates, max(1, min(len(candidates), MAX_BLOCKS)))
        effects = _effects(classifier, sample, label, blocks)
        strongest = np.argsort(-np.abs(effects), kind="stable")[:N_REASONS]
        if len(candidates) <= MAX_BLOCKS:
            break
        candidates = np.concatenate([blocks[i] for i in strongest])

    found, layout = [], classifier.layout
    for i in strongest[np.abs(effects[strongest]) >= MIN_EFFECT]:
        feature, value = layout.features[blocks[i][0]], sample[blocks[i][0]]
        shown = layout.levels[feature][int(value)] if feature in layout.levels else f"{value:.4g}"
        title = f"m/z {feature}" if layout.axis else feature
        found.append(f"{title} = {shown} ({'for' if effects[i] > 0 else 'against'} {name})")
    return "; ".join(found) or "no single feature moved it"


def _effects(
    classifier: Classifier, sample: np.ndarray, label: int, blocks: list[np.ndarray]
) -> np.ndarray:
    """Give the log odds of a class that are lost when each block takes typical values."""
    assert classifier.values is not None
    tried = np.tile(sample, (len(blocks) + 1, 1))
    for row, block in zip(tried[1:], blocks, strict=True):
        row[block] = classifier.values.typical[block]
    p = classifier.answer(tried)[1][:, label].clip(1 - SUREST, SUREST)
    log_odds = np.log(p / (1 - p))
    return log_odds[0] - log_odds[1:]
