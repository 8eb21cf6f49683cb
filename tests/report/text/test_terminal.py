from dataclasses import replace

import pytest

from biorepro.report import summary_text


@pytest.mark.parametrize("name", ["spectra", "cells", "stages", "sweep"])
def test_the_summary_is_short_and_narrow(studies, name):
    lines = summary_text(studies[name]).splitlines()
    assert len(lines) <= 18
    assert max(map(len, lines)) <= 100
    assert ("simulated" in lines[0]) == (name == "stages")


def test_the_summary_gives_intervals_published_scores_and_caveats(studies):
    text, scores = summary_text(studies["spectra"]), studies["spectra"].rows[0].scores
    line = next(line for line in text.splitlines() if line.startswith("One-pass kNN"))
    low, high = 100 * scores["accuracy_low"], 100 * scores["accuracy_high"]
    assert f"{scores['accuracy']:.1%} ({low:.1f}-{high:.1f})" in line
    assert line.endswith("97.8%")
    assert "These are not the paper's features." in text


def test_long_names_do_not_widen_the_table(studies):
    rows = [
        replace(r, setting=replace(r.setting, options="x" * 200)) for r in studies["stages"].rows
    ]
    assert max(map(len, summary_text(replace(studies["stages"], rows=rows)).splitlines())) == 100


def test_the_summary_says_when_nothing_finished(studies):
    assert summary_text(replace(studies["sweep"], rows=[])) == "sweep: no setting finished."
