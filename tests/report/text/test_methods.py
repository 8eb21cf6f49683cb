from dataclasses import replace

import numpy as np
import pytest

from biorepro.evaluation import Design, Finished, Outcome, Setting, Study, evaluate
from biorepro.report.text._methods import methods_section
from biorepro.report.text._overview import Overview


@pytest.fixture
def methods(studies, build):
    def write(study):
        evaluation = studies[study] if isinstance(study, str) else study
        return " ".join(methods_section(Overview(evaluation), build.provenance).values())

    return write


def test_the_methods_follow_the_design(methods):
    assert "5-fold cross-validation, repeated 4 times" in methods("spectra")
    assert "Nadeau" in methods("spectra")
    assert "NumPy 2.2.0, with random seed 7 (data hash dddddddddddd," in methods("spectra")
    assert "10%, 20% and 40% of each training set" in methods("cells")
    assert "90 simulated samples" in methods("stages")
    assert "Nadeau" not in methods("stages")


def test_groups_gaps_and_unlabeled_rows_are_named_only_where_there_are_any(methods):
    assert "Samples of one group were kept on the same side" in methods("cells")
    assert "30 (1.2%) were missing, in 1 feature and 30 samples" in methods("clinic")
    assert "training set's median" in methods("clinic")
    assert not any(word in methods("spectra") for word in ("group", "gaps", "unlabeled"))


def test_the_source_and_the_positive_class_are_named(methods):
    assert "A public data bank" in methods("spectra")
    assert "Spectra were binned." in methods("spectra")
    assert "read from clinic.xlsx" in methods("clinic")
    assert 'The positive class was "cancer".' in methods("clinic")


def test_swept_thresholds_are_not_given_as_those_of_the_quoted_score(methods):
    assert "One-pass kNN was also run at thresholds of 0.8, 0.9, 0.95" in methods("spectra")
    assert "The threshold was" not in methods("spectra")


def test_a_chosen_cut_off_replaces_the_default_rule(methods, studies):
    assert "relative to its share" in methods("clinic")
    study = replace(studies["clinic"].study, specificity=0.9, prevalence=0.01)
    text = methods(replace(studies["clinic"], study=study))
    assert "to give a specificity of 90%" in text
    assert "a prevalence of 1.0%" in text
    assert "relative to its share" not in text


def test_a_shared_sentence_is_said_once(methods, build):
    data = build.dataset(["a", "b"], [9, 9])
    texts = [f"{name} (Ng et al. 2020) voted. 3-NN was the base." for name in "AB"]
    design = Design("kfold", 3, 2)
    finished = [
        build.finish(data, design, 0.9, method=text[0], threshold=0.9, description=text)
        for text in texts
    ]
    assert (
        "A (Ng et al. 2020) voted. 3-NN was the base. B (Ng et al. 2020) voted. "
        "The threshold was 0.9 for A and B. Performance"
    ) in methods(evaluate(Study(name="x"), data, finished))


def test_a_validation_does_not_claim_that_every_model_fills_gaps(methods, build):
    data = build.dataset(["a", "b"], [15, 15], test=[True] * 30)
    data.X[0, 0] = np.nan
    outcome = Outcome.of_cohort(data.y, np.eye(2)[data.y], data.y)
    finished = Finished(Setting(protocol="strict", method="c45"), [outcome])
    assert "Each was handled by the fixed rule" in methods(evaluate(Study(), data, [finished]))
