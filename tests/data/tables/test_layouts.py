import gzip

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from biorepro import InputError
from biorepro._errors import OpenQuestionsError
from biorepro.data import Hints, TableSource


def cohort(n=16, p=5, seed=0, gaps=0.0):
    rng = np.random.default_rng(seed)
    values = rng.normal(10, 2, (n, p)).round(2)
    values[1:, 1:][rng.random((n - 1, p - 1)) < gaps] = np.nan
    table = pd.DataFrame(values, columns=[f"m{j}" for j in range(p)])
    table.insert(0, "dx", np.resize(["case", "control"], n))
    table.insert(0, "sample", [f"K{i}" for i in rng.choice(range(100, 1000), n, replace=False)])
    return table


def melt(table):
    described = [name for name in table if not name.startswith("m")]
    return table.melt(described, var_name="Assay", value_name="NPX")


def lay_out(table, layout, folder):
    """Give a table in a layout, and the options that read it."""
    if layout == "rows":
        return table, {}
    if layout == "columns":
        return table.set_index("sample").T.rename_axis("sample").reset_index().astype(object), {}
    if layout == "long":
        return melt(table), {"long": "Assay=NPX"}
    table[["sample", "dx"]][::-1].to_csv(folder / "sheet.csv", index=False)
    laid, hints = lay_out(table.drop(columns="dx"), layout.removesuffix(" and sheet"), folder)
    return laid, hints | {"sheet": str(folder / "sheet.csv")}


def typed(table):
    """Leave each column one type, as these formats demand."""
    return table.infer_objects().apply(lambda c: c.map(str) if c.dtype == object else c)


LAYOUTS = ["rows", "columns", "long", "rows and sheet", "columns and sheet", "long and sheet"]
FORMATS = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "data": lambda table, path: table.to_csv(path, index=False, sep=" ", na_rep="?"),
    "tsv.gz": lambda table, path: table.to_csv(path, index=False, sep="\t"),
    "txt": lambda table, path: table.to_csv(path, index=False, sep=";", decimal=","),
    "xlsx": lambda table, path: table.to_excel(path, index=False),
    "parquet": lambda table, path: typed(table).to_parquet(path),
    "sav": lambda table, path: pyreadstat.write_sav(typed(table), path),
    "dta": lambda table, path: pyreadstat.write_dta(typed(table), path),
    "xpt": lambda table, path: pyreadstat.write_xport(typed(table), path),
    "frame": None,
}


def check_every_form(table, folder, forms):
    table.to_csv(folder / "clean.csv", index=False)
    model, clean = TableSource.discover(folder / "clean.csv", Hints(label="dx"), folder)
    np.testing.assert_array_equal(clean.X, table.iloc[:, 2:])
    for layout, suffix in forms:
        laid, hints = lay_out(table, layout, folder)
        saved = laid if suffix == "frame" else folder / f"t.{suffix}"
        if suffix != "frame":
            FORMATS[suffix](laid, saved)
        source, data = TableSource.discover(saved, Hints(label="dx", **hints), folder)
        for found in [data] if suffix == "frame" else [data, source.read(folder)]:
            np.testing.assert_array_equal(found.X, clean.X, f"{layout} {suffix}")
            assert (found.layout, found.names) == (clean.layout, clean.names)
            assert (found.y.tolist(), found.classes) == (clean.y.tolist(), clean.classes)
        # Either model reads the other's file.
        for new in model.read_new(saved, clean.layout), source.read_new(table, data.layout):
            np.testing.assert_array_equal(new.X, clean.X, f"{layout} {suffix}")
            assert new.names == clean.names


cohorts = st.builds(
    cohort, st.integers(12, 30), st.integers(3, 8), st.integers(0, 999), st.sampled_from([0, 0.1])
)


@settings(max_examples=2, phases=[Phase.generate])
@given(cohorts)
def test_each_layout_and_each_format_gives_one_dataset(tmp_path_factory, table):
    forms = zip(LAYOUTS * 2, FORMATS, strict=False)
    check_every_form(table, tmp_path_factory.mktemp("forms"), forms)


@pytest.mark.slow
@settings(max_examples=3, phases=[Phase.generate])
@given(cohorts)
def test_every_layout_in_every_format_gives_one_dataset(tmp_path_factory, table):
    forms = [(layout, suffix) for layout in LAYOUTS for suffix in FORMATS]
    check_every_form(table, tmp_path_factory.mktemp("forms"), forms)


