"""Typeset a saved manuscript as a Word file."""

import io
import json
import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import docx
import matplotlib
import resvg_py
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.shared import Inches, Pt, RGBColor

from biorepro._errors import InputError
from biorepro._files import check_file, shown, write_own
from biorepro.report._templates import CONTROL

TEXT_WIDTH = 6.5  # inches, which fits both A4 and US Letter
PIXELS_PER_INCH = 110  # of the SVG on paper, where its 12 px lettering is then about 8 pt
DOTS_PER_INCH = 600
TABLE_POINTS = 8
CELL_PADDING = 4  # in letters
INTERVAL = re.compile(r"\(\S+ to \S+\)$")
# Any machine can letter the figures with this font, also one that has none installed.
SPARE_FONT = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")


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
        figures = {
            block["figure"]: ElementTree.parse(
                report_folder / "figures" / block["figure"]
            ).getroot()
            for block in saved["blocks"]
            if "figure" in block
        }
    except (OSError, ValueError, ElementTree.ParseError) as error:
        raise InputError(
            f"{shown(report_folder)} holds no whole report of this version of biorepro. "
            "Run the study again, with `dvc repro` or `biorepro analyse`."
        ) from error
    if not saved["blocks"]:
        raise InputError(f"No setting of {shown(report_folder)} finished, so it has no manuscript.")

    document = _blank_document(_text(saved["title"]))
    for block in saved["blocks"]:
        if "heading" in block:
            document.add_heading(block["heading"], block["level"])
        elif "table" in block:
            _add_table(document, block)
        elif "figure" in block:
            _add_figure(document, figures[block["figure"]], block["label"])
        else:
            document.add_paragraph(_text(block["text"]), block.get("style"))
    content = io.BytesIO()
    document.save(content)
    write_own(out, content.getvalue())


def _blank_document(title: str) -> Document:
    document = docx.Document()
    about = document.core_properties
    about.author, about.comments, about.title = "", "", title[:255]  # Word's limit
    page = document.sections[0]
    page.left_margin = page.right_margin = Inches(1)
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
    caption.add_run(_text(text))
    return caption


def _add_table(document: Document, block: dict[str, Any]) -> None:
    _add_caption(document, block["label"], block["caption"]).paragraph_format.keep_with_next = True
    # Where a cell needs two lines, it breaks before its interval and not inside it.
    grid = [[INTERVAL.sub(_unbroken, text) for text in texts] for texts in block["table"]]
    widths = _column_widths(grid)
    table = document.add_table(0, len(widths), "Table Grid")
    table.autofit = False
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Inches(width)
    for texts in grid:
        row = table.add_row()
        properties = row._tr.get_or_add_trPr()  # python-docx has no public way to these two
        properties.append(OxmlElement("w:cantSplit"))
        if texts is grid[0]:
            properties.append(OxmlElement("w:tblHeader"))
        for cell, text in zip(row.cells, texts, strict=True):
            paragraph = cell.paragraphs[0]
            paragraph.paragraph_format.keep_with_next = texts is grid[0]
            run = paragraph.add_run(_text(text))
            run.font.size, run.bold = Pt(TABLE_POINTS), texts is grid[0]
    document.add_paragraph().add_run(_text(block["note"])).font.size = Pt(TABLE_POINTS)


def _unbroken(match: re.Match[str]) -> str:
    return match[0].replace(" ", "\N{NO-BREAK SPACE}")


def _column_widths(grid: list[list[str]]) -> list[float]:
    """Share out the page by each column's longest word, with some more for long texts."""
    needs = []
    for column in zip(*grid, strict=True):
        longest_word = max(len(word) for text in column for word in text.split(" "))
        needs.append(CELL_PADDING + longest_word + max(map(len, column)) / 4)
    return [TEXT_WIDTH * need / sum(needs) for need in needs]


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


def _text(text: str) -> str:
    return CONTROL.sub(" ", text)
