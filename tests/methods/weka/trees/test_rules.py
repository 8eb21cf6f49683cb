import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from biorepro.methods import DecisionStumpClassifier, OneRClassifier

SITES = pd.DataFrame({"site": pd.Categorical(["a", "b", "b", "c", None])})


@pytest.mark.parametrize(
    ("model", "lines"),
    [
        (DecisionStumpClassifier(), ["site = b: ill (2)", "site != b: well (2)"]),
        (OneRClassifier(), ["site = a: well (1)", "site = b: ill (2)", "site = c: well (1)"]),
    ],
)
def test_nominal_rules_print_with_names(model, lines):
    model.fit(SITES, ["well", "ill", "ill", "well", "well"])
    assert model.to_text().splitlines() == [*lines, "site is missing: well (1)"]


def test_a_value_on_the_cut_goes_left_in_the_stump_and_right_in_one_r():
    X, y = np.repeat([[0], [2]], 6, axis=0), np.repeat([0, 1], 6)
    assert DecisionStumpClassifier().fit(X, y).predict([[1]]) == 0
    assert OneRClassifier().fit(X, y).predict([[1]]) == 1


@pytest.mark.parametrize("model", [DecisionStumpClassifier(), OneRClassifier()])
@pytest.mark.parametrize("low", [1.0, np.nextafter(1, 2)])
def test_neighbouring_floats_are_separated(model, low):
    X, y = np.repeat([[low], [np.nextafter(low, 2)]], 6, axis=0), np.repeat([0, 1], 6)
    assert model.fit(X, y).score(X, y) == 1


def test_one_r_makes_no_cut_before_a_bucket_is_full():
    model = OneRClassifier().fit(np.arange(9).reshape(-1, 1), list("aaaabbbbb"))
    assert model.to_text().splitlines()[0] == "x0 is known: b (9/4)"


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 2)), max_size=30))
def test_the_stump_finds_the_cut_of_lowest_entropy(rows):
    x, y = np.array([(0, 0), (6, 1), *rows]).T

    def remaining(cut):
        return sum(side.sum() * entropy(np.bincount(y[side])) for side in (x <= cut, x > cut))

    chosen = DecisionStumpClassifier().fit(x[:, None], y).value_
    assert remaining(chosen) == pytest.approx(min(map(remaining, range(6))))
