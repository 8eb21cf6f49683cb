from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split

from biorepro import InputError
from biorepro.data import UNLABELED, Dataset, Hints, Layout, discover
from biorepro.methods import AutoClassifier
from biorepro.study import Catalogue, StudyConfig, build_bundled, final_order, suggest_samples


def choose(X, y, n, **keys):
    layout = Layout(features=[f"f{j}" for j in range(X.shape[1])])
    classes = [f"c{label}" for label in range(y.max() + 1)]
    names = [f"s{row}" for row in range(len(X))]
    dataset = Dataset(kind="table", X=X, y=y, classes=classes, names=names, layout=layout)
    order = final_order(Catalogue(), StudyConfig(), "auto", 0)
    return list(suggest_samples(replace(dataset, **keys), order, build_bundled, n))


def clusters(sizes):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    noise = np.random.default_rng(0).normal(size=(len(truth), len(sizes)))
    return 12 * np.eye(len(sizes))[truth] + noise, truth


def test_the_first_labels_reach_every_cluster_and_later_ones_those_without_a_label():
    X, truth = clusters([120, 40, 15, 15])
    y = np.full(len(X), UNLABELED)
    assert sorted(truth[choose(X, y, 4)]) == [0, 1, 2, 3]
    y[[0, 120]] = 0, 1
    assert sorted(truth[choose(X, y, 2)]) == [2, 3]


def test_with_enough_labels_the_samples_near_the_boundary_are_chosen():
    X = np.random.default_rng(0).normal(size=(400, 2))
    y = np.where(np.arange(400) < 60, X[:, 0] > 0, UNLABELED)
    assert np.abs(X[choose(X, y, 8), 0]).max() < 0.5


def test_no_test_sample_is_chosen_and_none_twice():
    X, y = clusters([15, 15])[0], np.full(30, UNLABELED)
    chosen = choose(X, y, 10, test=[row >= 15 for row in range(30)])
    assert len(set(chosen)) == 10
    assert max(chosen) < 15
    with pytest.raises(InputError, match="none is left"):
        choose(X, np.arange(30) % 2, 5)


@pytest.mark.slow
def test_twenty_chosen_cells_teach_more_than_twenty_random_ones(mirror):
    _, cells = discover(mirror / "smears/jiangxi", Hints(), Path())
    gains = []
    for seed in range(10):
        X, X_test, y, y_test = train_test_split(cells.X, cells.y, test_size=0.4, random_state=seed)
        hidden, scores = np.full(len(y), UNLABELED), []
        for rows in (choose(X, hidden, 20), np.random.default_rng(seed).permutation(len(y))[:20]):
            shown = np.where(np.isin(np.arange(len(y)), rows), y, UNLABELED)
            said = AutoClassifier(unlabeled=-1, random_state=0).fit(X, shown).predict(X_test)
            scores.append([balanced_accuracy_score(y_test, said), np.mean(said == y_test)])
        gains.append(np.subtract(*scores))
    print("balanced accuracy and accuracy gained:", np.mean(gains, axis=0))
    assert np.mean(gains, axis=0)[0] > 0.06
