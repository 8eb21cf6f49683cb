"""The pages that list the studies of a folder, made from each report's ``data.json``."""

import json
from pathlib import Path
from typing import Any

from biorepro._files import write_whole
from biorepro.evaluation import METRICS, Estimate
from biorepro.report._templates import render

SUMMARY_KEYS = {"headline", "class_counts", "audits", "data_hash"}
SIGNATURE = b'<p class="kicker">biorepro reports</p>'


def write_index(folder: Path) -> list[Path]:
    """Write ``index.html`` over the reports in a folder's subfolders.

    The bundled paper studies go into ``papers.html`` instead, which can be committed: it holds
    nothing of any other study. Returns the pages that were left alone, being someone else's.
    """
    shelves: dict[str, dict[str, Any]] = {"own": {}, "earlier": {}, "demos": {}, "papers": {}}
    for path in sorted(folder.glob("*/data.json")):
        if study := _read_summary(path.parent):
            shelves[_shelf(study)][path.parent.name] = study
    papers: dict[str, dict[str, Any]] = {}
    for name, study in shelves["papers"].items():
        papers.setdefault(study["paper"], {})[name] = study
    pages = {folder / "index.html": render("index.html", **shelves)}
    if papers:
        pages[folder / "papers.html"] = render("papers.html", papers=papers)
    foreign = [path for path in pages if path.exists() and SIGNATURE not in path.read_bytes()]
    for path, text in pages.items():
        if path not in foreign:
            write_whole(path, text)
    return foreign


def read_headline(report_folder: Path) -> str | None:
    """Give a report's result in one line, or None if the folder holds no report."""
    study = _read_summary(report_folder)
    return study["answer"]["line"] if study else None


def _read_summary(folder: Path) -> dict[str, Any] | None:
    """Read a report's ``data.json``. A damaged or foreign one must not stop the index."""
    try:
        study = json.loads((folder / "data.json").read_bytes())
    except OSError, ValueError:
        return None
    if not (isinstance(study, dict) and study.keys() >= SUMMARY_KEYS):
        return None
    return study if "answer" in study else study | {"answer": _earlier_answer(study)}


def _earlier_answer(study: dict[str, Any]) -> dict[str, str]:
    """Word the result of version 0.1, which saved only the accuracies of its leading methods."""
    if not study["headline"]:
        return {"line": "no setting finished", "score": "No setting finished.", "missed": ""}
    method, scores = next(iter(study["headline"].items()))
    accuracy = Estimate(scores["accuracy"], scores["accuracy_low"], scores["accuracy_high"])
    line = f"accuracy {METRICS['accuracy'].describe(accuracy)}"
    return {"line": line, "score": f"{method}: {line}.", "missed": ""}


def _shelf(study: dict[str, Any]) -> str:
    if "bundled" not in study:
        return "earlier"
    if not study["bundled"]:
        return "own"
    return "papers" if study["paper"] else "demos"
