import math
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression

from biorepro.methods import PanelClassifier
from biorepro.methods.panel._selection import order_terms


def cohort(n=400, n_classes=2, seed=0):
    """A simulated table in which HE4, pH and smoking matter."""
    rng, y = np.random.default_rng(seed), np.arange(n) % n_classes
    X = pd.DataFrame(rng.normal(size=(n, 12))).add_prefix("noise")
    X["HE4"] = rng.lognormal(4 + 1.2 * y)
    X["pH"] = rng.normal(7.4 - 0.04 * (y == 1), 0.03)
    smokes = rng.random(n) < np.where(y, 0.7, 0.15)
    X["smoking"] = pd.Categorical(np.where(smokes, "now", rng.choice(["never", "once"], n)))
    return X.mask(rng.random(X.shape) < 0.03), np.array(["benign", "cancer", "cyst"])[y]


def by_hand(text, row):
    """Do the sums that the text asks for, and give each class's score."""
    fills = dict(re.findall(r"^    (\w+) = (.*)$", text, re.MULTILINE))
    values = {name: fill if pd.isna(row[name]) else row[name] for name, fill in fills.items()}
    scores = [0.0]
    for line in text.splitlines():
        if start := re.fullmatch(r"score\(\w+\) = (.*)", line):
            scores.append(float(start[1]))
        elif term := re.fullmatch(r"    ([+-]) (\S+) \* (.*)", line):
            if flag := re.fullmatch(r"\[(\w+) = (\w+)\]", term[3]):
                value = values[flag[1]] == flag[2]
            elif log := re.fullmatch(r"ln\(max\((\w+), (.*)\)\)", term[3]):
                value = math.log(max(float(values[log[1]]), float(log[2])))
            else:
                value = float(values[term[3]])
            scores[-1] += float(term[1] + term[2]) * value
    return np.array(scores)


def test_it_keeps_the_markers_that_matter_and_names_no_other():
    X, y = cohort()
    model = PanelClassifier(random_state=0).fit(X, y)
    assert set(X.columns[model.summary_["markers"]]) == {"HE4", "pH", "smoking"}
    assert "noise" not in model.formula() and "ln(max(HE4" in model.formula()


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_printed_formula_gives_the_models_probabilities(n_classes):
    model = PanelClassifier(random_state=0).fit(*cohort(n_classes=n_classes))
    new = cohort(60, n_classes, seed=1)[0]
    new.loc[:1, "HE4"] = 0, 1e9
    odds = np.exp([by_hand(model.formula(), row) for _, row in new.iterrows()])
    assert odds / odds.sum(axis=1)[:, None] == pytest.approx(model.predict_proba(new), abs=1e-4)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_printed_cut_off_gives_the_models_answers(n_classes):
    X, y = cohort(n_classes=n_classes)
    model = PanelClassifier(positive="benign", sensitivity=0.95, random_state=0).fit(X, y)
    cutoff = float(re.search(r"Answer benign if P\(benign\) > (0\.\d+)", model.formula())[1])
    assert model.formula().startswith("score(benign)")
    assert ((model.predict_proba(X)[:, 0] > cutoff) == (model.predict(X) == "benign")).all()


def test_the_path_holds_the_chosen_formula():
    X, y = cohort()
    model = PanelClassifier(random_state=0).fit(X, y)
    path = model.path_proba(X)
    assert list(path) == list(range(1, 11))
    assert path[len(model.summary_["markers"])] == pytest.approx(model.predict_proba(X))


def test_terms_join_as_in_scikit_learns_forward_selection():
    rng, rows = np.random.default_rng(0), np.arange(60)
    Z, y = rng.normal(size=(60, 8)) @ rng.normal(size=(8, 8)), rows % 3
    peer = SequentialFeatureSelector(LinearRegression(), n_features_to_select=4, cv=[(rows, rows)])
    expected = peer.fit(Z, np.eye(3)[y]).get_support(indices=True)
    assert sorted(order_terms(Z, y, np.full(60, 1 / 60), np.ones(8), 4)) == expected.tolist()
