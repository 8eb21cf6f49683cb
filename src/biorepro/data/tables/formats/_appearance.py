"""What a workbook shows besides its values: which cells are percentages, and which rows hidden."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from biorepro._errors import InputError
from biorepro.data.tables._limits import check_cells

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


def check_extent(path: Path, title: str) -> None:
    """Refuse a sheet of .xlsx that spans too many cells, since loading it makes room for all."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return
        height = width = 0
        for chunk in _chunks(archive, _sheet_member(archive, title)):
            if found := _FILLED_CELL.findall(chunk):
                height = max(height, int(found[-1][1]))
                width = max(width, *map(_column_number, {letters for letters, _ in found}))
                check_cells(height * width, path.name)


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
        for letters, row in re.findall(percent_cell, chunk) if percent_styles else []:
            looks.percentages.append((int(row) - 1, _column_number(letters) - 1))
    return looks


def _read_xls(path: Path, title: str) -> Appearance:
    import xlrd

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
    looks, is_wanted, i = Appearance(), False, 0
    with archive.open("content.xml") as stream:
        for event, element in ElementTree.iterparse(stream, ("start", "end")):
            if (event, element.tag) == ("start", f"{_ODS}table"):
                is_wanted, i = element.get(f"{_ODS}name") == title, 0
            elif (event, element.tag) == ("end", f"{_ODS}table-row"):
                rows = range(i, i + int(element.get(f"{_ODS}number-rows-repeated", 1)))
                i = rows.stop
                if is_wanted and any(cell.get(_ODS_TYPE) for cell in element):
                    _add_ods_rows(looks, element, rows)
                element.clear()
    return looks


def _add_ods_rows(looks: Appearance, row: ElementTree.Element, rows: range) -> None:
    if row.get(f"{_ODS}visibility") in ("collapse", "filter"):
        looks.hidden_rows.update(rows)
    end = 0
    for cell in row:
        start, end = end, end + int(cell.get(f"{_ODS}number-columns-repeated", 1))
        if cell.get(_ODS_TYPE) == "percentage":
            check_cells(len(looks.percentages) + len(rows) * (end - start), "The sheet")
            looks.percentages.extend((i, j) for i in rows for j in range(start, end))
