import pytest

from biorepro.data.evidence._classes import find_normal, find_positive


@pytest.mark.parametrize(
    ("positive", "normal"),
    [
        ("cancer", "healthy"),
        ("abnormal", "normal"),
        ("not normal", "normal"),
        ("cancer", "non-cancer"),
        ("ckd", "notckd"),
        ("diabetic", "nondiabetic"),
        ("Gram-negative sepsis", "Healthy"),
        ("Non-Hodgkin lymphoma", "Age-matched controls"),
        ("Normal pressure hydrocephalus", "Control"),
        ("Non-survivor", "Survivor"),
        ("recurrence-events", "no-recurrence-events"),
        ("relapse", "disease-free"),
        ("affected", "unaffected"),
        ("HER2+", "HER2-"),
        ("tested_positive", "tested_negative"),
        ("with AKI", "without AKI"),
        ("nodule", "no nodule"),
        ("Hepatitis B", "Volunteer"),
        ("malignant tumour", "benign tumour"),
        ("non-benign", "benign"),
        ("benign", "control"),
    ],
)
def test_plain_names_give_the_positive_and_the_normal_class(positive, normal):
    for classes in [positive, normal], [normal, positive]:
        assert find_positive(classes) == (positive, "name")
        assert find_normal(classes) == normal


@pytest.mark.parametrize("pair", [("1", "0"), ("+1", "-1"), ("Yes", "No"), ("M", "B"), ("+", "-")])
def test_a_convention_is_called_one(pair):
    assert find_positive(sorted(pair)) == (pair[0], "convention")
    assert find_normal(sorted(pair)) == pair[1]


@pytest.mark.parametrize(
    "classes",
    [
        ["1", "2"],
        ["0", "1", "2"],
        ["ALL", "AML"],
        ["stable", "unstable"],
        ["responder", "non-responder"],
        ["triple negative", "luminal"],
        ["non-small-cell lung cancer", "mesothelioma"],
        ["good control", "poor control"],
        ["primary tumour", "metastasis"],
        ["living donor", "deceased donor"],
        [],
    ],
)
def test_other_names_give_neither(classes):
    assert find_positive(classes)[0] is None
    assert find_normal(classes) is None


def test_among_several_classes_one_disease_is_positive():
    assert find_positive(["benign", "control", "PDAC"])[0] == "PDAC"
    assert find_positive(["cancer", "control", "pancreatitis"])[0] == "cancer"
    assert find_positive(["AD", "MCI", "control"])[0] is None
    assert find_normal(["AD", "MCI", "control"]) == "control"
