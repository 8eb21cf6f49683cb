import gzip
import tracemalloc
import zipfile
from dataclasses import replace
from datetime import timedelta

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from biorepro import InputError
from biorepro.data import Hints, TableSource
from biorepro.data.tables import _limits
from biorepro.data.tables._read import read_grid
from biorepro.data.tables.columns._columns import Columns
from biorepro.data.tables.formats import _delimited


def values(grid, name):
    return Columns(grid, [name])[name].require_numbers().tolist()


def write_xlsx(path):
    book = openpyxl.Workbook()
    for row in [["EF", "dose"], [0.51, 0.5], [0.07, 2]]:
        book.active.append(row)
    book.active["A2"].number_format, book.active["A3"].number_format = "0%", "0.0%"
    book.active["B2"].number_format = '0.0"%"'
    book.active.row_dimensions[3].hidden = True
    book.save(path)


def write_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    rows = [
        [("EF", "@"), ("dose", "@")],
        [(0.51, "0%"), (0.5, '0.0"%"')],
        [(0.07, "0.0%"), (2, "0")],
    ]
    for i, row in enumerate(rows):
        for j, (value, form) in enumerate(row):
            sheet.write(i, j, value, xlwt.easyxf(num_format_str=form))
    sheet.row(2).hidden = True
    book.save(path)


def write_ods(path, n_rows=1):
    def cell(kind, value):
        start = f'<table:table-cell office:value-type="{kind}" office:value="{value}">'
        start = start.replace(f' office:value="{value}"', "") if kind == "string" else start
        return f"{start}<text:p>{value}</text:p></table:table-cell>"

    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Data"><table:table-row>{cell("string", "EF")}'
        f"{cell('string', 'dose')}</table:table-row><table:table-row>{cell('percentage', 0.51)}"
        f'{cell("float", 0.5)}</table:table-row><table:table-row table:visibility="collapse" '
        f'table:number-rows-repeated="{n_rows}">'
        f"{cell('percentage', 0.07)}{cell('float', 2)}</table:table-row></table:table>"
        "</office:spreadsheet></office:body></office:document-content>"
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", content)


@pytest.mark.parametrize(
    ("name", "write"), [("t.xlsx", write_xlsx), ("t.xls", write_xls), ("t.ods", write_ods)]
)
def test_percentages_read_as_they_show_and_hidden_rows_are_noted(tmp_path, name, write):
    write(tmp_path / name)
    grid = read_grid(tmp_path / name)
    assert (values(grid, "EF"), values(grid, "dose")) == ([51, 7], [0.5, 2])
    assert [(note.what, "hidden" in note.reason) for note in grid.notes] == [("row 3", True)]


def test_a_model_that_learned_fractions_from_a_workbook_still_gets_them(add, tmp_path):
    write_xlsx(tmp_path / "new.xlsx")
    source, data = add("EF,Diagnosis\n" + "".join(f"0.{i}7,{i % 2}\n" for i in (3, 8, 1, 6, 2, 5)))
    released = replace(data.layout, recipe={"id": None})
    new = replace(source, path="t.xlsx").read_new(tmp_path / "new.xlsx", released)
    assert new.X.tolist() == [[0.51], [0.07]]


def test_a_hidden_sheet_is_no_candidate_and_the_sheet_read_is_named(add, tmp_path):
    table = pd.DataFrame({"x": [1.5, 7.2, 3.1, 2.2] * 3, "Diagnosis": [*"aab"] * 4})
    source, data = add(table)
    with pd.ExcelWriter(tmp_path / "new.xlsx") as book:
        table.to_excel(book, sheet_name="archive", index=False)
        table[["x"]][:2].to_excel(book, sheet_name="New", index=False)
        book.sheets["archive"].sheet_state = "hidden"
    new = replace(source, sheet="archive").read_new(tmp_path / "new.xlsx", data.layout)
    assert len(new.X) == 2
    assert 'only "New" was read' in str(new.notes[0])
    assert len(source.read_new(tmp_path / "new.xlsx", data.layout, sheet="archive").X) == 12


def test_durations_are_minutes_in_every_format(tmp_path):
    table = pd.DataFrame({"id": [*"ab"], "surgery": [timedelta(hours=1.5), timedelta(hours=26)]})
    book = openpyxl.Workbook()
    for row in [
        list(table),
        *zip(table.id, map(pd.Timedelta.to_pytimedelta, table.surgery), strict=True),
    ]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    table.to_csv(tmp_path / "t.csv")
    (tmp_path / "t.txt").write_text("id,surgery\na,1:30:00\nb,26:00:00\n")
    for saved in table, *tmp_path.iterdir():
        assert values(read_grid(saved), "surgery") == [90, 1560]


def test_an_arff_integer_keeps_its_decimals(tmp_path):
    (tmp_path / "t.arff").write_text("@relation r\n@attribute x INTEGER\n@data\n1.7\n2\n")
    assert values(read_grid(tmp_path / "t.arff"), "x") == [1.7, 2]


def test_one_bad_byte_in_utf8_changes_no_other_character(tmp_path):
    (tmp_path / "t.csv").write_bytes("µg,dx\n1,Bénin\n2,Contr".encode() + b"\xf4le\n")
    grid = read_grid(tmp_path / "t.csv")
    assert (grid.header, grid.column("dx")) == (["µg", "dx"], ["Bénin", "Contrôle"])


