"""Hall's correlation-based feature selection, with best-first search."""

from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted, validate_data

from biorepro._compiled import compiled
from biorepro.methods.core._base import encode_labels
from biorepro.methods.core._columns import Columns, encode_input
from biorepro.methods.weka.trees._cuts import information, xlogx
from biorepro.methods.weka.trees._discretise import Bins

_RECORD = 1e-5  # by which a merit must beat the best so far
_ZERO = 1e-6  # an entropy or a correlation below this counts as none, as in Weka
_ROUNDING = 1e-9  # shared information below this is an error of the sums


class CFSSelector(SelectorMixin, BaseEstimator):
    """Keep columns that tell much about the class and little about each other.

    This is Weka's CfsSubsetEval with a forward BestFirst search. The result is a subset in column
    order, not a ranking. It learns from the labels, so fit it inside each fold.

    Parameters
    ----------
    locally_predictive : bool, default=True
        After the search, also add each column that is closer to the class than to any chosen one.
    patience : int, default=5
        The search stops after this many expansions without a better subset.

    Attributes
    ----------
    support_ : bool ndarray of shape (n_features,)
    merit_ : float
        The merit of the subset that the search found, before any additions.

    References
    ----------
    Hall (1999), Correlation-based feature selection for machine learning.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> CFSSelector().fit(X, y).get_feature_names_out().tolist()
    ['petal length (cm)', 'petal width (cm)']
    """

    _parameter_constraints = {
        "locally_predictive": ["boolean"],
        "patience": [Interval(Integral, 1, None, closed="left")],
    }
    columns_: Columns

    def __init__(self, *, locally_predictive: bool = True, patience: int = 5) -> None:
        self.locally_predictive = locally_predictive
        self.patience = patience

    def fit(self, X: Any, y: Any) -> Self:
        """Choose columns of an array or DataFrame. `category` columns are nominal."""
        X = encode_input(self, X, reset=True)
        classes, y = encode_labels(X, y)
        return self.fit_encoded(X, y, self.columns_, len(classes))

    def fit_encoded(self, X: np.ndarray, y: np.ndarray, columns: Columns, n_classes: int) -> Self:
        """Choose columns of an encoded matrix, without checking it."""
        self._validate_params()
        self.columns_, self.n_features_in_ = columns, columns.n_features
        correlations = _Correlations(X, y, columns.n_levels, n_classes)
        best = _search(correlations, self.patience)
        self.merit_ = best.merit
        self.support_ = np.zeros(X.shape[1], dtype=bool)
        self.support_[list(best.members)] = True
        if self.locally_predictive:
            _add_locally_predictive(correlations, self.support_)
        return self

    def transform(self, X: Any) -> Any:
        """Keep the chosen columns. A DataFrame stays one, so its nominal columns stay nominal."""
        if not isinstance(X, pd.DataFrame):
            return super().transform(X)
        support = self.get_support()
        validate_data(self, X, reset=False, skip_check_array=True)
        return X.loc[:, support]

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class _Correlations:
    """Symmetrical uncertainties between discretised columns, computed as they are needed."""

    def __init__(self, X: np.ndarray, y: np.ndarray, n_levels: np.ndarray, n_classes: int) -> None:
        bins = Bins.fit(X, y, np.ones(len(y)), n_levels, count_candidates=True)
        self._n_bins = bins.n_bins
        # The kernel counts a gap in slot 0.
        self._slots = np.ascontiguousarray(bins.transform(X).T).astype(np.uint32) + np.uint32(1)
        self.with_class = self._against(y.astype(np.uint32) + np.uint32(1), n_classes, True)
        self._rows: dict[int, np.ndarray] = {}

    def _against(self, slots: np.ndarray, n_bins: int, wanted: np.ndarray | bool) -> np.ndarray:
        result = np.zeros(len(self._slots), dtype=np.float32)  # Weka's precision decides ties
        others = np.flatnonzero((self._n_bins > 1) & wanted)
        _uncertainties(slots, n_bins, self._slots, self._n_bins, others, result)
        return result.astype(np.float64)

    def with_column(self, j: int, wanted: np.ndarray | bool = True) -> np.ndarray:
        """Give column j's value with every column, or with those `wanted` at least."""
        if j in self._rows:
            return self._rows[j]
        others = (np.arange(len(self._slots)) != j) & wanted & (self._n_bins[j] > 1)
        row = self._against(self._slots[j], self._n_bins[j], others)
        row[row < _ZERO] = 1.0  # Weka's way to keep out the columns that have a single bin
        if wanted is True:
            self._rows[j] = row
        return row


