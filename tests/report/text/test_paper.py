from dataclasses import replace

import pytest

from biorepro.evaluation import Published, Verdict
from biorepro.report.tables._comparisons import comparison_families
from biorepro.report.tables._scores import methods_table, published_table
from biorepro.report.text._overview import Overview
from biorepro.report.text._paper import judge_paper

FAILED = "Not reproduced: 0 of 1 claim held."


def with_published(evaluation, accuracy):
    published = Published("one_pass_knn", accuracy)
    rows = [replace(r, published=published) if r.published else r for r in evaluation.rows]
    return Overview(replace(evaluation, rows=rows))


@pytest.mark.parametrize(
    ("score", "offset", "reading", "verdict"),
    [
        ("accuracy", -0.01, "reached", "Reproduced: 1 of 1 claim held."),
        ("accuracy", 0.009, "nearly reached", "Reproduced: 1 of 1 claim held."),
        ("accuracy", 0.02, "not reached, though it lies within our 95% interval", FAILED),
        ("accuracy_high", 0.001, "not reached", FAILED),
    ],
)
def test_the_published_accuracy_is_the_first_claim(studies, score, offset, reading, verdict):
    published = studies["spectra"].rows[0].scores[score] + offset
    paper = judge_paper(with_published(studies["spectra"], published))
    assert paper.verdict == verdict
    assert f"accuracy of {published:.1%} is {reading}." in paper.findings[0]
    assert paper.claims.grid[1][0] == f"One-pass kNN: an accuracy of {published:.1%}"


def test_a_claim_for_every_case_that_fails_in_some_does_not_hold(studies):
    verdicts = [
        Verdict("A is best", "strict", 16, 16),
        Verdict("A is best", "paper", 6, 16),
        Verdict("B is best", "paper", 1, 1),
    ]
    paper = judge_paper(Overview(replace(studies["cells"], verdicts=verdicts)))
    assert paper.verdict == "Partly reproduced: 1 of 2 claims held."
    assert paper.claims.grid[1:] == [
        ["A is best", "Does not hold (fails in 10 of 16 cases)", "Holds (in all 16 cases)"],
        ["B is best", "Holds", ""],
    ]


def test_a_verdict_says_if_the_data_is_simulated_and_a_users_study_has_none(studies):
    assert "on simulated data" in judge_paper(Overview(studies["stages"])).verdict
    assert judge_paper(Overview(studies["clinic"])) is None


def test_published_values_stand_beside_those_of_the_papers_protocol(studies):
    view = Overview(studies["stages"])
    stage1 = next(panel for panel in view.panels if panel.published)
    assert methods_table(view, stage1, 9).columns[:2] == ["Published", "Paper's protocol"]
    ours = next(r for r in view.rows if r.published and r.setting.protocol == "paper")
    _, (_, published, replicated) = published_table(view).grid
    assert float(published) == pytest.approx(0.889, abs=0.005)
    assert float(replicated) == pytest.approx(ours.scores["mcc"], abs=0.005)


def test_no_conclusion_pools_the_protocols(studies):
    tests = [
        replace(test, p_holm=0.001, gain=0.1 if test.row.setting.protocol == "paper" else -0.1)
        for test in studies["cells"].comparisons
    ]
    text = comparison_families(Overview(replace(studies["cells"], comparisons=tests)))[1].text
    assert "strict protocol, of 18 comparisons, none came out clearly better and 18" in text
    assert "paper's protocol, of 18 comparisons, 18 came out clearly better and none" in text


def test_the_verdict_says_which_class_the_papers_own_method_misses(studies):
    assert "it does worst on" in judge_paper(Overview(studies["spectra"])).findings[-1]
    assert "both stages together" in judge_paper(Overview(studies["stages"])).findings[-1]
