import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from biorepro.methods.auto import _trees
from biorepro.methods.decision._linear import fit_scaled


def test_copied_trees_answer_as_scikit_learns_do():
    rng = np.random.default_rng(0)
    X, new = rng.integers(5, size=(2, 100, 4)).astype(float)
    targets = np.eye(3)[rng.integers(3, size=100)]
    scale, Z = fit_scaled(X)
    trees = [DecisionTreeRegressor(max_features=1, random_state=i) for i in range(4)]
    forest = _trees._copy_trees([tree.fit(Z, targets).tree_ for tree in trees], scale)
    expected = np.mean([tree.predict(scale.transform(new)) for tree in trees], axis=0)
    assert np.exp(forest.scores(new, np.isnan(new))) - forest.floor == pytest.approx(
        expected, abs=1e-6
    )


def test_a_gap_goes_both_ways_in_the_shares_of_the_training_rows():
    X, y = np.array([[0.0], [0], [0], [1]]), np.array([0, 0, 0, 1])
    scale, Z = fit_scaled(X)
    forest = _trees._copy_trees([DecisionTreeRegressor().fit(Z, np.eye(2)[y]).tree_], scale)
    scores = forest.scores(X[:2], np.array([[True], [False]]))
    assert np.exp(scores) - forest.floor == pytest.approx(np.array([[0.75, 0.25], [1, 0]]))


def test_a_tree_of_a_long_table_keeps_the_rare_class_and_the_balance():
    y = np.arange(50_000) < 100
    weights = _trees._thin(np.where(y, 0.5 / 100, 0.5 / 49_900), np.random.default_rng(0))
    assert weights[y].all() and np.count_nonzero(weights) < 5000
    assert weights[y].sum() == pytest.approx(weights[~y].sum(), rel=0.1)
