import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import biorepro
from biorepro import InputError, OpenQuestionsError
from biorepro.study import Options, new_study

ROOT = Path(__file__).parents[2]


def test_a_frame_gives_scores_heldout_predictions_audits_and_a_model(result, cohort):
    scores = result.scores.set_index("method")
    assert list(scores.index) == ["auto", "panel", "majority", "two_stage"]
    assert scores.loc["auto", "auc_low"] < scores.loc["auto", "auc"] > 0.85
    assert list(result.heldout["actual"]) == list(cohort()["dx"])
    assert not [audit for audit in result.audits if audit.check == "Duplicates" and audit.flagged]
    assert result.model.scores["auc"] == pytest.approx(scores.loc["auto", "auc"], abs=1e-6)
    assert "auto" in repr(result)
    assert "<table" in result._repr_html_()


def test_a_file_gives_the_numbers_of_its_frame_and_nothing_is_written(
    result, cohort, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    cohort().to_csv("cohort.csv", index=False)
    again = biorepro.analyse("cohort.csv", label="dx", progress=False)
    pd.testing.assert_frame_equal(*(r.scores.drop(columns="study") for r in (result, again)))
    assert [path.name for path in tmp_path.iterdir()] == ["cohort.csv"]


def test_saving_replaces_earlier_results_but_nothing_of_the_users(result, tmp_path):
    result.save(tmp_path)
    result.save(tmp_path)
    assert biorepro.load_model(tmp_path / "auto.model").hash == result.model.hash
    (tmp_path / "results.csv").write_text("my notes")
    with pytest.raises(InputError, match="did not write"):
        result.save(tmp_path)
    assert (tmp_path / "results.csv").read_text() == "my notes"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lable": "dx"}, 'Did you mean "label"'),
        ({"specificity": 90}, "between 0 and 1"),
        ({"specificity": "high"}, "Give a share"),
        ({"specificity": 0.9, "sensitivity": 0.9}, "one target"),
        ({"class_names": "cancer"}, "OLD=NEW"),
        ({"positive": "cancre"}, 'Did you mean "cancer"'),
    ],
)
def test_a_wrong_option_is_explained(cohort, options, message):
    with pytest.raises(InputError, match=message):
        biorepro.analyse(cohort(), **{"label": "dx"} | options)


def test_anything_but_a_frame_or_a_path_is_refused():
    with pytest.raises(InputError, match="not a ndarray"):
        biorepro.analyse(np.zeros((3, 3)))


def test_a_repeatable_option_takes_one_value_several_or_pairs():
    keywords = {"drop": "ward", "only": ("a", 2), "missing": {"m": 0}, "class": ["1=a=b", "2=c"]}
    assert Options.of(keywords) == Options(
        drop=["ward"], only=["a", "2"], missing=["m=0"], class_names={"1=a": "b", "2": "c"}
    )


def test_all_open_questions_come_at_once(cohort):
    table = cohort().replace({"cancer": "left", "healthy": "right"})
    table["ward"] = np.where((table["dx"] == "left") ^ (table.index < 4), "A", "B")
    with pytest.raises(OpenQuestionsError, match=r"(?s)--drop.*--positive") as caught:
        biorepro.analyse(table, label="dx", specificity=0.9)
    assert len(caught.value.questions) == 2


@pytest.mark.parametrize(
    ("names", "options", "positive", "normal"),
    [
        (["cancer", "healthy"], {}, "cancer", "healthy"),
        (["left", "right"], {}, None, "right"),
        (["left", "right"], {"normal": "LEFT"}, "right", "left"),
        (["cancer", "healthy"], {"positive": "healthy"}, "healthy", "cancer"),
    ],
)
def test_the_classes_roles_are_taken_only_where_given_or_plain(
    cohort, names, options, positive, normal
):
    table = cohort().assign(dx=np.where(np.arange(80) % 4, names[1], names[0]))
    study, _ = new_study(table, Options(label="dx", **options), "s", Path())
    assert (study.positive, study.normal) == (positive, normal)


def test_the_python_page_works_as_written_without_the_workflows_libraries(tmp_path):
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    code = "".join(re.findall(r"```python\n(.*?)```", page, re.S))
    code += "import sys; assert not {'dvc', 'mlflow', 'hydra'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert (tmp_path / "results/index.html").exists()
