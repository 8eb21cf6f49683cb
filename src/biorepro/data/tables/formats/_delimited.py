"""Read text whose cells are separated by commas, semicolons, tabs, bars or spaces."""

import csv
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import TextIO

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from biorepro._errors import InputError
from biorepro.data.tables._cells import BLANK, NUMBER, Cells, Vocabulary
from biorepro.data.tables._grid import TOP, Page
from biorepro.data.tables._limits import check_cells
from biorepro.data.tables._numbers import decimal_marks

BLOCK = 100_000  # cells. A table of several blocks has its numbers parsed in bulk.
_SAMPLE = 5_000  # the cells that show a large table's decimal mark
_HEAD = 500_000  # the characters that show the delimiter
_WHOLE_LINES, _LONGEST = 4, 2**21  # and the lines after them, which a wide table needs
_CHUNK = 2**20  # characters
_MANY_COLUMNS = 10  # so wide a table with decimal commas would have more than one cell too many
END = "\0"  # of a cell. No text holds it.
_FILLED = re.compile(r"[^\s\0]")


def read_delimited(text: TextIO, where: str) -> Page:
    """Read a stream that can be rewound."""
    delimiter = _find_delimiter(text)
    is_large = _count_cells(text, delimiter, where) > BLOCK

    vocabulary, codes, numbers = Vocabulary(), array("i"), array("d")
    rows, lengths, mark = array("q"), array("q"), None
    for block in _in_blocks(_split(text, delimiter, where), rows, lengths):
        if is_large:
            if mark is None:
                mark = decimal_marks("\n".join(block.rsplit(END, _SAMPLE)[-_SAMPLE:]))
            block_codes, block_numbers = _parse_in_bulk(block, vocabulary, mark)
        else:
            block_codes, block_numbers = _parse_as_text(block, vocabulary)
        codes.frombytes(block_codes.tobytes())
        numbers.frombytes(block_numbers.tobytes())

    sizes = np.array(lengths)
    check_cells(len(sizes) * sizes.max(initial=0), where)
    cells = Cells(
        _stack(np.asarray(codes), sizes, BLANK),
        _stack(np.asarray(numbers), sizes, np.nan),
        vocabulary.texts(),
        "," if mark == "," else ".",
    )
    if _has_row_names(cells, sizes, delimiter):
        cells.codes[0], cells.numbers[0] = np.roll(cells.codes[0], 1), np.roll(cells.numbers[0], 1)
        sizes[0] += 1
    return Page(where=where, cells=cells, rows=np.array(rows), lengths=sizes)


def _find_delimiter(text: TextIO) -> str:
    def regularity(delimiter: str) -> int:
        """Count the first rows that a delimiter cuts into the same number of cells."""
        if delimiter not in head:
            return 0
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            return max(Counter(len(row) for row in reader if len(row) > 1).values(), default=0)
        except csv.Error:  # the wrong delimiter makes one huge cell of a wide row
            return 0

    head = text.read(_HEAD) + "".join(text.readline(_LONGEST) for _ in range(_WHOLE_LINES))
    # Quoted text may hold any mark, and a tab beside a comma or a semicolon is padding.
    head = re.sub(r'"[^"]*"', "text", head)
    head = re.sub(r"\t(?=[,;])|(?<=[,;])\t", "", head)
    lines = head.split("\n")[: 2 * TOP]
    # Commas come last and spaces count half, since both also occur inside cells.
    scores = {mark: float(regularity(mark)) for mark in ";\t|,"} | {" ": regularity(" ") / 2}
    return max(scores, key=scores.__getitem__)


def _count_cells(text: TextIO, delimiter: str, where: str) -> int:
    """Count the cells of the filled rows, to refuse too many before any is kept."""
    text.seek(0)
    n_cells = 0
    for line in iter(partial(text.readline, _CHUNK), ""):
        if delimiter == " ":
            n_cells += len(line.split())
        elif len(line) == _CHUNK or line.strip(delimiter + " \n"):
            n_cells += line.count(delimiter) + 1
        check_cells(n_cells, where)
    return n_cells


