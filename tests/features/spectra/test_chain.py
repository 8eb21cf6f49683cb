import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

from biorepro.features.spectra import _chain as chain
from biorepro.features.spectra._align import regular_axis, resample

VALUES = st.lists(st.integers(0, 50), min_size=1, max_size=40).map(lambda v: np.array(v, float))
POINTS = np.arange(4000.0)
WINDOWS = chain.Windows.for_width(10)


def peaks(width, centres=range(200, 4000, 400)):
    return sum(1000 * 0.5 ** ((2 * (POINTS - centre) / width) ** 2) for centre in centres)


def test_smoothing_is_scipys_savitzky_golay_without_negatives():
    values = np.random.default_rng(0).exponential(size=200) ** 4
    expected = np.maximum(signal.savgol_filter(values, 21, 3), 0)
    np.testing.assert_allclose(chain.smooth(values, 10), expected, atol=1e-9)


@given(VALUES, st.integers(1, 25))
def test_the_baseline_is_snip_with_a_decreasing_window(values, iterations):
    expected = values.tolist()
    for k in range(iterations, 0, -1):
        expected = [
            min(v, (expected[i - k] + expected[i + k]) / 2) if k <= i < len(values) - k else v
            for i, v in enumerate(expected)
        ]
    assert chain.snip_baseline(values, iterations).tolist() == expected


@given(VALUES, st.integers(1, 5))
def test_a_peak_is_the_first_highest_point_of_its_window_above_twice_the_noise(values, half):
    noise = 1.4826 * stats.median_abs_deviation(values)
    expected = [
        i
        for i, value in enumerate(values)
        if value > 2 * noise and values[max(i - half, 0) : i + half + 1].argmax() == min(i, half)
    ]
    assert chain.find_peaks(values, half).tolist() == expected


@pytest.mark.parametrize("width", [4, 12, 40])
def test_the_width_of_peaks_is_found_under_noise(width):
    noisy = peaks(width) + np.random.default_rng(0).normal(500, 30, len(POINTS))
    assert chain.peak_width([noisy]) == pytest.approx(width, rel=0.2)


def test_noise_and_a_lone_hump_have_no_peaks_to_speak_of():
    assert chain.peak_width([np.random.default_rng(0).normal(size=3000)]) == 0
    assert chain.peak_width([peaks(30, [900])]) == 0


@pytest.mark.parametrize(
    "baseline",
    [900 * np.exp(-POINTS / 1000), 900 * np.exp(-(((POINTS - 2000) / 900) ** 2)), POINTS / 4],
    ids=["decay", "hump", "ramp"],
)
def test_levelling_keeps_a_baseline_from_shrinking_the_peaks(baseline):
    def heights(intensity):
        return chain.preprocess_spectrum(POINTS, intensity, WINDOWS)[200::400]

    clean, raised = peaks(10), peaks(10) + baseline
    assert not np.allclose(heights(raised), heights(clean), rtol=0.2)
    clean, raised = (chain.level_baseline(values, WINDOWS) for values in (clean, raised))
    np.testing.assert_allclose(heights(raised), heights(clean), rtol=0.02)


@pytest.mark.parametrize("spacing", [0.3, 1.1])
def test_resampling_gives_the_same_curve_from_any_spacing(spacing):
    mz, axis = np.arange(0, 100, spacing), np.arange(5.0, 95)
    np.testing.assert_allclose(resample((mz, np.sin(mz / 9)), axis), np.sin(axis / 9), atol=0.01)


def test_points_that_a_file_leaves_out_are_put_back():
    grid = np.linspace(30, 100, 5000) ** 2
    kept = np.random.default_rng(0).random(len(grid)) < 0.8
    kept[[0, 1, -2, -1]] = True
    np.testing.assert_allclose(regular_axis(grid[kept]), grid, rtol=1e-5)
