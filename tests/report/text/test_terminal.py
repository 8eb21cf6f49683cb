from dataclasses import replace

import pytest

from biorepro.report import summary_html, summary_text


@pytest.mark.parametrize("name", ["spectra", "cells", "stages", "clinic", "sweep"])
def test_the_summary_is_short_and_narrow(studies, name):
    lines = summary_text(studies[name]).splitlines()
    assert len(lines) <= 36
    assert max(map(len, lines)) <= 100
    assert ("simulated" in lines[0]) == (name == "stages")


def test_the_summary_gives_intervals_published_scores_and_caveats(studies):
    text, scores = summary_text(studies["spectra"]), studies["spectra"].rows[0].scores
    line = next(line for line in text.splitlines() if line.startswith("One-pass kNN"))
    low, high = 100 * scores["accuracy_low"], 100 * scores["accuracy_high"]
    assert f"{scores['accuracy']:.1%} ({low:.1f} to {high:.1f})" in line
    assert "97.8%" in line
    assert "These are not the paper's features." in text


def test_long_names_do_not_widen_the_table(studies):
    rows = [
        replace(r, setting=replace(r.setting, options="x" * 200)) for r in studies["stages"].rows
    ]
    assert max(map(len, summary_text(replace(studies["stages"], rows=rows)).splitlines())) == 100


def test_the_summary_says_when_nothing_finished(studies):
    assert (
        summary_text(replace(studies["sweep"], rows=[], headline=None))
        == "sweep: no setting finished."
    )


def test_the_terminal_and_a_notebook_name_the_missed_class_and_the_warnings(studies):
    for summary in (summary_text, summary_html):
        text = " ".join(summary(studies["clinic"]).split())
        assert "balanced accuracy of 52.5%" in text
        assert "recognises 1 of 20 samples" in text
        assert "Assumed: it is dropped." in text


def test_each_stage_of_a_paper_shows_both_protocols(studies):
    headers = [line for line in summary_text(studies["stages"]).splitlines() if "Strict" in line]
    assert len(headers) == 2
    assert all("Paper's protocol" in line for line in headers)


def test_the_summary_names_the_columns_that_do_not_fit(studies):
    text = " ".join(summary_text(studies["spectra"]).split())
    assert 'The report also has "Sensitivity" and "Specificity".' in text
    assert "The report also has" not in summary_text(studies["clinic"])
