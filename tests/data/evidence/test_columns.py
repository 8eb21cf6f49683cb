from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biorepro import InputError
from biorepro.data import Hints, TableSource
from tests.data.small_cohort import (
    DAYS,
    FEATURES,
    PATIENT,
    ROW,
    SHUFFLE,
    SICK,
    N,
    assert_same,
    cohort,
)

UNSAFE = [
    ("SampleID", SHUFFLE * 977, "names the samples"),
    ("Kennung", [f"K-{i}x" for i in SHUFFLE], "names the samples"),
    ("x", SHUFFLE, "names the samples"),
    ("x", SHUFFLE + SHUFFLE // 4, "names the samples"),
    ("x", SHUFFLE + 5000 * SICK, "names the samples"),
    ("x", ROW % 29, "counts the rows"),
    *(
        ("x", DAYS.strftime(form), "dates")
        for form in (
            "%F",
            "%d.%m.%y",
            "%m/%d/%Y %H:%M",
            "%d-%b-%y",
            "%B %d, %Y",
            "%Y%m%d",
            "%d%b%Y",
        )
    ),
    ("Collected", 44000 + SHUFFLE * 17, "dates"),
    ("Year of diagnosis", 2010 + ROW % 7, "dates"),
    ("Visit date", ["unknown", *DAYS[1:].strftime("%F")], "dates"),
    ("Comments", np.where(ROW % 7 < 2, "haemolysed", np.where(ROW % 7 == 3, "ok", "")), "notes"),
    ("x", [f"seen on ward {i % 50}" for i in ROW], "free text"),
    ("stage", np.where(SICK, np.resize(["1", "2", "2b?", "3"], N), ""), "one class only"),
    ("size", np.where(SICK, ROW / 7, np.nan), "one class only"),
    ("stage", np.where(SICK, np.resize(["I", "II"], N), "none"), "restate"),
    ("stage", np.where(SICK, 1 + ROW % 4, 0), "restate"),
    ("x", SICK * 2.5, "restate"),
    ("x", np.where(SICK | (ROW == 0), "C56", "Z00"), "restate"),
    ("size", np.where(SICK | (ROW == 0), ROW / 7, np.nan), "one class only"),
    ("x", 52_000 + ROW * ROW + ROW, "names the samples"),
    ("Histology no", 180_000 + SHUFFLE**2 * 17, "names the samples"),
    ("address", [f"{i + 1} {chr(65 + i % 26)}ton Road" for i in SHUFFLE % 50], "free text"),
    ("relapse", np.where(SICK & (ROW < 40), "x", ""), "one class only"),
    ("x", [f"{i * 7}-b" for i in SHUFFLE], "names the samples"),
    ("x", [f"{i * 7}{'TN'[i % 2]}" for i in SHUFFLE], "names the samples"),
    ("Doctor ID", ROW % 2, "identifier"),
    ("Hôpital", ROW % 3, "batch"),
    ("x", 7, "one value"),
    ("x", "", "empty"),
    ("set", np.resize(["train", "test"], N), "split"),
    ("Site", ROW % 3, "batch"),
]


@pytest.mark.parametrize(("name", "values", "reason"), UNSAFE)
def test_unsafe_columns_are_no_features(add, tmp_path, name, values, reason):
    earlier, clean = add(cohort())
    _, data = add(cohort(**{name: values}))
    for result in data, earlier.read(tmp_path):  # as if the column were added after the study
        assert_same(result, clean)
        [note] = result.notes
        assert note.what == f'column "{name}"'
        assert reason in note.reason


@pytest.mark.parametrize(
    ("name", "values", "is_nominal"),
    [
        ("marker", SICK * 100 + SHUFFLE / 7, False),
        ("marker", np.where(SICK | (ROW < 3), SHUFFLE / 7, np.nan), False),
        ("platelets", np.random.default_rng(0).integers(150_000, 400_000, N), False),
        ("Index", SHUFFLE / 7, False),
        ("Age at date of diagnosis", 40 + SHUFFLE % 30, False),
        ("HER2", np.resize(["0", "0", "0", "1+", "2+"], N), True),
        ("Donor", np.resize(["living", "deceased"], N), True),
        ("PID", np.resize(["yes", "no"], N), True),
        ("RAT", np.resize(["pos", "neg", "neg", "invalid"], N), True),
        ("Update dose", 2000 + SHUFFLE / 7, False),
        ("test", np.where(SICK | (ROW < 30), "pos", "neg"), True),
        ("HLA-A", np.resize(["24:02", "02:01", "01:01", "02:01"], N), True),
        ("LV ID", 3.5 + SHUFFLE % 20 / 10, False),
        ("LV ID", 35 + SHUFFLE % 20, False),
        ("Q96ID5", SHUFFLE / 7, False),
        ("Iron deficiency (ID)", SHUFFLE % 2, False),
        ("Donor", 1 + SHUFFLE % 3, False),
        ("Site", np.resize(["colon", "rectum"], N), True),
        ("Platelets", 150_000 + SHUFFLE % 25 * 11_000, False),
        ("Blood group", np.resize(["0", "A", "0", "B", "0", "AB", "0"], N), True),
        ("GCS", np.where(SICK, 9 + SHUFFLE % 4, 14 + SHUFFLE % 2), False),
        ("Nitrite", np.resize(["-", "+"], N), True),
    ],
)
def test_measurements_stay(add, name, values, is_nominal):
    _, data = add(cohort(**{name: values}))
    assert (data.layout.features, data.groups, data.questions) == ([*FEATURES, name], None, [])
    assert (name in data.layout.levels) == is_nominal


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("patient_id", PATIENT * 37 + 1000),
        ("Subject", [f"{'Pp'[i % 2]}{p} " for i, p in enumerate(PATIENT)]),
        ("Patient no.", [f"{p:0{1 + i % 3}}" for i, p in enumerate(PATIENT)]),
        ("Patient", [f"P{'-' * (i % 2)}{p}" for i, p in enumerate(PATIENT)]),
        ("N° dossier", PATIENT * 37),
        ("Nom", [f"Mme {chr(65 + p)}" for p in PATIENT]),
        ("Kennung", 100_003 + SHUFFLE[PATIENT] * 977),
        ("ID", PATIENT),
        ("Kennung", [f"K{p}" for p in PATIENT]),
        ("Kennung", PATIENT + 1),
    ],
)
def test_a_repeating_identifier_is_the_group(add, name, values):
    table = cohort(**{name: values}, sample_id=SHUFFLE, visit_id=ROW % 6)
    for hints in {}, {"drop": [name]}:
        source, data = add(table, **hints)
        assert (source.group, source.id, data.layout.features) == (name, "sample_id", FEATURES)
        assert pd.factorize(np.array(data.groups))[0].tolist() == PATIENT.tolist()


