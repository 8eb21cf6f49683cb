import numpy as np
import pytest
from scipy.special import softmax
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression

from biorepro.methods.auto._feature_maps import Axes
from biorepro.methods.decision._linear import discriminant, logistic, logits


@pytest.mark.parametrize(
    ("learn", "penalty", "peer"),
    [
        (discriminant, 0, LinearDiscriminantAnalysis(solver="lsqr")),
        (logistic, 0.01, LogisticRegression(C=1 / (0.01 * 75), tol=1e-8)),
    ],
)
def test_each_fold_matches_scikit_learn(learn, penalty, peer):
    X, y = load_iris(return_X_y=True)
    T, masks = Axes(X).coordinates, np.array([np.arange(150) % 2 == k for k in (0, 1)])
    coef = learn(T, y, masks * 1.0, np.array([5.0, penalty]))
    for fold, mask in enumerate(masks):
        expected = peer.fit(T[mask], y[mask]).predict_proba(T)
        assert softmax(logits(T, coef)[:, fold, 1], axis=1) == pytest.approx(expected, abs=0.02)
