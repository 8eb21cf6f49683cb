import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from biorepro.features._ranks import rank

VALUES = st.sampled_from([np.nan, np.inf, -0.0, 0.0, 1.0]) | st.floats(-5, 5)


@given(arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=8), elements=VALUES))
def test_ranks_equal_those_of_pandas(X):
    np.testing.assert_array_equal(rank(X), pd.DataFrame(X).rank().to_numpy())
