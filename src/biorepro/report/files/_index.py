"""The page that lists the studies of a folder."""

import json
from pathlib import Path

from biorepro._files import write_whole
from biorepro.report._templates import render


def write_index(folder: Path) -> None:
    """Write ``index.html`` over the reports in a folder's subfolders."""
    studies = {
        path.parent.name: json.loads(path.read_text(encoding="utf-8"))
        for path in sorted(folder.glob("*/data.json"))
        if all(path.with_name(name).exists() for name in ("index.html", "confusion.json"))
    }
    write_whole(folder / "index.html", render("index.html", studies=studies))