@pytest.mark.parametrize("form", ["P{p:02}_{i}", "S{p}-{letter}", "{p}{letter}", "K{p} v{i}"])
def test_the_stem_of_a_samples_name_is_its_patient(add, form):
    names = [form.format(p=p, i=i % 3 + 1, letter="abc"[i % 3]) for i, p in enumerate(PATIENT)]
    source, data = add(cohort(Sample=names))
    assert (source.group, data.names, data.layout.features) == ("Sample", names, FEATURES)
    assert pd.factorize(np.array(data.groups))[0].tolist() == PATIENT.tolist()


@pytest.mark.parametrize("form", ["S_{i}", "{sick}_{i}", "202{year}-{i}"])
def test_a_few_stems_are_no_patients(add, form):
    names = [form.format(i=i, sick=SICK[i], year=i % 4) for i in ROW]
    assert add(cohort(Sample=names))[1].groups is None


@pytest.mark.parametrize(("rows", "shared"), [([0, 3, *range(50, N)], True), (range(45, N), False)])
def test_an_identifier_in_both_files_is_one_patient_unless_it_starts_again(
    add, tmp_path, rows, shared
):
    table = cohort(ID=ROW if shared else ROW % 45)
    table.iloc[rows].to_csv(tmp_path / "test.csv", index=False)
    source, _ = add(table[:45], test=str(tmp_path / "test.csv"))
    assert (source.group == "ID") == shared


def test_rows_with_no_patient_are_groups_by_themselves(add):
    _, data = add(cohort(patient=np.where(ROW < 3, np.nan, PATIENT)))
    assert len(set(data.groups)) == 19 + 3
    assert data.notes[-1].count == 3


