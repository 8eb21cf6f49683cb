"""Read one spectrum from a file of any format."""

from pathlib import Path

import numpy as np

from biorepro.data.folders._listing import BRUKER_FILE, ending
from biorepro.data.spectra.formats._bruker import read_bruker
from biorepro.data.spectra.formats._recording import Recording, UnreadableError
from biorepro.data.spectra.formats._text import read_text
from biorepro.data.spectra.formats._xml import read_xml
from biorepro.features.spectra._align import Spectrum

XML_SUFFIXES = (".mzml", ".mzxml")
SUFFIXES = (".txt", ".csv", ".tsv", ".tab", ".dat", ".asc", ".xy", *XML_SUFFIXES, BRUKER_FILE)
MAX_BYTES = 200_000_000


def read_spectrum(
    path: Path, *, polarity: str = "positive", threads: bool = False
) -> tuple[Spectrum, list[str], dict[str, str]]:
    """Give a file's spectrum in order of m/z, with the `remarks` and `about` of its `Recording`."""
    try:
        recording = _read(path, polarity, threads)
    except OSError as error:
        raise UnreadableError(f"it cannot be opened ({error.strerror})") from error
    scans, remarks = [_in_order(scan) for scan in recording.scans], list(recording.remarks)
    if any(len(new[0]) < len(old[0]) for new, old in zip(scans, recording.scans, strict=True)):
        remarks.append("the intensities of a repeated m/z value are averaged")
    mz, intensity = scans[0]
    if len(scans) > 1:
        remarks.append("the MS1 scans of a file are averaged")
        mz, at = np.unique(np.concatenate([scan[0] for scan in scans]), return_inverse=True)
        intensity = np.bincount(at, np.concatenate([scan[1] for scan in scans])) / len(scans)
    if not intensity.any():
        raise UnreadableError("every intensity is zero")
    return (mz, intensity), remarks, recording.about


def _read(path: Path, polarity: str, threads: bool) -> Recording:
    if path.stat().st_size > MAX_BYTES:
        raise UnreadableError(f"it is over the limit of {MAX_BYTES // 10**6} MB")
    data, kind = path.read_bytes(), ending(path.name)
    if not data or data.isspace():
        raise UnreadableError("it is empty")
    if kind == BRUKER_FILE:
        return read_bruker(data, path)
    if kind in XML_SUFFIXES:
        return read_xml(data, kind, polarity)
    return read_text(data, threads)


def _in_order(scan: Spectrum) -> Spectrum:
    mz, intensity = scan
    if not (np.isfinite(mz).all() and np.isfinite(intensity).all()):
        raise UnreadableError("it holds a missing or infinite value")
    if (mz[1:] > mz[:-1]).all():
        return scan
    mz, at, counts = np.unique(mz, return_inverse=True, return_counts=True)
    return mz, np.bincount(at, intensity) / counts
