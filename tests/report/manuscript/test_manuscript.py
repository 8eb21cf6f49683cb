import io
import json
import re
import shutil

import docx
import numpy as np
import pytest
from PIL import Image

from biorepro._errors import InputError
from biorepro.evaluation import Study, evaluate
from biorepro.report import write_manuscript, write_report
from biorepro.report.manuscript._docx import SPARE_FONT
from biorepro.report.manuscript._tripod import ITEMS


def blocks(folder):
    return json.loads((folder / "manuscript.json").read_bytes())["blocks"]


@pytest.fixture(scope="module")
def document(reports, tmp_path_factory):
    out = tmp_path_factory.mktemp("word") / "paper.docx"
    write_manuscript(reports / "clinic", out)
    return docx.Document(out)


def test_the_manuscript_has_its_tables_captions_and_limitations(document):
    text = "\n".join(paragraph.text for paragraph in document.paragraphs)
    for caption in (
        "Table 1. The flow",
        "Table 2. The cohort",
        "Table 3. Performance",
        "Figure 1. ",
    ):
        assert caption in text
    assert "Assumed: it is dropped." in text.partition("\nLimitations\n")[2]
    assert "--" not in text  # advice on options is for the report
    name, score, *_ = (cell.text for cell in document.tables[2].rows[1].cells)
    assert (name, score[:7]) == ("Auto", "52.5% (")


def test_figures_are_lettered_at_print_resolution_and_none_comes_twice(document):
    images = [
        document.part.related_parts[shape._inline.graphic.graphicData.pic.blipFill.blip.embed].blob
        for shape in document.inline_shapes
    ]
    assert len(set(images)) == len(images) >= 4
    for shape, blob in zip(document.inline_shapes, images, strict=True):
        image = Image.open(io.BytesIO(blob))
        assert image.width / shape.width.inches >= 599
        left_margin = np.array(image.convert("L"))[:, : image.width // 18]
        assert left_margin.min() < 128  # only the title of the axis stands there


@pytest.mark.parametrize("name", ["spectra", "cells", "stages", "clinic"])
def test_each_checklist_item_is_listed_once_and_points_to_a_real_section(reports, name):
    saved = blocks(reports / name)
    covered, left = (block["table"][1:] for block in saved[-2:])
    assert sorted(row[0] for row in covered + left) == sorted(item[0] for item in ITEMS)
    assert {int(re.match(r"\d+", item[0])[0]) for item in ITEMS} == set(range(1, 28))
    assert {row[2] for row in covered} <= {block.get("heading") for block in saved}


def test_an_edited_manuscript_is_not_replaced(reports, tmp_path):
    (tmp_path / "paper.docx").write_text("a week of work")
    with pytest.raises(InputError, match=r"paper\.docx"):
        write_manuscript(reports / "clinic", tmp_path / "paper.docx")
    assert (tmp_path / "paper.docx").read_text() == "a week of work"


@pytest.mark.parametrize("lost", ["manuscript.json", "figures/roc_auto_strict.svg"])
def test_an_earlier_or_partial_report_is_refused(reports, tmp_path, lost):
    folder = shutil.copytree(reports / "clinic", tmp_path / "clinic")
    (folder / lost).unlink()
    with pytest.raises(InputError, match="Run the study again"):
        write_manuscript(folder, tmp_path / "paper.docx")


@pytest.mark.parametrize("content", ["{", "{}", "[]"])
def test_a_damaged_outline_is_refused(tmp_path, content):
    (tmp_path / "manuscript.json").write_text(content)
    with pytest.raises(InputError, match="Run the study again"):
        write_manuscript(tmp_path, tmp_path / "paper.docx")


def test_a_study_without_a_result_has_no_manuscript(build, tmp_path):
    write_report(
        evaluate(Study(), build.dataset(["a", "b"], [9, 9]), []), build.provenance, tmp_path
    )
    with pytest.raises(InputError, match="No setting"):
        write_manuscript(tmp_path, tmp_path / "paper.docx")


def test_a_table_wider_than_the_page_is_continued_and_loses_no_column(tmp_path):
    grid = [["", *"abcdefghijkl"], ["age\x01", *["61.5 (52.0 to 70.5)"] * 12]]
    table = {"label": "Table 1", "caption": "Wide.", "table": grid, "note": ""}
    (tmp_path / "manuscript.json").write_text(json.dumps({"title": "t", "blocks": [table]}))
    write_manuscript(tmp_path, tmp_path / "paper.docx")
    parts = docx.Document(tmp_path / "paper.docx").tables
    assert len(parts) > 1
    assert "".join(cell.text for part in parts for cell in part.rows[0].cells) == "abcdefghijkl"
    assert {part.cell(1, 0).text for part in parts} == {"age "}


def test_the_spare_font_is_installed():
    assert SPARE_FONT.is_file()
