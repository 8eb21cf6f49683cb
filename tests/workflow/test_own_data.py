import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from biorepro import load_model

ROOT = Path(__file__).parents[2]


def test_add_says_what_it_understood_and_keeps_the_comments_of_params(desk):
    before, table = (desk.root / "params.yaml").read_text(), desk.table("Données (2).csv")
    content = (desk.root / table).read_bytes()
    printed = desk.call("add", "mine", table, "--label", "diagnosis")
    assert "cancer (30), healthy (30)" in printed
    assert "Positive  cancer (from the classes' names" in printed
    after = (desk.root / "params.yaml").read_text()
    assert [line for line in after.splitlines() if line != "  - mine"] == before.splitlines()
    assert "  - wdbc\n  - mine\n" in after
    assert (desk.root / table).read_bytes() == content


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("wdbc cohort.csv", "never overwritten"),
        ("../up cohort.csv", "cannot name a study"),
        ("null cohort.csv", "cannot name a study"),
        ("new absent.csv", "does not exist"),
        ("new dvc.yaml", "is not a table"),
        ("new cohort.csv --label Diagnose", 'Did you mean "Diagnosis"?'),
        ("new cohort.csv --positive cancre", 'Did you mean "cancer"?'),
        ("new cohort.csv --positive cancer --normal cancer", "cannot be both"),
        ("new cohort.csv --exclude cancer", "class"),
    ],
)
def test_a_refused_study_leaves_nothing_behind(desk, arguments, message):
    desk.table()
    before = sorted(desk.root.glob("conf/study/*")), (desk.root / "params.yaml").read_text()
    assert message in desk.call("add", *arguments.split(), status=1)
    assert (
        sorted(desk.root.glob("conf/study/*")),
        (desk.root / "params.yaml").read_text(),
    ) == before


def test_repeated_patients_score_at_chance_without_being_named(desk):
    scores = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        centres, labels = rng.normal(size=(20, 8)), rng.permutation(["a", "b"] * 10)
        rows = [
            [f"P{i}", labels[i], *(centres[i] + rng.normal(scale=0.01, size=8)).round(5)]
            for i in range(20)
            for _ in range(3)
        ]
        desk.write(f"{seed}.csv", [["patient_id", "label", *"stuvwxyz"], *rows])
        assert "Groups    20, each within one fold." in desk.call(
            "add", f"s{seed}", f"{seed}.csv", "--label", "label"
        )
        desk.call("run", f"study=s{seed}", "method=knn", f"out=o{seed}")
        scores.append(float(desk.rows(f"o{seed}/results.csv")[0]["accuracy"]))
    assert np.mean(scores) == pytest.approx(0.5, abs=0.15)


def test_a_pipeline_may_be_emptied_and_filled_again(desk):
    desk.edit(
        "params.yaml", "  - demo_spectra\n  - demo_cells\n  - demo_biomarkers\n  - wdbc\n", ""
    )
    desk.call("add", "mine", desk.table())
    assert "studies:\n  - mine\n" in (desk.root / "params.yaml").read_text()
    desk.list_only()
    desk.shell("dvc", "repro")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("drop: {}", "drop: [CD4+]", '"drop" takes pairs'),
        ("exclude: []", "exclude: a", '"exclude" takes a list'),
    ],
)
def test_a_value_of_the_wrong_shape_is_explained(study, old, new, message):
    study.edit("conf/study/mine.yaml", old, new)
    assert message in study.call("run", "study=mine", status=1)


def test_fewer_folds_are_stated(desk):
    assert "3-fold" in desk.call("add", "few", desk.table(n=6))


def test_users_text_stays_text(desk):
    classes = ("=1+1", "<script>", "${oc.env:HOME}")
    desk.call("add", "odd", desk.table("a ${b}.csv", classes), "--normal", classes[2])
    desk.stages("odd")
    desk.call("predict", "odd", "a ${b}.csv")
    assert {row["predicted"] for row in desk.rows("predictions.csv")} == {"'=1+1", *classes[1:]}
    assert "<script>" not in (desk.root / "reports/odd/index.html").read_text()
    assert set(
        json.loads((desk.root / "reports/odd/data.json").read_text())["class_counts"]
    ) == set(classes)


def test_predictions_follow_the_input_and_match_columns_by_name(study):
    study.stages("mine")
    study.write(
        "new.csv",
        [["1000.50", "CD4+", "CA15-3 (U/mL)"], [12, 12, 12], [9.5, 9.5, 9.5], [10, 10_000, 10]],
    )
    printed = study.call("predict", "mine", "new.csv", "--out", "out/p.csv")
    rows = study.rows("out/p.csv")
    assert list(rows[0])[:5] == ["sample", "predicted", "p_cancer", "p_healthy", "warning"]
    assert [row["predicted"] for row in rows[:2]] == ["cancer", "healthy"]
    assert [row["warning"][:7] for row in rows] == ["", "", "CD4+ is"]
    assert "1 of 3 are marked" in printed
    study.call("predict", "mine", "new.csv", "--out", "out/p.csv", "--method", "c45")
    assert study.rows("out/p.csv")[0]["p_cancer"] != rows[0]["p_cancer"]


