import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from biorepro.methods import C45Classifier, NaiveBayesClassifier, RandomForestClassifier
from biorepro.methods.core._base import class_probabilities, fit_learner
from biorepro.methods.core._columns import Columns, Encoded

X, COLUMNS = np.arange(8.0).reshape(-1, 1), Columns(1)
LEARNERS = [C45Classifier(), NaiveBayesClassifier(), LogisticRegression(), RidgeClassifier()]


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
@pytest.mark.parametrize("labels", [[1, 3], [2, 2]])
def test_classes_without_rows_get_no_probability(learner, labels):
    y = np.repeat(labels, 4)
    model = fit_learner(learner, X, y, COLUMNS, 5)
    proba = class_probabilities(model, Encoded(X, COLUMNS), 5)
    assert proba.argmax(axis=1).tolist() == y.tolist()
    assert not np.delete(proba, labels, axis=1).any()
    assert class_probabilities(model, Encoded(X[:0], COLUMNS), 5).shape == (0, 5)


def test_a_foreign_pipeline_sees_names_and_levels():
    table = pd.DataFrame({"site": pd.Categorical(list("aabb"))})
    encoder = make_column_transformer((OneHotEncoder(), ["site"]))
    columns, y = Columns.of(table), np.array([0, 0, 1, 1])
    model = fit_learner(
        make_pipeline(encoder, RidgeClassifier()), columns.encode(table), y, columns, 2
    )
    assert model.predict(table).tolist() == y.tolist()


@pytest.mark.parametrize(("own", "expected"), [(None, 7), (1, 1)])
def test_a_seed_fills_only_unset_random_states(own, expected):
    learner = make_pipeline(RandomForestClassifier(n_estimators=1, random_state=own))
    model = fit_learner(learner, X, np.arange(8) % 2, COLUMNS, 2, seed=7)
    assert model[0].random_state == expected