def test_a_sheet_picks_the_samples_and_names_those_on_one_side(add, tmp_path):
    table = cohort()
    matrix = table.drop(columns=["sample", "dx"]).T.set_axis(range(1, 17), axis=1)
    for j in range(16, 0, -1):
        matrix.insert(j, "call", "P", allow_duplicates=True)
    matrix = matrix.rename_axis("probe").reset_index()
    matrix.insert(0, "about", "a gene")
    sheet = pd.DataFrame({"no": range(2, 19), "dx": [*table.dx[1:], "case", "case"], "site": "A"})
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    source, data = add(matrix, label="dx", sheet=str(tmp_path / "sheet.csv"))
    np.testing.assert_array_equal(data.X, table.iloc[1:, 2:])
    assert source.files(tmp_path) == [tmp_path / "sheet.csv", tmp_path / "t.csv"]
    notes = "\n".join(map(str, data.notes))
    assert 'column "1": the sample sheet does not name it' in notes
    assert '2 samples ("17", "18"): it is in sheet.csv, but not in t.csv' in notes
    with pytest.raises(InputError, match=r'with --label, from [^.]*"dx"[^.]*\.$'):
        add(matrix, label=None, sheet=str(tmp_path / "sheet.csv"))


def test_samples_are_found_below_other_rows_and_never_among_counts(add, tmp_path):
    table = cohort().assign(age=range(50, 66))
    table[["sample", "dx", "age"]].to_csv(tmp_path / "sheet.csv", index=False)
    counts = np.random.default_rng(0).integers(0, 100, (200, 16))
    matrix = pd.DataFrame(counts, [f"g{i}" for i in range(200)], table["sample"]).to_csv()
    above = "".join(f"!{name}" + ",human" * 16 + "\n" for name in ("organism", "host", "source"))
    _, data = add(above + matrix, label="dx", sheet=str(tmp_path / "sheet.csv"))
    np.testing.assert_array_equal(data.X, counts.T)
    with pytest.raises(InputError, match="names none of the samples"):
        add(matrix.replace("K", "L"), label="dx", sheet=str(tmp_path / "sheet.csv"))


def test_a_matrix_from_r_matches_the_names_that_r_changed(add, tmp_path):
    table = cohort().assign(sample=[f"{i:02}-a" for i in range(16)])
    table[["sample", "dx"]].to_csv(tmp_path / "sheet.csv", index=False)
    matrix = table.iloc[:, 2:].T.set_axis([f"X{i:02}.a" for i in range(16)], axis=1)
    _, data = add(matrix.to_csv(index_label=False), label="dx", sheet=str(tmp_path / "sheet.csv"))
    np.testing.assert_array_equal(data.X, table.iloc[:, 2:])


def test_the_sample_sheet_may_be_another_sheet_of_the_workbook(add, tmp_path):
    table = cohort()
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        table[["sample", "dx"]].to_excel(book, sheet_name="Samples", index=False)
        table.drop(columns="dx").set_index("sample").T.to_excel(book, sheet_name="Data")
    _, data = add(None, "t.xlsx", "dx", sheet=str(tmp_path / "t.xlsx"))
    np.testing.assert_array_equal(data.X, table.iloc[:, 2:])


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (lambda names: "LFQ " + names, "names none of the samples"),
        (lambda names: [names[1], *names[1:]], "rows 2 and 3 both name"),
    ],
)
def test_a_sheet_that_does_not_fit_is_refused(add, tmp_path, names, message):
    table = cohort()
    sheet = table[["sample", "dx"]].assign(sample=names(table["sample"]))
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    with pytest.raises(InputError, match=message):
        add(table.drop(columns="dx"), label="dx", sheet=str(tmp_path / "sheet.csv"))


def test_a_long_table_is_never_scored_as_it_stands(add, tmp_path):
    long = melt(cohort(p=40)).sample(frac=0.9, random_state=0)
    long["LOD"] = long.Assay.str[1:].astype(int) / 7
    long["Count"] = np.random.default_rng(0).integers(10, 200, len(long))
    with pytest.raises(OpenQuestionsError, match='--long "Assay=NPX"'):
        add(long, label="dx")
    with pytest.raises(OpenQuestionsError):
        TableSource(path="t.csv", label="dx").read(tmp_path)
    _, data = add(long, label="dx", long="assay=npx")
    assert (data.X.shape, np.isfinite(data.X).sum()) == ((16, 40), len(long))


def test_a_long_tables_sample_may_be_a_patient_and_a_visit(add):
    table = cohort(24).assign(
        sample=[f"P{i % 12}" for i in range(24)], visit=[*"a" * 12, *"b" * 12]
    )
    _, data = add(melt(table), label="dx", long="Assay=NPX", group="sample", drop=["visit"])
    np.testing.assert_array_equal(data.X, table.filter(regex="^m"))
    assert len(set(data.groups)) == 12


