import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biorepro.features import align_spectra, bin_spectra
from biorepro.features.spectra._align import choose_bins

POINTS = st.dictionaries(st.integers(1, 8).map(lambda n: n * 1.1), st.floats(1, 99), min_size=1)
SPECTRA = st.lists(POINTS.map(lambda d: np.array(sorted(d.items())).T), min_size=1, max_size=5)


def curve(mz):
    return mz, 5 + 100 * np.exp(-(((mz - 1500) / 30) ** 2))


@given(SPECTRA)
def test_aligning_is_an_inner_join(spectra):
    joined = pd.concat([pd.Series(y, mz) for mz, y in spectra], axis=1, join="inner").sort_index()
    axis, X = align_spectra(iter(spectra))
    assert axis.tolist() == joined.index.tolist()
    np.testing.assert_array_equal(X, joined.to_numpy().T)


@given(SPECTRA)
def test_a_spectrums_bins_depend_on_neither_its_scale_nor_the_others(spectra):
    axis, X = bin_spectra(spectra, width=0.7, peak_lists=True)
    np.testing.assert_allclose(X.mean(axis=1), 1)
    mz, intensity = spectra[-1]
    again, row = bin_spectra([(mz, 1000 * intensity)], width=0.7, peak_lists=True, axis=axis)
    np.testing.assert_array_equal(again, axis)
    np.testing.assert_allclose(row[0], X[-1], atol=1e-9)


@pytest.mark.parametrize(("width", "rtol"), [(0.3, 0.05), (2, 0.02)])
def test_bins_do_not_tell_how_a_curve_was_sampled(width, rtol):
    spectra = [curve(np.linspace(1000, 2000, 900)), curve(np.linspace(900.3, 2300, 1777))]
    axis, X = bin_spectra(spectra, width=width)
    assert 1000 < axis[0] < 1010
    assert 1990 < axis[-1] <= 2000
    np.testing.assert_allclose(X[0], X[1], rtol=rtol)


def test_peak_lists_are_told_from_curves():
    rng = np.random.default_rng(0)
    uneven = np.sort(rng.uniform(1000, 2000, 300))
    peaks = (uneven, rng.lognormal(size=300))
    assert not choose_bins([curve(uneven)])[1]
    assert choose_bins([(np.arange(300.0), peaks[1])]) == (2, False)
    assert choose_bins([peaks]) == (pytest.approx(0.5, abs=0.02), True)


@pytest.mark.parametrize("spectrum", [([2, 1], [1, 1]), ([1, 2], [1]), ([], [])])
def test_a_malformed_spectrum_is_refused(spectrum):
    with pytest.raises(ValueError, match="strictly increasing"):
        align_spectra([spectrum])