def test_value_labels_name_levels_and_declared_gaps_are_gaps(tmp_path):
    table = pd.DataFrame({"sex": [1, 2, 9], "pain": [0, 4, 10], "age": [50, 999, 61]})
    pyreadstat.write_sav(
        table,
        tmp_path / "t.sav",
        variable_value_labels={"sex": {1: "m", 2: "f", 9: "?"}, "pain": {0: "none", 10: "worst"}},
        missing_ranges={"sex": [9], "age": [999]},
    )
    grid = read_grid(tmp_path / "t.sav")
    assert [grid.column(name) for name in table] == [
        ["m", "f", ""],
        ["0", "4", "10"],
        ["50", "", "61"],
    ]
    assert grid.nominal == ["sex"]


def test_a_frame_keeps_its_types_and_is_not_changed():
    table = pd.DataFrame(
        {
            "n": pd.array([1, None], "Int64"),
            7: [True, False],
            "code": [2**60 + 1, 2**60 + 2],
            "stage": pd.Categorical([1, 2]),
            "mixed": [1.234, "<LOD"],
        },
        index=["a", "b"],
    )
    before, grid = table.copy(), read_grid(table)
    assert grid.header == ["sample", "n", "7", "code", "stage", "mixed"]
    assert grid.row(1) == ["b", "", "False", str(2**60 + 2), "2", "<LOD"]
    assert (grid.naming, grid.nominal) == ("sample", ["stage"])
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize("suffix", ["sav", "dta", "sas7bdat", "xpt", "parquet", "xls", "csv.gz"])
def test_a_file_that_is_not_what_its_name_says_is_refused(tmp_path, suffix):
    (tmp_path / f"t.{suffix}").write_text("a,b\n1,2\n" * 50)
    with pytest.raises(InputError, match=r"cannot be opened|damaged"):
        read_grid(tmp_path / f"t.{suffix}")


@pytest.mark.parametrize(("limit", "size"), [("MAX_BYTES", 30_000), ("MAX_CELLS", 3_000)])
@pytest.mark.parametrize("suffix", ["csv.gz", "xlsx", "zsav", "parquet"])
def test_limits_hold_for_the_unpacked_size(tmp_path, monkeypatch, suffix, limit, size):
    table, path = pd.DataFrame({"a": ["x" * 40] * 2000, "b": 1.0}), tmp_path / f"t.{suffix}"
    {
        "csv.gz": lambda: table.to_csv(path),
        "xlsx": lambda: table.to_excel(path, index=False),
        "zsav": lambda: pyreadstat.write_sav(table, path, compress=True),
        "parquet": lambda: table.to_parquet(path, use_dictionary=False),
    }[suffix]()
    assert path.stat().st_size < 30_000
    monkeypatch.setattr(_limits, limit, size)
    with pytest.raises(InputError, match="over the limit"):
        read_grid(path)


def test_too_many_cells_are_refused_before_any_is_kept(tmp_path):
    row = gzip.compress(b"1," * 10**6 + b"1\n")
    (tmp_path / "t.csv.gz").write_bytes(row * 31)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save(tmp_path / "t.xlsx")
    write_ods(tmp_path / "t.ods", 10**8)
    for path in tmp_path.iterdir():
        tracemalloc.start()
        with pytest.raises(InputError, match="30,000,000 cells"):
            read_grid(path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 100e6  # keeping them would take 360 MB


cell = st.sampled_from(
    ["", "NA", "007", "1.10", "-0.5", "12", "1.5e-07", "2E5", "1.234", "1,234", "<LOD", " 3", "x"]
)


@given(st.lists(st.tuples(cell, cell), min_size=1, max_size=8), st.sampled_from(".,"))
def test_parsing_in_bulk_changes_no_cell(tmp_path_factory, rows, mark):
    path = tmp_path_factory.mktemp("bulk") / "t.csv"
    swap = str.maketrans(".,", ",.") if mark == "," else {}
    lines = [f"r{i};{a};{b};{i}.5".translate(swap) for i, (a, b) in enumerate(rows)]
    path.write_text("\n".join(["id;a;b;c", *lines]))
    small = read_grid(path, wanted=["id"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_delimited, "BLOCK", 7)
        large = read_grid(path, wanted=["id"])
    for name in "abc":
        assert large.column(name) == small.column(name)
        found, expected = (Columns(grid, "abc")[name].values for grid in (large, small))
        np.testing.assert_array_equal(found, expected)


@pytest.mark.slow
def test_a_wide_table_takes_less_than_four_times_its_matrix(tmp_path):
    X = np.random.default_rng(0).normal(size=(100, 20_000))
    header = ",".join(["dx", *(f"g{j}" for j in range(X.shape[1]))])
    table = np.column_stack([np.arange(100) % 2, X])
    np.savetxt(tmp_path / "t.csv", table, "%.17g", ",", header=header, comments="")
    tracemalloc.start()
    _, data = TableSource.discover(tmp_path / "t.csv", Hints(label="dx"), tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(data.X, X)
    assert peak < 4 * X.nbytes + 20e6


@pytest.mark.slow
@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from([*'\n\n\n,,,;\t" ', "dx", "a", "b", "1", "2.5", "1:40", "Mean"]),
        max_size=60,
    )
)
def test_any_text_is_read_or_refused_with_a_message(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_text("".join(pieces))
    try:
        _, data = TableSource.discover(path, Hints(label="dx"), path.parent)
    except InputError as error:
        assert str(error)
    else:
        assert not np.isinf(data.X).any()
