import zipfile

import numpy as np
import pytest

from biorepro.data import SpectraSource
from biorepro.data.folders._listing import list_files
from biorepro.data.spectra.formats._files import read_spectrum
from biorepro.data.spectra.formats._recording import UnreadableError

COUNTS = [5, 70_000, 3]
# With these, the square root of m/z is a tenth of the time after ML2: 30, 31 and 32.
SAID = {"TD": 3, "BYTORDA": 0, "DELAY": 350, "DW": 10, "ML1": 1e10, "ML2": 50, "ML3": 0}
HPC = {"HPClUse": "yes", "HPClBLo": 950, "HPClBHi": 1000}


def write_fid(folder, name="acqu", order="<", **changes):
    (folder / "pdata").mkdir(parents=True)
    (folder / "pdata" / "peaks.txt").write_text("1 2\n")
    (folder / "fid").write_bytes(np.array(COUNTS, f"{order}i4").tobytes())
    said = SAID | {"AQ_DATE": "<2024-02-02T11:55:09>", "INSTRUM": "<FLEX>"} | changes
    (folder / name).write_text("".join(f"##${key}= {value} \r\n" for key, value in said.items()))
    return folder / "fid"


@pytest.mark.parametrize("form", [{}, {"name": "acqus"}, {"order": ">", "BYTORDA": 1}])
def test_flight_times_become_mz(tmp_path, form):
    spectrum, remarks, about = read_spectrum(write_fid(tmp_path, **form))
    np.testing.assert_allclose(spectrum, [[900, 961, 1024], COUNTS])
    assert (remarks, about) == ([], {"run date": "2024-02-02", "instrument": "FLEX"})


def test_the_quadratic_term_is_solved_for(tmp_path):
    root = np.sqrt(read_spectrum(write_fid(tmp_path, ML3=-0.02))[0][0])
    np.testing.assert_allclose(50 + 10 * root - 0.02 * root**2, [350, 360, 370])


def test_a_high_precision_calibration_is_applied_within_its_range_or_flagged(tmp_path):
    terms = "< Order 1 vCoeff V1.0VectorDouble 2 0.039 1e-003  c2 0 c0 0 >"
    (mz, _), remarks, _ = read_spectrum(write_fid(tmp_path / "a", HPCStr=terms, **HPC))
    np.testing.assert_allclose(mz, [900, 960, 1024])
    assert remarks == []
    assert "is not applied" in read_spectrum(write_fid(tmp_path / "b", HPCStr="<>", **HPC))[1][0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "other"}, "no acqu or acqus"),
        ({"TD": 4}, "it holds 3 points, and its acqu file says 4"),
        ({"DW": "<>"}, "no number for DW"),
        ({"ML1": 0}, "no rising m/z"),
    ],
)
def test_a_bad_spectrum_says_why(tmp_path, changes, message):
    with pytest.raises(UnreadableError, match=message):
        read_spectrum(write_fid(tmp_path, **changes))


def test_a_folder_is_one_spectrum_that_depends_on_its_calibration(tmp_path):
    fid = write_fid(tmp_path / "ill/Ann/0_A1/1/1SLin")
    assert list_files(tmp_path) == ["ill/Ann/0_A1/1/1SLin/fid"]
    assert SpectraSource.accepts(tmp_path)
    assert SpectraSource(path=".").files(tmp_path) == [fid.with_name("acqu"), fid]


def test_real_files_agree_with_the_vendors_exports(mirror, tmp_path):
    with zipfile.ZipFile(mirror / "spectra" / "formats.zip") as archive:
        archive.extractall(tmp_path)
    for raw, export in [("**/0_A1/1/*/fid", "**/*0_A1.mzXML"), ("**/1SRef/fid", "**/hpc.mzXML")]:
        (mz, intensity), remarks, _ = read_spectrum(next(tmp_path.glob(raw)))
        exported = read_spectrum(next(tmp_path.glob(export)))[0]
        kept = intensity > 0 if len(exported[0]) < len(mz) else slice(None)  # zeros are left out
        # The export fades a high-precision calibration out just beyond its range.
        assert np.isclose(mz[kept], exported[0], rtol=2e-7, atol=0).mean() > 0.999
        np.testing.assert_array_equal(intensity[kept], exported[1])
        assert remarks == []
