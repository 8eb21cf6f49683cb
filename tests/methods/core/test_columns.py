import numpy as np
import pandas as pd
import pytest

from biorepro.methods import NaiveBayesClassifier
from biorepro.methods.core._columns import Columns, Encoded, Preparation

TABLE = pd.DataFrame(
    {"age": pd.array([61, None, 40], dtype="Int64"), "sex": pd.Categorical(["m", "f", None])}
)


def test_levels_match_by_value_and_not_by_code():
    new = pd.DataFrame({"age": [1, 2, 3], "sex": pd.Categorical(["f", "m", "x"], ["x", "m", "f"])})
    np.testing.assert_array_equal(Columns.of(TABLE).encode(new)[:, 1], [0, 1, np.nan])


def test_decoding_undoes_encoding():
    columns = Columns.of(TABLE)
    decoded = columns.decode(columns.encode(TABLE))
    pd.testing.assert_frame_equal(decoded, TABLE.astype({"age": float}))


def test_taken_columns_keep_their_names_and_levels():
    assert Columns.of(TABLE).take([1, 0]) == Columns(2, ["sex", "age"], {0: ["f", "m"]})


def test_text_is_not_guessed_to_be_nominal():
    with pytest.raises(ValueError, match=r'do not hold numbers: "CEA".*category'):
        NaiveBayesClassifier().fit(TABLE.assign(CEA=["1.2", "<5", "3"]), [0, 1, 0])


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_an_array_cannot_stand_in_for_nominal_columns():
    with pytest.raises(ValueError, match="pass it a DataFrame"):
        NaiveBayesClassifier().fit(TABLE, [0, 1, 0]).predict(np.zeros((1, 2)))


def test_gaps_take_the_weighted_mean_or_mode():
    X = np.array([[1.0, 0, np.nan], [5, 1, np.nan], [np.nan, np.nan, np.nan]])
    preparation = Preparation.fit(X, np.array([0, 2, 0]), np.array([1.0, 3, 1]))
    assert preparation.transform(X)[2].tolist() == [4, 1, 0]


def test_a_clean_matrix_is_never_copied():
    X = np.ones((3, 2))
    assert Preparation.fit(X, np.zeros(2, dtype=int)).transform(X) is X
    assert Columns.of(X).decode(X) is X


@pytest.mark.parametrize("form", [np.array, np.asfortranarray, pd.DataFrame])
@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[np.nan, np.inf]], "infinity"),
        (np.empty((0, 2)), "0 sample"),
        ([[1.0, 2.0, 3.0]], "has 3 features"),
    ],
)
def test_floats_that_need_no_conversion_are_still_checked(form, X, message):
    model = NaiveBayesClassifier().fit(form(np.eye(2)), np.arange(2))
    with pytest.raises(ValueError, match=message):
        model.predict(form(X))


def test_refitting_on_an_array_forgets_the_column_names():
    model = NaiveBayesClassifier().fit(TABLE, [0, 1, 0]).fit(np.eye(3), np.arange(3))
    assert model.n_features_in_ == 3
    assert not hasattr(model, "feature_names_in_")


def test_encoded_rows_with_other_levels_match_by_value():
    model = NaiveBayesClassifier().fit(TABLE, [0, 1, 0])
    other = Encoded(np.array([[61.0, 0.0]]), Columns(2, ["age", "sex"], {1: ["m"]}))
    np.testing.assert_array_equal(model.predict_proba(other), model.predict_proba(TABLE[:1]))
