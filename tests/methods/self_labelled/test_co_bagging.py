from itertools import count

import numpy as np
from sklearn.dummy import DummyClassifier

from biorepro.methods import CoBaggingClassifier


def test_each_member_gains_its_quota_of_different_rows_each_round():
    y = np.arange(200) % 2
    partial = np.where(np.arange(200) < 20, y, -1)
    model = CoBaggingClassifier(max_iter=5, random_state=0).fit(y[:, None], partial)
    rows, labels = model.pseudo_labels_.T
    assert np.bincount(labels).tolist() == [3 * 5, 3 * 5]
    assert (y[rows] == labels).all()


def test_a_member_is_taught_by_the_others_and_not_by_itself():
    turns = count()

    class Stubborn(DummyClassifier):
        def fit(self, X, y):
            self.answer_, self.taught_ = next(turns) % 2, y[X[:, 0] == 1].tolist()
            return super().fit(X, y)

        def predict_proba(self, X):
            return np.eye(2)[[self.answer_] * len(X)]

    model = CoBaggingClassifier(Stubborn(), n_estimators=2)
    model.fit([[0]] * 2 + [[1]] * 4, [0, 1] + [-1] * 4)
    assert [(m.answer_, m.taught_) for m in model.estimators_] == [(0, [1, 1]), (1, [0, 0])]
