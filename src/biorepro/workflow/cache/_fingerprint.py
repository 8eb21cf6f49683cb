"""Digests of settings, files, code and library versions, which tell fresh results from stale."""

import hashlib
import json
import sys
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from biorepro._digests import NUMERIC, code_digest, digest, versions
from biorepro._files import text_hash, write_whole
from biorepro.workflow._workspace import Workspace

TRIAL_CODE = (
    *("methods", "features", "data/*.py", "data/evidence", "study/_fit.py"),
    *("evaluation/designs", "evaluation/trials", "evaluation/_study.py"),
)
KNOWN_MODULES = ("biorepro", "sklearn", "imblearn")  # their code or versions are in every key
READERS = (
    *("pyarrow", "python-calamine", "xlrd", "liac-arff", "pyreadstat"),
    *("pyteomics", "opencv-python-headless", "pillow"),
)


def file_digest(path: Path) -> str:
    """Hash a file's content."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:20]


def files_digest(workspace: Workspace, files: list[Path], base: Path) -> str:
    """Hash a user's files by name and content, reading only those that changed since last time."""
    memo = workspace.cache / "digests" / f"{digest(str(base))}.json"
    try:
        known = json.loads(memo.read_text(encoding="utf-8"))
    except OSError, ValueError:
        known = {}
    found, named = {}, []
    for path in files:
        status = path.stat()
        stamp = f"{path} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        found[stamp] = known.get(stamp) or file_digest(path)
        name = path.relative_to(base) if path.is_relative_to(base) else path
        named.append((name.as_posix(), found[stamp]))
    if found != known:
        write_whole(memo, json.dumps(found))
    return digest(named)


def estimator_inputs(workspace: Workspace, estimator: dict[str, Any]) -> dict[str, Any]:
    """Give all that decides what an estimator does in a trial."""
    code = [code_digest(*TRIAL_CODE), *foreign_code(workspace, estimator)]
    return {"estimator": estimator, "code": code, "versions": versions(*NUMERIC)}


def foreign_code(workspace: Workspace, config: Any) -> list[str]:
    """Hash the code of every `_target_` of the user's own in an estimator's configuration."""
    if not isinstance(config, dict | list):
        return []
    children = config.values() if isinstance(config, dict) else config
    found = [item for child in children for item in foreign_code(workspace, child)]
    if isinstance(config, dict) and "_target_" in config:
        module = str(config["_target_"]).split(".")[0]
        if module not in KNOWN_MODULES:
            found.append(_foreign(workspace.root, module))
    return found


@cache
def _foreign(root: Path, module: str) -> str:
    """Hash a user's module, with the workspace's other modules that it may import."""
    spec = PathFinder.find_spec(module, [str(root), *sys.path])
    files = sorted(root.glob("*.py"))
    for folder in (spec and spec.submodule_search_locations) or []:
        files += sorted(Path(folder).rglob("*.py"))
    if spec and spec.origin:
        files.append(Path(spec.origin))
    return digest([text_hash(path.read_bytes()) for path in files])
