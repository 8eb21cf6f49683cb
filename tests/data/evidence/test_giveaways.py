import numpy as np
import pandas as pd
import pytest

N = 120
ROW = np.arange(N)
SICK = np.random.default_rng(1).permutation(N) % 2 == 1
FEATURES = [f"m{j}" for j in range(6)]


def cohort(**extra):
    X = np.random.default_rng(0).normal(10, size=(N, 6)).round(2)
    table = pd.DataFrame(X, columns=FEATURES)
    return table.assign(Diagnosis=np.where(SICK, "cancer", "control")).assign(**extra)


@pytest.mark.parametrize(
    "cells",
    [
        np.where(SICK ^ (ROW < 11), "A", "B"),
        (SICK ^ (ROW < 2)) * 1,
        np.where(ROW < 6, "unknown", np.where(SICK, np.resize(["I", "II", "III"], N), "none")),
        np.where(SICK | (ROW < 8), np.resize(["I", "II", "III"], N), ""),
        np.where(SICK ^ (ROW < 3), 1 + ROW % 4, 0),
        np.where(SICK ^ (ROW < 11), 1 + ROW % 4, 0),
        200_000 + ROW * 131 + 20_000 * SICK + np.resize([0, 9000, 4000], N),
    ],
)
def test_a_column_that_nearly_tells_the_class_is_left_out_until_the_user_answers(add, cells):
    table = cohort(**{"Ward A": cells})
    _, data = add(table)
    [question] = data.questions
    assert '--drop "Ward A"' in str(question)
    assert '--keep "Ward A"' in str(question)
    assert data.layout.features == FEATURES
    for answer, features in ("keep", [*FEATURES, "Ward A"]), ("drop", FEATURES):
        _, data = add(table, **{answer: ["Ward A"]})
        assert (data.questions, data.layout.features) == ([], features)


def test_flags_that_tell_the_class_together_are_one_question(add):
    subtype = np.where(SICK, ROW % 4, 4 + ROW % 4)
    flags = {f"f{k}": (subtype == k) * 1 for k in range(8)}
    _, data = add(cohort(**flags, smoker=(ROW % 3 == 0) * 1))
    [question] = data.questions
    assert "8 flags" in question.evidence
    assert data.layout.features == [*FEATURES, "smoker"]


def test_a_flag_that_follows_a_few_patients_classes_by_chance_is_no_giveaway(add):
    patient = ROW // 12
    table = cohort(patient=patient, sex=np.where(patient < 6, "F", "M"))
    table["Diagnosis"] = np.where(patient < 5, "cancer", "control")
    assert add(table)[1].questions == []


def test_a_site_that_only_follows_the_class_raises_a_question(add):
    table = cohort(Site=np.where(SICK ^ (ROW < 28), "colon", "rectum"))
    _, data = add(table)
    assert (list(data.batches), len(data.questions)) == (["Site"], 1)
    _, data = add(table, keep=["Site"])
    assert (data.batches, data.questions, data.layout.features[-1]) == ({}, [], "Site")


@pytest.mark.parametrize("name", ["QC", "Mix"])
def test_a_class_of_quality_controls_raises_a_question(add, name):
    table = cohort()
    table.loc[:19, FEATURES] = 10 + (table.loc[:19, FEATURES] - 10) / 5
    table.loc[:19, "Diagnosis"] = name
    _, data = add(table)
    assert (data.classes, len(data.y), set(data.y)) == (["cancer", "control"], 100, {0, 1})
    assert f"--exclude {name}" in str(data.questions[0])
    assert add(table, exclude=[name])[1].questions == []
    _, data = add(table, keep=[name])
    assert (data.questions, len(data.classes)) == ([], 3)


@pytest.mark.parametrize("code", [999, -9, 99])
def test_a_code_far_from_all_values_is_a_gap_until_the_user_answers(add, code):
    table = cohort()
    table.loc[:4, "m1"] = code
    _, data = add(table)
    assert f"--missing m1={code}" in str(data.questions[0])
    assert np.isnan(data.X[:, 1]).sum() == 5
    assert add(table, missing=[f"m1={code}"])[1].questions == []
    _, data = add(table, keep=["m1"])
    assert (data.questions, data.X[0, 1]) == ([], code)


@pytest.mark.parametrize("cells", [np.minimum(40 + ROW % 61, 99), ROW % 3 - 1, ROW % 10])
def test_a_value_that_belongs_with_the_others_is_no_code(add, cells):
    assert add(cohort(x=np.random.default_rng(0).permutation(cells)))[1].questions == []
