"""What every supervised estimator must do."""

import numpy as np
import pandas as pd
import pytest
import skops.io
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from biorepro import methods

CLASSIFIERS = {
    "c45": methods.C45Classifier(),
    "one_r": methods.OneRClassifier(),
    "stump": methods.DecisionStumpClassifier(),
    "naive_bayes": methods.NaiveBayesClassifier(),
    "bayes_net": methods.BayesNetClassifier(),
    "knn": methods.KNNClassifier(n_neighbors=3),
    "smo": methods.SMOClassifier(),
    "logistic": methods.LogisticClassifier(),
    "multinomial_nb": methods.MultinomialNBClassifier(),
    "complement_nb": methods.ComplementNBClassifier(),
    "voted_perceptron": methods.VotedPerceptronClassifier(random_state=0),
    "rbf_network": methods.RBFNetworkClassifier(random_state=0),
    "random_forest": methods.RandomForestClassifier(n_estimators=5, random_state=0),
    "mlp": methods.MultilayerPerceptronClassifier(max_iter=30, random_state=0),
}
UNSEEDED = [name for name, model in CLASSIFIERS.items() if not hasattr(model, "random_state")]


@pytest.fixture(params=CLASSIFIERS)
def model(request):
    return clone(CLASSIFIERS[request.param])


def cohort(seed=0, n=150, n_classes=2):
    """A simulated table with gaps, and nominal, constant and empty columns."""
    random = np.random.default_rng(seed)
    y = np.arange(n) % n_classes
    X = pd.DataFrame(
        {
            "marker": random.normal(4 + 3 * y),
            "other": random.normal(7 - y),
            "site": pd.Categorical(random.choice(list("abc"), n), list("abcd")),
            "smoker": pd.Categorical(np.where(random.random(n) < 0.3 + 0.3 * y, "yes", "no")),
            "constant": 0.1,
            "empty": np.nan,
            "no levels": pd.Categorical([None] * n),
        }
    )
    return X.mask(random.random(X.shape) < 0.04), y


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [*CLASSIFIERS, "cfs"])
def test_scikit_learns_checks_pass_without_exception(name):
    check_estimator(CLASSIFIERS.get(name, methods.CFSSelector()))


@pytest.mark.filterwarnings("error")
def test_a_messy_table_is_learned_and_left_unchanged(model):
    (X, y), (X_new, y_new) = cohort(), cohort(seed=1)
    assert model.fit(X, y).score(X_new, y_new) > 0.7
    pd.testing.assert_frame_equal(X, cohort()[0])


def test_a_pipeline_with_cfs_can_be_grid_searched(model):
    grid = {"cfsselector__locally_predictive": [False, True]}
    pipeline = make_pipeline(methods.CFSSelector(), model)
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(*cohort())
    chosen = search.best_estimator_[-1].columns_
    assert "marker" in chosen.names and "constant" not in chosen.names


def test_an_unseen_level_counts_as_a_gap(model):
    X, y = cohort()
    model.fit(X, y)
    unseen, gap = (model.predict_proba(X.assign(smoker=value)) for value in ("former", None))
    np.testing.assert_array_equal(unseen, gap)


def test_a_saved_model_gives_the_same_probabilities(model):
    X, y = cohort()
    saved = skops.io.dumps(model.fit(X, y))
    loaded = skops.io.loads(saved, trusted=skops.io.get_untrusted_types(data=saved))
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


def test_refitting_gives_identical_probabilities(model):
    X, y = cohort(n_classes=3)
    first, second = (clone(model).fit(X, y).predict_proba(X) for _ in range(2))
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("name", UNSEEDED)
@pytest.mark.parametrize("change", ["rows", "columns", "labels"])
def test_order_and_label_names_do_not_matter(name, change):
    (X, y), X_new = cohort(), cohort(seed=1)[0]
    expected = clone(CLASSIFIERS[name]).fit(X, y).predict_proba(X_new)
    if change == "rows":
        X, y = X.iloc[::-1], y[::-1]
    elif change == "columns":
        X, X_new = X.iloc[:, ::-1], X_new.iloc[:, ::-1]
    else:
        y = np.array(["benign", "malignant"])[y]
    actual = clone(CLASSIFIERS[name]).fit(X, y).predict_proba(X_new)
    np.testing.assert_allclose(actual, expected, atol=1e-6)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", CLASSIFIERS)
@settings(max_examples=15)
@given(data=st.data(), n=st.integers(1, 14), width=st.integers(1, 4))
def test_probabilities_sum_to_one_on_any_small_table(name, data, n, width):
    cells = st.sampled_from([np.nan, -3.0, 0.0, 1e-9, 0.1, 1.0, 2.0, 1e9])
    X = pd.DataFrame(data.draw(arrays(float, (n + 3, width), elements=cells)))
    X = X.astype(dict.fromkeys(data.draw(st.sets(st.integers(0, width - 1))), "category"))
    y = data.draw(arrays(int, n, elements=st.integers(-1, 2), fill=st.nothing()))
    proba = clone(CLASSIFIERS[name]).fit(X[:n], y).predict_proba(X)
    assert proba.shape == (n + 3, len(set(y))) and proba.min() >= 0
    np.testing.assert_allclose(proba.sum(axis=1), 1)
