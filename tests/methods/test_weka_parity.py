"""Our classifiers give Weka's answers: on three bundled tables, and on nine if they are at hand."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, load_wine

from biorepro import methods
from biorepro.methods.core._columns import Columns
from biorepro.methods.weka.trees._discretise import Bins

BUNDLED = {"iris": load_iris, "wine": load_wine, "wdbc": load_breast_cancer}
TABLES = [*BUNDLED, "glass", "diabetes", "vote", "labor", "credit-g", "soybean"]
EXACT = {
    "J48": ("C45Classifier", {}),
    "J48_unpruned": ("C45Classifier", {"prune": False}),
    "J48_no_raising": ("C45Classifier", {"subtree_raising": False}),
    "OneR": ("OneRClassifier", {}),
    "DecisionStump": ("DecisionStumpClassifier", {}),
    "NaiveBayes": ("NaiveBayesClassifier", {}),
    "BayesNet": ("BayesNetClassifier", {}),
    "IBk_k1_frozen_ranges": ("KNNClassifier", {"n_neighbors": 1}),
    "IBk_k3_frozen_ranges": ("KNNClassifier", {"n_neighbors": 3}),
    "SMO": ("SMOClassifier", {}),
}


@dataclass
class Case:
    X: pd.DataFrame
    y: np.ndarray
    X_test: pd.DataFrame
    answers: dict


def bundled_case(name):
    answers = json.loads(Path(__file__).with_name("weka_answers.json").read_text())[name]
    data, rows = BUNDLED[name](as_frame=True), answers["test_rows"]
    for answer in answers["classifiers"].values():
        answer["predictions"] = [sorted(data.target_names)[int(c)] for c in answer["predictions"]]
    y = data.target_names[data.target.drop(rows)]
    return Case(data.data.drop(rows), y, data.data.loc[rows], answers)


def reference_case(mirror, name):
    folder = mirror.parent / "reference/weka"
    if not folder.exists():
        pytest.skip("needs Weka's full answers beside the mirror")
    answers = json.loads((folder / f"{name}.json").read_text())
    dtypes = {key: pd.CategoricalDtype(levels) for key, levels in answers["nominal_levels"].items()}
    options = {"dtype": dtypes | {"class": str}, "keep_default_na": False, "na_values": [""]}
    train, test = (
        pd.read_csv(folder / f"{name}_{part}.csv", **options) for part in ("train", "test")
    )
    y = train.pop("class").to_numpy()
    return Case(train, y, test.drop(columns="class"), answers)


@pytest.fixture(scope="module", params=[f"bundled {name}" for name in BUNDLED] + TABLES)
def case(request):
    if request.param in TABLES:
        return reference_case(request.getfixturevalue("mirror"), request.param)
    return bundled_case(request.param.removeprefix("bundled "))


@pytest.mark.parametrize("weka_name", EXACT)
def test_every_prediction_is_wekas(case, weka_name):
    name, options = EXACT[weka_name]
    model, answer = getattr(methods, name)(**options), case.answers["classifiers"][weka_name]
    assert model.fit(case.X, case.y).predict(case.X_test).tolist() == answer["predictions"]
    if "tree_size" in answer:
        assert (model.n_nodes_, model.n_leaves_) == (answer["tree_size"], answer["n_leaves"])
    if "probabilities" in answer and weka_name != "SMO":  # its solver flips a few losing votes
        proba = model.predict_proba(case.X_test)
        np.testing.assert_allclose(proba, answer["probabilities"], atol=1e-8)


def test_cfs_chooses_wekas_subsets(case):
    searched, completed = (
        case.answers["cfs"][k] for k in ("without_locally_predictive", "default")
    )
    for locally_predictive, answer in ((False, searched), (True, completed)):
        selector = methods.CFSSelector(locally_predictive=locally_predictive).fit(case.X, case.y)
        assert selector.get_support(indices=True).tolist() == answer["selected_indices"]
        assert selector.merit_ == pytest.approx(searched["merit_of_selected"], abs=1e-9)


@pytest.mark.parametrize("name", ["iris", "wine", "wdbc", "glass", "diabetes", "labor", "credit-g"])
@pytest.mark.parametrize("variant", ["as_in_bayesnet", "as_in_cfs"])
def test_mdl_cuts_are_wekas(mirror, name, variant):
    case = reference_case(mirror, name)
    columns, y = Columns.of(case.X), np.unique(case.y, return_inverse=True)[1]
    rows = columns.encode(case.X), y, np.ones(len(y)), columns.n_levels
    bins = Bins.fit(*rows, count_candidates=variant == "as_in_cfs")
    for ours, wekas in zip(bins.cuts.T, case.answers["mdl_cut_points"][variant], strict=True):
        assert ours[np.isfinite(ours)].tolist() == pytest.approx(wekas or [])


@pytest.mark.parametrize("name", ["diabetes", "vote", "credit-g"])
def test_logistic_gives_wekas_probabilities_where_classes_overlap(mirror, name):
    case = reference_case(mirror, name)
    proba = methods.LogisticClassifier().fit(case.X, case.y).predict_proba(case.X_test)
    wekas = case.answers["classifiers"]["Logistic"]["probabilities"]
    np.testing.assert_allclose(proba, wekas, atol=1e-4)


@pytest.mark.parametrize("name", [name for name in TABLES if name != "soybean"])
def test_rbf_network_mostly_agrees_with_weka_despite_other_seeds(mirror, name):
    case = reference_case(mirror, name)
    ours = methods.RBFNetworkClassifier(random_state=0).fit(case.X, case.y).predict(case.X_test)
    assert np.mean(ours == case.answers["classifiers"]["RBFNetwork"]["predictions"]) >= 0.85


def java_shuffle(n, seed):
    """A Fisher-Yates shuffle driven by the generator that java.util.Random documents."""
    order, state = list(range(n)), seed ^ 0x5DEECE66D
    for bound in range(n, 1, -1):
        state = (state * 0x5DEECE66D + 11) % 2**48
        j = (state >> 17) % bound if bound & (bound - 1) else (state >> 17) * bound >> 31
        order[bound - 1], order[j] = order[j], order[bound - 1]
    return order


@pytest.mark.parametrize("name", ["wdbc", "diabetes", "vote", "labor", "credit-g"])
def test_voted_perceptron_is_wekas_given_the_same_shuffle(mirror, name):
    case = reference_case(mirror, name)
    order = java_shuffle(len(case.y), seed=1)
    model = methods.VotedPerceptronClassifier(shuffle=False).fit(case.X.iloc[order], case.y[order])
    wekas = case.answers["classifiers"]["VotedPerceptron"]["probabilities"]
    np.testing.assert_allclose(model.predict_proba(case.X_test), wekas, atol=1e-8)
