import json

import pytest

from biorepro.study import Choice, Job, expand
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cache._trials import instantiate_estimator
from biorepro.workflow.config._compose import compose_study
from biorepro.workflow.config._table import Catalogue

SWEEP = ["study=mine", "method=enssl", "labeled_ratio=0.1,0.2,0.3,0.4", "threshold=0.5,0.7,0.95"]


def test_every_shipped_study_and_method_composes_and_builds(desk):
    workspace = Workspace.find()
    catalogue = Catalogue(workspace)
    studies = {name: compose_study(workspace, name) for name in workspace.options("study")}
    for study in studies.values():
        settings = [order.setting for order in expand(catalogue, Job(study, Choice()))]
        assert {"auto", "majority"} <= {setting.method for setting in settings}
        assert any(setting.matches(study.main) for setting in settings)
    for method in workspace.options("method"):
        (order,) = expand(catalogue, Job(studies["wdbc"], Choice(method=method)))
        assert hasattr(instantiate_estimator(workspace, order.setting.estimator), "predict_proba")
        assert "$" not in order.setting.title + order.setting.description


def test_one_method_gives_one_row_and_a_readable_run(study):
    printed = study.call("run", "study=mine", "method=one_pass_knn", "threshold=0.99", "out=é, (1)")
    (row,) = study.rows("é, (1)/results.csv")
    assert (row["method"], row["threshold"], row["protocol"], row["n"]) == (
        "one_pass_knn",
        "0.99",
        "strict",
        "60",
    )
    assert "é, (1)/index.html" in printed
    score = f"{float(row['balanced_accuracy']):.1%}"
    assert study.current("mine") == [f"one_pass_knn threshold=0.99 [strict] {score}"]
    assert dict(study.query("SELECT key, value FROM metrics"))["accuracy"] == float(row["accuracy"])
    assert {"data_hash", "code_hash"} <= set(dict(study.query("SELECT key, value FROM tags")))
    (matrix,) = study.root.glob("mlartifacts/mine/*/artifacts/confusion_matrix.json")
    assert sum(map(sum, json.loads(matrix.read_text())["counts"])) == pytest.approx(60, abs=0.01)
    assert matrix.with_suffix(".svg").exists()


def test_a_sweep_gives_a_row_and_a_run_for_each_job_and_a_rerun_adds_nothing(study):
    study.call("run", "-m", *SWEEP, "out=sweep")
    before = study.trials()
    study.call("run", *SWEEP[:2], "-m", *SWEEP[2:], "out=sweep")
    points = {(row["labeled_ratio"], row["threshold"]) for row in study.rows("sweep/results.csv")}
    assert len(points) == len(study.statuses()) == 12
    assert study.trials() == before
    ratios = study.query("SELECT DISTINCT value FROM params WHERE key = 'labeled_ratio'")
    assert sorted(ratios) == [("0.1",), ("0.2",), ("0.3",), ("0.4",)]


@pytest.mark.parametrize(
    "launcher",
    [
        ["n_jobs=2"],
        ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"],
        ["hydra/launcher=submitit_local"],
    ],
    ids=["workers", "joblib", "submitit"],
)
def test_every_launcher_gives_the_results_of_one_worker(study, launcher):
    sweep = [*SWEEP[:2], "labeled_ratio=0.2,0.4", SWEEP[3]]
    study.call("run", "-m", *sweep, *launcher, "out=launched")
    assert study.statuses() == ["FINISHED"] * 6
    for path in study.root.glob(".cache/trials/*"):
        path.unlink()
    study.call("run", "-m", *sweep, "out=alone")
    assert study.rows("launched/results.csv") == study.rows("alone/results.csv")


def test_a_sweep_over_studies_merges_their_tables(study):
    study.call("run", "-m", "study=mine,wdbc", "method=majority", "seed=range(0,2)", "out=both")
    rows = [(row["study"], row["seed"]) for row in study.rows("both/results.csv")]
    assert rows == [("mine", "0"), ("mine", "1"), ("wdbc", "0"), ("wdbc", "1")]
    assert (study.root / "both/wdbc/index.html").exists()


def test_other_parameters_can_be_set_and_swept(study):
    keys = [
        "method=self_training",
        "labeled_ratio=0.3",
        "base.n_neighbors=1,5",
        "method.max_iter=2",
    ]
    study.call("run", "-m", "study=mine", *keys, "study.design.n_splits=3", "out=o")
    assert [row["options"] for row in study.rows("o/results.csv")] == [
        f"design.n_splits=3 estimator.n_neighbors={k} max_iter=2" for k in (1, 5)
    ]
    assert study.query("SELECT DISTINCT value FROM params WHERE key = 'n_splits'") == [("3",)]


def test_a_permutation_test_runs_on_request(study):
    study.call("run", "study=mine", "method=naive_bayes", "permutations=19", "out=o")
    assert study.rows("o/results.csv")[0]["permutation_p"] == "0.05"


@pytest.mark.parametrize("method", ["knn", "auto"])
def test_protocols_that_coincide_are_computed_once(study, method):
    study.edit("conf/study/mine.yaml", "main:", "protocols: [strict, paper]\nmain:")
    study.call("run", "-m", "study=mine", f"method={method}", "protocol=strict,paper", "out=o")
    assert (len(study.rows("o/results.csv")), len(study.trials())) == (2, 1)


