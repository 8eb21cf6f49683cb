import pytest
from hypothesis import given
from hypothesis import strategies as st

from biorepro import InputError
from biorepro.data._labels import encode_labels
from biorepro.data.evidence._headers import is_batch_name, is_identifier_name, is_patient_name


def test_spellings_of_one_class_are_merged_and_counted():
    labels = encode_labels(["Benign", "benign ", "Benign", "None", "1", "1.0", "", "NA"])
    assert labels.classes == ["1", "Benign", "None"]
    assert labels.y.tolist() == [1, 1, 1, 2, 0, 0, -1, -1]
    assert {note.what for note in labels.notes} == {'label "benign "', 'label "1.0"', 'label "NA"'}


@pytest.mark.parametrize("excluded", ["3", "Cancer"])
def test_a_class_is_excluded_by_either_name(excluded):
    names = {"1": "healthy", "2": "healthy", "3": "cancer"}
    labels = encode_labels(["1", "3", "2", "3"], exclude=[excluded], class_names=names)
    assert (labels.kept.tolist(), labels.classes) == ([0, 2], ["healthy"])
    assert labels.notes[0].count == 2


def test_an_unknown_class_gets_a_suggestion():
    with pytest.raises(InputError, match=r'no class "contrl" to exclude\. Did you mean "control"'):
        encode_labels(["control", "case"], exclude=["contrl"])
    with pytest.raises(InputError, match='no class "3" to rename'):
        encode_labels(["1", "2"], class_names={"3": "cancer"})


@given(st.lists(st.text("aAb 1.0", max_size=3), min_size=1), st.randoms())
def test_classes_do_not_depend_on_row_order(raw, random):
    assert encode_labels(random.sample(raw, len(raw))).classes == encode_labels(raw).classes


@pytest.mark.parametrize(
    "name",
    ["patient", "PatientID", "PATIENTID", "Patient #", "N° patient", "subj_no", "Pt ID", "MRN"],
)
def test_patient_headers(name):
    assert is_patient_name(name)
    assert is_identifier_name(name)


@pytest.mark.parametrize("name", ["Site", "centre_id", "Batch No.", "Recruitment center", "plate"])
def test_batch_headers(name):
    assert is_batch_name(name)


@pytest.mark.parametrize(
    "name", ["Patient age", "Lipid", "NO", "ID2", "Platelets", "Tumour site", "Body mass index"]
)
def test_measurement_headers(name):
    assert not is_identifier_name(name)
    assert not is_batch_name(name)


@pytest.mark.parametrize(
    ("raw", "options", "classes"),
    [
        (["a", "b", "-"], {}, ["a", "b"]),
        (["cancer", "-"], {}, ["-", "cancer"]),
        (["+", "++", "-"], {}, ["+", "++", "-"]),
        (["a", "b", "-"], {"class_names": {"-": "none"}}, ["a", "b", "none"]),
    ],
)
def test_a_dash_is_a_class_only_where_it_can_mean_negative(raw, options, classes):
    assert encode_labels(raw, **options).classes == classes
