import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from biorepro.methods import C45Classifier
from biorepro.methods.weka.trees._c45_prune import leaf_errors


def by_site():
    site = pd.Categorical(["a"] * 6 + ["b"] * 3 + [None] * 3, list("abc"))
    return pd.DataFrame({"site": site}), ["ill"] * 6 + ["well"] * 3 + ["ill"] * 3


def test_rows_with_gaps_are_shared_between_branches():
    assert C45Classifier().fit(*by_site()).to_text().splitlines() == [
        "site = a: ill (8)",
        "site = b: well (4/1)",
        "site = c: ill (0)",
    ]


def test_a_gap_blends_leaves_and_an_empty_leaf_answers_as_its_parent():
    proba = C45Classifier().fit(*by_site()).predict_proba(pd.DataFrame({"site": ["b", "c", None]}))
    np.testing.assert_allclose(proba[:, 0], [1 / 4, 9 / 12, 8 / 12 + 4 / 12 / 4])


@pytest.mark.parametrize(
    ("X", "y", "text"),
    [
        ([[1], [2], [3]], "aab", "always: a (3/1)"),
        ([[1], [2], [3]], "bbb", "always: b"),
        (np.arange(8).reshape(-1, 1) * 1e-6, "aaaabbbb", "always: a (8/4)"),
    ],
    ids=["too few rows", "one class", "values within 1e-5"],
)
def test_a_tree_without_tests_prints_its_one_answer(X, y, text):
    assert C45Classifier().fit(X, list(y)).to_text() == text


def test_an_identifier_does_not_raise_the_bar_for_other_columns():
    y = np.repeat([0, 1], 20)
    X = pd.DataFrame({"pair": pd.Categorical(np.arange(40) // 2), "marker": np.r_[y[1:], 0]})
    assert C45Classifier().fit(X, y).to_text().startswith("marker <= 0")


def test_weights_choose_the_same_first_tests_as_repeated_rows():
    random = np.random.default_rng(0)
    X, weights = random.normal(size=(200, 3)), random.integers(0, 3, 200)
    y = X.sum(axis=1) + random.normal(size=200) > 0
    weighted = C45Classifier(min_leaf=1).fit(X, y, sample_weight=weights)
    repeated = C45Classifier(min_leaf=1).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert weighted.n_leaves_ > 2
    assert weighted.to_text().splitlines()[:2] == repeated.to_text().splitlines()[:2]


def test_a_tree_may_be_deeper_than_pythons_recursion_limit():
    y = np.arange(1100 * 30) // 30 % 2
    X = np.arange(len(y)).reshape(-1, 1)
    model = C45Classifier(subtree_raising=False).fit(X, y)
    assert max(depth for _, _, depth in model.tree_.walk()) > 1000
    assert model.score(X, y) == 1


@pytest.mark.parametrize(
    ("counts", "errors"),
    [([0, 0], 0), ([6, 0], 6 * 0.2063), ([15, 1], 2.4757), ([0.6, 0.6], 0.6 * 1.2 + 0.4 * 0.8220)],
)
def test_pessimistic_errors_match_a_hand_calculation(counts, errors):
    actual = leaf_errors(np.array(counts, dtype=float), 0.25, norm.ppf(0.75))
    assert actual == pytest.approx(errors, abs=1e-3)
