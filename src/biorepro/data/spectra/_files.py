"""Read one spectrum from delimited text or mzML."""

import codecs
import io
import logging
import re
from itertools import islice
from pathlib import Path

import numpy as np

from biorepro.data.tables._grid import decode
from biorepro.features.spectra._align import Spectrum

SUFFIXES = (".txt", ".csv", ".tsv", ".tab", ".dat", ".asc", ".xy", ".mzml")
MAX_BYTES = 200_000_000
MAX_TITLE_LINES = 1000
LONG = 1_000_000  # bytes: files that are worth loading Numba for
# pymzml downloads any vocabulary that it does not ship, so never let a file choose the version.
SHIPPED_VOCABULARY = "4.1.79"

_NUMBER = rb"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_BETWEEN = rb'[\s,;|"]'
_DATA_LINE = re.compile(
    rb"(?i)%s*%s(?:%s+(?:%s|nan?|inf))+%s*" % (_BETWEEN, _NUMBER, _BETWEEN, _NUMBER, _BETWEEN)
)
_STARTS_AS_NUMBER = re.compile(rb'[\s"]*[-+.,]?\d')
_HEADERS = (rb"(?i)m ?[/_.]? ?z\b|mass", rb"(?i)(?:rel\w*\.? )?(?:intens|abund|counts?\b|height)")


class UnreadableError(Exception):
    """Says, as a clause such as "it is empty", why a file gives no spectrum."""


