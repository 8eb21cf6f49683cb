import numpy as np
import pytest

from biorepro import InputError
from biorepro.data import Hints, MatrixSource, SpectraSource, download
from biorepro.data.spectra import _source as _spectra


def write(path, mz, intensity):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{x:.3f}\t{y:g}\n" for x, y in zip(mz, intensity, strict=True)))
    return path


def write_curve(path, shift=0.0, peak=1200, scale=1, stop=2000):
    mz = np.arange(1000, stop) + shift
    return write(path, mz, scale * (5 + 100 * np.exp(-(((mz - peak) / 20) ** 2))))


def said(data):
    return "\n".join(map(str, data.notes))


@pytest.fixture
def shifted(tmp_path):
    for i in range(4):
        path = tmp_path / "data" / "ab"[i // 2] / f"{i}.txt"
        write_curve(path, shift=i / 7, peak=(1200, 1700)[i // 2], scale=1 + i)
    return tmp_path / "data"


@pytest.fixture
def aligned(tmp_path):
    for label in "ab":
        write(tmp_path / "data" / label / "1.txt", range(1, 21), range(1, 21))
    source = SpectraSource.infer(tmp_path / "data", Hints(), tmp_path)
    return source, source.read(tmp_path).layout


def test_the_high_resolution_format_keeps_the_values_that_all_have(tmp_path):
    rng = np.random.default_rng(0)
    mz = np.linspace(700**0.5, 12_000**0.5, 120_000) ** 2
    counts = rng.poisson(2, (3, len(mz)))
    for name, row in zip(["Cancer/1", "Cancer/2", "Normal/3"], counts, strict=True):
        assert write(tmp_path / f"{name}.txt", mz[row > 0], row[row > 0]).stat().st_size > 10**6
    data = SpectraSource(path=".").read(tmp_path)
    shared = counts.all(axis=0)
    np.testing.assert_array_equal(data.X, counts[:, shared])
    np.testing.assert_allclose(data.layout.axis, mz[shared], atol=0.00051, rtol=0)
    assert f"all but {shared.sum():,} m/z values" in str(data.notes[0])


def test_spectra_that_share_no_mz_are_binned_and_scaled(shifted, tmp_path):
    source = SpectraSource.infer(shifted, Hints(), tmp_path)
    assert (source.align, source.bin_width) == ("bin", 2)
    data = source.read(tmp_path)
    assert [data.layout.axis[j] for j in data.X.argmax(axis=1)] == [1200, 1200, 1700, 1700]
    np.testing.assert_allclose(data.X[0], data.X[1], rtol=0.01)
    assert "scaled by total ion current" in str(data.notes[0])
    np.testing.assert_array_equal(SpectraSource(path="data", align="bin").read(tmp_path).X, data.X)

    new = source.read_new(shifted, data.layout)
    np.testing.assert_allclose(new.X, data.X)
    assert (new.notes, new.doubts) == ([], {})
    short = source.read_new(write_curve(tmp_path / "short.txt", stop=1500), data.layout)
    assert "it lacks 249 of the study's 499" in short.doubts[0]
    with pytest.raises(InputError, match="no signal at any of the study's m/z values"):
        source.read_new(write(tmp_path / "far.txt", [1, 2], [1, 1]), data.layout)


def test_peak_lists_keep_every_peak(tmp_path):
    write(tmp_path / "a/1.txt", [1000.2, 1500.1], [1, 3])
    write(tmp_path / "b/2.txt", [1500.3, 3000.4], [10, 10])
    source = SpectraSource.infer(tmp_path, Hints(), tmp_path)
    assert (source.align, source.peak_lists) == ("bin", True)
    data = source.read(tmp_path)
    thirds = np.searchsorted(data.layout.axis, [0, 1200, 2000])
    shares = np.add.reduceat(data.X, thirds, axis=1) / data.X.shape[1]
    np.testing.assert_allclose(shares, [[0.25, 0.75, 0], [0, 0.5, 0.5]])
    assert source.read_new(tmp_path, data.layout).doubts == {}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "share no m/z value"),
        ({"align": "bins"}, 'Did you mean "bin"'),
        ({"polarity": "minus"}, 'polarity cannot be "minus"'),
        ({"mz_min": 5, "mz_max": 4}, "mz_min must be below mz_max"),
        ({"mz_min": 5000}, "no signal between mz_min and mz_max"),
        ({"baseline_iterations": 0}, "baseline_iterations must be from 1"),
        ({"align": "peaks", "peak_lists": True}, "holds lists of peaks"),
        ({"align": "bin", "bin_width": 0}, "must be above 0"),
        ({"align": "bin", "bin_width": 1e-9}, "over 1,000,000 bins"),
        ({"align": "bin", "bin_width": 900}, "too little of that is common"),
    ],
)
def test_a_wrong_alignment_says_why(shifted, keys, message):
    with pytest.raises(InputError, match=message):
        SpectraSource(path=".", **keys).read(shifted)


