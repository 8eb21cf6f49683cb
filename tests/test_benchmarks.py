import os
import subprocess
import sys
from pathlib import Path

import pytest

from biorepro import methods

ROOT = Path(__file__).parents[1]


def benchmark(*arguments, **variables):
    command = [sys.executable, "-m", "benchmarks", *arguments]
    env = os.environ | variables
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)


def table_of(folder, *jobs):
    done = benchmark("--small", *jobs, TMPDIR=str(folder))
    assert done.returncode == 0, done.stderr
    lines = [line for line in done.stdout.splitlines() if line.startswith("| ")]
    header, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.mark.slow
def test_each_job_gets_a_verdict_and_leaves_no_file_behind(tmp_path_factory):
    folder = tmp_path_factory.mktemp("b")  # short, because it will hold a socket
    rows = table_of(folder, "one_pass", "c45", "cells", "spectra")
    assert len(rows) == 4
    assert all(row["Result"] in ("met", "**missed**") and "simulated" in row["Job"] for row in rows)
    ours, peer = rows[-1]["Outcome: biorepro / peer"].split(" / ")
    assert ours == peer
    assert not list(folder.glob("biorepro-*"))


@pytest.mark.slow
def test_the_self_labelled_methods_are_listed_and_totalled(tmp_path_factory):
    pytest.importorskip("sslearn")
    *each, total = table_of(tmp_path_factory.mktemp("b"), "self_labelled")
    assert each
    assert all("labels" in row["Outcome: biorepro / peer"] for row in each)
    assert total["Target"] == "10x"


def test_the_scaling_survey_covers_exactly_the_estimators(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks._scaling import estimators

    assert estimators() == [n for n in methods.__all__ if hasattr(getattr(methods, n), "fit")]


def test_an_unknown_job_is_refused_with_the_choices():
    done = benchmark("sweeep")
    assert done.returncode == 2
    assert "there is no job sweeep. Choose from one_pass" in done.stderr
