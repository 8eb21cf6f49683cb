import csv

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biorepro import InputError
from biorepro.data.tables import _limits
from biorepro.data.tables._read import read_grid, read_labeled

HEADER, CELLS = ["id", "µg", "class"], [["a", "1.5", "Bénin"], ["b", "2", "Malin"]]
CLEAN = "id,µg,class\na,1.5,Bénin\nb,2,Malin\n"


def read(tmp_path, content, name="t.csv", **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_grid(tmp_path / name, **options)


def cells_of(grid):
    return [grid.row(i) for i in range(len(grid.rows))]


def workbook(path, merge=None, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace(",", mark) for mark in (";", "\t", "|", "   ", "\t, ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", ",,\n", "\n,,\n")),
        "sep=,\nExported, by the lab, today\n\n" + CLEAN + "\n* in serum\n",
        CLEAN.replace("b,", "id,µg,class\nb,"),
    ],
)
def test_ways_of_saving_give_one_grid(tmp_path, content):
    grid = read(tmp_path, content, wanted=["Class"])
    assert (grid.header, cells_of(grid)) == (HEADER, CELLS)


@pytest.mark.parametrize("sign", "≤≥−µ°é")
def test_a_lone_sign_in_utf8_is_not_taken_for_another_encoding(tmp_path, sign):
    assert read(tmp_path, f"a,b\n{sign}5,x\n" + "1.5,y\n" * 80).row(0)[0] == f"{sign}5"


def test_rows_keep_the_numbers_of_the_file(tmp_path):
    grid = read(tmp_path, 'Title\n\na,b,c\n1,"two\nlines",3\n\n4,5\n')
    assert grid.rows.tolist() == [4, 7]
    assert [(note.action, note.what) for note in grid.notes] == [
        ("dropped", "row 1"),
        ("flagged", "row 7"),
    ]


@pytest.mark.parametrize(
    ("content", "header"),
    [
        (",CEA,CEA,class\n1,2,3,x\n", ["column 1", "CEA", "CEA (2)", "class"]),
        ("a class\nr1 2 x\nr2 3 y\n", ["column 1", "a", "class"]),
        ("class,Markers,\n,CEA,CA125\nx,1,2\n", ["class", "CEA", "CA125"]),
    ],
)
def test_each_column_gets_its_own_name(tmp_path, content, header):
    assert read(tmp_path, content, wanted=["class"]).header == header


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "a,b\n", "has no data"),
        ("t.csv", "", "has no data"),
        ("t.csv", "a,b\n1,2\n1,5,2\n", "more cells than the header's 2 in row 3"),
        ("t.csv", "id,x\na,1,5\nb,2,5\n", "more cells than the header's 2"),
        ("t.csv", 'a,b\n1,"2\n3,4\n', "row 2: a quotation mark"),
        ("t.csv", b"\0\1\2", "is not text"),
        ("t.xlsx", "a,b", "cannot be opened as a workbook"),
        ("t.pdf", "a,b", "is not a table"),
        ("t.arff", "@relation r\n@attribute a {x}\n@data\ny\n", "row 4 is not valid ARFF"),
        ("t.arff", "a,b\n1,2\n", "is not valid ARFF"),
    ],
)
def test_faults_are_named(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, name)


def test_an_absent_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv cannot be read"):
        read_grid(tmp_path / "gone.csv")


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS"])
def test_input_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(_limits, limit, 5)
    with pytest.raises(InputError, match="over the limit"):
        read(tmp_path, CLEAN)


def test_arff_has_strings_dates_and_levels(tmp_path):
    text = (
        "% note\n@RELATION r\n@attribute id string\n@attribute 'seen on' date 'yyyy-MM-dd'\n"
        "@attribute\tx\tnumeric\n@attribute class {é,'b c'}\n@data\n"
        "p,2020-01-02,1,é\n\nq,?,?,'b c'\n"
    )
    grid = read(tmp_path, text, "t.arff")
    assert cells_of(grid) == [["p", "2020-01-02", "1", "é"], ["q", "", "", "b c"]]
    assert (grid.nominal, grid.rows.tolist()) == (["class"], [8, 10])


def test_the_sheet_with_the_wanted_header_is_chosen(tmp_path):
    legend = [["name", "meaning"], ["class", "the diagnosis"]]
    path = workbook(tmp_path / "t.xlsx", Legend=legend, Data=[[], HEADER, *CELLS])
    grid = read_grid(path, wanted=["class"])
    assert (grid.sheet, grid.rows.tolist()) == ("Data", [3, 4])
    assert read_labeled(path, [], sheet="legend").header == legend[0]
    assert read_labeled(path, [], prefer="Data").sheet == "Data"
    with pytest.raises(InputError, match='several sheets of data: "Legend", "Data"'):
        read_grid(path)
    with pytest.raises(InputError, match='Did you mean "Data"'):
        read_labeled(path, [], sheet="Dta")


def test_a_legend_of_the_classes_is_not_the_data(tmp_path):
    legend = [["class", "meaning"], ["Bénin", "benign"], ["Malin", "malignant"]]
    path = workbook(tmp_path / "t.xlsx", Legend=legend, Data=[HEADER, *CELLS * 5])
    assert read_grid(path, wanted=["class"]).sheet == "Data"


def test_merged_cells_fill_down_and_error_cells_show(tmp_path):
    rows = [["patient", "x"], ["P1", 1.0], [None, "#DIV/0!"]]
    grid = read_grid(workbook(tmp_path / "t.xlsx", merge="A2:A3", Data=rows))
    assert cells_of(grid) == [["P1", "1"], ["P1", "#DIV/0!"]]


cell = st.text('ab1,;"é \n', min_size=1, max_size=5).map(lambda text: f"x{text}y")


@given(st.lists(st.tuples(cell, cell, cell), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.mktemp("grid") / "t.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([HEADER, *rows])
    assert cells_of(read_grid(path)) == list(map(list, rows))
