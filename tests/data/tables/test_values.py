import numpy as np
import pandas as pd
import pytest

from biorepro import InputError
from biorepro.data import Hints
from biorepro.data.tables._read import read_grid
from biorepro.data.tables.columns._columns import Columns

N = 40
ROW = np.arange(N)
MARKER = np.random.default_rng(0).normal(10, 1, N).round(2)


def cohort(**extra):
    return pd.DataFrame({"Diagnosis": ROW % 2, "m": MARKER[::-1], **extra})


def column(cells, name="x"):
    return Columns(read_grid(pd.DataFrame({name: cells, "other": 1})), [name])[name]


@pytest.mark.parametrize("measured", [MARKER, MARKER - 10])
@pytest.mark.parametrize("text", ["<LOD", "< LLOQ", "BLQ", "not detected", "OOR <"])
def test_too_little_to_measure_lies_below_every_value(add, text, measured):
    source, data = add(cohort(x=[text] * 30 + list(measured[30:-1]) + [">ULOQ"]))
    x = data.X[:, 1]
    assert x[:30].max() < x[30:].min()
    assert x[-1] > x[:-1].max()
    new = source.read_new(pd.DataFrame({"m": ["<LOD"], "x": ["<LOD"]}), data.layout)
    assert new.X[0, 1] == x[0]
    assert new.X[0, 0] < MARKER.min()


def test_a_declared_gap_outranks_a_limit(add):
    _, data = add(cohort(x=["<LOD", *MARKER[1:]]), missing=["<LOD"])
    assert np.isnan(data.X[0, 1])


def test_titres_are_dilutions_also_in_one_new_row(add):
    source, data = add(cohort(ANA=np.resize(["1:40", "1:320", "neg", "1/80", "<1:40"], N)))
    assert data.X[:5, 1].tolist() == [40, 320, 10, 80, 20]
    assert source.read_new(pd.DataFrame({"m": [9], "ANA": ["1:160"]}), data.layout).X[0, 1] == 160


@pytest.mark.parametrize(
    ("name", "cells", "form"),
    [
        ("HLA-A", ["24:02", "02:01", "01:01"], "number"),
        ("drawn", ["8:30", "14:05", "9:15"], "number"),
        ("drawn", ["08:30:00", "14:05:10", "09:15:00"], "number"),
        ("HLA-A", ["02:01:01", "01:01:02"], "number"),
        ("dose", ["1/2", "3", "0.25"], "number"),
        ("ANA", ["01:40:00", 0.0972, 0.1528], "number"),
        ("bypass", ["01:30:00", "02:05:00"], "duration"),
        ("BP", ["120/80", "140/90"], "number"),
        ("bypass", ["1:30", "2:05", "0:45"], "duration"),
        ("Sleep duration", ["07:30", "08:05"], "duration"),
        ("smoker", ["x", "X", ""], "tick"),
        ("smoker", [1, np.nan], "tick"),
        ("smoker", ["yes", "NA"], "number"),
        ("smoker", ["yes", "no", ""], "number"),
        ("Raucher", ["ja", "Ja", ""] * 8, "tick"),
        ("Raucher", ["ja", "nein", ""] * 8, "number"),
        ("smoker", ["no", ""] * 8, "number"),
        ("matrix", ["serum"] * 30 + [""] * 2, "number"),
        ("remark", ["clotted"] * 2 + [""] * 30, "number"),
        ("unit", ["mg/L", ""] * 8, "number"),
        ("IL6", ["BLQ", ""] * 8, "number"),
        ("dose", ["5", ""] * 8, "number"),
    ],
)
def test_a_columns_form_follows_from_its_cells(name, cells, form):
    assert column(cells, name).form == form


def test_a_tick_box_is_yes_or_no_also_where_no_new_row_has_a_tick(add):
    source, data = add(cohort(smoker=np.where(ROW % 5 < 2, "x", "")))
    assert data.layout.levels == {"smoker": ["no", "yes"]}
    assert data.X[:, 1].tolist() == (ROW % 5 < 2).tolist()
    new = pd.DataFrame({"id": [*"abc"], "m": [None, 9.5, 9.1], "smoker": ["", "", "no"]})
    samples = source.read_new(new, data.layout)
    assert (samples.X[1:, 1].tolist(), list(samples.unreadable)) == ([0, 0], [0])


@pytest.mark.parametrize("word", ["ja", "oui", "sí", "да", "smoker"])
def test_any_one_word_among_blanks_is_a_tick(add, word):
    source, data = add(cohort(box=np.where(ROW % 5 < 2, word, "")))
    levels = data.layout.levels["box"]
    assert [levels[int(code)] for code in data.X[:, 1]] == np.where(
        ROW % 5 < 2, word, "no"
    ).tolist()
    new = source.read_new(pd.DataFrame({"m": 9.5, "box": [word, "", "nein"]}), data.layout)
    np.testing.assert_array_equal(new.X[:, 1], [levels.index(word), levels.index("no"), np.nan])
    assert list(new.doubts) == [2]


