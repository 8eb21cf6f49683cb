import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from biorepro.methods import OnePassKNNClassifier
from biorepro.methods.papers import _one_pass


def at(*degrees):
    """Unit vectors at these angles, whose cosines can be read off their differences."""
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def fit_in_order(X, y, **options):
    """Fit so that the shuffle visits the rows in the order given."""
    undo = np.argsort(np.random.default_rng(0).permutation(len(X)))
    model = OnePassKNNClassifier(random_state=0, **options).fit(X[undo], np.array(y)[undo])
    return model, model.clusters_[np.argsort(undo)].tolist()


def spectra(n_rows, n_columns, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % 3
    return rng.normal(size=(3, n_columns))[y] + rng.normal(2, 2, size=(n_rows, n_columns)), y


@parametrize_with_checks([OnePassKNNClassifier()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("compare", "clusters", "centroids"),
    [
        # Within 30 degrees: 20 joins 0, which moves to 10. 30 is of the other class. 25 is nearest
        # to 30, so it starts a cluster. 90 is 60 from its class. 80 joins it, which moves to 85.
        ("all", [0, 0, 1, 2, 3, 3], at(10, 30, 25, 85)),
        # 25 now overlooks 30, and joins the first cluster.
        ("class", [0, 0, 1, 0, 2, 2], np.vstack([at(0, 20, 25).sum(axis=0), at(30, 85)])),
    ],
)
def test_clusters_match_a_case_worked_on_paper(compare, clusters, centroids):
    X, y = at(0, 20, 30, 25, 90, 80), list("aababb")
    model, found = fit_in_order(X, y, threshold=np.cos(np.radians(30)), compare=compare)
    assert found == clusters
    assert model.centroids_ == pytest.approx(centroids / np.hypot(*centroids.T)[:, None])
    assert model.summary_["clusters"] == len(centroids)
    assert model.predict(7 * at(5, 26, 60)).tolist() == ["a", "a" if compare == "all" else "b", "b"]


def test_a_cosine_must_exceed_the_threshold():
    assert fit_in_order(np.eye(3), [0, 0, 0], threshold=0)[1] == [0, 1, 2]


def test_a_tied_vote_goes_to_the_nearer_centroid():
    model = OnePassKNNClassifier(threshold=1, n_neighbors=5).fit(at(0, 90), ["a", "b"])
    assert model.predict(at(40, 50)).tolist() == ["a", "b"]


@pytest.mark.parametrize("k", [1, 3])
def test_with_threshold_one_it_is_cosine_knn(k):
    X, y = spectra(80, 6)
    ours = OnePassKNNClassifier(threshold=1, n_neighbors=k).fit(X[:50], y[:50])
    peer = KNeighborsClassifier(k, metric="cosine").fit(X[:50], y[:50])
    assert ours.predict_proba(X[50:]) == pytest.approx(peer.predict_proba(X[50:]), abs=1e-8)


@given(
    seed=st.integers(0, 999),
    n_columns=st.sampled_from([4, 100]),
    threshold=st.sampled_from([None, 0.3, 0.8]),
    k=st.integers(1, 3),
    compare=st.sampled_from(["all", "class"]),
)
def test_the_gram_matrix_gives_the_same_model(seed, n_columns, threshold, k, compare):
    X, y = spectra(60, n_columns, seed)
    X[3] = X[50] = 0
    model = OnePassKNNClassifier(
        threshold=threshold, n_neighbors=k, compare=compare, random_state=seed
    )
    K, groups = X @ X.T, np.arange(45) // 2
    on_gram = model.on_gram().fit(K[:45, :45], y[:45], groups)
    model.fit(X[:45], y[:45], groups)
    assert on_gram.summary_ == pytest.approx(model.summary_)
    assert on_gram.predict_proba(K[45:, :45]) == pytest.approx(model.predict_proba(X[45:]))


def test_scikit_learn_slices_the_gram_matrix_itself():
    X, y = spectra(45, 20)
    model = OnePassKNNClassifier(random_state=0)
    expected = cross_val_predict(model, X, y)
    assert (cross_val_predict(model.on_gram(), X @ X.T, y) == expected).all()


def test_the_search_averages_noise_away_where_that_helps():
    X, y = spectra(600, 30)
    searched = OnePassKNNClassifier(random_state=0).fit(X[:300], y[:300])
    plain = OnePassKNNClassifier(threshold=1).fit(X[:300], y[:300])
    assert searched.summary_["clusters"] < 150
    assert searched.score(X[300:], y[300:]) > plain.score(X[300:], y[300:]) + 0.03


def test_the_search_keeps_groups_whole():
    # Held-out copies make memorising look perfect, unless they stay with their originals.
    X, y = (np.repeat(part, 4, axis=0) for part in spectra(150, 12))
    model = OnePassKNNClassifier(random_state=0)
    fooled = model.fit(X, y).threshold_
    assert model.fit(X, y, groups=np.arange(600) // 4).threshold_ < fooled


def test_a_long_table_gets_no_full_gram_matrix(monkeypatch):
    sizes, gram = [], _one_pass._gram
    monkeypatch.setattr(_one_pass, "_GRAM_ROWS", 40)
    monkeypatch.setattr(_one_pass, "_gram", lambda X: sizes.append(len(X)) or gram(X))
    X, y = spectra(150, 200)
    assert OnePassKNNClassifier(random_state=0).fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.9
    assert sizes == [40]


def test_gaps_and_nominal_columns_are_prepared():
    X = pd.DataFrame({"site": pd.Categorical(list("aabbcc")), "empty": np.nan})
    model = OnePassKNNClassifier(random_state=0).fit(X, [0, 0, 1, 1, 2, 2])
    assert model.predict(X).tolist() == [0, 0, 1, 1, 2, 2]


def test_bad_input_is_named():
    X, y = spectra(9, 4)
    with pytest.raises(ValueError, match="square matrix"):
        OnePassKNNClassifier().on_gram().fit(X, y)
    with pytest.raises(ValueError, match="one for each of 9 rows"):
        OnePassKNNClassifier().fit(X, y, groups=[1, 2])
