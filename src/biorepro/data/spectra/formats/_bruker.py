"""Read the raw files of Bruker's flex instruments: `fid`, with its `acqu` or `acqus`."""

import re
from pathlib import Path

import numpy as np

from biorepro.data.folders._listing import BRUKER_PARAMETERS
from biorepro.data.spectra.formats._recording import Recording, UnreadableError

MAX_PARAMETER_BYTES = 1_000_000
BYTES_PER_POINT = 4
_PARAMETER = re.compile(r"^##\$(\w+)=[ \t]*(<[^>]*>|.*)", re.MULTILINE)
_HPC_TERMS = re.compile(r"VectorDouble\s+\d+\s(.*?)\sc2\s", re.DOTALL)


def parameter_file(fid: Path) -> Path | None:
    """Find the file that holds a spectrum's calibration."""
    return next(filter(Path.is_file, map(fid.with_name, BRUKER_PARAMETERS)), None)


def read_bruker(data: bytes, fid: Path) -> Recording:
    """Turn the counts in a `fid` into a spectrum, with the calibration that lies beside it."""
    said = _read_parameters(fid)
    n_points = _number(said, "TD")
    if len(data) != BYTES_PER_POINT * n_points:
        raise UnreadableError(
            f"it is cut off or damaged: it holds {len(data) // BYTES_PER_POINT:,} points, "
            f"and its acqu file says {n_points:,.0f}"
        )
    intensity = np.frombuffer(data, ">i4" if _number(said, "BYTORDA") else "<i4").astype(float)
    mz = _time_to_mz(said, len(intensity))

    remarks = []
    if said.get("HPClUse") == "yes":
        try:
            mz = mz - _high_precision_error(said, mz)
        except ValueError, UnreadableError:
            remarks.append("its high-precision calibration is unreadable, and is not applied")
    if "CTOF2CalibrationConstants" in said.get("NTBCal", ""):
        remarks.append("its calibration has further terms, and only the quadratic one is applied")
    about = {
        "run date": said.get("AQ_DATE", "").partition("T")[0],
        "instrument": said.get("InstrID") or said.get("INSTRUM", ""),
    }
    return Recording([(mz, intensity)], remarks, about)


def _read_parameters(fid: Path) -> dict[str, str]:
    path = parameter_file(fid)
    if path is None:
        raise UnreadableError("no acqu or acqus file lies beside it, so it has no m/z values")
    with path.open(encoding="latin-1") as stream:
        text = stream.read(MAX_PARAMETER_BYTES)
    return {key: value.strip("<> \t") for key, value in _PARAMETER.findall(text)}


def _number(said: dict[str, str], key: str) -> float:
    try:
        return float(said.get(key, "").replace(",", "."))
    except ValueError:
        raise UnreadableError(f"its acqu file gives no number for {key}") from None


def _time_to_mz(said: dict[str, str], n_points: int) -> np.ndarray:
    """Solve time = ML2 + sqrt(1e12 / ML1) x + ML3 x^2 for x, the square root of m/z."""
    delay, step, ml1, ml2, ml3 = (_number(said, k) for k in ("DELAY", "DW", "ML1", "ML2", "ML3"))
    with np.errstate(all="ignore"):
        flight = delay + step * np.arange(n_points) - ml2
        slope = np.sqrt(np.divide(1e12, ml1))
        root = 2 * flight / (slope + np.sqrt(slope**2 + 4 * ml3 * flight))  # holds for ML3 = 0 too
        mz = root * np.abs(root)
    if not (np.isfinite(mz).all() and (mz[1:] > mz[:-1]).all()):
        raise UnreadableError("the calibration in its acqu file gives no rising m/z values")
    return mz


def _high_precision_error(said: dict[str, str], mz: np.ndarray) -> np.ndarray:
    """Give the polynomial that a high-precision calibration takes off m/z, within its range."""
    found = _HPC_TERMS.search(said.get("HPCStr", ""))
    terms = [float(term) for term in found[1].split()] if found else []
    if not terms:
        raise ValueError("no terms")
    inside = (mz >= _number(said, "HPClBLo")) & (mz <= _number(said, "HPClBHi"))
    return np.where(inside, np.polynomial.polynomial.polyval(mz, terms), 0)
