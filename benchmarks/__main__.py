"""Time each job beside its peer, on one thread, and print Markdown tables."""

import argparse
import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarks import (
    _classifiers,
    _commands,
    _readers,
    _scaling,
    _self_labelled,
    _suite,
    _sweep,
    _whole_job,
)
from benchmarks._measure import Bench
from benchmarks._table import RACE_COLUMNS, print_table

RACES = {
    "one_pass": _classifiers.one_pass,
    "smo": _classifiers.smo,
    "c45": _classifiers.c45,
    "self_labelled": _self_labelled.races,
    "two_stage": _classifiers.two_stage,
    "cells": _readers.cells,
    "spectra": _readers.spectra,
    "preprocessing": _readers.preprocessing,
    "suite": _suite.races,
    "sweep": _sweep.races,
    "whole_job": _whole_job.races,
}
SURVEYS = {"commands": _commands, "scaling": _scaling}


def main() -> None:
    """Run the jobs named on the command line."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    names = [*RACES, *SURVEYS]
    parser.add_argument(
        "jobs",
        nargs="*",
        metavar="JOB",
        help=f"{', '.join(names)}; by default all but the last two",
    )
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    parser.add_argument("--small", action="store_true", help="only try the jobs, on tiny inputs")
    options = parser.parse_args()
    if unknown := [job for job in options.jobs if job not in names]:
        parser.error(f"there is no job {unknown[0]}. Choose from {', '.join(names)}.")
    jobs = options.jobs or list(RACES)

    libraries = ", ".join(f"{n} {version(n)}" for n in ("numpy", "numba", "scikit-learn", "pandas"))
    print(
        f"{'CPU' if options.cpu else 'Wall-clock'} time on {platform.system()} "
        f"{platform.machine()}, {os.cpu_count()} cores. Python {platform.python_version()}, "
        f"{libraries}."
    )
    if options.small:
        print("Tiny inputs: these figures mean nothing.")
    mirror = None if options.small else os.environ.get("BIOREPRO_MIRROR")
    with tempfile.TemporaryDirectory(prefix="biorepro-benchmark-") as folder:
        bench = Bench(Path(folder), Path(mirror) if mirror else None, options.small, options.cpu)
        if races := [RACES[job] for job in jobs if job in RACES]:
            print_table(RACE_COLUMNS, (race.cells() for job in races for race in job(bench)))
        for survey in (SURVEYS[job] for job in jobs if job in SURVEYS):
            print_table(survey.COLUMNS, survey.rows(bench))


if __name__ == "__main__":
    main()