def test_a_patient_written_on_the_first_row_only_is_refused(add):
    table = cohort(patient=np.where(ROW % 3, np.nan, PATIENT))
    with pytest.raises(InputError, match="may stand for the patient above"):
        add(table)
    assert add(table, group="")[1].groups is None


def test_leaks_are_judged_after_classes_are_excluded(add):
    table = cohort(size=np.where(SICK | (ROW < 12), SHUFFLE / 7, np.nan))
    table.loc[:11, "Diagnosis"] = "benign"
    assert "size" in add(table)[1].layout.features
    assert add(table, exclude=["Benign"])[0].drop == {"size": "it is filled for one class only"}


def test_the_study_file_has_the_last_word(add, tmp_path):
    source, _ = add(cohort(stage=SICK * 1, code3=ROW % 3, note=np.where(ROW, SHUFFLE / 7, -1)))
    edited = replace(source, keep=["Stage"], nominal=["code3"], missing=["-1"])
    data = edited.read(tmp_path)
    assert data.layout.features[-3:] == ["stage", "code3", "note"]
    assert data.layout.levels["code3"] == ["0", "1", "2"]
    assert np.isnan(data.X[:, -1]).tolist() == (ROW == 0).tolist()


def test_dropped_columns_may_be_deleted_or_filled_later(add, tmp_path):
    source, _ = add(cohort(stage=SICK * 1, later=""))
    add(cohort(later=SHUFFLE / 7))
    data = source.read(tmp_path)
    assert data.layout.features == [*FEATURES, "later"]
    assert "absent" in data.notes[0].reason


def test_many_blank_columns_are_counted_not_listed(add):
    source, data = add(cohort(**{f"gene{i}": 0 for i in range(30)}))
    assert (source.drop, [note.count for note in data.notes]) == ({}, [30])


def test_blank_labels_are_unlabeled_and_rows_with_no_measurement_are_left_out(add):
    table = cohort(id=ROW).astype(object)
    table.loc[:4, "Diagnosis"] = ""
    table.loc[[0, 9], FEATURES] = ""
    _, data = add(table)
    assert (data.y[:5].tolist(), data.names[0]) == ([-1, -1, -1, -1, 0], "1")
    assert (len(data.y), data.notes[1].what, data.notes[1].count) == (N - 2, "rows 2, 11", 2)


def test_a_class_with_no_measurement_is_named(add):
    table = cohort(x=np.where(ROW < 50, SHUFFLE / 7, np.nan))
    table.loc[50:, "Diagnosis"] = "benign"
    with pytest.raises(InputError, match='no row of class "benign" has a measurement'):
        add(table, only=["x"])


def test_a_column_marks_the_test_set(add):
    _, data = add(cohort(part=np.where(ROW < 45, "A", "B")), test="part=b")
    assert (data.test, data.layout.features) == ((ROW >= 45).tolist(), FEATURES)


def test_a_second_file_is_the_test_set(add, tmp_path):
    table = cohort(patient=ROW % 59, site=ROW % 2)
    table.loc[50, "sex"] = "X"
    table.iloc[45:, ::-1].to_csv(tmp_path / "test.csv", sep=";", decimal=",", index=False)
    source, data = add(table[:45], test=str(tmp_path / "test.csv"))
    assert source.files(tmp_path) == [tmp_path / "t.csv", tmp_path / "test.csv"]
    assert data.test == (ROW >= 45).tolist()
    np.testing.assert_array_equal(data.X[:, 2:], table[FEATURES[2:]])
    assert data.groups[0] == data.groups[-1]
    assert len(data.batches["site"]) == N
    assert np.isnan(data.X[50, 1])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"label": "Diagnose"}, 'has no column "Diagnose". Did you mean "Diagnosis"'),
        ({"label": "CD4+"}, "too many for classes"),
        ({"independent": True, "group": "sex"}, "contradicts"),
        ({"patient_pattern": r"(Z\d)"}, "matches no sample's name"),
        ({"compare": ["sex"]}, "must hold numbers"),
        ({"drop": {"CD4": "noisy"}}, r'Did you mean "CD4\+"'),
        ({"drop": dict.fromkeys(FEATURES, "noisy")}, "no column left"),
        ({"keep": ["Diagnosis"]}, "is the label"),
        ({"decimal": ";"}, "`decimal`"),
        ({"test_column": "sex"}, "needs `test_column` and `test_value`"),
        ({"test_column": "sex", "test_value": "X"}, 'never holds "X"'),
    ],
)
def test_faults_in_the_study_file_are_named(add, tmp_path, fields, message):
    with pytest.raises(InputError, match=message):
        replace(add(cohort())[0], **fields).read(tmp_path)