class _Subset(NamedTuple):
    merit: float
    members: tuple[int, ...]
    relevance: float  # the summed correlations with the class
    redundancy: float  # the summed correlations of all pairs


def _search(correlations: _Correlations, patience: int) -> _Subset:
    best = _Subset(0.0, (), 0.0, 0.0)
    queue, stale = [best], 0
    while queue and stale < patience:
        parent = queue.pop(0)
        relevance = parent.relevance + correlations.with_class
        redundancy = np.full(len(relevance), parent.redundancy)
        for j in parent.members:
            redundancy += correlations.with_column(j)
        merits = relevance / np.sqrt(len(parent.members) + 1 + 2 * redundancy)
        merits[list(parent.members)] = -np.inf

        # Only a child that leads those before it can set a record, and only the best can queue.
        leaders = np.flatnonzero(merits == np.maximum.accumulate(merits))
        top = np.argsort(-merits, kind="stable")[:patience]
        children = {
            j: _Subset(float(merits[j]), (*parent.members, j), relevance[j], redundancy[j])
            for j in [*leaders[merits[leaders] > best.merit].tolist(), *top.tolist()]
            if j not in parent.members
        }
        stale += 1
        for j in sorted(children):
            if children[j].merit - best.merit > _RECORD:
                best, stale = children[j], 0
            queue.append(children[j])
        queue = sorted(queue, key=lambda subset: -subset.merit)[:patience]
    return best


def _add_locally_predictive(correlations: _Correlations, support: np.ndarray) -> None:
    with_class, open_ = correlations.with_class, ~support
    for j in np.flatnonzero(support).tolist():
        open_ &= correlations.with_column(j, open_) <= with_class
    while open_.any():
        j = int(np.where(open_, with_class, -1).argmax())
        support[j], open_[j] = True, False
        open_ &= correlations.with_column(j, open_) <= with_class


@compiled()
def _uncertainties(
    a: np.ndarray,
    n_a: int,
    slots: np.ndarray,
    n_bins: np.ndarray,
    others: np.ndarray,
    result: np.ndarray,
) -> None:
    """Put the symmetrical uncertainty of `a` with each of the columns `others` in `result`."""
    for other in others:
        b, width = slots[other], n_bins[other] + 1
        counts = np.zeros((n_a + 1) * width)
        for row in range(len(a)):
            counts[np.uint64(a[row] * width + b[row])] += 1
        result[other] = _uncertainty(counts, n_a + 1, width, len(a))


@compiled()
def _uncertainty(counts: np.ndarray, height: int, width: int, n: int) -> float:
    """Score a flattened contingency table, whose first row and column count gaps."""
    rows, columns = np.zeros(height), np.zeros(width)
    for i in range(height):
        for j in range(width):
            rows[i] += counts[i * width + j]
            columns[j] += counts[i * width + j]
    complete = n - rows[0] - columns[0] + counts[0]
    if complete == 0:
        return 0.0
    # Spread rows with one gap by that column's frequencies, and those with two as complete rows.
    new_rows, new_columns, joint = np.zeros(height), np.zeros(width), xlogx(float(n))
    for i in range(1, height):
        for j in range(1, width):
            count = counts[i * width + j] * (1 + counts[0] / complete)
            count += counts[j] * rows[i] / (n - rows[0])
            count += counts[i * width] * columns[j] / (n - columns[0])
            new_rows[i] += count
            new_columns[j] += count
            joint -= xlogx(count)
    first, second = information(new_rows), information(new_columns)
    if first < _ZERO or second < _ZERO or first + second - joint < _ROUNDING:
        return 0.0
    return 2 * (first + second - joint) / (first + second)
