from dataclasses import replace

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

from biorepro import methods
from biorepro.evaluation import (
    Claim,
    Design,
    Envelope,
    Finished,
    Plan,
    Setting,
    Study,
    Trials,
    evaluate,
    find_units,
)

PLAN = Plan(design=Design("kfold", 5, 1), seed=0, normal="c0")


def finish(data, model, plan=PLAN, n_permuted=0, **setting):
    plans = [replace(plan, permutation=i) for i in range(n_permuted + 1)]
    seeds, *permuted = (Trials(data).run([model], each)[0] for each in plans)
    return Finished(Setting(**{"protocol": "strict"} | setting), [seeds], permuted)


def audits(data):
    return {audit.check: audit for audit in evaluate(Study(), data, []).audits}


@pytest.fixture
def noise():
    return np.random.default_rng(0).normal(size=(80, 4)), np.arange(80) % 2


def test_clean_data_raises_no_flag(make_dataset, noise):
    X, y = noise
    X[np.random.default_rng(1).random(X.shape) < 0.05] = np.nan
    found = audits(make_dataset(X, y, batches={"site": list("aabb" * 20)}))
    assert {name: audit.flagged for name, audit in found.items()} == dict.fromkeys(
        ["Duplicates", "Single features", "Class sizes", "Gaps", "Batch"], False
    )


def test_each_flaw_is_named_with_its_evidence(make_dataset, noise):
    X, y = noise
    X[:, 0] += 10 * y
    X[y == 1, 1] = np.nan
    X[7] = X[2]
    found = audits(make_dataset(X, y, batches={"site": list("ab" * 40)}))
    assert "s2 = s7" in found["Duplicates"].text
    assert "labels differ" in found["Duplicates"].text
    assert '"x0" (AUC 0.9' in found["Single features"].text
    assert "gaps alone predicts 99%" in found["Gaps"].text
    assert '"site" alone predicts 100% of the labels, against 50%' in found["Batch"].text


def test_thin_classes_are_counted_in_patients(make_dataset, noise):
    groups = [f"{i}" if i % 2 else f"p{i % 8}" for i in range(80)]
    assert "c0 (4)" in audits(make_dataset(*noise, groups=groups))["Class sizes"].text


def test_a_nominal_column_is_ranked_by_its_levels(make_dataset, noise):
    X, y = noise
    X[:, 2] = np.where(y, 1, np.arange(80) % 4)
    data = make_dataset(X, y, levels={"x2": ["low", "mid", "high"]})
    best = evaluate(Study(), data, []).features[0]
    assert (best.name, best.auc, best.stability) == ("x2 = mid", 1.0, 1.0)


def test_the_baseline_is_the_largest_share_of_each_task_even_under_leave_one_out(make_dataset):
    data = make_dataset(np.random.default_rng(0).normal(size=(30, 2)), np.arange(30) % 3)
    plan = replace(PLAN, design=Design("loo"))
    finished = [
        finish(data, DummyClassifier(), plan, method="majority", baseline=True),
        finish(data, methods.TwoStageClassifier(), plan, method="two_stage"),
    ]
    rows = evaluate(Study(normal="c0"), data, finished).rows[:3]
    found = {row.task: row.scores["accuracy"] for row in rows}
    assert found == pytest.approx({"overall": 1 / 3, "stage1": 2 / 3, "stage2": 1 / 2})


def test_comparisons_claims_and_permutations_follow_the_scores(make_dataset, noise):
    X, y = noise
    data, plan = make_dataset(X + 3 * y[:, None], y), replace(PLAN, labeled_ratio=0.3)
    knn = {"_target_": "knn"}
    finished = [
        finish(
            data,
            methods.SelfTrainingClassifier(),
            plan,
            method="self",
            estimator={"estimator": knn},
        ),
        finish(data, methods.KNNClassifier(n_neighbors=3), plan, 19, method="knn", estimator=knn),
        finish(data, DummyClassifier(), plan, 19, method="dummy"),
    ]
    claims = [
        Claim(name, {"method": name}, [{"method": ["knn", "dummy"]}]) for name in ("knn", "dummy")
    ]
    result = evaluate(Study(main={"method": "knn"}, claims=claims), data, finished)
    tests = {(c.kind, c.row.setting.method): c for c in result.comparisons}
    assert set(tests) == {("main", "self"), ("main", "dummy"), ("labeled_only", "self")}
    assert tests["main", "dummy"].gain < -0.4
    assert tests["main", "dummy"].p_holm == pytest.approx(2 * tests["main", "dummy"].p_value)
    assert [(v.claim, v.held, v.cases) for v in result.verdicts] == [("knn", 1, 1), ("dummy", 0, 1)]
    assert [row.scores.get("permutation_p") for row in result.rows] == [None, 0.05, 1.0]


