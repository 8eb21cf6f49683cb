from dataclasses import replace

import numpy as np
import pytest

from biorepro import InputError
from biorepro.data import Dataset, Layout
from biorepro.evaluation import Envelope
from biorepro.model._adapt import adaptation

CENTRES = 6 * np.kron(np.eye(3), np.ones(5))


def nearest(X):
    return np.eye(3)[np.linalg.norm(X[:, None] - CENTRES, axis=2).argmin(axis=1)]


def cells(counts):
    y = np.repeat([0, 1, 2], counts)
    return np.random.default_rng(0).normal(CENTRES[y]), y


@pytest.fixture(scope="module")
def envelope():
    X, y = cells([50, 50, 50])
    layout = Layout(features=[f"x{j}" for j in range(15)])
    data = Dataset(kind="images", X=X, y=y, classes=list("abc"), names=[""] * 150, layout=layout)
    return Envelope.fit(data, np.arange(150))


def test_another_stain_is_undone_although_one_type_prevails(envelope):
    X, y = cells([200, 60, 30])
    stained = X * np.linspace(0.6, 2, 15) + np.linspace(12, -12, 15)
    adapted = adaptation(envelope, stained, nearest)(stained)
    assert (nearest(stained).argmax(axis=1) == y).mean() < 0.8
    assert np.abs(adapted - X).mean() < 0.3


@pytest.mark.parametrize(
    ("counts", "reason"), [([5, 5, 5], "at least 30"), ([90, 0, 0], "look like one type")]
)
def test_cells_that_cannot_stand_for_a_laboratory_are_refused(envelope, counts, reason):
    with pytest.raises(InputError, match=reason):
        adaptation(envelope, cells(counts)[0], nearest)


def test_a_model_without_clouds_cannot_adapt(envelope):
    with pytest.raises(InputError, match="fit the model again"):
        adaptation(replace(envelope, centres=None), cells([20, 20, 20])[0], nearest)
