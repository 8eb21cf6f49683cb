import codecs
import csv
import json
import re
from dataclasses import replace
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biorepro import analyse
from biorepro.data import UNLABELED, Layout
from biorepro.evaluation import Design, Study, evaluate
from biorepro.report import (
    PRIVATE_FILES,
    REPORT_FILES,
    results_table,
    summary_text,
    write_gallery,
    write_report,
)

FILES = set(REPORT_FILES)
STUDIES = ["spectra", "cells", "stages", "clinic", "sweep"]
FOLDS = Design("kfold", 3, 2)


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read(path):
    text = path.read_text(encoding="utf-8")
    return json.loads(text) if path.suffix == ".json" else text


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def find(evaluation, task="overall", **wanted):
    wanted = {"protocol": "strict", "swept": False} | wanted
    return next(r for r in evaluation.rows if r.task == task and r.setting.matches(wanted))


@pytest.mark.parametrize("name", STUDIES)
def test_a_report_has_every_file_and_a_small_page_whose_links_all_work(reports, name):
    folder = reports / name
    assert {path.name for path in folder.iterdir()} == FILES
    for page in map(read, folder.glob("*.html")):
        assert len(page.encode()) < 1_000_000
        for link in re.findall(r'href="([^"]+)"', page):
            assert link == "data:," or f'id="{link[1:]}"' in page or (folder / link).exists()
    assert (folder / re.search(r"\]\((figures/.+)\)", read(folder / "README.md"))[1]).exists()


@pytest.mark.parametrize("name", STUDIES)
def test_figures_are_valid_svg_and_say_simulated_only_where_so(reports, studies, name):
    for path in (reports / name / "figures").iterdir():
        words = " ".join(text.text or "" for text in ElementTree.parse(path).findall(".//{*}text"))
        assert ("Simulated data" in words) == studies[name].study.simulated
        assert not re.search(r"\b(nan|inf|None)\b", read(path))


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("spectra", ["spectra", "threshold_clusters_one_pass_knn_strict"]),
        ("spectra", ["roc_auto_strict", "calibration_auto_strict", "confusion_auto_strict"]),
        ("cells", ["boxes_knn", "boxes_c45", "ratio_knn_strict", "ratio_knn_paper"]),
        ("stages", ["accuracy_stage2", "selected_two_stage_cfs_naive_bayes_stage1_strict"]),
        ("sweep", ["threshold_mine_strict", "threshold_mine_strict-2"]),
    ],
)
def test_each_shape_of_table_gets_its_figures(reports, name, figures):
    assert set(figures) <= {path.stem for path in (reports / name / "figures").iterdir()}


def test_protocols_that_coincide_are_drawn_once(reports):
    assert not list((reports / "spectra/figures").glob("*paper*"))
    assert "the two protocols give the same predictions" in read(reports / "spectra/index.html")
    assert "give the same predictions" not in read(reports / "cells/index.html")


def test_equal_input_gives_equal_bytes(reports, studies, build, tmp_path):
    write_report(studies["cells"], build.provenance, tmp_path)
    assert contents(tmp_path) == contents(reports / "cells")


def test_only_the_private_files_name_a_sample_and_none_holds_a_path(reports):
    for content in contents(reports).values():
        assert str(reports).encode() not in content
    named = {path.name for path, content in contents(reports).items() if b"patient-" in content}
    assert named == set(PRIVATE_FILES)


def test_the_headline_is_auto_even_where_another_row_scores_higher(reports, studies):
    auto, smo = (find(studies["spectra"], method=m).scores["accuracy"] for m in ("auto", "smo"))
    assert smo > auto
    page = read(reports / "spectra/index.html")
    assert "On 100 samples held out from training, Auto (the default method)" in page
    assert f"has an accuracy of {auto:.1%}" in page
    assert f"{smo:.1%}, by SMO, but a winner" in page


