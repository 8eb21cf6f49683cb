"""One-pass kNN, SMO, C4.5 and the two-stage classifiers, against scikit-learn."""

from collections.abc import Iterator
from typing import Any

lazy from imblearn.over_sampling import SMOTE
lazy from imblearn.pipeline import make_pipeline as make_resampling_pipeline
lazy from sklearn.impute import SimpleImputer
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.model_selection import (
    LeaveOneOut,
    RepeatedStratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
lazy from sklearn.naive_bayes import GaussianNB
lazy from sklearn.neighbors import KNeighborsClassifier
lazy from sklearn.pipeline import make_pipeline
lazy from sklearn.preprocessing import MinMaxScaler, StandardScaler
lazy from sklearn.svm import SVC
lazy from sklearn.tree import DecisionTreeClassifier

from benchmarks import _data
from benchmarks._measure import Bench, Side
from benchmarks._table import Race
from biorepro import evaluation, methods
lazy from biorepro.data import Dataset


def one_pass(bench: Bench) -> Iterator[Race]:
    """Against cosine 1-NN."""
    job = "One-pass kNN, 10 x 10 folds"
    yield _race(bench, job, _data.spectra, _our_one_pass, _cosine_neighbour, 20)


def smo(bench: Bench) -> Iterator[Race]:
    """Against a linear SVC on min-max scaled columns."""
    yield _race(bench, "SMO, 10 x 10 folds", _data.spectra, _our_smo, _linear_svc, 4)


def c45(bench: Bench) -> Iterator[Race]:
    """Against an entropy tree with the same smallest leaf."""
    yield _race(bench, "C4.5 fit", _data.cell_features, _our_c45, _entropy_tree, 2)


def two_stage(bench: Bench) -> Iterator[Race]:
    """Against imbalanced-learn pipelines, one for each stage and classifier."""
    job = "Four two-stage classifiers, leave-one-out"
    yield _race(bench, job, _data.pancreas, _our_two_stage, _smote_pipelines, 2)


def _race(bench: Bench, job: str, make: Any, ours: Side, peer: Side, target: float) -> Race:
    data = _data.saved(bench, make)
    return Race(
        f"{job}, {data.title}", bench.measure(ours, data), bench.measure(peer, data), target
    )


def entropy_tree() -> Any:
    """scikit-learn's nearest match to C4.5. It does not prune."""
    return DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)


def _n_repeats(data: Dataset) -> int:
    return 10 if len(data.y) > 2 * _data.TINY_ROWS else 1


def _run_trials(data: Dataset, estimators: list[Any], task: str, **plan: Any) -> str:
    accuracies = []
    for outcome in evaluation.Trials(data).run(estimators, evaluation.Plan(seed=0, **plan)):
        if isinstance(outcome, Exception):
            raise outcome
        scored = outcome.tasks[task]
        accuracies.append((scored.truth == scored.predicted).mean())
    return f"{sum(accuracies) / len(accuracies):.1%} right"


def _our_folds(data: Dataset, estimator: Any) -> str:
    design = evaluation.Design("kfold", 10, _n_repeats(data))
    return _run_trials(data, [estimator], "overall", design=design)


def _peer_folds(data: Dataset, estimator: Any) -> str:
    folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=_n_repeats(data), random_state=0)
    scores = cross_val_score(estimator, data.X, data.y, cv=folds, error_score="raise")
    return f"{scores.mean():.1%} right"


def _our_one_pass(data: Dataset) -> str:
    return _our_folds(data, methods.OnePassKNNClassifier())


def _cosine_neighbour(data: Dataset) -> str:
    return _peer_folds(data, KNeighborsClassifier(1, metric="cosine"))


def _our_smo(data: Dataset) -> str:
    return _our_folds(data, methods.SMOClassifier())


def _linear_svc(data: Dataset) -> str:
    return _peer_folds(data, make_pipeline(MinMaxScaler(), SVC(kernel="linear")))


def _fit_on_train(data: Dataset, estimator: Any) -> None:
    n_train = data.test.index(True)
    estimator.fit(data.X[:n_train], data.y[:n_train])


def _our_c45(data: Dataset) -> None:
    _fit_on_train(data, methods.C45Classifier())


def _entropy_tree(data: Dataset) -> None:
    _fit_on_train(data, entropy_tree())


def _our_two_stage(data: Dataset) -> str:
    bases = (
        methods.NaiveBayesClassifier(),
        methods.LogisticClassifier(),
        methods.DecisionStumpClassifier(),
        methods.OneRClassifier(),
    )
    estimators = [methods.TwoStageClassifier(base) for base in bases]
    design = evaluation.Design("loo")
    return _run_trials(data, estimators, "stage1", design=design, normal=data.classes[0])


def _smote_pipelines(data: Dataset) -> str:
    stump = DecisionTreeClassifier(criterion="entropy", max_depth=1)  # it stands in for OneR too
    sick, accuracies = data.y > 0, []
    for steps in ([GaussianNB()], [StandardScaler(), LogisticRegression()], [stump], [stump]):
        pipeline = make_resampling_pipeline(SimpleImputer(), SMOTE(random_state=0), *steps)
        predicted = cross_val_predict(pipeline, data.X, sick, cv=LeaveOneOut())
        cross_val_predict(pipeline, data.X[sick], data.y[sick], cv=LeaveOneOut())
        accuracies.append((predicted == sick).mean())
    return f"{sum(accuracies) / len(accuracies):.1%} right"