def test_predict_never_writes_over_data_and_needs_every_column(study):
    study.table("other.csv")
    for out, message in (("other.csv", "did not write"), ("cohort.csv", "is the input")):
        assert message in study.call("predict", "mine", "cohort.csv", "--out", out, status=1)
    assert "fitted now" in study.call("predict", "mine", "cohort.csv")
    assert "is the input" in study.call("predict", "mine", "predictions.csv", status=1)
    with (study.root / "predictions.csv").open("a") as predictions:
        predictions.write("my note\n")
    assert "did not write" in study.call("predict", "mine", "cohort.csv", status=1)
    (study.root / "predictions.csv").unlink()
    assert "does not exist" in study.call("predict", "mine", "absent.csv", status=1)
    assert 'Did you mean "mine"' in study.call("predict", "mien", "cohort.csv", status=1)
    study.write("new.csv", [["CD4+", "1000.50"], [1, 2]])
    assert "CA15-3 (U/mL)" in study.call("predict", "mine", "new.csv", status=1)


def test_the_saved_model_is_used_whatever_has_become_of_its_study(study):
    study.edit("conf/study/mine.yaml", "base: naive_bayes", "base: logistic")
    study.stages("mine")
    assert "(Logistic)" in study.call("predict", "mine", "cohort.csv", "--method", "two_stage")
    study.write("new.csv", [["1000.50", "CD4+", "CA15-3 (U/mL)"], [12, 12, 12]])
    assert "changed" not in study.call("predict", "mine", "new.csv")
    before = study.rows("predictions.csv")
    study.table(classes=("cancer", "healthy"))
    assert "have changed" in study.call("predict", "mine", "new.csv")
    assert study.rows("predictions.csv") == before
    (study.root / "cohort.csv").unlink()
    assert "used as it is" in study.call("predict", "mine", "new.csv")
    assert study.rows("predictions.csv") == before


def test_a_users_files_survive_where_biorepro_writes_its_own(study):
    (folder := study.root / "data/bundled/biomarkers").mkdir(parents=True)
    (folder / "only_copy.csv").write_text("x")
    assert "holds other files" in study.call("fetch", "study=demo_biomarkers", status=1)
    (study.root / "mlflow.db").rename(study.root / "mlflow.db-2026")
    study.call("run", "study=mine", "method=majority")
    assert (folder / "only_copy.csv").exists()
    assert (study.root / "mlflow.db-2026").exists()


def test_a_study_and_model_of_format_1_still_open_and_can_be_exported(desk):
    stored = Path(__file__).with_name("stored")
    shutil.copy(stored / "format1.yaml", desk.root / "conf/study")
    (folder := desk.root / "models/format1").mkdir(parents=True)
    shutil.copy(stored / "format1.skops", folder / "auto.skops")
    desk.write("new.csv", [["1000.50", "CD4+", "CA15-3 (U/mL)"], [12, 12, 12], [9.5, 9.5, 9.5]])
    assert "saved model is used" in desk.call("predict", "format1", "new.csv")
    rows = desk.rows("predictions.csv")
    assert [row["predicted"] for row in rows] == ["cancer", "healthy"]
    desk.table()
    assert "earlier release" in desk.call("export", "format1", "--out", "old.model")
    desk.call("predict", "old.model", "new.csv")
    assert desk.rows("predictions.csv") == rows
    desk.stages("format1")


def test_analyse_and_the_pipeline_give_the_same_numbers_and_model(study):
    study.stages("mine")
    assert "cohort_results" in study.call("analyse", "cohort.csv")
    for name in ("results.csv", "heldout.csv"):
        piped, direct = (study.rows(f"{top}/{name}") for top in ("reports/mine", "cohort_results"))
        assert [row | {"study": ""} for row in piped] == [row | {"study": ""} for row in direct]
    study.call("export", "mine", "--out", "mine.model")
    piped, direct = (load_model(path) for path in ("mine.model", "cohort_results/auto.model"))
    assert (piped.hash, piped.scores) == (direct.hash, direct.scores)
    assert "holds other files" in study.call("analyse", "cohort.csv", "--out", "conf", status=1)

    study.call("validate", "mine", study.table("later.csv", n=40, seed=1))
    assert [row["n"] for row in study.rows("later_validation/results.csv")] == ["40"]