def test_the_gap_between_the_protocols_is_measured(make_dataset):
    rng, units = np.random.default_rng(0), np.repeat(np.arange(20), 4)
    X = rng.normal(size=(20, 9))[units] + rng.normal(scale=0.01, size=(80, 9))
    data = make_dataset(X, units % 2, groups=list(map(str, units)))
    finished = [
        finish(
            data,
            methods.KNNClassifier(),
            replace(PLAN, grouped=grouped),
            method="knn",
            protocol=name,
        )
        for name, grouped in (("strict", True), ("paper", False))
    ]
    audit = evaluate(Study(main={"method": "knn"}), data, finished).audits[-1]
    assert audit.flagged
    assert "100.0% under the paper's protocol" in audit.text


def test_other_units_and_other_sources_are_marked_and_like_samples_are_not(make_dataset):
    rng = np.random.default_rng(0)
    data = make_dataset(rng.lognormal(sigma=0.4, size=(200, 20)), np.arange(200) % 2)
    envelope, new = Envelope.fit(data, np.arange(200)), rng.lognormal(sigma=0.4, size=(100, 20))
    assert len(envelope.doubts(new, data.layout)) <= 5
    for factor in (88.4, 0.001):
        scaled = new * np.where(np.arange(20) == 3, factor, 1)
        assert sum("x3 is" in text for text in envelope.doubts(scaled, data.layout).values()) > 95
    assert len(envelope.doubts(new * 2.2, data.layout)) > 80
    new[0, :15] = np.nan
    assert envelope.doubts(new, data.layout)[0] == "75% of its values are missing"


def test_rows_that_match_by_chance_or_share_a_test_patient_are_counted(make_dataset, noise):
    X, y = noise
    assert "80 samples match another" in audits(make_dataset(X[:, :2] > 0, y))["Duplicates"].text
    data = make_dataset(
        X, y, groups=[str(i % 60) for i in range(80)], test=[False] * 50 + [True] * 30
    )
    assert audits(data)["Test set"].text.startswith("20 samples outside the test set")


def test_a_test_set_does_not_widen_what_counts_as_usual(make_dataset, noise):
    X, y = noise
    X[60:] = 100 * np.abs(X[60:])
    data = make_dataset(X, y, test=[False] * 60 + [True] * 20)
    assert len(Envelope.fit(data, np.arange(80)).doubts(X[60:], data.layout)) == 20
    assert audits(data)["Shift"].text.startswith("20 of the 20 test samples")


def test_a_column_in_a_larger_unit_a_code_for_gaps_and_a_blank_column_are_marked(make_dataset):
    rng = np.random.default_rng(0)
    data = make_dataset(rng.lognormal(sigma=3, size=(500, 6)), np.arange(500) % 2)
    envelope, new = Envelope.fit(data, np.arange(500)), rng.lognormal(sigma=3, size=(40, 6))
    assert len(envelope.doubts(new, data.layout)) <= 3
    for change in ([1e-3, 1, 1, 1, 1, 1], [np.nan, 1, 1, 1, 1, 1]):
        assert (
            sum("x0" in text for text in envelope.doubts(new * change, data.layout).values()) > 36
        )
    new[3, 2] = -99
    assert envelope.doubts(new, data.layout)[3].startswith("x2 is -99")


def test_a_file_of_controls_alone_is_not_taken_for_other_units(make_dataset):
    rng, y = np.random.default_rng(0), (np.arange(300) % 3 > 0).astype(int)
    data = make_dataset(rng.lognormal(5 * y[:, None], 0.3, (300, 4)), y)
    assert len(Envelope.fit(data, np.arange(300)).doubts(data.X[y == 0], data.layout)) <= 5


@pytest.mark.parametrize("n_columns", [8, 500])
def test_replicates_with_no_identifier_are_kept_together_and_named(make_dataset, n_columns):
    rng, patients = np.random.default_rng(0), np.repeat(np.arange(20), 3)
    X = rng.normal(size=(20, n_columns))[patients] + rng.normal(scale=0.05, size=(60, n_columns))
    data = make_dataset(X, patients % 2)
    assert find_units(data).tolist() == patients.tolist()
    assert audits(data)["Replicates"].text.startswith("60 samples are nearly identical")
    assert "Replicates" not in audits(replace(data, groups=list(map(str, patients))))


@pytest.mark.parametrize("n", [12, 30, 300])
@pytest.mark.parametrize("n_columns", [3, 8, 500])
@pytest.mark.parametrize("related", [0, 30])
def test_distinct_classes_and_related_columns_are_no_replicates(
    make_dataset, n, n_columns, related
):
    rng, y = np.random.default_rng(0), np.arange(n) % 2
    X = rng.normal(size=(n, n_columns)) + 50 * y[:, None] + related * rng.normal(size=(n, 1))
    assert len(set(find_units(make_dataset(X, y)))) == n
