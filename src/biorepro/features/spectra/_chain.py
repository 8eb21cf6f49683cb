"""The standard preprocessing of one profile spectrum, as MALDIquant's users know it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
lazy from scipy import signal

lazy from biorepro.features.spectra._kernels import clip_peaks, local_maxima, weighted_sums

MAD_TO_DEVIATION = 1.4826  # for normal noise
SIGNAL_TO_NOISE = 2.0
SMOOTHING_DEGREE = 3
SMOOTHING_WIDTHS = 0.6  # a half window, in peak widths: a much wider one would flatten the peaks
BASELINE_WIDTHS = 7  # SNIP's reach, likewise: it must span a cluster of peaks
N_MEASURED_PEAKS = 30  # the most prominent of a spectrum give the peak width
CLEAR_OF_NOISE = 10  # deviations: the prominence that noise does not reach
CLEAR_SHARE = 0.02  # of a spectrum's height: lower bumps are not worth measuring
FOURTH_DIFFERENCE = np.array([1, -4, 6, -4, 1]) / 70**0.5  # keeps noise, and little of a peak
MIN_CLEAR_PEAKS = 3  # a curve with fewer cannot be aligned
N_NOISE_POINTS = 2000  # are enough to measure the noise
TREND_REACH = 8  # blocks to either side. The trend is then 4 times as stiff as SNIP's baseline
TREND_ROUNDS = 10
PEDESTAL = 2  # times the mean height above the trend: it keeps the square root off the noise


@dataclass(frozen=True, kw_only=True)
class Windows:
    """The sizes of the preprocessing's windows, in points."""

    smoothing: int  # half of the Savitzky-Golay filter; below 2 it changes nothing
    baseline: int  # SNIP's iterations, and so its widest half window
    peak: int  # a peak is the highest point this far to either side

    @classmethod
    def for_width(cls, width: float) -> Self:
        """Suit peaks that are `width` points wide at half their height.

        >>> Windows.for_width(15)
        Windows(smoothing=9, baseline=105, peak=15)
        """
        return cls(
            smoothing=round(SMOOTHING_WIDTHS * width),
            baseline=round(BASELINE_WIDTHS * width),
            peak=max(round(width), 2),
        )


def peak_width(intensities: Sequence[np.ndarray]) -> float:
    """Measure the usual width of clear peaks at half their height, in points. 0 means no peaks."""
    widths = []
    for intensity in intensities:
        clear = max(CLEAR_OF_NOISE * point_noise(intensity), CLEAR_SHARE * np.ptp(intensity))
        _, peaks = signal.find_peaks(intensity, prominence=clear, width=0)
        top = np.argsort(-peaks["prominences"])[:N_MEASURED_PEAKS]
        if len(top) >= MIN_CLEAR_PEAKS:
            widths += peaks["widths"][top].tolist()
    return float(np.median(widths)) if widths else 0.0