def test_replicates_in_a_long_table_give_their_mean(add):
    table = cohort()
    table.iloc[:, 2:] *= [1, 10, 100, 1000, 10_000]
    long = melt(table)
    long = pd.concat([long.assign(NPX=long.NPX + step) for step in (-1, 1)] + [long.assign(NPX=0)])
    long.iloc[7, 2] = "M0"
    with pytest.raises(OpenQuestionsError):
        add(long[long.NPX > 0], label="dx")
    _, data = add(long, label="dx", long="Assay=NPX", missing=["0"])
    np.testing.assert_allclose(data.X, table.iloc[:, 2:])


def test_the_names_of_rows_may_stand_last_and_a_total_is_no_feature(add):
    table = cohort().assign(Total=cohort().iloc[:, 2:].sum(axis=1))
    turned = table.set_index("sample").T.rename_axis("sample").reset_index()
    _, data = add(turned.iloc[:, ::-1], label="dx")
    np.testing.assert_array_equal(data.X, table.iloc[::-1, 2:-1])

    protein = turned.to_csv(index=False).replace("m4", "Total").rpartition("Total")[0]
    _, data = add(protein.rpartition(",")[0], label="dx")
    assert data.layout.features[-1] == "Total"
    assert any("fewer cells" in note.reason for note in data.notes)


def test_visits_are_no_analytes(add):
    table = cohort(36).assign(sample=[f"P{i % 12}" for i in range(36)])
    table["visit"] = np.repeat(["pre", "post", "late"], 12)
    assert len(add(table, label="dx")[1].y) == 36
    one_marker = table[["sample", "dx", "visit", "m0"]]
    with pytest.raises(OpenQuestionsError, match="--long no"):
        add(one_marker, label="dx")
    for no in "no", "False":
        assert len(add(one_marker, label="dx", long=no)[1].y) == 36


@pytest.mark.parametrize(
    ("long", "without", "message"),
    [("Assay", [], "as Assay=NPX"), ("Assay=NPX", ["sample"], "a column that names the samples")],
)
def test_faults_of_a_long_table_are_named(add, long, without, message):
    with pytest.raises(InputError, match=message):
        add(melt(cohort()).drop(columns=without), label="dx", long=long)


@pytest.mark.parametrize("layout", ["rows", "long"])
def test_one_patients_long_results_are_read_with_gaps(add, tmp_path, layout):
    table, hints = lay_out(cohort(), layout, tmp_path)
    source, data = add(table, label="dx", **hints)
    new = source.read_new(melt(cohort()[:1])[:-1].drop(columns="dx"), data.layout)
    np.testing.assert_array_equal(new.X, [[*data.X[0, :-1], np.nan]])
    assert new.names == data.names[:1]


def redcap():
    table = cohort(24, 3).assign(sample=np.repeat(range(101, 109), 3)).astype({"dx": object})
    table["dx"] = np.repeat(["case", "control"] * 4, 3)
    table.loc[table.index % 3 > 0, ["dx", "m0"]] = np.nan
    table.loc[table.index % 3 != 1, "m1"] = np.nan
    return table.rename(columns={"sample": "record_id"})


def test_only_what_first_rows_alone_hold_is_carried_to_later_visits(add, tmp_path):
    table = redcap()
    source, data = add(table, label="dx")
    assert data.y.tolist() == np.repeat([0, 1] * 4, 3).tolist()
    np.testing.assert_array_equal(data.X, table.assign(m0=table.m0.ffill()).iloc[:, 2:])
    assert len(set(data.groups)) == 8
    np.testing.assert_array_equal(source.read_new(table[:3], data.layout).X, data.X[:3])

    stored = TableSource(path="t.csv", label="dx", group="record_id").read(tmp_path)
    assert sum(stored.class_counts.values()) == 8


def test_a_measurement_that_repeats_makes_no_visits(add):
    table = cohort(60).assign(sample=[*range(50), *range(10)])
    table.loc[30:, "m1"] = np.nan
    assert add(table, label="dx", independent=True)[0].visits is None


@pytest.mark.parametrize("columns", [slice(1, None), [2, 3, 4, 1], slice(None)])
def test_the_first_patient_is_never_the_header(add, tmp_path, columns):
    table = cohort().iloc[:, columns]
    text = table.to_csv(header=False, index=False)
    with pytest.raises(InputError, match="has no header"):
        add(text, label="case")
    source, data = add(text, label=f"column {list(table).index('dx') + 1}")
    np.testing.assert_array_equal(data.X, table.filter(regex="^m"))

    table.drop(columns="dx")[:1].to_csv(tmp_path / "new.csv", header=False, index=False)
    np.testing.assert_array_equal(source.read_new(tmp_path / "new.csv", data.layout).X, data.X[:1])
    np.testing.assert_array_equal(source.read_new(table, data.layout).X, data.X)


