"""`align: peaks`, from files to features."""

import csv
import json
import zipfile

import numpy as np
import pytest

from biorepro import InputError
from biorepro.data import Hints, Layout, SpectraSource
from biorepro.data._steps import fit_step, load_step
from biorepro.data.spectra import _profiles
from biorepro.methods import AutoClassifier

MZ = np.linspace(2000**0.5, 6000**0.5, 2000) ** 2
CENTRES = np.sort(np.random.default_rng(1).choice(MZ[50:-50:25], 24, replace=False))
MARKER = 7  # the peak that is three times as high in class "b"


def simulate(seed, centres=CENTRES, marker=1):
    rng = np.random.default_rng(seed)
    heights = 2000 * rng.lognormal(0, 0.1, len(centres))
    heights[MARKER] *= marker
    shapes = np.exp(-0.5 * ((np.sqrt(MZ) - np.sqrt(centres[:, None])) / 0.04) ** 2)
    return rng.poisson(50 + heights @ shapes).astype(float)


def write(path, intensity, mz=MZ):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "".join(map("{:.4f},{:.2f}\n".format, mz.tolist(), intensity.tolist(), strict=True))
    )
    return path


def common_peaks(step):
    return np.array(step.layout.axis)[step.state["shares"] == 1]


def write_cohort(folder):
    for i in range(10):
        write(folder / "ab"[i % 2] / f"{i}.csv", simulate(i, marker=(1, 3)[i % 2]))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    write_cohort(folder := tmp_path_factory.mktemp("spectra"))
    source = SpectraSource.infer(folder, Hints(), folder)
    data = source.read(folder)
    return source, data, fit_step(data.layout, data.X)


def test_profiles_with_peaks_get_a_feature_for_each_peak(study):
    source, data, step = study
    assert source.align == "peaks"
    np.testing.assert_allclose(common_peaks(step), CENTRES, rtol=1e-4)
    features = step.transform(data.X)
    gain = features[data.y == 1].mean(axis=0) - features[data.y == 0].mean(axis=0)
    assert step.layout.axis[gain.argmax()] == pytest.approx(CENTRES[MARKER], rel=1e-4)
    assert "peaks (half window 6 points)" in data.description


@pytest.mark.parametrize(
    ("mz", "baseline", "ppm"),
    [
        (MZ * 1.0005, 0, 500),
        (MZ * 0.992, 0, -8000),
        (MZ + 8, 0, 2200),
        (MZ * 1.002, 3000 * np.exp(-MZ / 3000), 2000),
    ],
    ids=["little", "much", "offset", "baseline"],
)
def test_drift_and_baseline_leave_the_features_as_they_were(study, tmp_path, mz, baseline, ppm):
    source, data, step = study
    write(tmp_path / "clean.csv", simulate(99))
    write(tmp_path / "drifted.csv", simulate(99) + baseline, mz)
    new = source.read_new(tmp_path, data.layout)
    clean, drifted = step.transform(new.X)
    np.testing.assert_allclose(drifted, clean, atol=0.03 * clean.max())
    assert step.peaks.warp(new.X[1]).drift == pytest.approx(ppm, rel=0.1)
    assert new.doubts == step.doubts(new.X) == {}


def test_new_spectra_that_are_foreign_cut_or_flat_are_marked(study, tmp_path):
    source, data, step = study
    write(tmp_path / "0_foreign.csv", simulate(0, np.random.default_rng(5).choice(MZ, 24)))
    write(tmp_path / "1_cut.csv", simulate(0)[:1700], MZ[:1700])
    write(tmp_path / "2_flat.csv", np.ones(len(MZ)))
    new = source.read_new(tmp_path, data.layout)
    assert list(step.doubts(new.X[:2])) == [0]
    assert "it is cut off" in new.doubts[1]
    assert "no signal" in new.unreadable[2]


def test_two_days_with_different_calibrations_give_each_peak_once(tmp_path):
    for i in range(8):
        write(tmp_path / "ab"[i % 2] / f"{i}.csv", simulate(i), MZ * (1, 1.004)[i % 2])
    paths = sorted(tmp_path.glob("*/*"))
    measured = SpectraSource(path=".", align="peaks").measure(paths, list("01234567"), None, 1)
    assert len(common_peaks(fit_step(measured.layout, measured.X))) == len(CENTRES)
    drifts = np.array(measured.quality["drift (ppm)"])
    np.testing.assert_allclose(drifts[4:] - drifts[:4], 4000, rtol=0.03)