def _split(text: TextIO, delimiter: str, where: str) -> Iterator[tuple[int, str]]:
    """Give each filled row's number in the file, and its cells with `END` after each."""
    text.seek(0)
    lines = map(str.strip, text) if delimiter == " " else text
    number = 1
    for line in lines:
        if END in line:
            raise InputError(f"{where} is not text: row {number} holds NUL. Save it as CSV UTF-8.")
        row, n_lines = line.removesuffix("\n").replace(delimiter, END), 1
        if '"' in line or delimiter == " ":  # a quoted cell may hold the delimiter, or more lines
            reader = csv.reader(
                chain([line], lines), delimiter=delimiter, skipinitialspace=True, strict=True
            )
            try:
                row, n_lines = END.join(next(reader)), reader.line_num
            except csv.Error as error:
                raise InputError(
                    f"{where}, row {number}: a quotation mark is out of place or never closed. "
                    "Correct it, or save the table again from a spreadsheet."
                ) from error
        if _FILLED.search(row):
            yield number, row + END
        number += n_lines


def _in_blocks(rows: Iterable[tuple[int, str]], numbers: array, lengths: array) -> Iterator[str]:
    """String the rows' cells together, and record each row's number and length."""
    block, size = [], 0
    for number, row in rows:
        numbers.append(number)
        lengths.append(row.count(END))
        block.append(row)
        size += lengths[-1]
        if size >= BLOCK:
            yield "".join(block)
            block, size = [], 0
    if block:
        yield "".join(block)


def _parse_as_text(block: str, vocabulary: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
    codes = vocabulary.encode(block.split(END)[:-1])
    return codes, np.full(len(codes), np.nan)


def _parse_in_bulk(block: str, vocabulary: Vocabulary, mark: str) -> tuple[np.ndarray, np.ndarray]:
    """Give the codes and numbers of some cells. With no one decimal `mark`, decimals stay text."""
    # Arrow takes the cells as bytes and offsets, which spares Python a string for each.
    data = np.frombuffer(block.encode(), np.uint8)
    ends = np.flatnonzero(data == ord(END))
    offsets = np.append(0, ends - np.arange(len(ends))).astype(np.int32)
    buffers = pa.py_buffer(offsets), pa.py_buffer(data[data != ord(END)])
    cells = pa.StringArray.from_buffers(len(ends), *buffers)
    if " " in block:
        cells = pc.ascii_trim_whitespace(cells)

    # Leading zeros and long runs of digits belong to names, which a float would change.
    fraction = f"([{mark}][0-9]+)?" if len(mark) == 1 else ""
    pattern = f"^-?(0|[1-9][0-9]{{0,14}}){fraction}([eE][-+][0-9][0-9]?)?$"
    is_plain = pc.match_substring_regex(cells, pattern)
    plain, others = cells.filter(is_plain), cells.filter(pc.invert(is_plain)).dictionary_encode()
    if mark == ",":
        plain = pc.replace_substring(plain, ",", ".")

    def as_array(values: pa.Array) -> np.ndarray:  # unlike `to_numpy`, this imports no pandas
        return np.from_dlpack(values.cast(pa.uint8()) if values.type == pa.bool_() else values)

    point = as_array(pc.find_substring(plain, "."))
    decimals = np.where(point < 0, 0, as_array(pc.binary_length(plain)) - point - 1)
    has_power = as_array(pc.ascii_is_lower(pc.ascii_lower(plain)))  # that is, it has a letter
    at = as_array(is_plain).astype(bool)
    codes, numbers = np.empty(len(ends), np.int32), np.full(len(ends), np.nan)
    numbers[at] = as_array(plain.cast(pa.float64()))
    codes[at] = NUMBER - np.where(has_power, 0, decimals)
    codes[~at] = vocabulary.encode(others.dictionary.to_pylist())[as_array(others.indices)]
    return codes, numbers


def _stack(flat: np.ndarray, lengths: np.ndarray, blank: float) -> np.ndarray:
    """Cut a line into rows of the given lengths, and pad the short ones."""
    shape = len(lengths), lengths.max(initial=0)
    if (lengths == shape[1]).all():
        return flat.reshape(shape)
    table = np.full(shape, blank, flat.dtype)
    table[np.arange(shape[1]) < lengths[:, None]] = flat
    return table


def _has_row_names(cells: Cells, lengths: np.ndarray, delimiter: str) -> bool:
    """Spot R's tables, whose header has no cell above the first column."""
    if len(lengths) < 2 or (lengths[1:] != lengths[0] + 1).any():
        return False
    # In a narrow table, one column with decimal commas would look the same.
    is_narrow = lengths[0] < _MANY_COLUMNS
    if delimiter == "," and is_narrow and not any("." in cell for cell in cells[1].spell()):
        return False
    names = cells[1:, 0].spell()
    return bool(cells[1:, -1].filled.any()) and len(set(names)) == len(names)
