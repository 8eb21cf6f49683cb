import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from biorepro.evaluation import Study, audit_data, evaluate
from biorepro.evaluation.audits._columns import audit_gaps
from biorepro.evaluation.metrics._batches import find_links


def audit(data, check):
    return next(found for found in audit_data(data) if found.check == check)


@pytest.fixture
def noise():
    return np.random.default_rng(0).normal(size=(200, 6)), np.arange(200) % 2


def test_a_features_auc_is_taken_on_its_measured_rows(make_dataset, noise):
    X, y = noise
    X[:, :2] += np.outer(y, [2, 1.2])
    X[:90, 0] = np.nan
    best = evaluate(Study(), make_dataset(X, y), []).features[0]
    assert (best.name, best.n) == ("x0", 110)
    assert best.auc == pytest.approx(roc_auc_score(y[90:], X[90:, 0]))


def test_a_perfect_leak_that_is_half_empty_is_flagged(make_dataset, noise):
    X, y = noise
    X[:, 3] = np.where(np.arange(200) < 100, X[:, 3] + 20 * y, np.nan)
    found = audit(make_dataset(X, y), "Single features")
    assert found.flagged
    assert '"x3" (AUC 1.00 for c0 on the 100 samples that have it)' in found.text
    assert "--drop" in found.text


def test_a_column_with_a_handful_of_values_does_not_lead_by_luck(make_dataset, noise):
    X, y = noise
    X[:, 0] += y
    X[:, 1] = np.append(y[:4], np.full(196, np.nan))
    assert '"x0", has an AUC of 0.7' in audit(make_dataset(X, y), "Single features").text


def test_sites_and_gaps_that_fall_on_patients_at_random_are_rarely_flagged(make_dataset):
    rng, units, flags = np.random.default_rng(0), np.repeat(np.arange(30), 5), []
    for _ in range(200):
        X = np.where(rng.random((30, 3)) < 0.3, np.nan, 1.0)[units]
        site = rng.choice(list("abc"), 30)[units].tolist()
        data = make_dataset(X, units % 2, batches={"site": site})
        flags.append([find_links(data, units)[0].linked, audit_gaps(data, units)[0].flagged])
    assert np.mean(flags, axis=0).max() <= 0.03


def test_paired_samples_that_were_run_on_different_days_are_flagged(make_dataset, noise):
    X, y = noise
    data = make_dataset(
        X, y, groups=[str(i // 2) for i in range(200)], batches={"day": ["Mon", "Tue"] * 100}
    )
    assert audit(data, "Batch").flagged


def test_a_rare_class_from_one_site_is_flagged(make_dataset):
    y, site = np.repeat([0, 0, 1], [490, 490, 20]), ["a"] * 490 + ["b"] * 510
    X = np.random.default_rng(0).normal(size=(1000, 1))
    assert '"site" goes with' in audit(make_dataset(X, y, batches={"site": site}), "Batch").text


def test_a_class_with_more_gaps_throughout_is_flagged(make_dataset):
    rng, y = np.random.default_rng(0), np.arange(30) % 2
    X = rng.normal(size=(30, 400))
    X[rng.random(X.shape) < 0.1 + 0.1 * y[:, None]] = np.nan
    assert "more of their values (10% of c0, 19% of c1)" in audit(make_dataset(X, y), "Gaps").text