def test_a_word_that_one_class_alone_has_is_no_feature(add):
    source, _ = add(cohort(chemo=np.where(ROW % 4 == 1, "ja", "")))
    assert source.drop == {"chemo": "it is filled for one class only"}


def test_a_word_that_comes_with_each_number_is_no_tick(add):
    is_weighed = ROW % 5 < 2
    table = cohort(weight=np.where(is_weighed, MARKER, np.nan), age=MARKER + 40)
    table["unit"] = np.where(is_weighed, "kg", "")
    assert add(table)[0].drop == {"unit": "it has one value only"}


def test_a_cohorts_patients_are_found_in_the_names_that_hold_its_classes(add):
    source, data = add(cohort())
    names = [f"{kind}{patient:02}_rep{i}" for kind in "CP" for patient in range(20) for i in (1, 2)]
    new = pd.DataFrame({"Sample": names, "m": np.random.default_rng(0).normal(size=80)})
    found = source.read_cohort(new, data.layout, Hints(label="Sample", label_pattern="^([CP])"))
    assert len(set(found.groups)) == 40


def test_a_word_among_blanks_may_mark_the_test_set(add):
    _, data = add(cohort(part=np.where(ROW % 5 < 2, "test", "")), test="part=test")
    assert data.test == (ROW % 5 < 2).tolist()


@pytest.mark.parametrize(("mark", "expected"), [(",", [1.234, 900]), (".", [1234, 900])])
def test_a_cohort_is_read_with_the_decimal_mark_that_it_is_given(add, mark, expected):
    source, data = add(cohort())
    new = pd.DataFrame({"Diagnosis": [0, 1], "m": ["1,234", "900"]})
    assert source.read_cohort(new, data.layout, Hints(decimal=mark)).X[:, 0].tolist() == expected


@pytest.mark.parametrize(("mark", "other"), [",.", ".,"])
def test_a_studys_decimal_mark_yields_to_a_new_table_that_has_the_other(add, mark, other):
    source, data = add(cohort(), decimal=mark)

    def read(*cells):
        return source.read_new(pd.DataFrame({"m": cells}), data.layout).X[:, 0].tolist()

    assert read(f"9{other}125", f"10{other}5") == [9.125, 10.5]
    assert read(f"9{mark}125", f"10{other}5") == [9.125, 10.5]
    assert read(f"9{other}125", "900") == [9125, 900]


def test_zeros_that_look_like_gaps_are_noted_and_can_be_declared(add):
    table = cohort(x=np.where(ROW % 7, MARKER, 0), children=ROW // 2 % 4)
    [note] = add(table)[1].notes
    assert note.what == 'column "x"'
    assert '--missing "x=0"' in note.reason

    _, data = add(table, missing=["X=0"])
    assert (np.isnan(data.X).sum(axis=0).tolist(), data.notes) == ([0, 6, 0], [])
    _, data = add(table, missing=["0"])
    assert (np.isnan(data.X).sum(axis=0).tolist(), data.class_counts["0"]) == ([0, 6, 10], 20)
    with pytest.raises(InputError, match='no column "childern"'):
        add(table, missing=["childern=0"])


def test_a_gap_in_the_label_is_declared_by_its_name(add):
    table = cohort(Diagnosis=np.resize(["a", "b", "unknown"], N))
    assert add(table, missing=["diagnosis=Unknown"])[1].classes == ["a", "b"]
    [note] = add(table, missing=["unknown"])[1].notes
    assert (note.what, "Diagnosis=TEXT" in note.reason) == ('class "unknown"', True)


def test_a_bad_cell_among_new_samples_bars_its_own_row_alone(add):
    source, data = add(cohort())
    new = pd.DataFrame({"m": ["9.5", "haemolysed", "1,234", "8"], "ward": [*"abcd"]})
    samples = source.read_new(new, data.layout)
    np.testing.assert_array_equal(samples.X[:, 0], [9.5, np.nan, np.nan, 8])
    assert list(samples.unreadable) == [1, 2]
    assert '"m" is "haemolysed"' in samples.unreadable[1]
    assert "--" not in "".join(samples.unreadable.values())
    assert samples.metadata == {"ward": [*"abcd"]}


def test_a_wide_tables_notes_are_counted_by_kind(add):
    _, data = add(cohort(**{f"g{j}": ["<LOD", *np.roll(MARKER, j)[1:] * j] for j in range(1, 41)}))
    assert [note.what for note in data.notes] == ["40 cells of 40 columns"]
