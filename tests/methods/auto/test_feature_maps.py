import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import skew

from biorepro.methods.auto._feature_maps import Axes, fit_power
from biorepro.methods.decision._linear import fit_scaled, logits


def test_the_power_transform_straightens_only_skewed_columns():
    normal = np.random.default_rng(0).normal(size=2000)
    X = np.column_stack([normal, np.exp(normal), -1e-6 * np.exp(normal), np.full(2000, 0.1)])
    _, Z = fit_power(X, np.random.default_rng(0))
    assert Z[:, 0] == pytest.approx((normal - normal.mean()) / normal.std())
    assert abs(skew(Z[:, 1])) < 0.5 < 3 < skew(X[:, 1])
    assert Z[:, 2] == pytest.approx(-Z[:, 1])
    assert not Z[:, 3].any()


@pytest.mark.parametrize("shape", [(30, 4), (10, 50)])
def test_maps_repeat_on_new_rows_what_they_did_in_the_fit(shape):
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=shape)
    for fitted, expected in fit_scaled(X), fit_power(X, rng):
        assert fitted.transform(X) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("shape", [(30, 4), (10, 50)])
def test_axes_keep_distances_and_linear_models(shape):
    rng = np.random.default_rng(0)
    Z = rng.normal(1, size=shape)
    axes = Axes(Z)
    coef = rng.normal(size=(axes.coordinates.shape[1] + 1, 3))
    assert pdist(axes.coordinates * axes.scale) == pytest.approx(pdist(Z))
    assert logits(Z, axes.to_columns(coef)) == pytest.approx(logits(axes.coordinates, coef))
