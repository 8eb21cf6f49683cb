import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer, make_circles
from sklearn.metrics import log_loss
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

from biorepro.methods import AutoClassifier
from biorepro.methods.auto import _auto


def blobs(n_rows, n_columns=10, shift=1.0, seed=0):
    y = np.arange(n_rows) % 2
    return np.random.default_rng(seed).normal(size=(n_rows, n_columns)) + shift * y[:, None], y


def repeated_noise(seed):
    """20 patients with random labels, and three near-identical rows of each."""
    rng, groups = np.random.default_rng(seed), np.repeat(np.arange(20), 3)
    X = rng.normal(size=(20, 30))[groups] + rng.normal(0, 0.01, size=(60, 30))
    return X, groups % 2, groups


@parametrize_with_checks([AutoClassifier()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_it_is_accurate_and_calibrated_on_wdbc():
    X, y = load_breast_cancer(return_X_y=True)
    proba = cross_val_predict(AutoClassifier(random_state=0), X, y, method="predict_proba")
    assert np.mean(proba.argmax(axis=1) == y) > 0.96
    assert log_loss(y, proba) < 0.11


def test_a_curved_boundary_chooses_the_kernel():
    X, y = make_circles(300, noise=0.1, factor=0.4, random_state=0)
    model = AutoClassifier(random_state=0).fit(X[:200], y[:200])
    assert model.summary_["chose"].startswith("kernel")
    assert model.score(X[200:], y[200:]) > 0.95


def test_noise_in_repeated_rows_scores_at_chance():
    scores = []
    for seed in range(6):
        X, y, groups = repeated_noise(seed)
        for train, test in LeaveOneGroupOut().split(X, y, groups):
            model = AutoClassifier(random_state=0).fit(X[train], y[train], groups[train])
            scores.append(model.score(X[test], y[test]))
    assert np.mean(scores) == pytest.approx(0.5, abs=0.12)


def test_groups_keep_repeated_rows_from_making_it_confident():
    def confidence(seed, grouped):
        X, y, groups = repeated_noise(seed)
        model = AutoClassifier(random_state=0).fit(X, y, groups if grouped else None)
        return model.predict_proba(X).max(axis=1).mean()

    assert np.median([confidence(seed, True) for seed in range(7)]) < 0.75
    assert np.median([confidence(seed, False) for seed in range(7)]) > 0.95


def test_without_signal_probabilities_are_the_class_shares(monkeypatch):
    monkeypatch.setattr(_auto, "_SEARCH_ROWS", 400)
    X, y = blobs(1000, 3, shift=0)[0], np.arange(1000) % 10 == 0
    proba = AutoClassifier(random_state=0).fit(X, y).predict_proba(X)
    assert proba[:, 1].mean() == pytest.approx(0.1, abs=0.02)


def test_unlabeled_rows_help():
    gains = []
    for seed in range(5):
        X, y = blobs(600, 40, shift=0.6, seed=seed)
        model = AutoClassifier(unlabeled=-1, random_state=0)
        alone = model.fit(X[:10], y[:10]).score(X[300:], y[300:])
        assert model.pseudo_labels_.shape == (0, 2)
        model.fit(X[:300], np.where(np.arange(300) < 10, y[:300], -1))
        gains.append(model.score(X[300:], y[300:]) - alone)
    rows, labels = model.pseudo_labels_.T
    assert rows.min() >= 10 and len(set(rows)) == len(rows) > 200
    assert np.mean(labels == y[rows]) > 0.9
    assert model.summary_["chose"].startswith("self-trained")
    assert np.mean(gains) > 0.04


@given(
    sizes=st.lists(st.integers(1, 6), min_size=1, max_size=4),
    n_unlabeled=st.sampled_from([0, 1, 9]),
    n_groups=st.integers(1, 12),
    constant=st.booleans(),
)
def test_tiny_messy_tables_give_probabilities(sizes, n_unlabeled, n_groups, constant):
    rng = np.random.default_rng(0)
    y = np.append(np.repeat(range(len(sizes)), sizes), np.full(n_unlabeled, -1))
    X = pd.DataFrame({"empty": np.full(len(y), np.nan), "same": 0.1})
    if not constant:
        X["level"] = pd.Categorical(rng.choice(["a", "b", "c", None], len(y)))
        X["marker"] = rng.choice([0, 1, 1e9, -3, np.nan], len(y))
    model = AutoClassifier(unlabeled=-1, random_state=0)
    proba = model.fit(X, y, rng.integers(n_groups, size=len(y))).predict_proba(X)
    assert proba.shape == (len(y), len(sizes))
    assert proba.sum(axis=1) == pytest.approx(1)


def test_units_do_not_matter():
    X, y = blobs(80)
    X, units = np.exp(X), np.geomspace(1e-9, 1e9, 10)
    expected = AutoClassifier(random_state=0).fit(X, y).predict_proba(X)
    found = AutoClassifier(random_state=0).fit(X * units, y).predict_proba(X * units)
    assert found == pytest.approx(expected, abs=1e-4)


def test_some_rows_must_be_labeled():
    with pytest.raises(ValueError, match="Every row is unlabeled"):
        AutoClassifier(unlabeled=-1).fit(np.eye(3), [-1] * 3)