def test_export_takes_no_method_that_needs_rows_and_replaces_nothing(study):
    assert "own rows" in study.call("export", "mine", "--out", "m", "--method", "knn", status=1)
    assert "never replaced" in study.call("export", "mine", "--out", "cohort.csv", status=1)
    assert "pipeline" in study.call("export", "mine", "--out", "models/mine/auto.model", status=1)
    assert "no model yet" in study.call("validate", "mine", "cohort.csv", status=1)
    study.call("export", "mine", "--out", "m", "--method", "panel")
    assert load_model("m").scores["auc"] > 0.8
    assert "one method" in study.call("predict", "m", "cohort.csv", "--method", "knn", status=1)


def test_a_study_without_labels_learns_from_the_sheets_that_suggest_writes(desk):
    rng = np.random.default_rng(0)
    truth = {f"S{i:03}": "cancer" if rng.random() < 0.5 else "healthy" for i in range(90)}
    rows = [[s, "", *rng.normal(3 * (c == "cancer"), size=3).round(3)] for s, c in truth.items()]
    desk.write("pool.csv", [["sample_id", "dx", *"abc"], *rows])
    assert "suggest" in desk.call("add", "pool", "pool.csv", "--label", "dx")
    assert "has a class" in desk.call("run", "study=pool", status=1)
    chosen = []
    for out, n, why in (("one", 20, "typical"), ("two", 5, "unsure")):
        assert "no random sample" in desk.call("suggest", "pool", "-n", n, "--out", out)
        sheet = desk.rows(f"{out}/labels.csv")
        assert [why in row["why"] for row in sheet] == [True] * n
        filled = [[row["sample"], truth[row["sample"]].upper()] for row in sheet]
        desk.write(f"{out}/labels.csv", [["sample", "label"], *filled])
        chosen += [row["sample"] for row in sheet]
    assert len(set(chosen)) == 25
    assert "holds other files" in desk.call("suggest", "pool", "--out", "one", status=1)
    assert "Chosen labels" in desk.call("run", "study=pool", "method=auto", "out=o")
    assert desk.rows("o/results.csv")[0]["n"] == "25"
    assert "no random sample" in (desk.root / "o/index.html").read_text(encoding="utf-8")

    for sample, message in (("S999", "lacks"), (chosen[0], "already")):
        desk.write("two/labels.csv", [["sample", "label"], [sample, "other"]])
        assert message in desk.call("run", "study=pool", "method=auto", status=1)


@pytest.mark.slow
def test_the_own_data_page_works_as_written_and_git_gets_no_patient_data(desk):
    blocks = re.findall(
        r"```sh\n(.*?)```", (ROOT / "docs/own-data.md").read_text(encoding="utf-8"), re.S
    )
    desk.list_only()
    for line in filter(None, "".join(blocks).splitlines()):
        program, *arguments = shlex.split(line, comments=True)
        if program == "biorepro":
            desk.call(*arguments)
        else:
            desk.shell(program, *arguments)
    assert len(list(desk.root.glob("reports/my_*/index.html"))) == 3
    assert len(desk.rows("predictions.csv")) == 150

    shutil.copytree(desk.root / "data/bundled/spectra", desk.root / "Sérum [1]")
    desk.call("add", "serum", "Sérum [1]")
    desk.call("run", "study=serum", "method=majority", "out=try")
    desk.call("predict", "serum", shutil.copytree("Sérum [1]", "new"), "--out", "new/all.csv")
    desk.shell("git", "add", "-A")
    staged = desk.shell("git", "diff", "--cached", "--name-only").splitlines()
    assert "conf/study/serum.yaml" in staged
    assert [
        path for path in staged if not re.search(r"(\.yaml|\.lock|ignore|\.dvc/config)$", path)
    ] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "options", "n_features", "ceiling"),
    [
        ("user_files/soochow_ovarian.xlsx", "--label TYPE", 49, 0.95),
        ("user_files/gastric_nmr.xlsx", "--label Class --exclude QC", 149, 0.95),
        ("user_files/hcv.csv", "--label Category", 12, 0.85),
        ("user_files/coimbra.csv", "--label Classification", 9, 0.85),
        ("pancreas/Debernardi et al 2020 data.csv", "--label diagnosis", 8, 0.73),
    ],
)
def test_real_files_give_a_report_that_no_leak_lifts(
    mirror, desk, file, options, n_features, ceiling
):
    desk.call("add", "real", mirror / file, *options.split())
    desk.stages("real")
    assert (
        json.loads((desk.root / "reports/real/data.json").read_text())["n_features"] == n_features
    )
    assert 0.45 < float(desk.rows("reports/real/results.csv")[0]["balanced_accuracy"]) < ceiling


@pytest.mark.slow
def test_another_laboratorys_cells_are_learnt_also_from_five_labels_a_class(mirror, desk):
    desk.call(
        "add", "cells", shutil.copytree(mirror / "user_files/barcelona_cells", desk.root / "cells")
    )
    desk.call("run", "-m", "study=cells", "method=auto", "labeled_ratio=1,0.03125", "out=o")
    everything, five = (float(row["accuracy"]) for row in desk.rows("o/results.csv"))
    assert everything >= 0.97
    assert five >= 0.95