@pytest.mark.parametrize("keys", [{}, {"align": "bin"}, {"align": "peaks"}])
def test_a_spectrum_that_is_cut_short_is_named_and_does_not_cut_the_others(tmp_path, keys):
    for i in range(6):
        write_curve(tmp_path / "ab"[i % 2] / f"{i}.txt")
    whole = SpectraSource(path=".", **keys).read(tmp_path)
    write_curve(tmp_path / "a/short.txt", stop=1900)
    data = SpectraSource(path=".", **keys).read(tmp_path)
    assert (data.names, data.layout) == (whole.names, whole.layout)
    assert "(a/short.txt): it is cut off: it spans m/z 1,000 to 1,899" in said(data)
    assert "a/short.txt" in SpectraSource(path=".", mz_max=1890, **keys).read(tmp_path).names


def test_a_range_that_many_spectra_have_is_no_fault(tmp_path):
    for i in range(6):
        write_curve(tmp_path / "ab"[i % 2] / f"{i}.txt", stop=(2000, 1700)[i % 2])
    data = SpectraSource(path=".", align="bin").read(tmp_path)
    assert len(data.X) == 6
    assert "all outside m/z 1,000 to 1,699 in 3 of the spectra" in said(data)


def test_cut_spectra_among_the_first_to_be_read_do_not_set_the_range(tmp_path):
    for i in range(18):
        write_curve(tmp_path / "ab"[i // 9] / f"{i:02}.txt", stop=1500 if i in (0, 2, 4) else 2000)
    data = SpectraSource(path=".").read(tmp_path)
    assert data.X.shape == (15, 1000)


def test_an_intersected_study_interpolates_spectra_on_another_axis(aligned, tmp_path):
    source, layout = aligned
    mz = np.arange(1, 21) * 1.002
    new = source.read_new(write(tmp_path / "drifted.txt", mz, 2 * mz), layout)
    np.testing.assert_allclose(new.X[0], 2 * np.arange(1, 21), rtol=0.003)
    assert (new.notes, new.doubts) == ([], {})


def test_axes_that_many_spectra_share_are_batches_and_single_ones_are_not(tmp_path):
    for i in range(10):
        write_curve(tmp_path / "two" / "ab"[i % 2] / f"{i}.txt", shift=i % 2 / 4)
        write_curve(tmp_path / "ten" / "ab"[i % 2] / f"{i}.txt", shift=i / 20)
    two, ten = (SpectraSource(path=path, align="bin").read(tmp_path) for path in ("two", "ten"))
    assert len(set(two.batches["m/z axis"])) == 2
    assert ten.batches == {}


def test_too_large_a_matrix_is_refused(shifted, monkeypatch):
    monkeypatch.setattr(_spectra, "MAX_VALUES", 1000)
    with pytest.raises(InputError, match="4 spectra of 499 m/z values are over the limit"):
        SpectraSource(path=".", align="bin").read(shifted)
    assert SpectraSource(path=".", align="bin", bin_width=10).read(shifted).X.size < 1000


def test_an_mz_that_a_new_spectrum_lacks_is_zero_and_counted(aligned, tmp_path):
    source, layout = aligned
    write(tmp_path / "new/few.txt", [*range(2, 30), 5], [3] * 29)
    write(tmp_path / "new/many.txt", range(11, 21), [4] * 10)
    new = source.read_new(tmp_path / "new", layout)
    assert new.X.tolist() == [[0] + [3] * 19, [0] * 10 + [4] * 10]
    assert new.doubts == {1: "it lacks 10 of the study's 20 m/z values"}
    assert "(few.txt): the intensities of a repeated m/z" in str(new.notes[0])
    assert "11 missing m/z values (few.txt: 1, many.txt: 10)" in str(new.notes[1])


@pytest.mark.slow
def test_ovarian_lowres_is_read_whole(mirror, tmp_path):
    download("ovarian_lowres", tmp_path / "raw")
    data = SpectraSource(path="raw").read(tmp_path)
    assert data.X.shape == (253, 15_154)
    assert data.class_counts == {"Control": 91, "Ovarian Cancer": 162}
    assert (data.layout.axis[0], data.X[0, 0]) == (-7.8602611e-5, 4.1689291)


def test_ovarian_is_read_whole(mirror):
    source = MatrixSource(path="ovariancancer_obs.csv", labels="ovariancancer_grp.csv")
    data = source.read(mirror / "ovarian")
    assert (data.X.shape, data.X[0, 0]) == ((216, 4000), 0.063915)
    assert data.class_counts == {"Cancer": 121, "Normal": 95}
