"""A clean table of 20 patients with three rows each, to which a test adds its own columns."""

import numpy as np
import pandas as pd

N = 60
ROW = np.arange(N)
PATIENT = ROW // 3
SICK = PATIENT % 2 == 1
SHUFFLE = np.random.default_rng(1).permutation(N)
FEATURES = ["Patient age", "sex", "CA15-3 (U/mL)", "CD4+", "1000.50"]
DAYS = pd.date_range("2021-01-03", periods=N, freq="9D")


def cohort(**extra):
    rng = np.random.default_rng(0)
    columns = [
        rng.integers(30, 80, N),
        rng.choice(["F", "M"], N),
        *rng.gamma(2, 9, (3, N)).round(2),
    ]
    table = pd.DataFrame(dict(zip(FEATURES, columns, strict=True)))
    return table.assign(Diagnosis=np.where(SICK, "cancer", "None"), **extra)


def assert_same(data, clean):
    np.testing.assert_array_equal(data.X, clean.X)
    assert data.layout.features == clean.layout.features
    assert (data.y.tolist(), data.classes) == (clean.y.tolist(), clean.classes)
