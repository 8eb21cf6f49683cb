import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import biorepro
from biorepro import InputError
from biorepro.methods import AutoClassifier


def test_a_validation_scores_the_frozen_predictions_and_fits_nothing(result, cohort, monkeypatch):
    monkeypatch.setattr(AutoClassifier, "fit", None)
    other = cohort(n=120, seed=1, shift=1.0)
    predicted = result.model.predict(other)
    scores = biorepro.validate(result.model, other).scores.iloc[0]
    assert scores["n"] == 120
    assert scores["auc"] == pytest.approx(
        roc_auc_score(other["dx"] == "cancer", predicted["p_cancer"]), abs=1e-6
    )
    assert scores["balanced_accuracy"] == pytest.approx(
        balanced_accuracy_score(other["dx"], predicted["predicted"]), abs=1e-6
    )


def test_another_cohort_may_name_its_label_and_classes_otherwise(result, cohort):
    other = cohort(seed=1)
    renamed = other.rename(columns={"dx": "status"}).replace({"cancer": "PDAC"})
    with pytest.raises(InputError, match="does not know the class PDAC"):
        biorepro.validate(result.model, renamed, label="status")
    found = biorepro.validate(result.model, renamed, label="status", class_names={"PDAC": "cancer"})
    assert found.scores["auc"][0] == biorepro.validate(result.model, other).scores["auc"][0]


def test_the_training_data_and_a_shifted_cohort_are_called_out(result, cohort):
    same = repr(biorepro.validate(result.model, cohort()))
    assert "very samples" in same
    assert "no score that can be trusted" in same
    assert "samples of another cohort" not in same
    shifted = cohort(seed=1).assign(urea=lambda table: 60 * table["urea"])
    audits = biorepro.validate(result.model, shifted).audits
    assert [audit.flagged for audit in audits if audit.check == "Shift"] == [True]


def test_a_validation_takes_a_file_and_advises_no_option_that_it_lacks(result, cohort, tmp_path):
    result.model.save(tmp_path / "file")
    found = biorepro.validate(tmp_path / "file", cohort(seed=1, shift=6))
    assert "can nearly be read off" in " ".join(repr(found).split())
    assert "--drop" not in repr(found)


def test_a_validation_takes_the_answers_to_its_questions(result, cohort):
    other = cohort(seed=1)
    other.loc[:5, "urea"] = 999
    with pytest.raises(biorepro.OpenQuestionsError, match="--keep urea"):
        biorepro.validate(result.model, other)
    assert biorepro.validate(result.model, other, keep="urea").scores["n"][0] == 80


@pytest.mark.parametrize(
    ("options", "message"), [({"specificity": 0.9}, "takes no"), ({"exclude": "cancer"}, "two")]
)
def test_what_a_validation_cannot_do_is_refused(result, cohort, options, message):
    with pytest.raises(InputError, match=message):
        biorepro.validate(result.model, cohort(seed=1), **options)


@pytest.mark.slow
def test_a_model_of_the_first_pancreas_cohort_holds_on_the_second(mirror, tmp_path):
    table = pd.read_csv(mirror / "pancreas/Debernardi et al 2020 data.csv")
    table["diagnosis"] = np.where(table["diagnosis"] == 3, "cancer", "other")
    table = table.drop(columns=["REG1A", "stage", "benign_sample_diagnosis"])
    first, second = (part for _, part in table.groupby("patient_cohort"))
    model = biorepro.analyse(first, label="diagnosis", positive="cancer", progress=False).model
    model.save(tmp_path / "file")
    auc = biorepro.validate(biorepro.load_model(tmp_path / "file"), second).scores["auc"][0]
    assert auc == pytest.approx(0.93, abs=0.02)
