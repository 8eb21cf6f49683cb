import numpy as np
import pandas as pd
import pytest
from omegaconf import OmegaConf

from biorepro import InputError
from biorepro.data import TableSource
from tests.data.small_cohort import (
    DAYS,
    FEATURES,
    ROW,
    SHUFFLE,
    N,
    assert_same,
    cohort,
)


def test_a_clean_table_is_read_exactly(add, tmp_path):
    source, data = add(cohort())
    assert TableSource.accepts(tmp_path / "t.csv")
    assert source == TableSource(path="t.csv", label="Diagnosis", nominal=["sex"])
    assert OmegaConf.to_object(OmegaConf.structured(source)) == source
    np.testing.assert_array_equal(data.X[:, 2:], cohort()[FEATURES[2:]])
    assert data.layout.levels == {"sex": ["F", "M"]}
    assert (data.class_counts, data.names[0], data.notes) == (
        {"cancer": 30, "None": 30},
        "row 2",
        [],
    )


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("v.csv", lambda t, path: t.to_csv(path, sep=";", decimal=",", encoding="utf-16")),
        ("v.tsv", lambda t, path: t.to_csv(path, sep="\t")),
        ("v.xlsx", lambda t, path: t.assign(seen=DAYS).to_excel(path, startrow=2, startcol=1)),
    ],
)
def test_ways_of_saving_give_one_result(add, tmp_path, name, save):
    save(cohort(), tmp_path / name)
    assert_same(add(None, name)[1], add(cohort())[1])


def test_xls_is_read(add, tmp_path):
    book = pytest.importorskip("xlwt").Workbook()
    sheet = book.add_sheet("Data")
    for i, row in enumerate([list(cohort()), *cohort().to_numpy().tolist()]):
        for j, value in enumerate(row):
            sheet.write(i, j, value)
    book.save(tmp_path / "v.xls")
    assert_same(add(None, "v.xls")[1], add(cohort())[1])


@pytest.mark.parametrize(
    "values",
    [
        ["see note", *SHUFFLE[1:] / 7],
        [np.inf, *SHUFFLE[1:] / 7],
        [*DAYS[:58].strftime("%d-%b"), 13.5, 14.2],
        [f"{i + 1}.234.567" for i in ROW],
        [f"{i / 4} mg" for i in SHUFFLE],
        [*["ND"] * 50, *SHUFFLE[:10] / 7],
    ],
)
def test_faulty_numbers_are_an_error(add, values):
    with pytest.raises(InputError, match=r't.csv, column "CEA": \d+ cells? .* \(row 2 holds'):
        add(cohort(CEA=values))


@pytest.mark.parametrize(("others", "is_gap"), [(SHUFFLE / 7, True), (-SHUFFLE * 15.5, False)])
def test_minus_999_is_a_gap_unless_other_values_come_near(add, others, is_gap):
    _, data = add(cohort(x=np.where(ROW == 4, -999, others)))
    assert np.isnan(data.X[4, -1]) == is_gap
    assert [note.reason for note in data.notes] == ["-999 is a code for a gap"] * is_gap


@pytest.mark.parametrize("first", ["Patient age", "Diagnosis"])
def test_units_and_summary_rows_are_no_samples(add, first):
    table = cohort()[[first, *cohort().columns.drop(first)]]
    units = pd.DataFrame([{"Patient age": "years", "CD4+": "/µL"}])
    summaries = pd.DataFrame([{first: word, "CD4+": 18.0} for word in ("Mean", "SD")])
    _, data = add(pd.concat([units, table, summaries])[table.columns])
    assert_same(data, add(table)[1])
    assert [note.what for note in data.notes] == ["row 2", "rows 63, 64"]


def test_a_level_called_total_is_no_summary(add):
    table = cohort()
    table.insert(0, "Resection", np.resize(["partial", "total"], N))
    table.loc[N - 1, "Diagnosis"] = ""
    assert len(add(table)[1].y) == N


def test_only_an_obvious_label_is_guessed(add):
    assert add(cohort(), label=None)[0].label == "Diagnosis"
    with pytest.raises(InputError, match="--label"):
        add(cohort(outcome=ROW % 2), label=None)


def test_new_samples_match_by_name(add, tmp_path):
    source, data = add(cohort(id=[f"S{i}" for i in ROW]))
    new = cohort(id=["a", "b", *[""] * 58], extra="?!").drop(columns="Diagnosis").iloc[:4, ::-1]
    new = new.astype(object)
    new.loc[0, "sex"], new.loc[1, "sex"] = new.sex[0].lower(), "other"
    new.loc[2, FEATURES] = ""
    new.rename(columns=str.upper).to_csv(tmp_path / "new.csv", index=False)
    samples = source.read_new(tmp_path / "new.csv", data.layout)
    np.testing.assert_array_equal(samples.X[[0, 3]], data.X[[0, 3]])
    assert samples.names == ["a", "b", "row 4", "row 5"]
    assert samples.doubts == {1: '"sex" is "other", which training never saw'}
    assert list(samples.unreadable) == [2]

    new.drop(columns="CD4+").to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(InputError, match=r'new.csv has no column "CD4\+"'):
        source.read_new(tmp_path / "new.csv", data.layout)


def test_a_namesake_never_stands_in_for_an_absent_column(add, tmp_path):
    source, data = add(cohort(Ca=SHUFFLE / 7, CA=SHUFFLE / 9))
    add(cohort(Ca=SHUFFLE / 7), "new.csv")
    with pytest.raises(InputError, match='no column "CA"'):
        source.read_new(tmp_path / "new.csv", data.layout)
