"""Where each column's values lie, said in means of several patients and never in one's values."""

import numpy as np

BLOCK_COLUMNS = 4096
MIN_UNITS = 3  # behind any number that is kept
TAIL = 0.01  # the least share of the rows in each of a column's ends
FAR = 1e6
OTHER_UNIT = 1.5  # well under the smallest usual factor between units, 2.2 for pounds
FEW_VALUES = 5  # a column with no more distinct values is a flag or a grade, and has no unit


def column_bounds(X: np.ndarray, rows: np.ndarray, width: int) -> np.ndarray:
    """Give each column's lowest end, low tail, middle, high tail, highest end and share known.

    Each of the first five is a mean of at least `width` values.
    """
    positions = [0, 2 * TAIL, 0.5, 1 - 2 * TAIL, 1]
    width = max(width, round(TAIL * len(rows)))
    blocks = []
    for start in range(0, X.shape[1], BLOCK_COLUMNS):
        block = X[rows, start : start + BLOCK_COLUMNS]
        known = np.mean(~np.isnan(block), axis=0)
        blocks.append(np.vstack([_means_at(np.sort(block, axis=0), positions, width), known]))
    return np.hstack(blocks)


def usual_levels(X: np.ndarray, classes: list[np.ndarray], width: int) -> np.ndarray:
    """Give each column a floor and a ceiling that three in four of every class stay within.

    New samples may all be of one class, so the lowest and the highest class set these. Only
    values above zero count, since zero is zero in any unit.
    """
    blocks = []
    for start in range(0, X.shape[1], BLOCK_COLUMNS):
        block = X[:, start : start + BLOCK_COLUMNS]
        floors, ceilings, n_values = [], [], []
        for rows in classes:
            ordered = np.sort(np.where(block[rows] > 0, block[rows], np.nan), axis=0)
            lower, middle, upper = _means_at(ordered, [0.25, 0.5, 0.75], width)
            floors.append(np.minimum(lower, middle / OTHER_UNIT))
            ceilings.append(np.maximum(upper, middle * OTHER_UNIT))
            n_values.append(1 + np.count_nonzero(np.diff(ordered, axis=0) > 0, axis=0))
        levels = [np.fmin.reduce(floors), np.fmax.reduce(ceilings)]
        blocks.append(np.where(np.max(n_values, axis=0) > FEW_VALUES, levels, np.nan))
    return np.hstack(blocks)


def stray(values: np.ndarray, bounds: np.ndarray) -> tuple[int, float, float, float]:
    """Give a row's furthest column, its distance in ranges, and its shares of tails and gaps."""
    low, first, middle, last, high, _ = bounds
    with np.errstate(all="ignore"):
        width = np.where(high > low, high - low, np.abs(high) + 1)
        excess = np.fmax(low - values, values - high) / width
        # A unit that is too large squeezes values towards zero, which only logarithms show.
        shrunk = np.log(low / values) / np.log(high / low)
    excess = np.fmax(excess, np.where((low > 0) & (values > 0) & (high > low), shrunk, 0))
    excess[(low >= 0) & (values < -middle)] = FAR  # such as -999 for a gap
    tails = np.count_nonzero((first > values) | (last < values)) / len(values)
    gaps = np.count_nonzero(np.isnan(values)) / len(values)
    return int(excess.argmax()), float(excess.max()), tails, gaps


def _means_at(ordered: np.ndarray, positions: list[float], width: int) -> np.ndarray:
    """Average `width` neighbours at each quantile of sorted columns, whose gaps come last."""
    spare = np.count_nonzero(~np.isnan(ordered), axis=0) - width
    if len(ordered) < width:
        return np.full((len(positions), ordered.shape[1]), np.nan)
    means = []
    for position in positions:
        first = np.round(position * np.maximum(spare, 0)).astype(int)
        window = np.take_along_axis(ordered, first + np.arange(width)[:, None], axis=0)
        # The mean of equal values must be that value, to the last bit.
        means.append(np.clip(window.mean(axis=0), window[0], window[-1]))
    return np.array(means)
