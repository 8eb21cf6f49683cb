import warnings
from dataclasses import replace

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

from biorepro import methods
from biorepro._errors import InputError
from biorepro.evaluation import (
    Claim,
    Design,
    Envelope,
    Finished,
    Plan,
    Setting,
    Study,
    Trials,
    audit_data,
    evaluate,
    find_units,
)

PLAN = Plan(design=Design("kfold", 5, 1), seed=0, normal="c0")


def finish(data, model, plan=PLAN, n_permuted=0, **setting):
    plans = [replace(plan, permutation=i) for i in range(n_permuted + 1)]
    seeds, *permuted = (Trials(data).run([model], each)[0] for each in plans)
    return Finished(Setting(**{"protocol": "strict"} | setting), [seeds], permuted)


def audits(data):
    return {audit.check: audit for audit in audit_data(data)}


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
    assert '"x1" (0% of c0, 98% of c1)' in found["Gaps"].text
    assert 'cannot be told from "site": "a" holds 100% of c0' in found["Batch"].text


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
    assert audits(data)["Shift"].text.startswith("In the 20 test samples")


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


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"positive": "a", "specificity": 90}, "between 0 and 1"),
        ({"positive": "a", "prevalence": float("nan")}, "between 0 and 1"),
        ({"sensitivity": 0.9}, "--positive"),
        ({"positive": "a", "sensitivity": 0.9, "specificity": 0.9}, "one target"),
    ],
)
def test_a_target_without_meaning_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        Study(**keys).check()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(25))
def test_any_cohort_gives_finite_scores_within_their_intervals(given, seed):
    rng = np.random.default_rng(seed)
    n, n_classes = rng.integers(1, 40), rng.integers(2, 5)
    y = rng.integers(0, rng.integers(1, n_classes + 1), n)
    proba = rng.dirichlet(np.full(n_classes, rng.choice([0.01, 1])), n).round(rng.integers(1, 9))

    def levels(most):
        return rng.integers(0, rng.integers(1, most), n).astype(str).tolist()

    positive = rng.choice([None, "c0", "c1"])
    result = given(
        y,
        proba,
        Study(positive=positive, prevalence=rng.choice([None, 0.01]) if positive else None),
        groups=levels(60),
        batches={"site": levels(4), "day": levels(9)},
        subgroups={"sex": levels(5)},
        compare={"test": [rng.choice([None, 1.0, 2.0]) for _ in y]},
    )
    assert np.isfinite(list(result.rows[0].scores.values())).all()
    for card in [result.rows[0].card, *(part.card for part in result.subgroups)]:
        assert all(0 <= e.low <= e.value <= e.high <= 1 for e in card.estimates.values())
    assert not any("nan" in audit.text for audit in result.audits)


@pytest.mark.parametrize(("ratio", "flagged"), [(None, False), (0.5, True)])
def test_idle_self_labelling_is_flagged_if_it_had_rows_to_label(
    make_dataset, noise, ratio, flagged
):
    data = make_dataset(*noise)
    model = methods.SelfTrainingClassifier(methods.NaiveBayesClassifier(), threshold=1.0)
    plan = replace(PLAN, labeled_ratio=ratio)
    with warnings.catch_warnings(action="ignore"):
        finished = finish(data, model, plan, method="self", labeled_ratio=ratio)
    checks = [audit.check for audit in evaluate(Study(), data, [finished]).audits]
    assert ("Self-labelling" in checks) == flagged
