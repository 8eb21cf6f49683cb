import numpy as np
import pytest

from biorepro.data import Dataset, Layout


@pytest.fixture
def make_dataset():
    def make(X, y, **rest):
        X, y = np.asarray(X, dtype=float), np.asarray(y)
        layout = Layout(
            features=[f"x{j}" for j in range(X.shape[1])], levels=rest.pop("levels", {})
        )
        return Dataset(
            kind="table",
            X=X,
            y=y,
            classes=[f"c{k}" for k in range(y.max() + 1)],
            names=[f"s{i}" for i in range(len(y))],
            layout=layout,
            **rest,
        )

    return make
