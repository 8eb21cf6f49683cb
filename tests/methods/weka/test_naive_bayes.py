import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from biorepro.methods import BayesNetClassifier, NaiveBayesClassifier
from biorepro.methods.core._sorting import growing_table


@pytest.mark.parametrize("n", [8, 2000], ids=["wide steps", "narrow steps"])
def test_a_likelihood_is_the_normal_mass_within_half_a_step(n):
    y = np.arange(n) % 2
    x = np.random.default_rng(0).normal(y)
    step = np.ptp(x) / (n - 1)
    x_rounded = np.rint(x / step) * step
    normals = [norm(x_rounded[y == c].mean(), x_rounded[y == c].std()) for c in (0, 1)]
    mass = np.array([d.cdf(x_rounded + step / 2) - d.cdf(x_rounded - step / 2) for d in normals])
    proba = NaiveBayesClassifier().fit(x[:, None], y).predict_proba(x[:, None])
    np.testing.assert_allclose(proba, (mass / mass.sum(axis=0)).T, atol=1e-8)


def test_the_step_is_summed_from_neighbouring_values_as_in_weka():
    x = np.sort(np.random.default_rng(0).normal(size=(40, 50)).round(1), axis=0)
    steps = NaiveBayesClassifier().fit(x, np.arange(40) % 2).steps_
    distances = np.diff(x, axis=0)
    n_steps = np.count_nonzero(distances, axis=0)
    assert (steps == distances.cumsum(axis=0)[-1] / n_steps).all()
    assert (steps != np.ptp(x, axis=0) / n_steps).any()


@pytest.mark.parametrize("model", [NaiveBayesClassifier(), BayesNetClassifier()])
def test_thousands_of_columns_do_not_underflow(model):
    y = np.arange(60) % 2
    X = np.random.default_rng(0).normal(y[:, None], size=(60, 4000)) * 1000
    assert model.fit(X[:40], y[:40]).score(X[40:], y[40:]) == 1


@pytest.mark.parametrize(
    ("model", "odds"),
    [
        (NaiveBayesClassifier(), (4 * 3 / 4) / (2 * 1 / 3)),
        (BayesNetClassifier(), (3.5 * 3.5 / 4) / (1.5 * 0.5 / 2)),
    ],
    ids=["skips the gap", "fills the gap"],
)
def test_level_counts_match_a_hand_calculation(model, odds):
    X = pd.DataFrame({"site": pd.Categorical(["a", "a", None, "b"])})
    proba = model.fit(X, [0, 0, 0, 1]).predict_proba(X[:1])[0]
    assert proba[0] / proba[1] == pytest.approx(odds)


def test_a_row_scores_the_same_alone_as_among_others():
    rng = np.random.default_rng(0)
    X = rng.standard_t(2, size=(1150, 3))
    X[:, 0] = X[:, 0].round()
    X[rng.random(X.shape) < 0.1] = np.nan
    model = NaiveBayesClassifier().fit(X[:1000], np.arange(1000) % 3)
    alone = [model.predict_proba(row[None])[0] for row in X[1000:]]
    np.testing.assert_array_equal(model.predict_proba(X[1000:]), alone)


@pytest.mark.parametrize("gap_share", [0, 0.3, 0.9])
def test_a_table_that_has_grown_gets_the_steps_of_a_new_one(gap_share):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20, 200)).round(1), np.arange(20) % 2
    X[rng.random(X.shape) < gap_share] = np.nan
    with growing_table():
        NaiveBayesClassifier().fit(X[:12], y[:12])
        grown = NaiveBayesClassifier().fit(X, y)
    np.testing.assert_array_equal(grown.steps_, NaiveBayesClassifier().fit(X, y).steps_)
