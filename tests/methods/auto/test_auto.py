import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, make_circles
from sklearn.metrics import log_loss, recall_score, roc_auc_score
from sklearn.model_selection import cross_val_predict

from biorepro.methods import AutoClassifier


def blobs(n_rows, n_columns=10, shift=1.0, seed=0):
    y = np.arange(n_rows) % 2
    return np.random.default_rng(seed).normal(size=(n_rows, n_columns)) + shift * y[:, None], y


def repeated_noise(seed):
    """20 patients with random labels, and three near-identical rows of each."""
    rng, groups = np.random.default_rng(seed), np.repeat(np.arange(20), 3)
    X = rng.normal(size=(20, 30))[groups] + rng.normal(0, 0.01, size=(60, 30))
    return X, groups % 2, groups


def test_it_is_accurate_and_calibrated_on_wdbc():
    X, y = load_breast_cancer(return_X_y=True)
    proba = cross_val_predict(AutoClassifier(random_state=0), X, y, method="predict_proba")
    assert np.mean(proba.argmax(axis=1) == y) > 0.96
    assert log_loss(y, proba) < 0.11


def test_a_curved_boundary_gives_linear_models_no_say():
    X, y = make_circles(300, noise=0.1, factor=0.4, random_state=0)
    model = AutoClassifier(random_state=0).fit(X[:200], y[:200])
    assert model.weights_["linear"] == 0
    assert model.score(X[200:], y[200:]) > 0.95


def test_trees_find_a_band_among_noise():
    X = np.random.default_rng(0).normal(size=(500, 12))
    y = (abs(X[:, 0] - 0.5) < 0.4) & (X[:, 1] < 1)
    model = AutoClassifier(random_state=0).fit(X[:300], y[:300])
    assert model.summary_["chose"] == "blend led by trees"
    assert roc_auc_score(y[300:], model.predict_proba(X[300:])[:, 1]) > 0.9


def test_groups_keep_repeated_rows_from_making_it_confident():
    def confidence(seed, grouped):
        X, y, groups = repeated_noise(seed)
        model = AutoClassifier(random_state=0).fit(X, y, groups if grouped else None)
        return model.predict_proba(repeated_noise(seed + 7)[0]).max(axis=1).mean()

    assert np.median([confidence(seed, True) for seed in range(3)]) < 0.62
    assert np.median([confidence(seed, False) for seed in range(3)]) > 0.7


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
    assert model.weights_["self-trained"] > 0.2
    assert np.mean(gains) > 0.04


def test_a_pool_of_nearly_all_controls_does_no_harm():
    changes = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        y = np.concatenate([np.arange(80) % 2, rng.random(800) < 0.02, np.arange(2000) % 2])
        X = rng.normal(size=(len(y), 20)) + 0.9 * y[:, None] * (np.arange(20) < 5)
        shown = np.where(np.arange(880) < 80, y[:880], -1)
        model, recalls = AutoClassifier(unlabeled=-1, random_state=0), []
        for n in 80, 880:
            predicted = model.fit(X[:n], shown[:n]).predict(X[880:])
            recalls.append(recall_score(y[880:], predicted, average=None))
        changes.append(recalls[1] - recalls[0])
    assert np.mean(changes) > -0.005 and np.mean(changes, axis=0).min() > -0.02


def test_some_rows_must_be_labeled():
    with pytest.raises(ValueError, match="Every row is unlabeled"):
        AutoClassifier(unlabeled=-1).fit(np.eye(3), [-1] * 3)
