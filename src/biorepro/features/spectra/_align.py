"""Put spectra on one m/z axis. They are taken one at a time, so any iterable will do."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

Spectrum = tuple[np.ndarray, np.ndarray]  # strictly increasing m/z values, and their intensities

MAX_BINS = 1_000_000
MOST_CHOSEN_BINS = 10_000
PEAK_LIST_BINS = 2_000


def align_spectra(spectra: Iterable[Spectrum]) -> tuple[np.ndarray, np.ndarray]:
    """Keep the m/z values that every spectrum has.

    This is the preprocessing of Arieshanti, Purwananto and Tjandrasa (2013), without their
    matrix over the union of all m/z values.

    Parameters
    ----------
    spectra : iterable of (mz, intensity)
        Two arrays of equal length each, with `mz` strictly increasing.

    Returns
    -------
    axis : array of shape (n_features,)
    X : array of shape (n_spectra, n_features)

    Examples
    --------
    >>> axis, X = align_spectra([([1, 2, 3], [5, 6, 7]), ([2, 3, 4], [8, 9, 1])])
    >>> axis.tolist(), X.tolist()
    ([2.0, 3.0], [[6.0, 7.0], [8.0, 9.0]])
    """
    axis = np.empty(0)
    rows: list[tuple[np.ndarray, np.ndarray]] = []  # which of the axis so far it has; the values
    for mz, intensity in map(_checked, spectra):
        if not rows:
            axis = mz
        # Unlike `searchsorted`, `interp` goes on from its last match, and so runs in linear time.
        at = np.interp(axis, mz, np.arange(len(mz), dtype=np.float64)).astype(np.intp)
        has = mz[at] == axis
        axis = axis[has]
        rows.append((has, intensity[at[has]]))

    X = np.empty((len(rows), len(axis)))
    survivors = np.arange(len(axis))
    while rows:
        has, values = rows.pop()
        X[len(rows)] = values[survivors]
        survivors = np.flatnonzero(has)[survivors]
    return axis, X


def bin_spectra(
    spectra: Iterable[Spectrum],
    *,
    width: float,
    peak_lists: bool = False,
    axis: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Put spectra into bins, and scale each by its total ion current to a mean of 1.

    A point is shared between the two nearest bin centres, so a small shift in calibration makes
    a small change.

    Parameters
    ----------
    spectra : iterable of (mz, intensity)
        Two arrays of equal length each, with `mz` strictly increasing.
    width : float
        The distance between bin centres, in m/z.
    peak_lists : bool
        Lists of peaks are summed, over the range that any of them covers. Profile spectra are
        averaged, over the range that all cover, so that neither the spacing nor the range of an
        acquisition can give a class away.
    axis : array of shape (n_features,), optional
        The centres that an earlier call with this width returned, to bin new spectra alike.

    Returns
    -------
    axis : array of shape (n_features,)
    X : array of shape (n_spectra, n_features)

    Examples
    --------
    >>> peaks = [([10, 12], [1, 2]), ([10.5, 12], [40, 20])]
    >>> axis, X = bin_spectra(peaks, width=1, peak_lists=True)
    >>> axis.tolist(), X.tolist()
    ([10.0, 11.0, 12.0], [[1.0, 0.0, 2.0], [1.0, 1.0, 1.0]])
    """
    if not 0 < width < math.inf:
        raise ValueError(f"The bin width must be above 0, and is {width}.")
    starts, rows = [], []
    for mz, intensity in map(_checked, spectra):
        _check_bins((mz[-1] - mz[0]) / width, width)
        start = math.floor(mz[0] / width)
        position = mz / width - start
        row = _share_out(position, intensity)
        if not peak_lists:
            weights = _share_out(position, np.ones(len(mz)))
            between = np.interp(np.arange(len(row)), position, intensity)
            row = np.divide(row, weights, out=between, where=weights > 0)
        rows.append(row)
        starts.append(start)

    stops = [start + len(row) for start, row in zip(starts, rows, strict=True)]
    if axis is not None:
        low = round(axis[0] / width)
        high = low + len(axis)
    elif peak_lists or not rows:
        low, high = min(starts, default=0), max(stops, default=0)
    else:
        low, high = max(starts) + 1, min(stops) - 1  # the outer centres may lie beyond the points
    _check_bins(high - low, width)
    X = np.zeros((len(rows), max(high - low, 0)))
    for out, start, stop, row in zip(X, starts, stops, rows, strict=True):
        first, last = max(start, low), min(stop, high)
        if first < last and (kept := row[first - start : last - start]).any():
            out[first - low : last - low] = kept * (len(out) / np.abs(kept).sum())
    return np.round(np.arange(low, high) * float(width), 10), X


def _share_out(position: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Add each value to the whole numbers on either side of its position, more to the nearer."""
    left, size = position.astype(np.intp), math.ceil(position[-1]) + 1
    share = values * (position - left)
    return np.bincount(left, values - share, size) + np.bincount(left + 1, share, size)[:size]


def sample_spectrum(spectrum: Spectrum, axis: np.ndarray) -> np.ndarray:
    """Give a spectrum's intensity at each m/z value of an axis, or NaN where it has none.

    >>> sample_spectrum(([1.0, np.float32(2.1)], [5, 6]), np.array([1.5, 2.1])).tolist()
    [nan, 6.0]
    """
    mz, intensity = _checked(spectrum)
    nearest = np.searchsorted((mz[1:] + mz[:-1]) / 2, axis)
    # An mzML file may hold the same m/z value in 32 bits.
    return np.where(np.isclose(mz[nearest], axis, rtol=1e-7, atol=0), intensity[nearest], np.nan)


def _is_profile(spectrum: Spectrum) -> bool:
    """Tell a sampled curve, whose points are evenly spaced or follow on, from a list of peaks."""
    step = slice(max(len(spectrum[0]) // 2 - 2000, 0), len(spectrum[0]) // 2 + 2000)
    gaps, heights = np.diff(spectrum[0][step]), spectrum[1][step]
    if len(gaps) < 20:
        return False
    even = np.median(np.abs(np.diff(gaps)) / gaps[1:]) < 0.2
    return bool(even or np.diff(heights).var() < heights.var())


def choose_bins(spectra: Sequence[Spectrum]) -> tuple[float, bool]:
    """Choose `width` and `peak_lists` for `bin_spectra` from a few spectra."""
    profiles = [spectrum[0] for spectrum in spectra if _is_profile(spectrum)]
    span = np.median([mz[-1] - mz[0] for mz, _ in spectra] or 0)
    if peak_lists := 2 * len(profiles) <= len(spectra):
        width = span / PEAK_LIST_BINS
    else:
        gap = np.median([np.quantile(np.diff(mz), 0.95) for mz in profiles])
        width = max(2 * gap, span / MOST_CHOSEN_BINS)
    return float(f"{width:.2g}") or 1.0, peak_lists


def _checked(spectrum: Spectrum) -> Spectrum:
    mz, intensity = (np.asarray(values, dtype=np.float64) for values in spectrum)
    if mz.ndim != 1 or mz.shape != intensity.shape or not (len(mz) and (mz[1:] > mz[:-1]).all()):
        raise ValueError("A spectrum needs strictly increasing m/z values, each with an intensity.")
    return mz, intensity


def _check_bins(n_bins: float, width: float) -> None:
    if n_bins > MAX_BINS:
        raise ValueError(f"A bin width of {width:g} gives over {MAX_BINS:,} bins. Widen it.")
