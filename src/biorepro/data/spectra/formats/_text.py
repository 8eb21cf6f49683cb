"""Read a spectrum from delimited text."""

import codecs
import io
import re
from itertools import islice

import numpy as np
lazy import pyarrow as pa
lazy from pyarrow import csv

from biorepro.data._text import decode
from biorepro.data.spectra.formats._recording import Recording, UnreadableError
lazy from biorepro.data.spectra.formats._decimals import parse_decimals

MAX_TITLE_LINES = 1000
MAX_LINE = 1000  # bytes, of a line of numbers
LONG = 1_000_000  # bytes: files that are worth loading Numba for

_NUMBER = rb"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_BETWEEN = rb'[\s,;|"]'
_DATA_LINE = re.compile(
    rb"(?i)%s*%s(?:%s+(?:%s|nan?|inf))+%s*" % (_BETWEEN, _NUMBER, _BETWEEN, _NUMBER, _BETWEEN)
)
_STARTS_AS_NUMBER = re.compile(rb'[\s"]*[-+.,]?\d')
_MZ_NAME = re.compile(rb"(?i)m ?[/_.]? ?z\b|mass")
_INTENSITY_NAME = re.compile(rb"(?i)(?:rel\w*\.? )?(?:intens|abund|counts?\b|height)")


def read_text(data: bytes, threads: bool) -> Recording:
    """Find m/z and intensity between any title lines and footer."""
    if b"\0" in data[:100]:  # UTF-16; in other encodings, digits are the same bytes
        data = decode(data).encode()
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    start, first, header = _find_start(data)
    end = _find_end(data, start)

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
    mz, intensity = _choose_columns(_cells(header, mark), n_columns)
    try:
        table = _parse_regular(memoryview(data)[start:end], mark, comma, n_columns, threads)
    except ValueError:
        table = _parse_lines(data[start:end], mark, n_columns, data.count(b"\n", 0, start) + 1)

    skipped = data[:start].splitlines() + data[end:].splitlines()
    remarks = []
    if any(_may_be_data(line.strip(), len(table[mz])) for line in skipped):
        remarks.append("a line before or after the points looks like a damaged one, and is skipped")
    return Recording([(table[mz], table[intensity])], remarks)


def _find_start(data: bytes) -> tuple[int, bytes, bytes]:
    """Give the position of the first line of numbers, that line, and the last one above it."""
    start, header = 0, b""
    for line in islice(io.BytesIO(data), MAX_TITLE_LINES):
        if len(line) < MAX_LINE and _DATA_LINE.fullmatch(line):
            return start, line, header
        start += len(line)
        header = line.strip(b"\r\n") or header
    raise UnreadableError("it has no lines of two numbers, m/z and intensity")


def _find_end(data: bytes, start: int) -> int:
    """Give the position at which any footer begins."""
    end = len(data)
    while True:
        last = data.rfind(b"\n", 0, end) + 1
        if last <= start or _STARTS_AS_NUMBER.match(data, last, end):
            return end
        end = last - 1


def _may_be_data(line: bytes, n_points: int) -> bool:
    """Tell a damaged line of numbers from a title, a comment or a count of the points."""
    if line.startswith(b"#") or line == b"%d" % n_points:
        return False
    mostly_digits = len(re.findall(rb"\d", line)) > len(re.findall(rb"[A-Za-z]", line))
    return mostly_digits or bool(_STARTS_AS_NUMBER.match(line))


def _cells(line: bytes, mark: bytes) -> list[bytes]:
    if mark == b"," and b'"' in line:
        return [quoted or bare for quoted, bare in re.findall(rb'"([^"]*)"|([^,"\s]+)', line)]
    cells = line.replace(b'"', b"").rstrip(mark + b" \t\r\n").split(None if mark == b" " else mark)
    return [cell.strip() for cell in cells if cell or mark != b"\t"]


def _choose_columns(header: list[bytes], n_columns: int) -> tuple[int, int]:
    """Find m/z and intensity by their names, or else by their order."""
    mz = [j for j, name in enumerate(header) if _MZ_NAME.match(name)]
    intensity = [j for j, name in enumerate(header) if _INTENSITY_NAME.match(name)]
    if len(header) == n_columns and mz and intensity:
        return mz[0], intensity[0]
    if n_columns != 2:
        raise UnreadableError(
            f'it has {n_columns} columns, and no header that says which are "m/z" and "intensity"'
        )
    return 0, 1


def _parse_regular(
    body: memoryview, mark: bytes, comma: bool, n_columns: int, threads: bool
) -> list[np.ndarray]:
    """Parse at full speed lines that are all alike. Any other line raises ValueError."""
    point = b"," if comma else b"."
    is_long_pair = len(body) > LONG and n_columns == 2
    if is_long_pair and (columns := parse_decimals(body, mark, point)) is not None:
        return list(columns)

    names = [str(j) for j in range(n_columns)]
    # Arrow gets a copy of its own. Its threads may let go of the bytes after this returns, and
    # if they are Python's and Python is closing by then, the process aborts.
    copy = pa.BufferOutputStream()
    copy.write(body)
    table = csv.read_csv(
        pa.BufferReader(copy.getvalue()),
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
