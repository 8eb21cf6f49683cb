"""Simulated cohorts of pure noise, under random headers, names and orders."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from biorepro.data import Hints, TableSource
from biorepro.evaluation import find_units

HEADERS = ["RID", "Kennung", "Lab ID", "Code", "Histo", "x7", "Dossier", "Tube", "Initials", "Nr"]
CODES = ["{p}", "P{p:03}", "{letters}", "{site}.{p:03}", "{letters}-{p}", "{year}/{p:04}"]
NAMES = [
    "S{p:03}_{r}",
    "{r}_S{p}",
    "BC{p:03}{tag}",
    "{tag}-{letters}",
    "{letters}{r}",
    "{year}_{p}_visit{r}",
    "run{r} {letters} serum",
    "V{r}P{p}",
    "{p}{r:02}",
    "x_{r}_{p}_{year}",
]
TAGS = ["pre", "mid", "post", "late", "am", "pm", "left", "right", "fast", "fed", "rest", "load"]
CLUES = ["code", "name", "counter", "order"]


def simulate(seed, clue):
    """Give a table whose values do not depend on its classes, and the patient of each row."""
    rng = np.random.default_rng(seed)
    n, n_features, n_replicates = rng.integers(16, 50), rng.integers(8, 60), rng.integers(2, 13)
    sizes = np.full(n, n_replicates)
    if clue != "order" and rng.random() < 0.3:
        sizes = rng.integers(max(1, n_replicates - 2), n_replicates + 1, n)
    patient = np.repeat(np.arange(n), sizes)
    replicate = np.concatenate([np.arange(size) for size in sizes])
    X = rng.normal(size=(n, n_features))[patient]
    X += rng.normal(scale=rng.uniform(0.1, 1), size=X.shape)
    labels = np.resize(["case", "control"], n)
    labels = np.sort(labels) if rng.random() < 0.5 else rng.permutation(labels)
    table = pd.DataFrame((X + 10).round(2)).add_prefix("m").assign(dx=labels[patient])

    numbers = rng.choice(np.arange(100, 999), n, replace=False)
    numbers = np.arange(1, n + 1) if rng.random() < 0.5 else numbers
    letters = ["".join(chr(65 + k // 26**i % 26) for i in range(3)) for k in numbers * 17]
    form = rng.choice(CODES if clue == "code" else NAMES)
    names = [
        form.format(
            p=numbers[p],
            letters=letters[p],
            site=1 + p % 3,
            year=2019 + p % 4,
            r=r + 1,
            tag=TAGS[r],
        )
        for p, r in zip(patient, replicate, strict=True)
    ]
    if clue != "order":
        table.insert(0, rng.choice(HEADERS), replicate + 1 if clue == "counter" else names)
    orders = [np.arange(len(table))]
    if clue in ("code", "name"):
        orders += [rng.permutation(len(table)), np.argsort(replicate, kind="stable")]
    order = orders[rng.integers(len(orders))]
    return table.iloc[order].reset_index(drop=True), patient[order]


def read(table):
    return TableSource.discover(table, Hints(label="dx"), Path())[1]


def keeps_patients_whole(data, patient):
    return len(set(zip(patient, find_units(data), strict=True))) == len(set(patient))


def nearest_neighbour_score(data):
    """Score the method that leaks most, holding out one unit at a time."""
    X, units = (data.X - data.X.mean(axis=0)) / data.X.std(axis=0), find_units(data)
    distances = np.sum(X**2, axis=1) - 2 * X @ X.T
    distances[units[:, None] == units] = np.inf
    return np.mean(data.y[distances.argmin(axis=1)] == data.y)


@pytest.mark.parametrize("clue", CLUES)
def test_each_kind_of_clue_finds_the_patients(clue):
    for seed in range(2):
        table, patient = simulate(seed, clue)
        assert keeps_patients_whole(read(table), patient)


@pytest.mark.slow
def test_noise_with_any_clue_is_grouped_or_asked_about_and_scores_at_chance():
    caught, scores = [], []
    for seed in range(100):
        table, patient = simulate(seed, CLUES[seed % 4])
        data = read(table)
        caught.append(bool(data.questions) or keeps_patients_whole(data, patient))
        scores.append(nearest_neighbour_score(data))
    assert np.mean(caught) >= 0.95
    assert np.mean(scores) < 0.55


def simulate_clean(seed):
    """Give a table of different patients, with related, rounded and sorted measurements."""
    rng = np.random.default_rng(seed)
    n, n_features = rng.integers(30, 400), rng.integers(3, 40)
    sick = rng.random(n) < rng.uniform(0.25, 0.5)
    factors = rng.normal(size=(n, rng.integers(1, 4))) + sick[:, None] * rng.uniform(0, 2)
    X = factors @ rng.normal(size=(factors.shape[1], n_features))
    X += rng.normal(scale=rng.uniform(0.3, 2), size=X.shape)
    table = pd.DataFrame((X * rng.uniform(1, 20, n_features) + 200).round(rng.integers(3)))
    table = table.add_prefix("m").assign(
        dx=np.where(sick, "case", "control"),
        age=rng.integers(30, 85, n),
        sex=rng.choice(["F", "M"], n),
        children=rng.poisson(1.5, n),
    )
    table = table.sort_values([["age"], ["dx"], ["m0"], ["dx", "m1"]][seed % 4])
    table.insert(0, "Sample", [f"S{i:03}" for i in range(n)])
    return table.reset_index(drop=True)


@pytest.mark.slow
def test_different_patients_are_seldom_grouped_or_asked_about():
    found = [read(simulate_clean(seed)) for seed in range(100)]
    assert sum(bool(data.groups or data.questions) for data in found) <= 2