def level_baseline(intensity: np.ndarray, windows: Windows) -> np.ndarray:
    """Replace the slow trend under a spectrum with a flat pedestal, in proportion to its peaks.

    The square root shrinks a peak that stands on a raised baseline, and SNIP cannot undo that.
    After this, a smooth baseline of any height gives nearly the same spectrum.

    >>> peaks, windows = np.tile([0.0, 0, 8, 0], 50), Windows(smoothing=0, baseline=8, peak=2)
    >>> level_baseline(peaks + np.linspace(90, 10, 200), windows)[100:104].round().tolist()
    [4.0, 4.0, 12.0, 4.0]
    """
    starts = np.arange(0, len(intensity), max(windows.baseline // 2, 1))
    sizes = np.diff(starts, append=len(intensity))
    means = np.add.reduceat(intensity, starts) / sizes
    for _ in range(TREND_ROUNDS):
        trend = _savitzky_golay(means, TREND_REACH)
        means = np.minimum(means, trend)
    above = intensity - np.interp(np.arange(len(intensity)), starts + (sizes - 1) / 2, trend)
    return above + PEDESTAL * np.abs(above).mean()


def preprocess_spectrum(mz: np.ndarray, intensity: np.ndarray, windows: Windows) -> np.ndarray:
    """Take the square root, smooth, remove the baseline, and scale to an area of 1.

    Negative intensities count as 0. A spectrum with nothing above its baseline gives zeros.

    Examples
    --------
    >>> windows = Windows(smoothing=0, baseline=2, peak=2)
    >>> preprocess_spectrum(np.arange(5.0), np.array([4, 4, 25, 4, 4]), windows).tolist()
    [0.0, 0.0, 1.0, 0.0, 0.0]
    """
    smoothed = smooth(np.sqrt(np.maximum(intensity, 0.0)), windows.smoothing)
    peaks = smoothed - snip_baseline(smoothed, windows.baseline)
    area = np.trapezoid(peaks, mz)
    return peaks / area if area > 0 else peaks


def smooth(values: np.ndarray, half_window: int) -> np.ndarray:
    """Apply a cubic Savitzky-Golay filter, and set negative results to 0."""
    return np.maximum(_savitzky_golay(values, half_window), 0)


def _savitzky_golay(values: np.ndarray, half_window: int) -> np.ndarray:
    """Filter as `scipy.signal.savgol_filter` does, several times faster."""
    half = min(half_window, (len(values) - 1) // 2)
    if 2 * half <= SMOOTHING_DEGREE:
        return values
    powers, fit = _cubic_fit(half)
    first = powers[:half] @ (fit @ values[: len(powers)])
    last = powers[-half:] @ (fit @ values[-len(powers) :])
    return np.concatenate([first, weighted_sums(np.array(values, dtype=np.float64), fit[0]), last])


@cache
def _cubic_fit(half: int) -> tuple[np.ndarray, np.ndarray]:
    """Give the matrices from a cubic's coefficients to a window's values, and back."""
    powers = np.vander(np.linspace(-1, 1, 2 * half + 1), SMOOTHING_DEGREE + 1, increasing=True)
    return powers, np.linalg.pinv(powers)


def snip_baseline(values: np.ndarray, iterations: int) -> np.ndarray:
    """Estimate the baseline by SNIP, with a decreasing window."""
    return clip_peaks(np.array(values, dtype=np.float64), iterations)


def noise_level(values: np.ndarray) -> float:
    """Give the median absolute deviation, scaled to a standard deviation."""
    return MAD_TO_DEVIATION * median(np.abs(values - median(values)))


def median(values: np.ndarray) -> float:
    """Give the median in half of `numpy.median`'s time, which looks for gaps too."""
    middle = len(values) // 2
    parted = np.partition(values, middle)
    return float(parted[middle] + parted[: (len(values) + 1) // 2].max()) / 2


def thinned(values: np.ndarray) -> np.ndarray:
    """Give enough of a spectrum's points to measure its noise."""
    return values[:: max(len(values) // N_NOISE_POINTS, 1)]


def point_noise(intensity: np.ndarray) -> float:
    """Measure the noise of a raw spectrum from one point to the next, whatever its baseline."""
    if len(intensity) < len(FOURTH_DIFFERENCE):
        return 0.0
    windows = np.lib.stride_tricks.sliding_window_view(intensity, len(FOURTH_DIFFERENCE))
    return noise_level(thinned(windows) @ FOURTH_DIFFERENCE)


def find_peaks(values: np.ndarray, half_window: int, floor: float | None = None) -> np.ndarray:
    """List the positions of the local maxima above `floor`, by default twice the noise.

    >>> find_peaks(np.array([0, 1, 0, 9, 7, 8, 0, 1, 0, 6, 0]), 2).tolist()
    [3, 9]
    """
    if floor is None:
        floor = SIGNAL_TO_NOISE * noise_level(values)
    return local_maxima(np.array(values, dtype=np.float64), half_window, floor)