def test_a_kind_of_case_is_no_group(add):
    assert add(cohort(Case=np.resize(["new", "relapse", "referred"], N)))[1].groups is None


@settings(max_examples=10)
@given(st.permutations(range(N)), st.permutations(range(9)))
def test_decisions_do_not_depend_on_row_or_column_order(tmp_path_factory, rows, columns):
    folder = tmp_path_factory.mktemp("order")
    table = cohort(patient=PATIENT, x=ROW, stage=SICK * 1).iloc[rows, columns]
    table.to_csv(folder / "t.csv", index=False)
    data = TableSource(path="t.csv", label="Diagnosis").read(folder)
    assert sorted(data.layout.features) == sorted(FEATURES)
    assert data.groups == [str(patient) for patient in table.patient]


@pytest.mark.parametrize(
    ("name", "label", "counts", "n_features", "n_batches"),
    [
        ("user_files/soochow_ovarian.xlsx", "TYPE", [171, 178], 49, 0),
        ("user_files/gastric_nmr.xlsx", "Class", [40, 43, 40], 149, 0),
        ("user_files/hcv.csv", "Category", [533, 7, 24, 21, 30], 12, 0),
        ("user_files/coimbra.csv", "Classification", [52, 64], 9, 0),
        ("pancreas/Debernardi et al 2020 data.csv", "diagnosis", [183, 208, 199], 8, 2),
    ],
)
def test_published_files(mirror, add, name, label, counts, n_features, n_batches):
    _, data = add(None, mirror / name, label)
    assert list(data.class_counts.values()) == counts
    assert (data.X.shape[1], len(data.batches), data.groups) == (n_features, n_batches, None)
    assert set(map(str.lower, data.layout.levels)) <= {"sex"}
    n_censored = sum(note.count for note in data.notes if "limit" in note.reason)
    assert n_censored == (14 if label == "TYPE" else 0)


def test_only_compare_and_subgroup_name_their_columns(add):
    table = cohort(stage=np.where(SICK, np.resize(["I", "II"], N), ""), old=SHUFFLE / 4)
    table["rapid"] = np.resize(["positive", "negative", ""], N)
    _, data = add(table, only=["cd4+", "sex"], compare=["old", "rapid"], subgroup=["stage"])
    assert data.layout.features == ["sex", "CD4+"]
    assert data.compare == {"old": (SHUFFLE / 4).tolist(), "rapid": [1, 0, None] * 20}
    assert data.subgroups == {"stage": table.stage.tolist()}


@pytest.mark.parametrize("labels", ["", "cancer"])
def test_a_table_needs_no_labels_to_be_read(add, labels):
    _, data = add(cohort(patient=PATIENT).assign(Diagnosis=labels))
    assert (data.layout.features, len(set(data.groups))) == (FEATURES, 20)


def test_another_cohort_has_its_own_patients_and_batches(add, tmp_path):
    source, data = add(cohort(patient=ROW, Centre=ROW % 2, stage=SICK * 1))
    other = cohort(subject=PATIENT, Batch=ROW % 4, extra=SHUFFLE / 3).iloc[:, ::-1]
    read = source.read_cohort(other, data.layout, Hints())
    np.testing.assert_array_equal(read.X, data.X)
    assert (len(set(read.groups)), list(read.batches)) == (20, ["Batch"])


def test_new_rows_get_their_patients_as_the_studys_did(add):
    source, data = add(cohort(Sample=[f"S{p}_{i % 3}" for i, p in enumerate(PATIENT)]))
    new = cohort(Sample=["S7_1", "S07_2", "", *["S8_1"] * 57])[:4]
    patients = source.patients_of(source.read_new(new, data.layout))
    assert patients[0] == patients[1]
    assert len(set(patients)) == 3
