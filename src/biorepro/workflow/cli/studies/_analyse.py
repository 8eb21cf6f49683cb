"""`biorepro analyse` and `biorepro validate`: from a file to a folder of results."""

import sys
from itertools import count
from pathlib import Path
from typing import Any

from biorepro import study
from biorepro._errors import InputError
from biorepro._files import check_folder, shown
from biorepro.workflow.cli.studies._describe import print_reading
from biorepro.workflow.cli.studies._predict import check_outside, open_model


def analyse(path: Path, out: Path | None, **options: Any) -> None:
    """Say what was understood of the data, score the default methods, and save it all."""
    out = _results_folder(path, out, "results")
    config, dataset = study.read_study(path, options, n_jobs=-1)
    print_reading(config, dataset)
    print(flush=True)
    result = study.run_study(config, dataset, seed=0, n_jobs=-1, progress=sys.stderr.isatty())
    _save(result, out)
    print(f"Predict new samples with `biorepro predict {shown(out / study.MODEL_FILE)} FILE`.")
    if failures := result.provenance.failures:
        raise InputError("\n".join(f"{name} failed: {why}" for name, why in failures.items()))


def validate(name: str, path: Path, out: Path | None, **options: Any) -> None:
    """Score a frozen model on another labeled cohort."""
    out = _results_folder(path, out, "validation")
    result = study.validate(open_model(name, None, may_fit=False), path, **options)
    for note in result.evaluation.dataset.notes:
        print(note)
    _save(result, out)


def _results_folder(path: Path, out: Path | None, purpose: str) -> Path:
    """Give a folder that results may go into: by default a new one, named after the data."""
    if out is None:
        stem = f"{path.resolve().name.partition('.')[0]}_{purpose}"
        names = (Path(stem if number == 1 else f"{stem}_{number}") for number in count(1))
        out = next(name for name in names if not name.exists())
    check_outside(out, path)
    check_folder(out)
    return out


def _save(result: study.Result, out: Path) -> None:
    result.save(out)
    print(f"{result!r}\n\nOpen {shown(out / 'index.html')}.")
