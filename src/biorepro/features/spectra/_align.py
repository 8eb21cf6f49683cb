"""Put spectra on one m/z axis. They are taken one at a time, so any iterable will do."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
lazy from scipy.ndimage import median_filter

from biorepro.features.spectra._warp import MAX_DRIFT

# Strictly increasing m/z values, and their intensities.
type Spectrum = tuple[np.ndarray, np.ndarray]

MAX_BINS = 1_000_000
MOST_CHOSEN_BINS = 10_000
PEAK_LIST_BINS = 2_000
SAME_AXIS = 0.9  # the share of an axis's values that a spectrum on that axis has
SAME_MZ = 1e-7  # relative: an mzML file may hold the same m/z value in 32 bits
WIDE_GAP = 0.95  # the quantile of a profile's gaps, of which a bin spans two
SPACING_WINDOW = 101  # points, over which an instrument's spacing hardly changes
JUDGED_POINTS = 2000  # on either side of a spectrum's middle, to tell a profile by
MIN_PROFILE_POINTS = 20
EVEN_SPACING = 0.2  # the most that a profile's gaps usually differ from one to the next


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

    A spectrum that has nearly all of the axis's values lacks the others, as when zero counts
    are left out of its file. Any other is interpolated, over the range that it covers.

    >>> sample_spectrum(([1.0, 3.0], [5, 6]), np.array([2.0, 9.0])).tolist()
    [5.5, nan]
    """
    mz, intensity = _checked(spectrum)
    nearest = np.searchsorted((mz[1:] + mz[:-1]) / 2, axis)
    has = np.isclose(mz[nearest], axis, rtol=SAME_MZ, atol=0)
    if has.sum() >= SAME_AXIS * np.sum((axis >= mz[0]) & (axis <= mz[-1])):
        return np.where(has, intensity[nearest], np.nan)
    low, high = mz[0] - MAX_DRIFT * abs(mz[0]), mz[-1] + MAX_DRIFT * abs(mz[-1])
    return np.where((axis >= low) & (axis <= high), np.interp(axis, mz, intensity), np.nan)


def regular_axis(mz: np.ndarray) -> np.ndarray:
    """Put back the points that a profile's file leaves out, at the spacing of their neighbours.

    >>> regular_axis(np.array([1.0, 2, 3, 6, 7])).tolist()
    [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]
    """
    gaps = np.diff(mz)
    spacing = median_filter(gaps, SPACING_WINDOW, mode="nearest")
    places = np.cumsum([0, *np.maximum(np.rint(gaps / spacing), 1)])
    return np.interp(np.arange(0, places[-1] + 1, math.ceil(places[-1] / MAX_BINS)), places, mz)


def resample(spectrum: Spectrum, axis: np.ndarray) -> np.ndarray:
    """Give a profile's mean intensity around each value of an axis. Its ends go on unchanged.

    At a like spacing this interpolates linearly. From a finer one it loses no point.

    >>> resample((np.arange(5.0), np.array([0.0, 4, 0, 0, 8])), np.array([0.5, 2.5])).tolist()
    [2.0, 0.0]
    """
    mz, intensity = spectrum
    if np.array_equal(mz, axis):
        return intensity
    own, wanted = _edges(mz), _edges(axis)
    own[0], own[-1] = min(own[0], wanted[0]), max(own[-1], wanted[-1])
    areas = np.concatenate([[0], np.cumsum(intensity * np.diff(own))])
    return np.diff(np.interp(wanted, own, areas)) / np.diff(wanted)


def _edges(mz: np.ndarray) -> np.ndarray:
    """Give the borders halfway between points."""
    padded = np.pad(mz, 1, "reflect", reflect_type="odd")
    return (padded[1:] + padded[:-1]) / 2


def are_profiles(spectra: Sequence[Spectrum]) -> bool:
    """Tell whether most of some spectra are sampled curves, and not lists of peaks."""
    return 2 * sum(map(_is_profile, spectra)) > len(spectra)


def _is_profile(spectrum: Spectrum) -> bool:
    """Tell a sampled curve, whose points are evenly spaced or follow on, from a list of peaks."""
    middle = len(spectrum[0]) // 2
    part = slice(max(middle - JUDGED_POINTS, 0), middle + JUDGED_POINTS)
    gaps, heights = np.diff(spectrum[0][part]), spectrum[1][part]
    if len(gaps) < MIN_PROFILE_POINTS:
        return False
    even = np.median(np.abs(np.diff(gaps)) / gaps[1:]) < EVEN_SPACING
    return bool(even or np.diff(heights).var() < heights.var())


def choose_bins(spectra: Sequence[Spectrum]) -> tuple[float, bool]:
    """Choose `width` and `peak_lists` for `bin_spectra` from a few spectra."""
    span = np.median([mz[-1] - mz[0] for mz, _ in spectra] or 0)
    peak_lists = not are_profiles(spectra)
    if peak_lists:
        width = span / PEAK_LIST_BINS
    else:
        gaps = [np.quantile(np.diff(mz), WIDE_GAP) for mz, _ in filter(_is_profile, spectra)]
        width = max(2 * np.median(gaps), span / MOST_CHOSEN_BINS)
    return float(f"{width:.2g}") or 1.0, peak_lists


def _checked(spectrum: Spectrum) -> Spectrum:
    mz, intensity = (np.asarray(values, dtype=np.float64) for values in spectrum)
    if mz.ndim != 1 or mz.shape != intensity.shape or not (len(mz) and (mz[1:] > mz[:-1]).all()):
        raise ValueError("A spectrum needs strictly increasing m/z values, each with an intensity.")
    return mz, intensity


def _check_bins(n_bins: float, width: float) -> None:
    if n_bins > MAX_BINS:
        raise ValueError(f"A bin width of {width:g} gives over {MAX_BINS:,} bins. Widen it.")
