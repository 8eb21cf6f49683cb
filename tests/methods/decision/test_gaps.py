import numpy as np
import pytest
from scipy.stats import ks_2samp

from biorepro.methods.decision._gaps import draw_gaps

Y = np.arange(2000) % 2


def drawn(values, shares, n_levels=0):
    """Blank a share of each class's values, and give the filled column and its gaps."""
    rng = np.random.default_rng(1)
    gaps = rng.random(2000) < np.take(shares, Y)
    X = np.where(gaps, np.nan, values)[:, None]
    return draw_gaps(X, Y, np.ones(2000), np.array([n_levels]), rng)[:, 0], gaps


def test_draws_look_like_their_classs_measured_values():
    values = np.random.default_rng(0).lognormal(Y)
    filled, gaps = drawn(values, [0.6, 0.2])
    assert (filled[~gaps] == values[~gaps]).all()
    assert len(np.unique(filled)) == 2000
    for label in 0, 1:
        assert ks_2samp(filled[gaps & (label == Y)], values[label == Y]).statistic < 0.1


def test_a_nominal_gap_gets_a_level_that_occurs():
    filled, _ = drawn(np.random.default_rng(0).choice([0, 3], 2000), [0.9, 0.9], n_levels=4)
    assert set(filled) == {0, 3}


@pytest.mark.parametrize(
    ("spread", "shares", "kept"),
    [(1, [0.1, 0.7], False), (1, [0.4, 0.4], True), (2, [0.1, 0.7], True)],
)
def test_a_column_that_differs_only_in_its_gaps_is_made_constant(spread, shares, kept):
    filled, _ = drawn(np.random.default_rng(0).normal(0, np.where(Y, spread, 1)), shares)
    assert (np.ptp(filled) > 0) == kept