def test_metrics_are_the_strict_ones_at_the_smallest_labeled_ratio(reports, studies):
    metrics = read(reports / "cells/metrics.json")
    roles = {"auto": ("auto", None), "main": ("enssl", "knn"), "baseline": ("majority", None)}
    for role, (method, base) in roles.items():
        row = find(studies["cells"], method=method, base=base, labeled_ratio=0.1)
        assert metrics[role]["accuracy"] == round(row.scores["accuracy"], 6)


def test_results_hold_the_scores_and_leave_empty_what_does_not_apply(reports, studies):
    rows = read_csv(reports / "spectra/results.csv")
    assert list(rows[0])[:8] == [
        *("study", "protocol", "method", "base", "labeled_ratio", "threshold", "task", "n")
    ]
    assert len(rows) == len(results_table(studies["spectra"])) == 14
    main, auto = rows[:2]
    assert float(main["accuracy"]) == round(
        studies["spectra"].rows[0].predictions.correct.mean(), 6
    )
    wanted = {"n": "100", "base": "", "published_accuracy": "0.978", "published_mcc": ""}
    wanted |= {"clusters": "30.0", "fitted_threshold": "0.97", "simulated": "False"}
    assert {name: main[name] for name in wanted} == wanted
    assert auto["chose"] == "ridge 75%; shrinkage LDA 25%"


def test_confusion_lines_keep_each_class_at_its_size(reports, studies):
    lines = [tuple(line.values()) for line in read_csv(reports / "spectra/confusion.csv")]
    assert lines == sorted(lines)
    assert [actual for actual, _ in lines] == ["cancer"] * 60 + ["normal"] * 40
    right = find(studies["spectra"], method="auto").confusion[1, 1]
    assert lines.count(("cancer", "cancer")) == pytest.approx(right, abs=0.5)
    matrices = read(reports / "spectra/confusion.json")
    assert [m["counts"] for m in matrices] == [
        r.confusion.tolist() for r in studies["spectra"].rows
    ]


def test_features_list_the_ranking_and_the_selection_shares(reports):
    rows = read_csv(reports / "stages/features.csv")
    assert (rows[0]["source"], float(rows[0]["auc"]) > 0.7) == ("ranking", True)
    source = "two_stage_cfs(smo) [strict]"
    kept = [(r["task"], r["feature"], r["stability"]) for r in rows if r["source"] == source]
    assert kept == [
        ("stage1", "marker 0", "1.0"),
        ("stage1", "marker 1", "0.5"),
        ("stage2", "marker 2", "1.0"),
    ]


def test_comparisons_are_reported(reports, studies):
    rows, first = read_csv(reports / "cells/comparisons.csv"), studies["cells"].comparisons[0]
    assert {row["kind"] for row in rows} == {"main", "labeled_only"}
    assert (rows[0]["against"], float(rows[0]["gain"])) == (
        first.against.setting.name,
        round(first.gain, 6),
    )


def test_a_sweep_keeps_every_result_and_few_bars(reports):
    assert len(read_csv(reports / "sweep/results.csv")) == 200
    bars = [row["setting"] for row in read_csv(reports / "sweep/scores.csv")]
    assert len(set(bars)) == len(bars) == 20


def test_data_json_counts_the_data_and_keeps_the_notes(reports):
    data = read(reports / "stages/data.json")
    assert (data["n_samples"], data["n_features"], data["simulated"]) == (90, 12, True)
    assert data["class_counts"] == {"normal": 40, "benign": 20, "malignant": 30}
    assert data["notes"][0]["reason"] == "it is filled for one class only"


def test_caveats_stand_beside_the_published_score(reports):
    for file in ("index.html", "README.md", "figures/accuracy.svg"):
        assert "These are not the paper" in read(reports / "spectra" / file)


