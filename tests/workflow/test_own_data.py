import json
import re
import shlex
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import skops.io

from biorepro.workflow import _model
from biorepro.workflow.cli._add import _class_roles

ROOT = Path(__file__).parents[2]


def test_add_says_what_it_understood_and_keeps_the_comments_of_params(desk):
    before, table = (desk.root / "params.yaml").read_text(), desk.table("Données (2).csv")
    content = (desk.root / table).read_bytes()
    printed = desk.call("add", "mine", table, "--label", "diagnosis")
    assert "cancer (30), healthy (30)" in printed
    assert "Positive  cancer (a guess" in printed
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


@pytest.mark.parametrize(
    ("classes", "positive", "normal"),
    [
        (["cancer", "healthy"], "cancer", "healthy"),
        (["abnormal", "normal"], "abnormal", "normal"),
        (["cancer", "non-cancer"], "cancer", "non-cancer"),
        (["benign", "control", "malignant"], "malignant", "control"),
        (["B", "M"], "M", "B"),
        (["+1", "-1"], "+1", "-1"),
        (["HER2+", "HER2-"], "HER2+", "HER2-"),
        (["Hepatitis B", "Volunteer"], "Hepatitis B", "Volunteer"),
        (["0", "1"], "1", "0"),
        (["1", "2", "3"], None, "1"),
    ],
)
def test_the_positive_and_normal_classes_are_guessed_from_their_names(classes, positive, normal):
    assert _class_roles(classes, None, None) == {"positive": positive, "normal": normal}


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
        assert 'Groups    20, by "patient_id";' in desk.call(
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
    assert list(rows[0]) == ["sample", "predicted", "p_cancer", "p_healthy", "warning"]
    assert [row["predicted"] for row in rows[:2]] == ["cancer", "healthy"]
    assert [row["warning"][:7] for row in rows] == ["", "", "CD4+ is"]
    assert "1 of 3 lie far outside" in printed
    study.call("predict", "mine", "new.csv", "--out", "out/p.csv", "--method", "c45")
    assert study.rows("out/p.csv")[0]["p_cancer"] != rows[0]["p_cancer"]


def test_predict_never_writes_over_data_and_needs_every_column(study):
    assert "holds no earlier predictions" in study.call(
        "predict", "mine", "cohort.csv", "--out", "cohort.csv", status=1
    )
    assert "does not exist" in study.call("predict", "mine", "absent.csv", status=1)
    study.write("new.csv", [["CD4+", "1000.50"], [1, 2]])
    assert "CA15-3 (U/mL)" in study.call("predict", "mine", "new.csv", status=1)


def test_a_model_of_edited_data_is_not_used_and_one_without_its_data_is(study):
    study.stages("mine")
    study.table(classes=("cancer", "healthy"))
    study.write("new.csv", [["1000.50", "CD4+", "CA15-3 (U/mL)"], [12, 12, 12]])
    assert "healthy (1)" in study.call("predict", "mine", "new.csv")
    (study.root / "cohort.csv").unlink()
    assert "cancer (1)" in study.call("predict", "mine", "new.csv")
    study.call("configure")  # so that other studies still run
    assert "is missing" in study.call("fetch", "study=mine", status=1)


def test_predict_uses_the_method_that_was_reported_and_no_outdated_model(study):
    study.edit("conf/study/mine.yaml", "base: naive_bayes", "base: logistic")
    study.stages("mine")
    assert "(Logistic)" in study.call("predict", "mine", "cohort.csv", "--method", "two_stage")
    assert "new model" not in study.call("predict", "mine", "cohort.csv")
    study.edit("params.yaml", "seed: 0", "seed: 1")
    assert "new model" in study.call("predict", "mine", "cohort.csv")


def test_a_users_files_survive_where_biorepro_writes_its_own(study):
    (folder := study.root / "data/bundled/biomarkers").mkdir(parents=True)
    (folder / "only_copy.csv").write_text("x")
    assert "holds other files" in study.call("fetch", "study=demo_biomarkers", status=1)
    (study.root / "mlflow.db").rename(study.root / "mlflow.db-2026")
    study.call("run", "study=mine", "method=majority")
    assert (folder / "only_copy.csv").exists()
    assert (study.root / "mlflow.db-2026").exists()


def test_a_study_and_model_of_format_1_still_open(desk):
    stored = Path(__file__).with_name("stored")
    shutil.copy(stored / "format1.yaml", desk.root / "conf/study")
    (folder := desk.root / "models/format1").mkdir(parents=True)
    shutil.copy(stored / "format1.skops", folder / "auto.skops")
    desk.write("new.csv", [["1000.50", "CD4+", "CA15-3 (U/mL)"], [12, 12, 12], [9.5, 9.5, 9.5]])
    assert "saved model is used" in desk.call("predict", "format1", "new.csv")
    assert [row["predicted"] for row in desk.rows("predictions.csv")] == ["cancer", "healthy"]
    desk.table()
    desk.stages("format1")


def test_a_damaged_foreign_or_newer_model_is_refused(study, monkeypatch):
    study.stages("mine")
    path = study.root / "models/mine/auto.skops"
    whole = path.read_bytes()
    study.call("train", "study=mine")
    assert path.read_bytes() == whole
    with monkeypatch.context() as patch:
        patch.setattr(_model, "FORMAT_VERSION", 2)
        assert "has format 1, not 2" in study.call("predict", "mine", "cohort.csv", status=1)
    path.write_bytes(whole[: len(whole) // 2])
    assert "is damaged. Run `dvc repro`" in study.call("predict", "mine", "cohort.csv", status=1)
    skops.io.dump({"format_version": 1, "estimator": zipfile.Path}, path)
    assert "does not trust" in study.call("predict", "mine", "cohort.csv", status=1)


def test_init_keeps_the_users_files_and_still_hides_their_data(desk):
    (desk.root / ".gitignore").write_text("notes.txt\n/data/\n")
    (desk.root / ".dvc/config").write_text("[core]\n    autostage = true\n")
    desk.edit("params.yaml", "seed: 0", "seed: 7")
    desk.call("init")
    desk.call("init")
    assert "seed: 7" in (desk.root / "params.yaml").read_text()
    ignored = (desk.root / ".gitignore").read_text().splitlines()
    assert (ignored[0], ignored.count("/*")) == ("notes.txt", 1)
    config = (desk.root / ".dvc/config").read_text().lower()
    assert "autostage = true" in config
    assert "analytics = false" in config


def test_the_own_data_page_works_as_written_and_git_gets_no_patient_data(desk):
    blocks = re.findall(
        r"```sh\n(.*?)```", (ROOT / "docs/own-data.md").read_text(encoding="utf-8"), re.S
    )
    desk.list_only()
    for line in "".join(blocks).splitlines():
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


@pytest.mark.parametrize(
    ("file", "options", "n_features", "ceiling"),
    [
        ("user_files/soochow_ovarian.xlsx", "--label TYPE", 49, 0.95),
        ("user_files/gastric_nmr.xlsx", "--label Class", 149, 0.95),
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


def test_another_laboratorys_cells_are_learnt_also_from_five_labels_a_class(mirror, desk):
    desk.call(
        "add", "cells", shutil.copytree(mirror / "user_files/barcelona_cells", desk.root / "cells")
    )
    desk.call("run", "-m", "study=cells", "method=auto", "labeled_ratio=1,0.03125", "out=o")
    everything, five = (float(row["accuracy"]) for row in desk.rows("o/results.csv"))
    assert everything >= 0.97
    assert five >= 0.95
