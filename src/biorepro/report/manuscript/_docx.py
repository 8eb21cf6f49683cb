"""Typeset a saved manuscript as a Word file."""

import io
import json
import re
from importlib.metadata import distribution
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import docx
import resvg_py
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.shared import Inches, Pt, RGBColor

from biorepro._errors import InputError
from biorepro._files import check_file, shown, write_own
from biorepro.report.text._wording import printable

type Column = tuple[str, ...]

MARGIN, TEXT_WIDTH = 0.75, 7  # inches, of a US Letter page
PIXELS_PER_INCH = 110  # of the SVG on paper, where its 12 px lettering is then about 8 pt
DOTS_PER_INCH = 600
TABLE_POINTS = 8
CELL_PADDING, LETTER_WIDTH = 0.16, 0.05  # inches, at that size
MIN_WORD, MAX_WORD = 10, 24
INTERVAL = re.compile(r"\(\S+ to \S+\)$")
# Any machine can letter the figures with this font, also one that has none installed. It is found
# without importing matplotlib, which takes 0.2 s.
SPARE_FONT = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")


def write_manuscript(report_folder: Path, out: Path) -> None:
    """Write the methods, results, tables and figures of a study's report as a Word file.

    Raises
    ------
    InputError
        If the folder holds no report of this version, or one without a result, or if `out`
        is a file that has been edited.
    """
    check_file(out)
    try:
        saved = json.loads((report_folder / "manuscript.json").read_bytes())
        names = [block["figure"] for block in saved["blocks"] if "figure" in block]
        figures = {name: ElementTree.parse(report_folder / "figures" / name) for name in names}
    except (OSError, ValueError, KeyError, TypeError, ElementTree.ParseError) as error:
        raise InputError(
            f"{shown(report_folder)} holds no whole report of this version of biorepro. "
            "Run the study again, with `dvc repro` or `biorepro analyse`."
        ) from error
    if not saved["blocks"]:
        raise InputError(f"No setting of {shown(report_folder)} finished, so it has no manuscript.")

    document = _blank_document(printable(saved["title"]))
    for block in saved["blocks"]:
        if "heading" in block:
            document.add_heading(block["heading"], block["level"])
        elif "table" in block:
            _add_table(document, block)
        elif "figure" in block:
            _add_figure(document, figures[block["figure"]].getroot(), block["label"])
        else:
            document.add_paragraph(printable(block["text"]), block.get("style"))
    content = io.BytesIO()
    document.save(content)
    write_own(out, content.getvalue())


def _blank_document(title: str) -> Document:
    document = docx.Document()
    about = document.core_properties
    about.author, about.comments, about.title = "", "", title[:255]  # Word's limit
    page = document.sections[0]
    page.left_margin = page.right_margin = Inches(MARGIN)
    document.styles["Normal"].font.name, document.styles["Normal"].font.size = "Arial", Pt(10.5)
    document.styles["macro"].paragraph_format.space_after = 0
    for name in ("Title", "Heading 1", "Heading 2", "Caption"):
        document.styles[name].font.color.rgb = RGBColor(0, 0, 0)
    document.styles["Caption"].font.bold = False
    document.add_heading(title, 0)
    return document


def _add_caption(document: Document, label: str, text: str) -> Any:
    caption = document.add_paragraph(style="Caption")
    caption.add_run(f"{label}. ").bold = True
    caption.add_run(printable(text))
    return caption


def _add_table(document: Document, block: dict[str, Any]) -> None:
    # Where a cell needs two lines, it breaks before its interval and not inside it.
    grid = [
        [INTERVAL.sub(_unbroken, printable(text)) for text in texts] for texts in block["table"]
    ]
    label, caption = block["label"], block["caption"]
    for columns in _parts_that_fit(list(zip(*grid, strict=True))):
        _add_caption(document, label, caption).paragraph_format.keep_with_next = True
        _add_columns(document, columns)
        document.add_paragraph().add_run(printable(block["note"])).font.size = Pt(TABLE_POINTS)
        caption = "Continued."


def _add_columns(document: Document, columns: list[Column]) -> None:
    table = document.add_table(0, len(columns), "Table Grid")
    table.autofit = False
    for column, width in zip(table.columns, _widths(columns), strict=True):
        column.width = Inches(width)
    for number, texts in enumerate(zip(*columns, strict=True)):
        row, is_header = table.add_row(), number == 0
        properties = row._tr.get_or_add_trPr()  # python-docx has no public way to these two
        properties.append(OxmlElement("w:cantSplit"))
        if is_header:
            properties.append(OxmlElement("w:tblHeader"))
        for cell, text in zip(row.cells, texts, strict=True):
            paragraph = cell.paragraphs[0]
            paragraph.paragraph_format.keep_with_next = is_header
            run = paragraph.add_run(text)
            run.font.size, run.bold = Pt(TABLE_POINTS), is_header


def _unbroken(match: re.Match[str]) -> str:
    return match[0].replace(" ", "\N{NO-BREAK SPACE}")


def _least_width(column: Column) -> float:
    """Give the inches in which no word of a column is broken, short of very long ones."""
    longest = max(len(word) for text in column for word in text.split(" "))
    return CELL_PADDING + LETTER_WIDTH * min(max(longest, MIN_WORD), MAX_WORD)


def _parts_that_fit(columns: list[Column]) -> list[list[Column]]:
    """Divide a table that is wider than the page. Each part repeats the rows' names."""
    names, *rest = columns
    parts = [[names]]
    for column in rest:
        if sum(map(_least_width, [*parts[-1], column])) > TEXT_WIDTH:
            parts.append([names])
        parts[-1].append(column)
    return parts


def _widths(columns: list[Column]) -> list[float]:
    """Give each column what it needs, and share the rest of the page by the length of its texts."""
    spare = TEXT_WIDTH - sum(map(_least_width, columns))
    lengths = [max(map(len, column)) for column in columns]
    return [
        _least_width(column) + spare * length / sum(lengths)
        for column, length in zip(columns, lengths, strict=True)
    ]


def _add_figure(document: Document, svg: ElementTree.Element, label: str) -> None:
    """Place a figure without its heading, which becomes the caption."""
    width, top = float(svg.attrib["width"]), float(svg.attrib["data-heading"])
    height = float(svg.attrib["height"]) - top
    svg.attrib |= {"height": str(height), "viewBox": f"0 {top} {width} {height}"}
    inches = min(width / PIXELS_PER_INCH, TEXT_WIDTH)
    png = resvg_py.svg_to_bytes(
        ElementTree.tostring(svg, encoding="unicode"),
        width=round(inches * DOTS_PER_INCH),
        font_files=[str(SPARE_FONT)],
    )
    paragraph = document.add_paragraph()
    paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
    paragraph.paragraph_format.keep_with_next = True
    paragraph.add_run().add_picture(io.BytesIO(png), width=Inches(inches))
    _add_caption(document, label, f"{svg.findtext('{*}title')}. {svg.findtext('{*}desc')}")
