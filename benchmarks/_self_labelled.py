"""The self-labelled methods, against sslearn and scikit-learn's self-training."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from itertools import product
from typing import Any

lazy import numpy as np
lazy from sklearn.ensemble import BaggingClassifier
lazy from sklearn.naive_bayes import GaussianNB
lazy from sklearn.neighbors import KNeighborsClassifier
lazy from sklearn.semi_supervised import SelfTrainingClassifier
lazy from sklearn.svm import SVC
lazy from sslearn import wrapper

from benchmarks import _data
from benchmarks._classifiers import entropy_tree
from benchmarks._measure import Bench, Cost
from benchmarks._table import Race
from biorepro import methods
lazy from biorepro.data import Dataset

SETTINGS = (
    *product(
        ("Self-training", "Co-training", "Tri-training"), ("kNN", "naive Bayes", "SMO", "C4.5")
    ),
    ("Co-Bagging", "C4.5"),
    ("Co-Forest", "random trees"),
    ("Democratic-Co", "kNN, naive Bayes and C4.5"),
)
RATIO = 0.1


def races(bench: Bench) -> Iterator[Race]:
    """Each method, and then their total."""
    if not find_spec("sslearn"):
        raise SystemExit('The self-labelled peers are missing: pip install -e ".[peers]"')
    data, costs = _data.saved(bench, _data.cell_features), []
    for method, base in SETTINGS[2::5] if bench.small else SETTINGS:
        ours, peer = (bench.measure(partial(side, method, base), data) for side in (_ours, _peer))
        costs.append((ours, peer))
        yield Race(f"{method} ({base})", ours, peer, 2)
    ours, peer = (
        Cost(sum(cost.seconds for cost in side), max(cost.peak for cost in side))
        for side in zip(*costs, strict=True)
    )
    yield Race(f"All self-labelled methods, ratio {RATIO}, {data.title}", ours, peer, 10)


def _fit_and_score(model: Any, data: Dataset, **options: Any) -> str:
    n_train = data.test.index(True)
    y, rng = np.full(n_train, -1), np.random.default_rng(0)
    for label in range(len(data.classes)):
        rows = rng.permutation(np.flatnonzero(data.y[:n_train] == label))
        y[rows[: max(round(RATIO * len(rows)), 6)]] = label
    model.fit(data.X[:n_train], y, **options)
    return f"{np.mean(model.predict(data.X[n_train:]) == data.y[n_train:]):.1%} right"


def _work(n_rounds: int, n_rows: int) -> str:
    return f"{n_rounds} round{'s' * (n_rounds != 1)}, {n_rows:,} labels"


def _ours(method: str, base: str, data: Dataset) -> str:
    learners = {
        "kNN": lambda: methods.KNNClassifier(n_neighbors=3),
        "naive Bayes": lambda: methods.NaiveBayesClassifier(),
        "SMO": lambda: methods.SMOClassifier(calibrate=True),
        "C4.5": lambda: methods.C45Classifier(),
    }
    model = getattr(methods, f"{method.title().replace('-', '')}Classifier")(random_state=0)
    if base in learners:
        model.set_params(estimator=learners[base]())
    if method == "Co-training":
        model.set_params(views=data.layout.views)
    score = _fit_and_score(model, data)
    return f"{score}, {_work(model.n_iter_, len(model.pseudo_labels_))}"


def _peer(method: str, base: str, data: Dataset) -> str:
    knn, bayes, tree = KNeighborsClassifier(3), GaussianNB(), entropy_tree()
    svc = SVC(kernel="linear", random_state=0, probability=True)
    learner = {"kNN": knn, "naive Bayes": bayes, "SMO": svc}.get(base, tree)
    if method == "Self-training":
        model = SelfTrainingClassifier(learner, threshold=0.95, max_iter=40)
        score = _fit_and_score(model, data)
        return f"{score}, {_work(model.n_iter_, (model.labeled_iter_ > 0).sum())}"
    if method == "Co-training":
        model = wrapper.CoTraining(learner, max_iterations=40, poolsize=75, random_state=0)
        return _fit_and_score(model, data, features=data.layout.views)
    if method == "Tri-training":
        model = wrapper.TriTraining(learner, random_state=0)
    elif method == "Co-Bagging":
        bag = BaggingClassifier(tree, n_estimators=3, random_state=0)
        model = wrapper.CoTrainingByCommittee(bag, max_iterations=40, poolsize=100, random_state=0)
    elif method == "Co-Forest":
        tree.set_params(max_features=data.X.shape[1].bit_length(), min_samples_leaf=1)
        model = wrapper.CoForest(tree, n_estimators=6, threshold=0.75, random_state=0)
    else:
        model = wrapper.DemocraticCoLearning([knn, bayes, tree], random_state=0)
    return _fit_and_score(model, data)