def read_spectrum(path: Path, *, threads: bool = False) -> tuple[Spectrum, list[str]]:
    """Give a file's spectrum in order of m/z, and clauses on what had to be reinterpreted."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UnreadableError(f"it is over the limit of {MAX_BYTES // 10**6} MB")
        data = path.read_bytes()
    except OSError as error:
        raise UnreadableError(f"it cannot be opened ({error.strerror})") from error
    if not data or data.isspace():
        raise UnreadableError("it is empty")
    scans = _read_mzml(path) if path.suffix.lower() == ".mzml" else [_read_text(data, threads)]
    tidy = [_in_order(scan) for scan in scans]
    remarks = []
    if any(len(new[0]) < len(old[0]) for new, old in zip(tidy, scans, strict=True)):
        remarks.append("the intensities of a repeated m/z value are averaged")
    mz, intensity = tidy[0]
    if len(tidy) > 1:
        remarks.append("the MS1 scans of a file are averaged")
        mz, at = np.unique(np.concatenate([scan[0] for scan in tidy]), return_inverse=True)
        intensity = np.bincount(at, np.concatenate([scan[1] for scan in tidy])) / len(tidy)
    if not intensity.any():
        raise UnreadableError("every intensity is zero")
    return (mz, intensity), remarks


def _in_order(scan: Spectrum) -> Spectrum:
    mz, intensity = scan
    if not (np.isfinite(mz).all() and np.isfinite(intensity).all()):
        raise UnreadableError("it holds a missing or infinite value")
    if (mz[1:] > mz[:-1]).all():
        return scan
    mz, at, counts = np.unique(mz, return_inverse=True, return_counts=True)
    return mz, np.bincount(at, intensity) / counts


def _read_text(data: bytes, threads: bool) -> Spectrum:
    if b"\0" in data[:100]:  # UTF-16; in other encodings, digits are the same bytes
        data = decode(data).encode()
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")

    start, header = 0, b""
    for first in islice(io.BytesIO(data), MAX_TITLE_LINES):
        if len(first) < 1000 and _DATA_LINE.fullmatch(first):
            break
        start, header = start + len(first), first.strip(b"\r\n") or header
    else:
        raise UnreadableError("it has no lines of two numbers, m/z and intensity")
    end = len(data)
    while not _STARTS_AS_NUMBER.match(data, line := data.rfind(b"\n", 0, end) + 1, end):
        if line <= start:
            break
        end = line - 1  # a footer

    spaced = re.search(rb'[\d."] +[-+.\d"]', first.strip())
    mark = next((m for m in (b";", b"|", b"\t") if m in first.strip()), b" " if spaced else b",")
    comma = (mark != b"," or b'"' in first) and data.find(b",", start, end) >= 0
    if comma and data.find(b".", start, end) >= 0:
        if mark != b",":
            raise UnreadableError("its numbers mix points and commas, as 1,000.5 does")
        comma = False

    n_columns = len(_cells(first, mark))
    if mark != b" " and re.match(_NUMBER + re.escape(mark), header):
        start = data.rfind(header, 0, start)  # no header, but a damaged first line
    columns = _choose_columns(_cells(header, mark), n_columns)
    try:
        table = _parse_regular(memoryview(data)[start:end], mark, comma, n_columns, threads)
    except ValueError:
        table = _parse_lines(data[start:end], mark, n_columns, data.count(b"\n", 0, start) + 1)
    return table[columns[0]], table[columns[1]]


def _cells(line: bytes, mark: bytes) -> list[bytes]:
    if mark == b"," and b'"' in line:
        return [quoted or bare for quoted, bare in re.findall(rb'"([^"]*)"|([^,"\s]+)', line)]
    cells = line.replace(b'"', b"").rstrip(mark + b" \t\r\n").split(None if mark == b" " else mark)
    return [cell.strip() for cell in cells if cell or mark != b"\t"]


def _choose_columns(header: list[bytes], n_columns: int) -> tuple[int, int]:
    """Find m/z and intensity by their names, or else by their order."""
    mz, intensity = ([j for j, c in enumerate(header) if re.match(name, c)] for name in _HEADERS)
    if len(header) == n_columns and mz and intensity:
        return mz[0], intensity[0]
    if n_columns != 2:
        raise UnreadableError(
            f"it has {n_columns} column{'s' * (n_columns > 1)}, and no header that says which are "
            '"m/z" and "intensity"'
        )
    return 0, 1


def _parse_regular(
    body: memoryview, mark: bytes, comma: bool, n_columns: int, threads: bool
) -> list[np.ndarray]:
    """Parse at full speed lines that are all alike. Any other line raises ValueError."""
    point = b"," if comma else b"."
    if len(body) > LONG and n_columns == 2:
        from biorepro.data.spectra._decimals import parse_decimals

        if (columns := parse_decimals(body, mark, point)) is not None:
            return list(columns)

    import pyarrow as pa
    from pyarrow import csv

    names = [str(j) for j in range(n_columns)]
    table = csv.read_csv(
        pa.BufferReader(pa.py_buffer(body)),
        csv.ReadOptions(column_names=names, use_threads=threads),
        csv.ParseOptions(delimiter=mark.decode(), quote_char=False),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.float64()),
            null_values=[],
            decimal_point=point.decode(),
        ),
    )
    # Unlike `to_numpy`, this does not import pandas.
    return [np.concatenate([np.from_dlpack(chunk) for chunk in c.chunks]) for c in table.columns]


def _parse_lines(body: bytes, mark: bytes, n_columns: int, first: int) -> list[np.ndarray]:
    """Parse lines with padding, quotes or comments, and name the first that is wrong."""
    values: list[float] = []
    for number, line in enumerate(body.splitlines(), first):
        if not (cells := _cells(line, mark)) or line.startswith(b"#") or cells == [b""]:
            continue
        try:
            row = [float(cell.replace(b",", b".")) for cell in cells]
        except ValueError:
            row = []
        if len(row) != n_columns:
            shown = line[:40].decode(errors="replace")
            raise UnreadableError(f"line {number} is not {n_columns} numbers: {shown!r}")
        values += row
    return list(np.reshape(values, (-1, n_columns)).T.copy())


def _read_mzml(path: Path) -> list[Spectrum]:
    import pymzml

    logging.getLogger("pymzml").setLevel(logging.ERROR)  # it warns of an index that we never use
    scans = []
    try:
        with pymzml.run.Reader(str(path), obo_version=SHIPPED_VOCABULARY) as run:
            for scan in run:
                if scan.ms_level in (1, None) and len(scan.mz):
                    if (
                        not len(scan.mz)
                        == len(scan.i)
                        == int(scan.element.get("defaultArrayLength"))
                    ):
                        raise ValueError("its arrays have the wrong length")
                    scans.append((np.asarray(scan.mz, float), np.asarray(scan.i, float)))
                scan.element.clear()
    except Exception as error:  # pymzml has no error class of its own
        raise UnreadableError(
            f"it is damaged mzML, or has another compression than zlib ({error})"
        ) from error
    if not scans:
        raise UnreadableError("it has no MS1 scan with any points")
    return scans
