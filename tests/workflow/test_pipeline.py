"""The DVC pipeline and the MLflow UI, as real processes."""

import json
import re
import shutil
import socket
from pathlib import Path

import pytest
import yaml

import biorepro
from biorepro._files import RECEIPT
from biorepro.report import PRIVATE_FILES, REPORT_FILES

ROOT = Path(__file__).parents[2]


def ran(printed):
    """The stages that ran, apart from the two that always do."""
    return set(re.findall(r"Running stage '(\w+@\w+)'", printed))


@pytest.mark.slow
def test_only_the_stages_that_a_change_affects_run_again(study):
    study.list_only("mine", "demo_cells")
    study.edit(
        "conf/study/demo_cells.yaml",
        "auto, enssl, self_training, co_training, tri_training, knn, majority",
        "knn",
    )
    code = shutil.copytree(Path(biorepro.__file__).parent, study.root.parent / "code/biorepro")
    study.environment["PYTHONPATH"] += f":{code.parent}"
    assert len(ran(study.shell("dvc", "repro"))) == 8
    assert len(study.statuses()) == 6

    assert ran(study.shell("dvc", "repro")) == set()
    assert len(study.statuses()) == 6

    study.edit("conf/method/two_stage.yaml", "k_neighbors: 5", "k_neighbors: 3")
    before = study.trials()
    assert ran(study.shell("dvc", "repro")) == {"train@mine", "evaluate@mine"}
    assert len(study.trials().items() - before.items()) == 1

    study.table(seed=1)
    (study.root / "mlflow.db").unlink()
    assert {stage.split("@")[1] for stage in ran(study.shell("dvc", "repro"))} == {"mine"}
    assert study.statuses() == ["FINISHED"] * 6

    with (code / "report/files/_csv.py").open("a") as source:
        source.write("# changed\n")
    assert ran(study.shell("dvc", "repro")) == {"evaluate@mine", "evaluate@demo_cells"}


@pytest.mark.slow
def test_metrics_plots_experiments_and_a_remote_work(study):
    study.list_only("mine")
    study.shell("dvc", "repro")
    assert "reports/mine/metrics.json" in study.shell("dvc", "metrics", "show")
    plots = json.loads(study.shell("dvc", "plots", "show", "--json"))["data"]
    assert set(plots) == {"reports/mine/confusion.csv", "reports/mine/scores.csv"}

    study.shell("dvc", "remote", "add", "-d", "store", study.root.parent / "remote")
    study.shell("dvc", "push")
    study.commit()
    expected = study.rows("reports/mine/results.csv")

    study.shell("dvc", "exp", "run", "-S", "labeled_ratio=0.5")
    assert {row["labeled_ratio"] for row in study.rows("reports/mine/results.csv")} == {"0.5"}

    study.shell("git", "clone", ".", "../clone")
    shutil.copy(study.root / "cohort.csv", study.root.parent / "clone")
    study.root = study.root.parent / "clone"
    study.shell("dvc", "pull")
    assert study.rows("reports/mine/results.csv") == expected
    assert ran(study.shell("dvc", "repro")) == set()
    assert study.shell("git", "status", "--porcelain") == ""


def test_both_pipelines_have_the_same_stages():
    root, papers = (
        (ROOT / folder / "dvc.yaml").read_text() for folder in (".", "pipelines/papers")
    )
    stages = [
        yaml.safe_load(re.sub(r"\.\./\.\./|, cache: false", "", text)) for text in (root, papers)
    ]
    assert stages[0] == stages[1]
    declared = re.findall(r"reports/\$\{item\}/(\S+): \{persist: true(, cache: false)?", papers)
    assert {name for name, _ in declared} == {RECEIPT, *REPORT_FILES}
    assert {name for name, in_git in declared if not in_git} == set(PRIVATE_FILES)
    ignored = (ROOT / ".gitignore").read_text().splitlines()
    assert {f"/reports/*/{name}" for name in PRIVATE_FILES} <= set(ignored)


def test_the_ui_needs_runs_and_a_port(desk):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in desk.call("ui", "--port", taken.getsockname()[1], status=1)
    assert "from 1 to 65535" in desk.call("ui", "--port", 70000, status=1)
    (desk.root / "mlflow.db").unlink()
    assert "no runs yet" in desk.call("ui", status=1)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_in_a_new_browser_every_studys_scores_are_in_reach_also_after_a_move(study, free_port):
    from playwright.sync_api import expect, sync_playwright

    study.call("run", "study=wdbc", "method=majority")
    sweep = ["run", "-m", "study=mine", "method=enssl", "labeled_ratio=0.25,0.5", "threshold=0.77"]
    study.call(*sweep)
    study.table(seed=1)
    study.call(*sweep)
    name = min(study.current("mine"))
    study.root = study.root.rename(study.root.with_name("moved"))
    ui = study.start("biorepro", "ui", "--port", free_port, "--no-browser")
    try:
        url = next(line.strip() for line in ui.stdout if line.startswith("http"))
        assert url in study.shell("biorepro", "ui", "--no-browser")
        with sync_playwright() as playwright:
            flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=flags
            )
            page = browser.new_page(viewport={"width": 2400, "height": 900})
            page.set_default_timeout(90_000)
            page.goto(url)
            for text in ("0.25", "0.77"):
                page.get_by_role("gridcell", name=text, exact=True).first.wait_for()
            page.get_by_role("columnheader", name="balanced_accuracy").first.wait_for()
            expect(page.get_by_role("link", name="enssl(knn)")).to_have_count(2)  # of four

            page.get_by_role("link", name=name).click()
            page.get_by_role("link", name="Report: runs/").wait_for()
            run = page.url
            page.go_back()
            page.get_by_role("link", name=name).wait_for()
            assert re.fullmatch(r"ratio=0.25 .* \d+\.\d%", name)

            page.goto(f"{run}/artifacts/confusion_matrix.svg")
            page.wait_for_function(
                "[...document.images].some(i => i.src.startsWith('blob:') && i.naturalWidth)"
            )
            page.goto(f"{url.split('#')[0]}#/experiments")
            page.get_by_role("link", name="wdbc").click()
            link = page.get_by_role("link", name="Current runs and their scores")
            page.goto(link.evaluate("link => link.href"))
            page.get_by_role("gridcell", name="0.627417", exact=True).first.wait_for()
    finally:
        ui.terminate()
        printed = ui.communicate(timeout=60)[0]
    assert "Traceback" not in printed