def test_a_step_comes_back_from_its_state_and_treats_each_row_alone(study):
    _, data, step = study
    layout = Layout(**json.loads(json.dumps(vars(data.layout))))
    again = load_step(layout, {key: value.tolist() for key, value in step.state.items()})
    assert again.layout == step.layout
    np.testing.assert_array_equal(again.transform(data.X[3:4]), step.transform(data.X)[3:4])
    assert fit_step(Layout(features=["a"]), data.X) is None


def test_outlying_spectra_are_named_and_kept(tmp_path):
    write_cohort(tmp_path)
    write(tmp_path / "a/faint.csv", simulate(0) / 50)
    write(tmp_path / "a/noise.csv", np.random.default_rng(0).poisson(200, len(MZ)))
    data = SpectraSource(path=".", align="peaks").read(tmp_path)
    notes = "\n".join(map(str, data.notes))
    assert len(data.X) == 12
    assert "(a/faint.csv): it has far less ion current" in notes
    assert "(a/noise.csv): its peaks do not match" in notes


def test_windows_and_range_can_be_set(tmp_path):
    write_cohort(tmp_path)
    keys = {"smoothing_half_window": 0, "baseline_iterations": 9, "level_baseline": False}
    layout = SpectraSource(path=".", align="peaks", mz_min=3000, **keys).read(tmp_path).layout
    assert layout.recipe["windows"] == {"smoothing": 0, "baseline": 9, "peak": 6}
    assert 3000 <= layout.axis[0] < 3003


def test_finely_sampled_spectra_are_averaged_down(tmp_path, monkeypatch):
    monkeypatch.setattr(_profiles, "ENOUGH_POINTS", 500)
    monkeypatch.setattr(_profiles, "ENOUGH_WIDTH", 2.5)
    write_cohort(tmp_path)
    data = SpectraSource(path=".", align="peaks").read(tmp_path)
    assert data.X.shape[1] == len(MZ) // 2
    np.testing.assert_allclose(common_peaks(fit_step(data.layout, data.X)), CENTRES, rtol=2e-4)


def test_spectra_of_different_ranges_are_refused(tmp_path):
    for i in range(4):
        write(tmp_path / "ab"[i % 2] / f"{i}.csv", simulate(i), MZ * (1, 4)[i % 2])
    with pytest.raises(InputError, match="too little of their m/z ranges"):
        SpectraSource(path=".", align="peaks").read(tmp_path)


@pytest.mark.slow
def test_run_dates_and_shared_axes_are_batches(mirror, tmp_path):
    path = mirror / "spectra" / "vinchucas_bruker.zip" / "Datos"
    source, data = SpectraSource.discover(path, Hints(), tmp_path)
    assert (source.align, len(data.X), len(set(data.groups))) == ("peaks", 240, 20)
    for batch in ("run date", "m/z axis"):
        assert len(set(zip(data.batches[batch], data.y, strict=True))) == 2
    assert source.files(tmp_path) == [path.parent]


def test_spectra_without_a_common_peak_are_refused(study):
    with pytest.raises(InputError, match="no peak in common"):
        fit_step(study[1].layout, np.zeros((3, len(MZ))))


@pytest.mark.slow
def test_real_isolates_are_told_apart_after_a_drift_and_on_a_baseline(mirror, tmp_path):
    with zipfile.ZipFile(mirror / "spectra" / "isolates_csv.zip") as archive:
        archive.extractall(tmp_path)
    with (mirror / "spectra" / "isolates_cultures.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    source = SpectraSource(path=".", align="peaks")

    def measure(rows, layout=None):
        paths = [tmp_path / f"{row['SpectID']}.csv" for row in rows]
        measured = source.measure(paths, list(map(str, paths)), layout, 1)
        return measured, [r["Isolate"] for i, r in enumerate(rows) if i not in measured.unreadable]

    later = [row for row in rows if row["BioRep"] in "45"]
    for row in later:
        path = tmp_path / f"{row['SpectID']}.csv"
        mz, counts = np.loadtxt(path, delimiter=",", skiprows=1).T
        write(path, counts + 3 * counts.mean() * np.exp((2000 - mz) / 3000), mz * 1.002)
    train, y = measure([row for row in rows if row not in later])
    test, actual = measure(later, train.layout)
    step = fit_step(train.layout, train.X)
    model = AutoClassifier().fit(step.transform(train.X), y)
    assert model.score(step.transform(test.X), actual) >= 0.95
