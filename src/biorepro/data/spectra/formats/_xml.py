"""Read the MS1 scans of an mzML or mzXML file, through Pyteomics."""

import io
import warnings
from collections import defaultdict
from types import SimpleNamespace
from typing import Any

import numpy as np
lazy from pyteomics.mzml import MzML
lazy from pyteomics.mzxml import MzXML

from biorepro.data.spectra.formats._recording import Recording, UnreadableError
from biorepro.features.spectra._align import Spectrum

POLARITIES = ("positive", "negative")
_OPTIONS = {"use_index": False, "huge_tree": True, "read_schema": False}

type Scans = dict[str, list[Spectrum]]  # by polarity, which is "" where the file does not say


def read_xml(data: bytes, suffix: str, polarity: str) -> Recording:
    """Give a file's MS1 scans. Of a file with both polarities, give those of one."""
    name, read = ("mzML", _read_mzml) if suffix == ".mzml" else ("mzXML", _read_mzxml)
    try:
        with warnings.catch_warnings(action="ignore"):
            scans, about = read(io.BytesIO(data))
    except ImportError:
        raise
    except Exception as error:  # a damaged file can fail in the XML, base64, zlib or NumPy
        raise UnreadableError(
            f"it is damaged {name}, or has another compression than zlib ({error})"
        ) from error
    if not scans:
        raise UnreadableError("it has no MS1 scan with any points")
    stated = [sign for sign in POLARITIES if sign in scans]
    if len(stated) > 1:
        remark = f"of positive and negative scans, the {polarity} ones are read (see `polarity`)"
        return Recording(scans[polarity], [remark], about | {"polarity": polarity})
    every = [scan for alike in scans.values() for scan in alike]
    return Recording(every, about=about | {"polarity": "".join(stated)})


def _read_mzml(stream: io.BytesIO) -> tuple[Scans, dict[str, str]]:
    # Without a vocabulary, Pyteomics downloads one. It only asks it for the types of values.
    vocabulary: Any = defaultdict(lambda: SimpleNamespace(name=None, relationship=[]))
    scans: Scans = defaultdict(list)
    with MzML(stream, cv=vocabulary, **_OPTIONS) as reader:
        for scan in reader:
            if scan.get("ms level", 1) == 1 and "MSn spectrum" not in scan and "m/z array" in scan:
                sign = next((sign for sign in POLARITIES if f"{sign} scan" in scan), "")
                _add(scans, sign, scan, scan["defaultArrayLength"])
        started = _first(reader, "run", recursive=False).get("startTimeStamp", "")
        setup = _first(reader, "instrumentConfiguration")
    # The model is a term with no value, such as "Bruker Daltonics flex series".
    model = next((term for term, value in setup.items() if value == ""), "")
    instrument = str(setup.get("instrument serial number") or model)
    return scans, {"run date": started.partition("T")[0], "instrument": instrument}


def _read_mzxml(stream: io.BytesIO) -> tuple[Scans, dict[str, str]]:
    scans: Scans = defaultdict(list)
    with MzXML(stream, **_OPTIONS) as reader:
        for scan in reader:
            if scan["msLevel"] == 1:
                sign = {"+": "positive", "-": "negative"}.get(scan.get("polarity"), "")
                _add(scans, sign, scan, scan["peaksCount"])
        model = _first(reader, "msModel").get("value", "")
    return scans, {"instrument": str(model)}


def _add(scans: Scans, polarity: str, scan: dict[str, Any], n_points: int) -> None:
    if not int(n_points):
        return
    mz, intensity = (np.asarray(scan[key], float) for key in ("m/z array", "intensity array"))
    if not len(mz) == len(intensity) == int(n_points):
        raise ValueError("its arrays have the wrong length")
    scans[polarity].append((mz, intensity))


def _first(reader: Any, tag: str, **options: bool) -> dict[str, Any]:
    reader.seek(0)
    return next(iter(reader.iterfind(tag, **options)), {})