def test_breast_under_the_papers_protocol_has_the_papers_rows(desk):
    printed = desk.call("run", "study=breast", "method=two_stage_cfs", "protocol=paper", "out=o")
    rows = desk.rows("o/results.csv")
    assert [(row["task"], row["n"]) for row in rows] == [("stage1", "256"), ("stage2", "221")]
    assert rows[0]["published_accuracy"] == "0.949"
    assert "simulated" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("method=knn", "Name a study"),
        ("study=wdbd", 'Did you mean "wdbc"?'),
        ("study=wdbc treshold=0.9", 'Did you mean "threshold"?'),
        ("study=wdbc study.design.n_split=3", "n_split"),
        ("study=wdbc study.design.kind=holdout", 'No design is called "holdout"'),
        ("study=wdbc study.design.n_splits=1", "n_splits of 2 or more"),
        ("study=wdbc study.n_seeds=0", "n_seeds must be 1"),
        ("study=wdbc study.positive=sick", 'The positive class "sick" is not in the data'),
        ("study=wdbc study.data.kind=tabel", 'Did you mean "table"?'),
        ("study=wdbc +study.data.lable=x", 'Did you mean "label"?'),
        ("study=wdbc method=kn", 'Did you mean "knn"?'),
        ("study=wdbc method=knn threshold=0.9", 'Method "knn" takes no threshold'),
        ("study=wdbc method=knn base=c45", 'Method "knn" takes no base'),
        ("study=wdbc method=knn base.C=1", 'Method "knn" takes no base'),
        ("study=wdbc method=enssl base=enssl", "cannot be a base learner"),
        ("study=wdbc method.C=1", "name it, as method=NAME"),
        ("study=wdbc method=knn method.neighbours=2", "unexpected keyword argument 'neighbours'"),
        ("study=wdbc method=two_stage method.normal=0", "belongs in the study file"),
        ("study=wdbc study.main.method=two_stag", 'Did you mean "two_stage"?'),
        ("study=wdbc threshold=0.9", "No method in the table takes a threshold"),
        ("study=wdbc protocol=paper", "only in the paper studies"),
        ("study=wdbc labeled_ratio=0", "above 0 and at most 1"),
        ("study=wdbc labeled_ratio=1.5", "above 0 and at most 1"),
        ("study=wdbc labeled_ratio=ten", "labeled_ratio"),
        ("study=wdbc seed=-1", "seed of 0 or more"),
        ("study=wdbc seed=1,2", "biorepro run -m"),
        ("-m study=wdbc threshold=interval(0,1)", "sweep a list"),
        ("-m study=wdbc seed=range(0,99999999)", "1 to 10,000 jobs"),
        ("study=wdbc knn", "is not an override"),
        ("study=demo_cells method=two_stage", "needs a normal class"),
        ("study=wdbc method=knn hydra/launcher=slurn", "slurn"),
        ("study=wdbc out=reports/wdbc", "belongs to the DVC pipeline"),
        ("study=wdbc out=.", "belongs to the DVC pipeline"),
        ("study=wdbc out=conf", "holds other files"),
    ],
)
def test_a_mistake_gets_a_short_message(desk, arguments, message):
    printed = desk.call("run", *arguments.split(), status=1)
    error = printed[printed.index("Error: ") :]
    assert message in error
    assert len(error.splitlines()) <= 2


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        ("params.yaml", "seed:", "sead:", 'Did you mean "seed"?'),
        ("conf/study/wdbc.yaml", "positive:", "postive:", 'Did you mean "positive"?'),
        ("conf/study/wdbc.yaml", "- {method: [", "- {methd: [", "methd"),
        ("conf/study/wdbc.yaml", "main: {method", "main: {methd", 'Did you mean "method"?'),
        ("conf/study/wdbc.yaml", "table:", "table: [", "conf/study/wdbc.yaml"),
        ("conf/method/knn.yaml", "_target_", "target", "needs a line `_target_"),
    ],
)
def test_a_mistake_in_a_file_is_located(desk, path, old, new, message):
    desk.edit(path, old, new)
    assert message in desk.call("configure", status=1)


def test_a_stage_refuses_to_sweep_or_to_run_too_early(desk):
    assert "biorepro run -m" in desk.call("train", "-m", "study=wdbc", status=1)
    assert "Run `dvc repro`" in desk.call("evaluate", "study=wdbc", status=1)
    assert "Run `dvc repro`" in desk.call("track", status=1)


def test_outside_a_workspace_init_is_suggested(desk, monkeypatch):
    monkeypatch.chdir(desk.root.parent)
    assert "biorepro init" in desk.call("run", "study=wdbc", status=1)


def test_verify_accepts_equal_results_and_names_a_changed_row(study):
    assert "no reports/mine/results.csv" in study.call("verify", "mine", status=1)
    study.stages("mine")
    assert "0 of 4 rows differ" in study.call("verify", "mine")
    rows = study.rows("reports/mine/results.csv")
    rows[0]["accuracy"] = float(rows[0]["accuracy"]) - 0.03
    study.write("reports/mine/results.csv", [list(rows[0]), *(row.values() for row in rows)])
    assert "mine strict auto overall" in study.call("verify", "mine", status=1)
