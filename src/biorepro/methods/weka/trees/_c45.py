"""Quinlan's C4.5 decision tree, as Weka's J48 builds it."""

from numbers import Real

import numpy as np
from sklearn.utils._param_validation import Interval

from biorepro.methods.weka.trees._c45_grow import grow
from biorepro.methods.weka.trees._c45_prune import collapse, prune
from biorepro.methods.weka.trees._cuts import SortedTable
from biorepro.methods.weka.trees._rules import RuleClassifier


class C45Classifier(RuleClassifier):
    """A C4.5 decision tree: gain ratio, a branch for each nominal level, and error-based pruning.

    A row with a gap goes down every branch, in proportion to the training weight in each.

    Parameters
    ----------
    confidence : float in (0, 0.5], default=0.25
        Smaller values prune more.
    min_leaf : float, default=2
        The training weight that at least two branches of a test must have.
    prune : bool, default=True
    subtree_raising : bool, default=True
        Whether pruning may replace a node by its heaviest child.

    Attributes
    ----------
    n_leaves_, n_nodes_ : int
        Weka's "number of leaves" and "size of the tree".

    Notes
    -----
    As in Weka, values within 1e-5 of each other are never separated. Rescale tiny columns.

    References
    ----------
    Quinlan (1993), C4.5: Programs for Machine Learning. Quinlan (1996), Improved use of
    continuous attributes in C4.5.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> print(C45Classifier(min_leaf=10).fit(X, y).to_text())
    petal width (cm) <= 0.6: 0 (50)
    petal width (cm) > 0.6
    |   petal width (cm) <= 1.7: 1 (54/5)
    |   petal width (cm) > 1.7: 2 (46/1)
    """

    _parameter_constraints = {
        "confidence": [Interval(Real, 0, 0.5, closed="right")],
        "min_leaf": [Interval(Real, 0, None, closed="neither")],
        "prune": ["boolean"],
        "subtree_raising": ["boolean"],
    }
    n_leaves_: int
    n_nodes_: int

    def __init__(
        self,
        *,
        confidence: float = 0.25,
        min_leaf: float = 2,
        prune: bool = True,
        subtree_raising: bool = True,
    ) -> None:
        self.confidence = confidence
        self.min_leaf = min_leaf
        self.prune = prune
        self.subtree_raising = subtree_raising

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        table = SortedTable.of(X, y, weights)
        self.tree_ = grow(table, self.columns_.n_levels, float(self.min_leaf))
        collapse(self.tree_)
        if self.prune:
            prune(self.tree_, table, float(self.confidence), self.subtree_raising)
        nodes = [node for node, _, _ in self.tree_.walk()]
        self.n_nodes_, self.n_leaves_ = len(nodes), int((self.tree_.n_children[nodes] == 0).sum())

    def _proba(self, X: np.ndarray) -> np.ndarray:
        return self.tree_.proba(X)

    def _lines(self) -> list[str]:
        tree, frequencies = self.tree_, self.tree_.frequencies()
        conditions, lines = {0: "always"}, []
        for node, _, depth in tree.walk():
            line = "|   " * (depth - 1) + conditions[node]
            if children := tree.children(node):
                j, threshold = tree.feature[node], tree.threshold[node]
                tests = (
                    self._each_level(j) if np.isnan(threshold) else self._two_sides(j, threshold)
                )
                conditions.update(zip(children, tests, strict=True))
                if depth > 0:
                    lines.append(line)
            else:
                lines.append(f"{line}: {self._outcome(frequencies[node], tree.counts[node])}")
        return lines
