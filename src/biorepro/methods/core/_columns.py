"""Turn arrays and DataFrames into the one float matrix that every method works on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from biorepro._errors import some
from biorepro.methods.frozen._predictor import expand_levels


@dataclass
class Columns:
    """What the columns of an encoded matrix mean.

    An encoded matrix is float64. A nominal column holds the index of its level, and NaN is a gap.
    It may be the caller's own array, so it is never written to.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [61, 47], "sex": pd.Categorical(["m", "f"])})
    >>> columns = Columns.of(table)
    >>> columns.n_levels
    array([0, 2])
    >>> columns.encode(table).tolist()
    [[61.0, 1.0], [47.0, 0.0]]
    """

    n_features: int
    names: list[Any] | None = None  # None for an array
    levels: dict[int, list[Any]] = field(default_factory=dict)  # by position, if nominal

    @classmethod
    def of(cls, X: Any) -> Self:
        """Describe a DataFrame, whose `category` columns are nominal, or a 2-D array."""
        if not isinstance(X, pd.DataFrame):
            return cls(X.shape[1])
        levels = {
            j: dtype.categories.tolist()
            for j, dtype in enumerate(X.dtypes)
            if isinstance(dtype, pd.CategoricalDtype)
        }
        return cls(X.shape[1], X.columns.tolist(), levels)

    @classmethod
    def from_names(cls, names: list[str], levels: dict[str, list[str]]) -> Self:
        """Describe columns by name. If none is nominal, they decode to a plain array."""
        if not levels:
            return cls(len(names))
        by_position = {j: levels[name] for j, name in enumerate(names) if name in levels}
        return cls(len(names), names, by_position)

    @property
    def n_levels(self) -> np.ndarray:
        """The number of levels of each column; 0 means numeric."""
        counts = np.zeros(self.n_features, dtype=np.intp)
        for j, levels in self.levels.items():
            counts[j] = max(len(levels), 1)
        return counts

    def name(self, j: int) -> str:
        """The name to print for a column."""
        return f"x{j}" if self.names is None else str(self.names[j])

    def take(self, indices: Sequence[int] | np.ndarray) -> Columns:
        """Describe `X[:, indices]`."""
        kept = np.asarray(indices).tolist()
        names = None if self.names is None else [self.names[j] for j in kept]
        levels = {new: self.levels[old] for new, old in enumerate(kept) if old in self.levels}
        return Columns(len(kept), names, levels)

    def split(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the numeric and the nominal columns of an encoded matrix."""
        nominal = self.n_levels > 0
        return X.compress(~nominal, axis=1) if self.levels else X, X[:, nominal]

    def encode(self, table: pd.DataFrame) -> np.ndarray:
        """Encode a table with these columns. Levels match by value, and an unseen one is a gap."""
        if not self.levels:
            return _numbers(table)
        X = np.empty(table.shape)
        if numeric := [j for j in range(self.n_features) if j not in self.levels]:
            X[:, numeric] = _numbers(table.take(numeric, axis=1))
        for j, levels in self.levels.items():
            values = table.iloc[:, j].array
            values = values if isinstance(values, pd.Categorical) else pd.Categorical(values)
            code_of = {level: code for code, level in enumerate(levels)}
            codes = [code_of.get(level, np.nan) for level in values.categories.tolist()]
            X[:, j] = np.array([*codes, np.nan])[values.codes]
        return X

    def decode(self, X: np.ndarray) -> np.ndarray | pd.DataFrame:
        """Give encoded rows the form they came in, for an estimator from another library."""
        if self.names is None and not self.levels:
            return X
        table = pd.DataFrame(X, columns=self.names, copy=False)
        for j, levels in self.levels.items():
            codes = np.nan_to_num(X[:, j], nan=-1).astype(np.intp)
            table.isetitem(j, pd.Categorical.from_codes(codes, levels))
        return table


@dataclass(frozen=True)
class Encoded:
    """An encoded matrix with its columns. Our estimators take it in place of a DataFrame.

    On a small table, building and reading a DataFrame takes longer than the fit.
    """

    X: np.ndarray
    columns: Columns

    def __len__(self) -> int:
        return len(self.X)


def input_for(estimator: Any, X: Any) -> Any:
    """Give rows in a form that an estimator reads: only ours read `Encoded`."""
    if isinstance(X, Encoded) and not type(estimator).__module__.startswith("biorepro."):
        return X.columns.decode(X.X)
    return X


