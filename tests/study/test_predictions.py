import numpy as np
import pandas as pd
import pytest

import biorepro
from biorepro import InputError
from biorepro.data import Layout
from biorepro.model._classifier import Classifier
from biorepro.model._columns import ColumnValues
from biorepro.model._explain import reasons


def new_rows(**columns):
    return pd.DataFrame({"marker": [13.0, 9.0], "age": 60.0, "urea": 2.7, "sex": "f"} | columns)


def test_each_prediction_names_its_model(result):
    found = result.model.predict(new_rows())
    columns = ["sample", "predicted", "p_cancer", "p_healthy", "warning", "imputed", "model"]
    assert list(found) == columns
    assert list(found["predicted"]) == ["cancer", "healthy"]
    assert set(found["model"]) == {result.model.hash}


def test_a_gap_is_marked_only_where_it_could_change_the_class(result):
    found = result.model.predict(new_rows(marker=[13.0, np.nan], age=[np.nan, 60]))
    assert list(found["imputed"]) == ["age", "marker"]
    assert list(found["warning"].fillna("")) == ["", "its class depends on the missing marker"]


def test_an_explanation_leads_with_the_marker(result):
    found = result.model.predict(new_rows(), explain=True)["explanation"]
    assert found[0].startswith("marker = 13 (for cancer)")
    assert found[1].startswith("marker = 9 (for healthy)")


def test_one_column_among_thousands_is_found_to_explain():
    class OneColumn:
        def proba(self, X):
            p = 1 / (1 + np.exp(-X[:, 4321]))
            return np.column_stack([1 - p, p])

        def decide(self, proba):
            return proba.argmax(axis=1)

    layout = Layout(features=[f"g{j}" for j in range(20_000)])
    values = ColumnValues(*np.zeros((3, 20_000)), np.arange(1))
    classifier = Classifier(OneColumn(), layout, 2, values)
    assert reasons(classifier, np.ones(20_000), 1, "sick") == "g4321 = 1 (for sick)"


def test_a_patient_gets_the_mean_of_its_unmarked_samples(cohort):
    table = cohort().assign(patient=[f"P{i}" for i in range(80)])
    table = pd.concat([table, table.assign(marker=table["marker"] + 0.1)])
    model = biorepro.analyse(table, label="dx", group="patient", progress=False).model
    new = pd.concat([new_rows(patient="A"), new_rows(patient="B", marker=[12.0, 9000.0])])
    single, pooled = model.predict(new), model.predict(new, by_patient=True)
    assert list(pooled["patient"]) == ["A", "B"]
    assert list(pooled["n_samples"]) == [2, 1]
    assert list(pooled["p_cancer"]) == pytest.approx(
        [single["p_cancer"][:2].mean(), single["p_cancer"][2]]
    )
    assert "1 of its samples are left out" in pooled["warning"][1]


def test_by_patient_says_when_it_finds_no_patients_and_takes_no_explain(result):
    notes = result.model.predict(new_rows(), by_patient=True).attrs["notes"]
    assert "each counts as another" in notes[-1]
    notes = result.model.predict(new_rows(patient="A"), by_patient=True).attrs["notes"]
    assert notes[-1] == "Patients: 1 (A)."
    with pytest.raises(InputError, match="single samples"):
        result.model.predict(new_rows(), by_patient=True, explain=True)


def test_options_for_images_are_refused_for_a_table(result):
    with pytest.raises(InputError, match="cell images"):
        result.model.predict(new_rows(), all_cells=True)
