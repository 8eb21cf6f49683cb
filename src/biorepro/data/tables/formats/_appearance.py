"""What a workbook holds besides its values: its size, its percentages and its hidden rows."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

lazy import xlrd

from biorepro._errors import InputError
from biorepro.data.tables._limits import check_bytes, check_cells

_BUILT_IN_PERCENTAGES = {"9", "10"}  # the numbers of the formats 0% and 0.00%
_CHUNK = 2**22  # bytes
_FILLED_CELL = re.compile(rb'[<:]c r="([A-Z]+)(\d+)"[^>/]*>')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


@dataclass(frozen=True)
class Appearance:
    """Rows and columns count from 0."""

    percentages: list[tuple[int, int]] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)


def read_appearance(path: Path, title: str) -> Appearance:
    """Read what python-calamine leaves out."""
    if not zipfile.is_zipfile(path):
        return _read_xls(path, title)
    with zipfile.ZipFile(path) as archive:
        read = _read_ods if "content.xml" in archive.namelist() else _read_xlsx
        return read(archive, title)


def check_unpacked(path: Path) -> None:
    """Refuse a zipped workbook that is too large, since loading it makes room for every cell."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_bytes(
            sum(member.file_size for member in archive.infolist()), f"{path.name}, unpacked,"
        )
        for member in archive.namelist():
            if member == "content.xml":
                spans = _ods_spans(archive)
            elif "worksheets/" in member:
                spans = _xlsx_spans(archive, member)
            else:
                continue
            for n_cells in spans:
                check_cells(n_cells, path.name)


def _xlsx_spans(archive: zipfile.ZipFile, member: str) -> Iterator[int]:
    """Count, as a sheet is read, the cells of the rectangle around its values."""
    height = width = 0
    for chunk in _chunks(archive, member):
        if found := _FILLED_CELL.findall(chunk):
            height = max(height, int(found[-1][1]))
            width = max(width, *map(_column_number, {letters for letters, _ in found}))
            yield height * width


def _ods_spans(archive: zipfile.ZipFile) -> Iterator[int]:
    widths: dict[str, int] = {}
    for title, rows, _, cells in _ods_rows(archive):
        widths[title] = max(widths.get(title, 0), cells[-1][0].stop)
        yield rows.stop * widths[title]


def _is_percentage(number_format: str) -> bool:
    """Tell whether a format multiplies by 100, as a quoted or escaped sign does not."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", number_format)


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _sheet_member(archive: zipfile.ZipFile, title: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.attrib["Target"] for link in links}
    attributes = {sheet.get("name"): sheet.attrib for sheet in sheets}[title]
    target = next(targets[link] for key, link in attributes.items() if key.endswith("}id"))
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _chunks(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """Give an XML file in pieces that cut no tag."""
    with archive.open(member) as stream:
        rest = b""
        while chunk := stream.read(_CHUNK):
            whole, end, rest = (rest + chunk).rpartition(b">")
            yield whole + end


def _read_xlsx(archive: zipfile.ZipFile, title: str) -> Appearance:
    percent_styles = []
    if "xl/styles.xml" in archive.namelist():
        styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
        formats = _BUILT_IN_PERCENTAGES | {
            custom.get("numFmtId")
            for custom in styles.iterfind("{*}numFmts/{*}numFmt")
            if _is_percentage(custom.get("formatCode", ""))
        }
        used = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        percent_styles = [b"%d" % i for i, style in used if style.get("numFmtId") in formats]

    # Searching the XML is many times faster than parsing it.
    percent_cell = rb'c (?=[^>]*\bs="(?:%b)")[^>]*\br="([A-Z]+)(\d+)"' % b"|".join(percent_styles)
    hidden_row = rb'row (?=[^>]*\bhidden="(?:1|true)")[^>]*\br="(\d+)"'
    looks = Appearance()
    for chunk in _chunks(archive, _sheet_member(archive, title)):
        looks.hidden_rows.update(int(row) - 1 for row in re.findall(hidden_row, chunk))
        if percent_styles:
            for letters, row in re.findall(percent_cell, chunk):
                looks.percentages.append((int(row) - 1, _column_number(letters) - 1))
    return looks


def _read_xls(path: Path, title: str) -> Appearance:
    try:
        with xlrd.open_workbook(
            path, io.StringIO(), formatting_info=True, on_demand=True, ragged_rows=True
        ) as book:
            sheet = book.sheet_by_name(title)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError) as error:
        raise InputError(f"{path.name} is damaged ({error}). Save it again as .xlsx.") from error
    formats = {key for key, it in book.format_map.items() if _is_percentage(it.format_str or "")}
    styles = {style.xf_index for style in book.xf_list if style.format_key in formats}
    cells = ((i, j) for i in range(sheet.nrows) for j in range(sheet.row_len(i)))
    return Appearance(
        [cell for cell in cells if sheet.cell_xf_index(*cell) in styles] if styles else [],
        {i for i, row in sheet.rowinfo_map.items() if row.hidden},
    )


def _read_ods(archive: zipfile.ZipFile, title: str) -> Appearance:
    looks = Appearance()
    for sheet, rows, is_hidden, cells in _ods_rows(archive):
        if sheet == title:
            if is_hidden:
                looks.hidden_rows.update(rows)
            columns = [j for run, kind in cells if kind == "percentage" for j in run]
            looks.percentages.extend(product(rows, columns))
    return looks


def _ods_rows(
    archive: zipfile.ZipFile,
) -> Iterator[tuple[str, range, bool, list[tuple[range, str]]]]:
    """Give each run of filled rows: its sheet, its rows, if it is hidden, and its runs of cells."""

    def run(element: ElementTree.Element, start: int, lines: str) -> range:
        return range(start, start + int(element.get(f"{_ODS}number-{lines}-repeated", 1)))

    title, rows = "", range(0)
    with archive.open("content.xml") as stream:
        for event, element in ElementTree.iterparse(stream, ("start", "end")):
            if (event, element.tag) == ("start", f"{_ODS}table"):
                title, rows = element.get(f"{_ODS}name", ""), range(0)
            elif (event, element.tag) == ("end", f"{_ODS}table-row"):
                rows, columns, cells = run(element, rows.stop, "rows"), range(0), []
                for cell in element:
                    columns = run(cell, columns.stop, "columns")
                    if kind := cell.get(_ODS_TYPE):
                        cells.append((columns, kind))
                if cells:
                    is_hidden = element.get(f"{_ODS}visibility") in ("collapse", "filter")
                    yield title, rows, is_hidden, cells
                element.clear()