def _numbers(table: pd.DataFrame) -> np.ndarray:
    text = [
        f'"{name}"'
        for j, (name, dtype) in enumerate(table.dtypes.items())
        if dtype.kind not in "biuf"
        and not pd.api.types.is_numeric_dtype(table.iloc[:, j].dropna().infer_objects())
        and table.iloc[:, j].notna().any()
    ]
    if text:
        raise ValueError(
            f"These columns do not hold numbers: {some(text)}. "
            'Convert them, or mark nominal ones with .astype("category") before fitting.'
        )
    return table.to_numpy(dtype=np.float64, na_value=np.nan)


def encode_input(estimator: BaseEstimator, X: Any, *, reset: bool) -> np.ndarray:
    """Validate and encode `X`. With `reset`, as in `fit`, also set `estimator.columns_`."""
    checks = {"dtype": np.float64, "order": "C", "ensure_all_finite": "allow-nan"}
    if isinstance(X, Encoded):
        if not (_is_encoded(X.X) and (reset or X.columns == estimator.columns_)):
            return encode_input(estimator, X.columns.decode(X.X), reset=reset)
        if reset:
            estimator.columns_, estimator.n_features_in_ = X.columns, X.columns.n_features
        return X.X
    if isinstance(X, pd.DataFrame):
        if reset or X.columns.tolist() != estimator.columns_.names:
            validate_data(estimator, X, reset=reset, skip_check_array=True)
        if reset:
            estimator.columns_ = Columns.of(X)
        X = np.ascontiguousarray(estimator.columns_.encode(X))
        return X if _is_encoded(X) else check_array(X, estimator=estimator, **checks)
    if not reset and estimator.columns_.levels:
        raise ValueError("This estimator was fitted on nominal columns, so pass it a DataFrame.")
    unnamed = _is_encoded(X) and not hasattr(estimator, "feature_names_in_")
    if not (unnamed and (reset or X.shape[1] == estimator.n_features_in_)):
        X = validate_data(estimator, X, reset=reset, **checks)
    if reset:
        estimator.columns_, estimator.n_features_in_ = Columns.of(X), X.shape[1]
    return X


def _is_encoded(X: Any) -> bool:
    """Tell whether scikit-learn's checks, which outlast a small fit, would pass `X` as it is."""
    plain = type(X) is np.ndarray and X.dtype == np.float64 and X.flags.c_contiguous
    return plain and X.ndim == 2 and X.size > 0 and not np.isinf(X).any()


def has_gaps(X: np.ndarray) -> bool:
    """Tell whether a matrix holds a NaN, without making a mask of it."""
    return bool(np.isnan(X.min(initial=0.0)))


def read_only(X: np.ndarray) -> np.ndarray:
    """Give a view for a Numba kernel, which then compiles once for mapped and ordinary arrays."""
    view = X.view()
    view.flags.writeable = False
    return view


@dataclass
class Preparation:
    """Weka's standard preparation, for methods that need a full numeric matrix.

    A gap takes the training mean or mode. A two-level nominal column becomes one 0/1 column, and
    a larger one a one-hot block in its place.

    Examples
    --------
    >>> X = np.array([[1.0, 2.0], [np.nan, 2.0], [3.0, 0.0]])
    >>> Preparation.fit(X, np.array([0, 3])).transform(X)[1]
    array([2., 0., 0., 1.])
    """

    fill: np.ndarray
    n_levels: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray, n_levels: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """Learn each column's mean or mode. An empty column gets 0."""
        weights = np.ones(len(X)) if weights is None else weights
        fill = weights @ X / weights.sum()
        gappy = np.isnan(fill)
        known = ~np.isnan(X[:, gappy])
        totals = weights @ known
        fill[gappy] = weights @ np.where(known, X[:, gappy], 0) / np.where(totals, totals, 1)
        for j in np.flatnonzero(n_levels):
            rows = ~np.isnan(X[:, j])
            fill[j] = np.bincount(X[rows, j].astype(np.intp), weights[rows], 1).argmax()
        return cls(fill, n_levels)

    def impute(self, X: np.ndarray) -> np.ndarray:
        """Fill the gaps. Returns `X` itself if it has none."""
        return np.where(np.isnan(X), self.fill, X) if has_gaps(X) else X

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Fill the gaps and expand nominal columns. Returns `X` itself if nothing changes."""
        return expand_levels(self.impute(X), self.n_levels)
