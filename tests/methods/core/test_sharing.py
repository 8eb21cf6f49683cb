from itertools import count

import numpy as np

from biorepro.methods import KNNClassifier, shared_fits
from biorepro.methods.core._sharing import shared


def test_equal_keys_share_one_result_and_other_keys_never_do():
    def keys():
        X = np.arange(6.0).reshape(2, 3)
        arrays = X, X + 1, X.reshape(3, 2), X.T, X[:, ::2], X.view(np.int64)
        return [(array, KNNClassifier(n_neighbors=k)) for array in arrays for k in (1, 3)]

    compute = count().__next__
    with shared_fits():
        first, again = ([shared(key, compute) for key in keys()] for _ in range(2))
    assert first == again == list(range(12))


def test_equal_texts_are_one_key_whether_or_not_they_are_one_object():
    text, copy = "age", "AGE".lower()
    with shared_fits():
        assert shared((text, text), object) is shared((text, copy), object)
