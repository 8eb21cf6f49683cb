import numpy as np
import pandas as pd
import pytest

from biorepro.data.evidence._likeness import Likeness
from biorepro.evaluation import find_units

N = 120
ROW = np.arange(N)
PATIENT = ROW // 3
NUMBERS = np.random.default_rng(2).choice(np.arange(100, 999), 40, replace=False)
SHUFFLE = np.random.default_rng(3).permutation(N)


def noise(*sets, classes=None, scale=0.6, n_features=20):
    """Simulate rows that are alike within each kind of set, and tell nothing of their class."""
    rng = np.random.default_rng(0)
    X = rng.normal(scale=scale, size=(len(sets[0]), n_features))
    for keys in sets:
        X += rng.normal(size=(keys.max() + 1, n_features))[keys]
    if classes is None:
        classes = rng.permutation(sets[0].max() + 1)[sets[0]] % 2
    table = pd.DataFrame((X + 10).round(3)).add_prefix("m")
    return table.assign(Diagnosis=np.array(["control", "cancer"])[classes])


def assert_patients(data, expected):
    assert data.questions == []
    assert pd.factorize(np.array(data.groups))[0].tolist() == pd.factorize(expected)[0].tolist()


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("RID", NUMBERS[PATIENT]),
        ("Lab ID", [f"BC{p:03}" for p in PATIENT]),
        ("Kürzel", [chr(65 + p // 20) + chr(65 + p % 20) for p in PATIENT]),
        ("Code", 1 + PATIENT % 3 + (1 + PATIENT) / 100),
        ("x", [f"{('pre', 'mid', 'post')[i % 3]}-{NUMBERS[i // 3]}" for i in ROW]),
    ],
)
def test_any_column_whose_rows_are_alike_names_the_patients(add, tmp_path, header, cells):
    source, data = add(noise(PATIENT).assign(**{header: cells}).iloc[SHUFFLE])
    assert_patients(data, PATIENT[SHUFFLE])
    assert (source.group, data.X.shape[1]) == (header, 20)
    assert header in data.grouping
    assert "far more alike" in data.grouping
    assert source.read(tmp_path).groups == data.groups


@pytest.mark.parametrize("order", [ROW, np.argsort(ROW % 3, kind="stable")])
def test_the_order_of_rows_shows_replicates(add, order):
    assert_patients(add(noise(PATIENT).iloc[order])[1], PATIENT[order])


def test_a_counter_shows_replicates_of_uneven_number_and_is_no_feature(add):
    kept = ROW % 7 != 5
    _, data = add(noise(PATIENT).assign(Recording=1 + ROW % 3)[kept])
    assert_patients(data, PATIENT[kept])
    assert "Recording" not in data.layout.features


@pytest.mark.parametrize(("scale", "n_questions"), [(0.2, 0), (0.8, 1)])
def test_unnamed_replicates_of_uneven_number_are_grouped_or_asked_about(add, scale, n_questions):
    patient = np.repeat(np.arange(30), np.resize([3, 6, 4, 5, 7], 30))[1:]
    _, data = add(noise(patient, scale=scale, n_features=100 if scale < 0.5 else 20))
    assert len(data.questions) == n_questions
    assert 28 <= len(set(data.groups)) <= 45


@pytest.mark.parametrize("form", ["{}.{}", "{}{}"])
def test_names_that_look_like_amounts_still_show_their_patients(add, form):
    endings = "123" if "." in form else "TNL"
    names = [form.format(NUMBERS[i // 3], endings[i % 3]) for i in ROW]
    _, data = add(noise(PATIENT).assign(Probe=names).iloc[SHUFFLE])
    assert_patients(data, PATIENT[SHUFFLE])
    assert "Probe" not in data.layout.features


def test_an_age_shows_where_a_patients_rows_end_but_joins_no_strangers_and_stays(add):
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(80), rng.integers(2, 6, 80))
    age = 30 + np.cumsum(rng.integers(1, 50, 80)) % 50
    _, data = add(noise(patient, scale=0.3).assign(age=age[patient]))
    assert_patients(data, patient)
    assert "age" in data.layout.features


@pytest.mark.parametrize("sizes", [[12] * 20, [40, 30, 20, 10] * 2 + [1] * 40])
def test_kinds_of_a_disease_that_are_a_little_alike_are_no_patients(add, sizes):
    kind = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    names = [f"{chr(97 + k % 26)}{chr(97 + k // 26)}itis" for k in kind]
    assert add(noise(kind, scale=2.2).assign(finding=names))[1].groups is None


def test_a_sorted_number_is_no_evidence_that_neighbouring_rows_are_alike():
    X = np.column_stack([np.random.default_rng(0).normal(size=(N, 3)), PATIENT])
    assert Likeness(X, ROW * 0).fit(ROW // 6).z < 2


def test_the_widest_of_nested_identifiers_is_the_patient(add):
    table = noise(ROW // 6, ROW // 2).assign(u=[f"a{i // 2}" for i in ROW], v=NUMBERS[ROW // 6])
    source, data = add(table.iloc[SHUFFLE])
    assert_patients(data, SHUFFLE // 6)
    assert (source.group, data.X.shape[1]) == ("v", 20)


def test_an_identifier_that_crosses_the_patients_and_is_not_alike_is_ignored(add):
    table = noise(PATIENT).assign(**{"Chip ID": [f"C{i % 10}" for i in SHUFFLE], "ID": PATIENT})
    assert_patients(add(table)[1], PATIENT)


def test_numbers_that_start_again_in_each_class_are_told_apart(add):
    table = noise(PATIENT, classes=PATIENT // 20).assign(Culture=1 + PATIENT % 20)
    kept = SHUFFLE[SHUFFLE < 96]
    assert_patients(add(table.iloc[kept])[1], PATIENT[kept])


def test_a_second_name_for_the_patients_is_no_batch(add):
    table = noise(PATIENT).assign(**{"patient": PATIENT, "Hospital no": NUMBERS[PATIENT]})
    _, data = add(table)
    assert (data.batches, data.X.shape[1]) == ({}, 20)


def test_replicates_under_different_patients_names_raise_a_question(add):
    [question] = add(noise(PATIENT).assign(patient=SHUFFLE))[1].questions
    assert "names different patients" in question.evidence


def test_matched_pairs_stay_together_though_they_are_not_alike(add):
    _, data = add(noise(ROW, classes=ROW % 2).assign(Set=ROW // 2).iloc[SHUFFLE])
    assert_patients(data, SHUFFLE // 2)
    assert "Set" not in data.layout.features


@pytest.mark.parametrize("alike", [PATIENT, ROW])
@pytest.mark.parametrize("ending", ["_rep{}", "_{}"])
def test_controls_with_another_prefix_are_grouped_as_the_patients_are(add, ending, alike):
    prefixes = np.where(PATIENT % 2, "Pat", "Ctrl")
    names = [f"{prefixes[i]}{PATIENT[i] // 2:02}{ending.format(1 + i % 3)}" for i in ROW]
    _, data = add(noise(alike, classes=PATIENT % 2).assign(Sample=names).iloc[SHUFFLE])
    assert_patients(data, PATIENT[SHUFFLE])


def test_a_plain_patient_column_groups_rows_that_are_not_alike(add):
    _, data = add(noise(ROW).assign(patient_id=NUMBERS[PATIENT]))
    assert_patients(data, PATIENT)
    assert "alike" not in data.grouping


def test_readings_that_cross_raise_a_question_that_each_option_settles(add):
    table = noise(PATIENT).assign(Subject=SHUFFLE // 3, Tube=[f"T{p}" for p in PATIENT])
    [question] = add(table)[1].questions
    assert "--group Subject" in str(question)
    assert "--group Tube" in str(question)
    assert_patients(add(table, group="Tube")[1], PATIENT)
    assert_patients(add(table, patient_pattern=r"T(\d+)")[1], PATIENT)
    _, data = add(table, independent=True)
    assert (data.questions, find_units(data).max() + 1) == ([], N)


def test_independent_overrules_near_copies_too(add):
    assert find_units(add(noise(PATIENT, scale=0.001), independent=True)[1]).max() + 1 == N


def test_a_few_large_sets_that_mix_classes_are_a_batch(add):
    table = noise(ROW // 30, classes=SHUFFLE % 2).assign(Tray=[f"T{i // 30}" for i in ROW])
    _, data = add(table)
    assert (data.groups, list(data.batches), data.questions) == (None, ["Tray"], [])


def test_sets_that_could_be_patients_or_plates_raise_a_question(add):
    table = noise(ROW // 8, classes=SHUFFLE % 2).assign(Tray=[f"T{i // 8}" for i in ROW])
    [question] = add(table)[1].questions
    assert "--batch Tray" in str(question)
    _, data = add(table, batch=["Tray"])
    assert (data.groups, data.questions) == (None, [])


def test_a_site_is_a_batch_if_its_values_differ(add):
    site = np.where(ROW < 60, "Oslo", "Lyon")
    assert list(add(noise(ROW, ROW // 60).assign(Site=site))[1].batches) == ["Site"]
    assert add(noise(ROW).assign(Site=site))[1].batches == {}


def test_a_table_sorted_by_a_measurement_has_no_patients(add):
    rng = np.random.default_rng(0)
    table = noise(ROW, scale=0)
    table.iloc[:, :20] = (table.iloc[:, :20] / 4 + rng.normal(size=(N, 1))).round(1)
    _, data = add(table.sort_values(["Diagnosis", "m0"]).assign(Sample=[f"S{i:03}" for i in ROW]))
    assert (data.groups, data.questions) == (None, [])


def test_a_patients_number_is_found_in_the_middle_of_a_wide_table(add):
    table = noise(PATIENT, n_features=700)
    table.iloc[:, :700] = (table.iloc[:, :700] * 3).round()
    table.insert(350, "g", NUMBERS[PATIENT])
    table.insert(400, "h", (table.Diagnosis == "cancer") * 3)
    source, data = add(table.iloc[SHUFFLE])
    assert_patients(data, PATIENT[SHUFFLE])
    assert (source.group, list(source.drop)) == ("g", ["h"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "hints", "n_patients", "n_questions"),
    [
        ("CTG.xls", {"label": "NSP", "sheet": "Raw Data"}, 352, 2),
        ("ReplicatedAcousticFeatures-ParkinsonDatabase.csv", {"label": "Status"}, 80, 0),
        ("Data_Cortex_Nuclear.xls", {"label": "class"}, 72, 0),
        ("human_cachexia.csv", {"label": "Muscle loss"}, 62, 0),
    ],
)
def test_published_tables_give_their_patients(add, mirror, name, hints, n_patients, n_questions):
    _, data = add(None, mirror / "tables" / name, **hints)
    assert (len(set(data.groups)), len(data.questions)) == (n_patients, n_questions)


@pytest.mark.slow
def test_clean_published_tables_are_neither_grouped_nor_asked_about(add, mirror):
    found = [add(None, path, "class")[1] for path in sorted((mirror / "suite").glob("*.csv.gz"))]
    assert [(data.groups, data.questions) for data in found] == [(None, [])] * 20


def test_the_rounded_measurements_of_a_long_table_are_screened_out(add, monkeypatch):
    tested, fit = set(), Likeness.fit

    def watched(self, keys, units=None, without=""):
        tested.add(without)
        return fit(self, keys, units, without)

    monkeypatch.setattr(Likeness, "fit", watched)
    _, data = add(noise(np.arange(3000)))
    assert data.groups is None
    assert not tested & set(data.layout.features)


@pytest.mark.parametrize("share_at_floor", [0, 0.8])
def test_decimals_that_name_patients_pass_the_screen(add, share_at_floor):
    patient = np.random.default_rng(1).permutation(3000) // 3
    is_named = patient >= 1000 * share_at_floor
    table = noise(np.where(is_named, patient, 1000 + np.arange(3000)))
    _, data = add(table.assign(x=np.where(is_named, 1 + patient / 1000, 0.5)))
    units = find_units(data)[is_named]
    assert len(set(zip(patient[is_named], units, strict=True))) == len(set(patient[is_named]))
