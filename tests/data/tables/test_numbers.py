import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biorepro import InputError
from biorepro.data.tables._cells import Cells
from biorepro.data.tables._grid import Grid
from biorepro.data.tables._numbers import read_number
from biorepro.data.tables.columns._columns import Columns


def grid_of(*columns):
    cells = Cells.of(cell for column in columns for cell in column).reshape(len(columns), -1).T
    header = list("xyz")[: len(columns)]
    return Grid(where="t.csv", header=header, cells=cells, rows=np.arange(len(columns[0])) + 2)


def numbers(grid, **options):
    return Columns(grid, grid.header, **options)["x"].require_numbers()


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ([["1.234", "2", "?", "n.a.", "-"]], [1.234, 2, np.nan, np.nan, np.nan]),
        ([["1,234", "0,5"]], [1.234, 0.5]),
        ([["1,234", "850.5", "1,000,000"]], [1234, 850.5, 1e6]),
        ([["1.234,5", "1\xa0234,5", "−1,5e-1"]], [1234.5, 1234.5, -0.15]),
        ([["1.5", "2,5"]], [1.5, 2.5]),
        ([["<0.5", "> 5000.00", "≤2", "１２"]], [0.5, 5000, 2, 12]),
        ([["12%", "7.5 %"]], [12, 7.5]),
        ([["1,234", "900"], ["0.5", "1"]], [1234, 900]),
        ([["1,234", "2,345"], ["0,5", "1"]], [1.234, 2.345]),
        ([["1.234", "900"], ["0,5", "1"]], [1234, 900]),
        ([["1.234", "2.345"], ["3.456", "1"], ["0,5", "1"]], [1.234, 2.345]),
    ],
)
def test_numbers_as_people_write_them(columns, expected):
    np.testing.assert_array_equal(numbers(grid_of(*columns)), expected)


@pytest.mark.parametrize(
    "cell", ["1.2.5", "1.234.567", "inf", "1e999", "1e200", "1_000", "#DIV/0!", "5%", "see note"]
)
def test_a_cell_that_is_no_number_is_named(cell):
    with pytest.raises(InputError, match=r'column "x": 1 cell is not a number \(row 3 holds'):
        numbers(grid_of(["1.5", cell]))


@pytest.mark.parametrize("cells", [["1,234", "900"], ["1,234", "0.52"]])
def test_an_ambiguous_mark_needs_the_decimal_key(cells):
    with pytest.raises(InputError, match=r'1 cell is ambiguous \(row 2 holds "1,234"'):
        numbers(grid_of(cells))
    assert numbers(grid_of(cells), decimal=",")[0] == 1.234
    assert numbers(grid_of(cells), decimal=".")[0] == 1234


def test_a_workbooks_own_numbers_keep_their_point():
    grid = grid_of([1.234, "2.345", "850,5"])
    assert numbers(grid).tolist() == [1.234, 2345, 850.5]


@pytest.mark.parametrize("cells", [["-999.0", "3"], ["nd", "3"]])
def test_declared_gaps(cells):
    np.testing.assert_array_equal(numbers(grid_of(cells), missing=["-999", "ND"]), [np.nan, 3])


@given(st.floats(-1e20, 1e20))
def test_any_float_is_read_back_with_either_mark(value):
    assert read_number(repr(value)) == value
    assert read_number(repr(value).replace(".", ","), ",") == value
