"""Grow a forest with scikit-learn, and copy it into plain arrays."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from biorepro.methods.decision._deciding import Cohort
from biorepro.methods.frozen import Forest, Scale
from biorepro.methods.frozen._forest import LEAF

N_TREES = 150
_MIN_LEAF = 2  # so that no leaf describes a single row
_MAX_ROWS = 5000  # for one tree, which bounds its time and its size


def grow_forest(
    cohort: Cohort, scale: Scale, Z: np.ndarray, rng: np.random.Generator
) -> tuple[Forest, np.ndarray]:
    """Grow trees on the scaled rows `Z`, and give the forest and its held-out scores.

    Each tree leaves out one inner fold, as bagging would, so held-out scores cost no further fit.
    Half the trees cut at random and half at the best point: the two kinds err differently.
    """
    Z = np.asfortranarray(Z, dtype=np.float32)
    # The squared error of these targets is Gini's impurity, and a regressor checks less.
    targets = np.eye(cohort.y.max() + 1)[cohort.y]
    seeds = np.random.RandomState(rng.integers(2**32))
    n_tried = int(np.sqrt(Z.shape[1]))
    growers = [
        DecisionTreeRegressor(
            splitter=splitter, max_features=n, min_samples_leaf=_MIN_LEAF, random_state=seeds
        )
        for splitter, n in [("random", n_tried), ("best", max(n_tried // 2, 1))]
    ]
    fold_weights = cohort.weights[:-1] if cohort.n_folds else cohort.weights
    with config_context(skip_parameter_validation=True):
        trees = [
            growers[i % 2].fit(Z, targets, _thin(weights, rng), check_input=False).tree_
            for weights in fold_weights
            for i in range(N_TREES // len(fold_weights))
        ]
    forest = _copy_trees(trees, scale)
    held_out = np.full((2 if cohort.has_gaps else 1, *targets.shape), np.nan)
    for fold, roots in enumerate(np.split(forest.roots, len(fold_weights))):
        held, blind = cohort.folds == fold, replace(forest, roots=roots)
        held_out[0, held] = blind.walk(Z[held], np.zeros_like(cohort.gaps[held]))
        if cohort.has_gaps:
            held_out[1, held] = blind.scores(cohort.filled[held], cohort.gaps[held])
    return forest, held_out


def _thin(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Keep about `_MAX_ROWS` rows at most, and the rows of rare classes first."""
    if len(weights) <= _MAX_ROWS:
        return weights
    chances = weights * _MAX_ROWS
    return np.where(rng.random(len(weights)) < chances, np.maximum(chances, 1), 0)


def _copy_trees(trees: list[Any], scale: Scale) -> Forest:
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum(sizes) - sizes
    first_node = np.repeat(roots, sizes)

    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(tree, name) for tree in trees])

    is_leaf = joined("children_left") < 0
    left, right = (joined(f"children_{side}") + first_node for side in ("left", "right"))
    reached = joined("weighted_n_node_samples")
    return Forest(
        scale=scale,
        roots=roots,
        column=np.where(is_leaf, LEAF, joined("feature")).astype(np.int32),
        threshold=joined("threshold"),
        left=left.astype(np.int32),
        right=right.astype(np.int32),
        left_part=np.where(is_leaf, 0, reached[left] / reached).astype(np.float32),
        shares=joined("value")[..., 0].astype(np.float32),
        floor=0.1 / trees[0].n_outputs,
    )
