import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from biorepro.methods.decision._calibration import calibrate


@pytest.mark.parametrize(("factor", "shift"), [(1, 0), (1e-4, 0), (30, 10)])
def test_two_classes_match_balanced_logistic_regression(factor, shift):
    y = (np.arange(4000) < 800).astype(int)
    score = (np.random.default_rng(0).normal(size=4000) + 1.5 * y) * factor + shift
    scores = np.column_stack([np.zeros(4000), score])[None]
    found = np.diff(calibrate(scores, y, np.arange(4000)).apply(scores)[0]).ravel()
    peer = LogisticRegression(C=np.inf, class_weight="balanced", solver="newton-cholesky")
    expected = peer.fit(score[:, None] / factor, y).decision_function(score[:, None] / factor)
    assert found == pytest.approx(expected, abs=0.06)


def test_scores_that_point_the_wrong_way_are_flattened_and_never_reversed():
    y = np.arange(100) % 2
    scores = np.eye(2)[1 - y][None]
    assert 0 < calibrate(scores, y, np.arange(100)).factors[0] < 0.2
