"""One way to fit any classifier, also inside a `Pipeline` or a search."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import BaseCrossValidator, StratifiedGroupKFold, check_cv
from sklearn.model_selection._search import BaseSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from biorepro.methods.core._columns import input_for
from biorepro.methods.core._inner_folds import encode_groups
from biorepro.methods.core._partial_labels import split_labels


class LabeledFolds(BaseCrossValidator):
    """Folds for a search that hold out labeled rows only, and keep groups whole.

    Parameters
    ----------
    cv : int, splitter or None
        Splits the labeled rows. A number of folds gives stratified folds of whole groups. An
        unlabeled row joins the training rows of every fold that does not test its group.

    Examples
    --------
    >>> y = np.array([0, 0, 1, 1, -1])
    >>> [train.tolist() for train, _ in LabeledFolds(2).split(np.zeros((5, 1)), y)]
    [[1, 3, 4], [0, 2, 4]]
    """

    __metadata_request__split = {"groups": True}

    def __init__(self, cv: Any = None) -> None:
        self.cv = cv

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Any, Any]]:
        """Give the training and the test rows of each fold."""
        given, labels = split_labels(y, "auto")
        labeled, pool = np.flatnonzero(given), np.flatnonzero(~given)
        groups = encode_groups(groups, len(given))
        splitter = check_cv(self.cv, labels, classifier=True)
        repeated = groups.max() + 1 < len(groups)
        if repeated and (self.cv is None or isinstance(self.cv, Integral)):
            splitter = StratifiedGroupKFold(splitter.get_n_splits())
        wanted = get_routing_for_object(splitter).consumes("split", ["groups"])
        for train, test in splitter.split(labeled, labels, groups[labeled] if wanted else None):
            apart = pool[~np.isin(groups[pool], groups[labeled[test]])]
            yield np.union1d(labeled[train], apart), labeled[test]

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Count the folds."""
        return sum(1 for _ in self.split(X, y, groups))


def final_step(estimator: Any) -> Any:
    """Give the classifier at the end of any pipelines and searches: the fitted one, if any."""
    if isinstance(estimator, Pipeline):
        return final_step(estimator[-1])
    if isinstance(estimator, BaseSearchCV):
        return final_step(getattr(estimator, "best_estimator_", estimator.estimator))
    return estimator


def uses_unlabeled(estimator: Any) -> bool:
    """Tell whether an estimator learns from rows whose label is -1.

    A pipeline does not if an earlier step reads the labels: that step would take -1 for a class.
    """
    if isinstance(estimator, Pipeline):
        earlier = estimator[:-1].get_params().values()
        return not any(map(_reads_labels, earlier)) and uses_unlabeled(estimator[-1])
    if isinstance(estimator, BaseSearchCV):
        return uses_unlabeled(estimator.estimator)
    ours = "unlabeled" in estimator.get_params(deep=False)
    return ours or type(estimator).__module__.startswith("sklearn.semi_supervised")


def fit_with(estimator: BaseEstimator, X: Any, y: Any, groups: Any = None) -> Any:
    """Fit a copy of an estimator, and give `groups` to every part of it that can use them.

    `X` is an array, a DataFrame or `Encoded`. A search keeps groups whole in its folds and scores
    labeled rows only. Nominal columns stay nominal on their way through a pipeline.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.model_selection import GridSearchCV
    >>> from biorepro.methods import KNNClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> search = GridSearchCV(KNNClassifier(), {"n_neighbors": [1, 5]})
    >>> fit_with(search, X, y, groups=np.arange(len(y)) // 2).n_splits_
    5
    """
    model = clone(estimator)
    X = input_for(model, X)
    if has_fit_parameter(model, "groups"):
        return model.fit(X, y, groups=groups)
    if not isinstance(model, Pipeline | BaseSearchCV):
        return model.fit(X, y)
    with config_context(enable_metadata_routing=True):
        _connect(model, named=hasattr(X, "columns"), same_rows=True)
        wanted = get_routing_for_object(model).consumes("fit", ["groups"])
        return model.fit(X, y, groups=groups) if wanted else model.fit(X, y)


def _connect(model: Any, *, named: bool, same_rows: bool) -> None:
    """Make each part ask for the groups, unless a resampler before it has changed the rows."""
    if isinstance(model, Pipeline):
        reads_levels = named and hasattr(final_step(model), "fit_encoded")
        for step in model:
            if reads_levels and hasattr(step, "set_output"):
                step.set_output(transform="pandas")
            _connect(step, named=named, same_rows=same_rows)
            same_rows = same_rows and not hasattr(step, "fit_resample")
    elif isinstance(model, BaseSearchCV):
        if same_rows and not isinstance(model.cv, LabeledFolds):
            model.cv = LabeledFolds(model.cv)
        _connect(model.estimator, named=named, same_rows=same_rows)
    elif hasattr(model, "set_fit_request") and has_fit_parameter(model, "groups"):
        model.set_fit_request(groups=same_rows)


def _reads_labels(step: Any) -> bool:
    if not isinstance(step, BaseEstimator):
        return False
    selects = hasattr(step, "get_support")  # the tags of most selectors do not ask for labels
    return selects or hasattr(step, "fit_resample") or get_tags(step).target_tags.required
