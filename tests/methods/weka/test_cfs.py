import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import normalized_mutual_info_score

from biorepro.methods import CFSSelector


def test_copies_and_noise_are_left_out_of_a_wide_table():
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(size=(200, 2000))
    X[:, [700, 1500]] += 3 * y[:, None]
    X[:, 1900] = X[:, 700]
    chosen = set(CFSSelector().fit(X, y).get_support(indices=True))
    assert {700, 1500} <= chosen and 1900 not in chosen and len(chosen) < 40


def test_one_columns_merit_is_its_symmetrical_uncertainty():
    x, y = np.random.default_rng(0).integers(3, size=(2, 50))
    merit = CFSSelector().fit(pd.DataFrame({"x": pd.Categorical(x)}), y).merit_
    assert merit == pytest.approx(normalized_mutual_info_score(x, y))


def test_one_column_is_kept_even_if_none_is_informative():
    assert CFSSelector().fit_transform(np.ones((10, 3)), np.arange(10) % 2).shape == (10, 1)


def test_nominal_columns_stay_nominal():
    X = pd.DataFrame({"constant": 1, "site": pd.Categorical(["a", "b", "a", "b", None, "b"])})
    pd.testing.assert_frame_equal(CFSSelector().fit_transform(X, [0, 1] * 3), X[["site"]])
