import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from biorepro import methods


def spectra(n=40, width=300):
    y = np.arange(n) % 2
    return np.random.default_rng(0).normal(0.5 * y[:, None], size=(n, width)), y


def test_logistic_in_the_row_space_is_logistic_on_all_columns():
    X, y = spectra()
    Z = (X - X[:30].mean(axis=0)) / X[:30].std(axis=0, ddof=1)
    full = LogisticRegression(C=0.05, tol=1e-10).fit(Z[:30], y[:30]).predict_proba(Z[30:])
    ours = methods.LogisticClassifier(ridge=10).fit(X[:30], y[:30]).predict_proba(X[30:])
    np.testing.assert_allclose(ours, full, atol=1e-5)


@pytest.mark.parametrize("name", ["MultinomialNBClassifier", "ComplementNBClassifier"])
def test_negative_counts_are_read_as_zero(name):
    X, y = spectra(width=5)
    raw, clipped = (getattr(methods, name)().fit(Z, y).predict_proba(Z) for Z in (X, X.clip(0)))
    np.testing.assert_array_equal(raw, clipped)


def test_the_network_stays_small_on_spectra_and_still_learns():
    X, y = spectra(width=5000)
    model = methods.MultilayerPerceptronClassifier(random_state=0).fit(X[:30], y[:30])
    assert model.model_.coefs_[0].shape == (29, 32)
    assert model.score(X[30:], y[30:]) == 1


def test_the_forest_splits_columns_in_tiny_units():
    X, y = spectra()
    model = methods.RandomForestClassifier(n_estimators=10, random_state=0)
    assert model.fit(X * 1e-12, y).score(X * 1e-12, y) > 0.9
