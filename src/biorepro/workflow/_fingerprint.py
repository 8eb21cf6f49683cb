"""Digests of settings, files, code and library versions, which tell fresh results from stale."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from biorepro.workflow._workspace import Workspace, write_whole

PACKAGE = Path(__file__).parents[1]
NUMERIC = ("numpy", "scipy", "pandas", "scikit-learn", "imbalanced-learn", "numba")
READERS = (
    "opencv-python-headless",
    "pyarrow",
    "python-calamine",
    "pymzml",
    "liac-arff",
    "beautifulsoup4",
)


def digest(value: Any) -> str:
    """Hash anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def file_digest(path: Path) -> str:
    """Hash a file's content."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:20]


def files_digest(workspace: Workspace, files: list[Path], base: Path) -> str:
    """Hash a user's files by name and content, reading only those that changed since last time."""
    memo = workspace.cache / "digests" / f"{digest(str(base))}.json"
    try:
        known = json.loads(memo.read_text(encoding="utf-8"))
    except (OSError, ValueError):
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


@cache
def versions(*names: str) -> dict[str, str]:
    """Give the installed version of each library."""
    return {name: metadata.version(name) for name in names}


def folder_digest(*patterns: str) -> str:
    """Hash the files of this package that match some patterns, such as ``report/**/*``."""
    return _sources_digest(path for pattern in patterns for path in PACKAGE.glob(pattern))


@cache
def code_digest(*names: str) -> str:
    """Hash the code behind some dotted names of this package, with all of ours that it imports."""
    found, waiting = set(), [_locate(name) for name in names]
    while waiting:
        if (path := waiting.pop()) and path not in found:
            found.add(path)
            waiting += map(_locate, _imports(path).values())
    return _sources_digest(found)


def estimator_inputs(workspace: Workspace, estimator: dict[str, Any]) -> dict[str, Any]:
    """Give all that decides what an estimator does in a trial."""
    code = [code_digest("biorepro.evaluation.Trials"), *_target_digests(workspace, estimator)]
    return {"estimator": estimator, "code": code, "versions": versions(*NUMERIC)}


def _target_digests(workspace: Workspace, config: Any) -> list[str]:
    """Hash the code of every `_target_` in an estimator's configuration."""
    if not isinstance(config, dict | list):
        return []
    children = config.values() if isinstance(config, dict) else config
    found = [item for child in children for item in _target_digests(workspace, child)]
    if isinstance(config, dict) and "_target_" in config:
        target = str(config["_target_"])
        top = target.split(".")[0]
        found.append(code_digest(target) if top == "biorepro" else _foreign(workspace.root, top))
    return found


@cache
def _foreign(root: Path, module: str) -> str:
    """Hash a user's module, with the workspace's other modules that it may import."""
    if module in ("sklearn", "imblearn"):  # their versions are in every key
        return module
    spec = PathFinder.find_spec(module, [str(root), *sys.path])
    files = sorted(root.glob("*.py"))
    for folder in (spec and spec.submodule_search_locations) or []:
        files += sorted(Path(folder).rglob("*.py"))
    if spec and spec.origin:
        files.append(Path(spec.origin))
    return digest([file_digest(path) for path in files])


def _sources_digest(paths: Iterable[Path]) -> str:
    files = sorted(path for path in set(paths) if path.is_file() and path.suffix != ".pyc")
    files = [path for path in files if "__pycache__" not in path.parts]
    return digest([(path.relative_to(PACKAGE).as_posix(), file_digest(path)) for path in files])


@cache
def _locate(name: str) -> Path | None:
    """Find the file that defines a dotted name, through a package's stub if need be."""
    top, *parts = name.split(".")
    if top != "biorepro":
        return None
    folder = PACKAGE
    for part in parts:
        if (folder / f"{part}.py").exists():
            return folder / f"{part}.py"
        if not (folder / part).is_dir():
            stubs = [path for path in folder.glob("__init__.py*") if part in _imports(path)]
            return _locate(_imports(stubs[0])[part]) if stubs else None
        folder /= part
    return None


@cache
def _imports(path: Path) -> dict[str, str]:
    """Map each name that a file imports, at any depth, to its full dotted name."""
    package = ".".join(path.parent.relative_to(PACKAGE.parent).parts)
    statements = list(ast.parse(path.read_bytes()).body)
    found: dict[str, str] = {}
    for node in statements:
        if isinstance(node, ast.ImportFrom):
            module = ".".join(filter(None, [package if node.level else "", node.module]))
            found |= {alias.asname or alias.name: f"{module}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Import):
            found |= {alias.name: alias.name for alias in node.names}
        for block in ("body", "orelse", "handlers", "finalbody", "cases"):
            statements += getattr(node, block, [])
    return found
