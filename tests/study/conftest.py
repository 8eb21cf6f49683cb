import numpy as np
import pandas as pd
import pytest

import biorepro


def make_cohort(n=80, seed=0, shift=2.0):
    rng = np.random.default_rng(seed)
    sick = rng.permutation(np.arange(n) % 2)
    return pd.DataFrame(
        {
            "marker": (10 + shift * sick + rng.normal(size=n)).round(3),
            "age": rng.normal(60, 8, n).round(1),
            "urea": rng.lognormal(1, 0.3, n).round(3),
            "sex": rng.choice(["f", "m"], n),
            "dx": np.where(sick, "cancer", "healthy"),
        }
    )


@pytest.fixture(scope="session")
def cohort():
    return make_cohort


@pytest.fixture(scope="session")
def result():
    return biorepro.analyse(make_cohort(), label="dx", progress=False)
