import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

from biorepro.methods import SMOClassifier
from biorepro.methods.weka import _svm_dual
from biorepro.methods.weka._smo import _couple


def overlapping_classes(n_rows, n_columns, n_classes, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % n_classes
    X = rng.normal(size=(n_classes, n_columns))[y] + 2 * rng.normal(size=(n_rows, n_columns))
    return X * rng.uniform(0.01, 100, n_columns) + 1000, y


def scores(model, X):
    return X @ model.coef_.T + model.intercept_


@pytest.mark.parametrize(
    ("shape", "C"),
    [
        ((300, 5, 4), 1),
        ((200, 8, 3), 50),
        ((60, 3, 2), 0.01),
        ((45, 1200, 3), 1),
        ((5000, 6, 2), 1),
    ],
)
def test_the_machines_are_those_of_libsvm(shape, C):
    X, y = overlapping_classes(*shape)
    peer = SVC(kernel="linear", C=C, tol=1e-6, decision_function_shape="ovo")
    expected = peer.fit(minmax_scale(X), y).decision_function(minmax_scale(X))
    expected = expected[:, None] if expected.ndim == 1 else -expected
    assert_allclose(scores(SMOClassifier(C=C).fit(X, y), X), expected, atol=0.02)


@given(st.integers(0, 10**6), st.integers(2, 300), st.integers(1, 6))
def test_the_duality_gap_closes_even_with_repeated_rows(seed, n_rows, n_columns):
    X = np.random.default_rng(seed).integers(3, size=(n_rows, n_columns)) / 2
    signs = np.where(np.arange(n_rows) % 3, 1.0, -1.0)
    dual, intercept, _ = _svm_dual.solve_dual(X, signs, 1.0)
    assert abs(dual.sum()) < 1e-9
    assert ((signs * dual >= 0) & (signs * dual <= 1)).all()
    slopes = dual @ X
    hinge = (1 - signs * (X @ slopes + intercept)).clip(min=0).sum()
    assert slopes @ slopes + hinge - signs @ dual < 1e-3 * n_rows


def test_uncalibrated_probabilities_are_vote_shares():
    model = SMOClassifier(C=100).fit([[0], [1], [2], [3]], list("abcd"))
    assert_allclose(model.predict_proba([[0]]), [[3 / 6, 2 / 6, 1 / 6, 0]])


def test_calibration_is_a_logistic_fit_to_softened_targets():
    X, y = overlapping_classes(100, 4, 2)
    model = SMOClassifier(calibrate=True).fit(X, y)
    targets = np.where(y, 51 / 52, 1 / 52)
    curve = LogisticRegression(C=np.inf, tol=1e-10).fit(
        np.tile(scores(model, X), (2, 1)), np.repeat([1, 0], 100), np.r_[targets, 1 - targets]
    )
    fitted = logit(model.predict_proba(X)[:, 1])
    assert_allclose(fitted, curve.decision_function(scores(model, X)), atol=1e-3)


def test_coupling_recovers_consistent_probabilities():
    p = np.array([[0.1, 0.2, 0.3, 0.4], [0.97, 0.01, 0.01, 0.01]])
    first, second = np.triu_indices(4, 1)
    assert_allclose(_couple(p[:, second] / (p[:, first] + p[:, second]), 4), p)


def test_constant_columns_give_about_the_class_shares():
    model = SMOClassifier(calibrate=True).fit(np.ones((100, 2)), np.arange(100) < 20)
    assert_allclose(model.predict_proba([[5, 1]]), [[0.8, 0.2]], atol=0.01)


def test_memory_is_linear_in_the_rows():
    X, y = overlapping_classes(20_000, 5, 2)
    SMOClassifier().fit(X[:50], y[:50])  # compiles
    tracemalloc.start()
    SMOClassifier().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * X.nbytes


def test_running_out_of_steps_warns(monkeypatch):
    monkeypatch.setattr(_svm_dual, "_MAX_STEPS", 3)
    with pytest.warns(ConvergenceWarning, match="Lower C"):
        SMOClassifier().fit(*overlapping_classes(100, 3, 2))


def test_dot_products_must_be_square():
    with pytest.raises(ValueError, match="square matrix"):
        SMOClassifier().on_gram().fit(np.ones((2, 3)), [0, 1])