@pytest.mark.parametrize("names", [range(10), 9.5 + np.arange(10) / 8, range(900, 400, -50)])
def test_numbers_may_be_a_header(add, names):
    table = cohort(p=10).set_axis(["sample", "dx", *names], axis=1)
    assert add(table, label="dx")[1].X.shape == (16, 10)


def test_an_empty_column_keeps_its_place_without_a_header(add, tmp_path):
    source, data = add(cohort(p=3).iloc[:, 1:].to_csv(header=False, index=False), label="column 1")
    (tmp_path / "new.csv").write_text("1,9.5,,8.5\n")
    new = source.read_new(tmp_path / "new.csv", data.layout)
    np.testing.assert_array_equal(new.X, [[9.5, np.nan, 8.5]])


def test_a_worksheet_may_be_named_like_a_file(add, tmp_path):
    cohort().to_excel(tmp_path / "t.xlsx", sheet_name="export.csv", index=False)
    source, data = add(None, "t.xlsx", "dx")
    np.testing.assert_array_equal(source.read(tmp_path).X, data.X)
    with pytest.raises(InputError, match="--sheet"):
        add(cohort(), label="dx", sheet="samples")


def test_a_headerless_table_of_another_width_is_refused(add, tmp_path):
    source, data = add(cohort(), label="dx")
    cohort().to_csv(tmp_path / "new.csv", header=False, index=False)
    with pytest.raises(InputError, match="7 columns, and no header"):
        source.read_new(tmp_path / "new.csv", data.layout)


@pytest.mark.parametrize("statistic", ["max", "mean", "std"])
def test_a_footer_without_a_name_is_no_sample_but_an_unlabeled_row_is(add, statistic):
    table = cohort(20).drop(columns="sample").astype({"dx": object})
    table.loc[19, "dx"] = None
    footer = table.iloc[:, 1:].agg([statistic]).round(2)
    _, data = add(pd.concat([table, footer]), label="dx")
    np.testing.assert_array_equal(data.X, table.iloc[:, 1:])


def test_a_footer_is_found_among_decimal_commas(add):
    table = pd.DataFrame(np.random.default_rng(0).normal(10, size=(20, 4)).round(3)).add_prefix("m")
    footer = table.agg(["sum"]).round(2)
    text = pd.concat([table.assign(dx=["a", "b"] * 10), footer]).to_csv(
        sep=";", decimal=",", index=False
    )
    np.testing.assert_array_equal(add(text, label="dx")[1].X, table)


@pytest.mark.parametrize("is_turned", [False, True])
def test_a_pattern_finds_the_class_in_a_name(add, is_turned):
    table = cohort().assign(sample=[f"{'PD' if i % 2 else 'HC'}{i:02}" for i in range(16)])
    table = table.drop(columns="dx").set_index("sample")
    text = (table.T if is_turned else table).to_csv()
    _, data = add(text, label=None, label_pattern="^[A-Z]+", class_names={"HC": "healthy"})
    assert (data.class_counts, data.names[1]) == ({"healthy": 8, "PD": 8}, "PD01")
    with pytest.raises(InputError, match="regular expression"):
        add(text, label=None, label_pattern="(")


def test_a_cut_gzip_file_is_named(add, tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(cohort().to_csv().encode())[:-30])
    with pytest.raises(InputError, match="damaged or cut short"):
        add(None, "t.csv.gz")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "hints", "shape"),
    [
        ("ST000002_AN000002_clean.csv", {"label": "Groups"}, (12, 142)),
        (
            "data_set_ALL_AML_train.csv",
            {"label": "cancer", "sheet": "golub_actual.csv"},
            (38, 7129),
        ),
        ("pima-indians-diabetes.csv", {"label": "column 9"}, (768, 8)),
        ("stroke.dta", {"label": "status"}, (226, 6)),
        ("slog.sav", {"label": "cad"}, (200, 8)),
        ("CTG.xls", {"label": "NSP"}, (2126, 39)),
        ("redcap_multilevel.csv", {"label": "ethnicity"}, (220, 18)),
        ("parkinson.xls", {"label_pattern": "^[A-Z]+"}, (130, 64)),
    ],
)
def test_published_layouts(mirror, name, hints, shape):
    folder = mirror / "tables"
    sheet = {"sheet": str(folder / hints["sheet"])} if "sheet" in hints else {}
    _, [(grid, y)], _ = TableSource.locate(folder / name, Hints(**hints | sheet), folder)
    n_named = 2 if grid.is_turned else 1
    assert (len(y), len(grid.header) - n_named) == shape
    assert (y >= 0).all()