def test_every_file_is_written_when_all_settings_failed(build, tmp_path):
    evaluation = evaluate(Study(name="x"), build.dataset(["a", "b"], [9, 9]), [])
    failures = {"knn [strict]": "out of memory", "smo [strict]": "out of memory"}
    write_report(evaluation, replace(build.provenance, failures=failures), tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == FILES
    assert read(tmp_path / "confusion.csv") == "actual,predicted\n"
    assert read(tmp_path / "confusion.json") == []
    page = read(tmp_path / "index.html")
    assert "No setting finished" in page
    assert "knn [strict] and smo [strict]</b><br><code>out of memory" in page


def test_a_lone_setting_under_the_papers_protocol_is_labelled_so(build, tmp_path):
    data = build.dataset(["a", "b"], [12, 18])
    finished = build.finish(data, FOLDS, 0.55, method="knn", protocol="paper")
    finished = replace(finished, permuted=finished.seeds * 3)
    write_report(evaluate(Study(name="x"), data, [finished]), build.provenance, tmp_path)
    assert set(read(tmp_path / "metrics.json")) == {"method_paper", "simulated"}
    assert read_csv(tmp_path / "scores.csv")[0]["setting"] == "knn, paper's protocol"
    page = read(tmp_path / "index.html")
    assert "may be too high" in page
    assert "not clearly better than guessing, which scores 50.0%" in page
    assert "Against shuffled labels the p-value is 1.000" in page


def test_names_stay_text_in_every_file(build, tmp_path):
    classes = ["<script>", "=1+1", "a|b\n*c*\x01"]
    data = build.dataset(classes, [4, 12, 12], 2 + 2)
    data = replace(data, layout=Layout(features=["../<b>", "@x", "{{ 7 * 7 }}", "µ"]))
    finished = [build.finish(data, FOLDS, 0.9, method="knn", title=classes[2] + classes[0])]
    write_report(evaluate(Study(title="<script>"), data, finished), build.provenance, tmp_path)
    for path in [*tmp_path.glob("*.html"), tmp_path / "README.md"]:
        assert "<script" not in read(path)
    assert r"| a\|b \*c\* &lt;script&gt; |" in read(tmp_path / "README.md")
    matrix = ElementTree.parse(tmp_path / "figures/confusion_knn_strict.svg")
    assert any(text.text.endswith("<script>") for text in matrix.findall(".//{*}text"))
    assert "'=1+1" in {line["actual"] for line in read_csv(tmp_path / "confusion.csv")}


def test_unlabeled_rows_are_counted_and_tiny_classes_not_summarised(build, tmp_path):
    data = build.dataset(["rare", "common"], [3, 30], kind="spectra")
    data.y[-2:] = UNLABELED
    write_report(evaluate(Study(name="x"), data, []), build.provenance, tmp_path)
    page = read(tmp_path / "index.html")
    assert "3 &#34;rare&#34;, 28 &#34;common&#34; and 2 without a label" in page
    for path in [tmp_path / "figures/spectra.svg", *tmp_path.glob("figures/marker*")]:
        assert ("common" in read(path), "rare" in read(path)) == (True, False)


def test_a_sweep_of_one_method_lists_every_threshold_and_ratio(build, tmp_path):
    data = build.dataset(["a", "b"], [9, 9])
    finished = [
        build.finish(data, FOLDS, 0.9, method="m", labeled_ratio=r, threshold=t, swept=t != 0.95)
        for r in (0.1, 0.2)
        for t in (0.7, 0.95)
    ]
    write_report(evaluate(Study(name="x"), data, finished), build.provenance, tmp_path)
    assert {row["setting"] for row in read_csv(tmp_path / "scores.csv")} == {
        f"m, threshold {t}, {r}% labeled" for r in (10, 20) for t in (0.7, 0.95)
    }


def test_a_threshold_that_is_a_word_is_named_and_not_drawn(build, tmp_path):
    data = build.dataset(["a", "b"], [9, 9])
    finished = [build.finish(data, FOLDS, 0.9, method="m", threshold=t) for t in ("auto", 0.3, 0.5)]
    write_report(evaluate(Study(name="x"), data, finished), build.provenance, tmp_path)
    assert "was 0.3, 0.5 and auto for m" in read(tmp_path / "index.html")
    assert "auto" not in read(tmp_path / "figures/threshold_m_strict.svg")


def test_heldout_has_a_row_for_each_sample_and_classes_one_for_each_class(reports):
    held = read_csv(reports / "clinic/heldout.csv")
    assert list(held[0]) == ["sample", "patient", "actual", "predicted", "p_healthy", "p_cancer"]
    assert len(held) == 200
    assert (held[-1]["sample"], held[-1]["p_cancer"]) == ("patient-199", "0.8")
    healthy, cancer = read_csv(reports / "clinic/classes.csv")[:2]
    assert (cancer["class"], cancer["sensitivity"], cancer["ppv"]) == ("cancer", "0.05", "1.0")
    assert float(healthy["ppv"]) == pytest.approx(180 / 199, abs=1e-6)
    assert read_csv(reports / "clinic/quality.csv")[0]["noise"] == "0.5"


def test_subgroups_and_the_existing_test_reach_the_files_and_the_page(reports, studies):
    women, men = read_csv(reports / "clinic/subgroups.csv")
    assert (women["level"], women["sensitivity"], men["sensitivity"]) == ("F", "0.0", "0.1")
    versus = next(r for r in read_csv(reports / "clinic/comparisons.csv") if r["kind"] == "column")
    assert (versus["against"], versus["n"]) == ("marker 0", "200")
    gain = float(versus["auc"]) - float(versus["against_auc"])
    assert float(versus["gain"]) == pytest.approx(gain, abs=1e-5)
    page = read(reports / "clinic/index.html")
    assert "sex = F" in page
    assert "Auto against marker 0" in page


def test_a_column_of_0_and_1_is_drawn_as_shares(reports):
    assert "Share of samples with 1" in read(reports / "clinic/figures/marker_marker_1.svg")
    assert "quartiles" in read(reports / "clinic/figures/marker_marker_0.svg")


def test_figures_side_by_side_share_a_scale_and_few_repeats_get_none(reports):
    def ticks(path):
        return re.findall(r'<text x="[\d.]+" y="[\d.]+">(\d+)</text>', read(path))

    scales = [ticks(path) for path in (reports / "stages/figures").glob("accuracy*")]
    assert len(scales) == 3
    assert scales[0] == scales[1] == scales[2] != []
    assert not list(reports.glob("*/figures/repeats*"))


def test_every_setting_has_its_confusion_matrix_with_totals(reports, studies):
    assert read(reports / "cells/confusion.html").count("<table>") == len(studies["cells"].rows)
    page = read(reports / "clinic/confusion.html")
    assert "Mean numbers of samples over 2 repeats" in page
    assert "cancer<td>19<small>95.0%</small><td>1<small>5.0%</small><td>20" in page


def test_the_review_shows_pictures_worst_first_and_marks_poor_outlines(studies, build, tmp_path):
    def pictures(names):
        return {name: SimpleNamespace(jpeg=b"jpg", poor=name == names[0]) for name in names}

    write_report(studies["clinic"], replace(build.provenance, pictures=pictures), tmp_path)
    page = read(tmp_path / "review.html")
    shown = re.findall('src="data:image/jpeg;base64,anBn" alt="(.*?)"', page)
    assert shown[:19] == [doubt.sample for doubt in studies["clinic"].review][:19]
    assert page.count("Poor outline") == 1


def test_a_gallery_without_pictures_is_a_table(tmp_path):
    write_gallery(tmp_path / "g.html", "Next", [{"sample": "<a>", "margin": 0.123}], {})
    assert "<th>&lt;a&gt;</th><td>0.12</td>" in read(tmp_path / "g.html")


def test_the_formula_is_saved_and_printed_line_by_line(studies, build, tmp_path):
    provenance = replace(build.provenance, formula="z = 1\n  + 2 * <x>\n", answers=["--drop ward"])
    write_report(studies["clinic"], provenance, tmp_path)
    assert read(tmp_path / "formula.txt") == provenance.formula
    assert "z = 1\n  + 2 * &lt;x&gt;" in read(tmp_path / "index.html")
    assert "<code>--drop ward</code>" in read(tmp_path / "index.html")


def test_dvc_reads_its_plots_when_names_are_not_ascii(build, tmp_path):
    data = build.dataset(["对照", "癌"], [9, 9])
    finished = [build.finish(data, FOLDS, 0.9, method="m", title="é")]
    write_report(evaluate(Study(name="x"), data, finished), build.provenance, tmp_path)
    assert read(tmp_path / "confusion.csv").startswith("actual,predicted\n对照")
    assert read(tmp_path / "scores.csv").startswith("setting,accuracy\né")
    assert (tmp_path / "classes.csv").read_bytes().startswith(codecs.BOM_UTF8)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(
    sizes=st.lists(st.integers(2, 14), min_size=2, max_size=9),
    skill=st.sampled_from([0, 0.5, 1]),
    extras=st.sets(st.sampled_from(["groups", "batches", "gaps", "positive", "no proba", "paper"])),
)
def test_any_small_study_gets_a_report_with_no_undefined_number(
    build, tmp_path_factory, sizes, skill, extras
):
    data = build.dataset([f"class {c}" for c in range(len(sizes))], [2 * n for n in sizes], 4)
    rows = range(len(data.y))
    data.X[:, 3] = 1
    if "gaps" in extras:
        data.X[data.y == 0, 0] = np.nan
    if "groups" in extras:
        data = replace(data, groups=[str(i // 2) for i in rows])
    if "batches" in extras:
        sites = [str(min(data.y[i], 1) if i % 8 > 1 else 0) for i in rows]
        data = replace(data, batches={"site": sites}, subgroups={"site": sites})
    finished = build.finish(data, Design("kfold", 2, 1), skill, method="auto")
    if "no proba" in extras:
        finished.seeds[0].tasks["overall"].proba[:] = np.nan
    study = Study(
        positive="class 1" if "positive" in extras else None, paper="P" if "paper" in extras else ""
    )
    evaluation, folder = evaluate(study, data, [finished]), tmp_path_factory.mktemp("any")
    write_report(evaluation, build.provenance, folder)
    texts = [summary_text(evaluation), *(text.decode() for text in contents(folder).values())]
    undefined = re.compile(r"\b(nan|inf|None)\b(?! of)")
    assert [line for line in "\n".join(texts).splitlines() if undefined.search(line)] == []


def test_a_real_study_shows_its_panel_importances_and_decision_curve(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 3)).round(3), columns=["HE4", "b", "c"])
    frame["diagnosis"] = np.where(frame["HE4"] + rng.normal(size=60) > 0, "cancer", "healthy")
    frame.to_csv(tmp_path / "cohort.csv", index=False)
    analyse(tmp_path / "cohort.csv", n_jobs=1, progress=False).save(tmp_path / "out")
    drawn = {path.stem for path in (tmp_path / "out/figures").iterdir()}
    assert {"panel", "markers_chosen", "importance", "decision"} <= drawn
    first = {}
    for row in read_csv(tmp_path / "out/features.csv"):
        first.setdefault(row["source"], row["feature"])
    assert first["importance"] == first["panel [strict]"] == first["ranking"] == "HE4"


def test_ten_repeats_of_a_paper_are_drawn(build, tmp_path):
    data = build.dataset(["a", "b"], [9, 9])
    finished = [build.finish(data, Design("kfold", 2, 10), 0.8, method="m")]
    write_report(evaluate(Study(paper="P"), data, finished), build.provenance, tmp_path)
    points = re.search('points="(.*?) "', read(tmp_path / "figures/repeats_m_strict.svg"))[1]
    assert len(points.split()) == 10
