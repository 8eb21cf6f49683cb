import pytest
from scipy.special import expit

from biorepro.methods import VotedPerceptronClassifier


@pytest.mark.parametrize(("max_mistakes", "votes"), [(10, 1 - 2 + 1), (1, 1 - 1)])
def test_each_state_votes_by_the_rows_that_it_survived(max_mistakes, votes):
    # The states (slope, intercept) are (0, 0) for one row, (-2, -1) for two, then (-1, 0) for one.
    model = VotedPerceptronClassifier(shuffle=False, max_mistakes=max_mistakes)
    model.fit([[5], [2], [3], [1]], [1, 0, 0, 1])
    assert model.predict_proba([[0]])[0, 1] == pytest.approx(expit(votes))
    assert model.predict_proba([[-1]])[0, 1] == pytest.approx(expit(4 if max_mistakes > 1 else 2))
