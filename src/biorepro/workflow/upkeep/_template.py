"""The files that a workspace gets from biorepro: the pipeline, the methods and the studies."""

import json
import re
from pathlib import Path

from biorepro._files import is_own, text_hash, write_own, write_whole
from biorepro.study import TEMPLATE
from biorepro.workflow._workspace import load_yaml

FOLLOWING = ("conf/**/*.yaml", "dvc.yaml", ".dvcignore")  # kept up to date
STARTING = ("params.yaml", ".dvc/config", ".dvc/.gitignore")  # copied once
# The hash of each file as version 0.1.0, which wrote no receipts, copied it.
RELEASED = json.loads(Path(__file__).with_name("released.json").read_bytes())


def copy_template(folder: Path) -> tuple[list[str], list[str]]:
    """Copy what a folder lacks, and give the older files: those updated, and those edited."""
    files, updated, edited = _template(), [], []
    for name in STARTING:
        content = files.pop(name)
        if not (folder / name).exists():
            write_whole(folder / name, content)
    for name, content in files.items():
        target = folder / name
        if not target.exists():
            write_own(target, content)
        elif text_hash(target.read_bytes()) == text_hash(content):
            continue
        elif is_own(target) or _is_released(folder, name):
            target.unlink()
            write_own(target, content)
            updated.append(name)
        else:
            edited.append(name)
    return updated, edited


def _is_released(folder: Path, name: str) -> bool:
    """Tell whether a workspace's file is still the one that version 0.1.0 copied."""
    path = folder / name
    return path.is_file() and text_hash(path.read_bytes()) == RELEASED.get(name)


def _template() -> dict[str, bytes]:
    files = {
        path.relative_to(TEMPLATE).as_posix(): path.read_bytes().replace(b"\r\n", b"\n")
        for pattern in (*FOLLOWING, *STARTING)
        for path in sorted(TEMPLATE.glob(pattern))
    }
    # A checkout may also hold its owner's studies, which have no `fetch` block.
    for name in list(files):
        study = re.fullmatch(r"conf/study/([^/]+)\.yaml", name)
        if study and "fetch" not in (load_yaml(TEMPLATE / name) or {}):
            del files[name]
            files["params.yaml"] = files["params.yaml"].replace(f"  - {study[1]}\n".encode(), b"")
    return files
