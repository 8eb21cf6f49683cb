"""Which study uses what in the caches, so that they can be bounded, and a study erased."""

import json
import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from biorepro._errors import InputError
from biorepro._files import files_in, write_whole
from biorepro.workflow._workspace import Workspace, load_yaml

LIMIT_NAME, DEFAULT_LIMIT = "BIOREPRO_CACHE_GB", 2.0
GRACE = 24 * 3600  # seconds for which a used entry stays: another command may still need it
HASHED = r"[0-9a-f]{20}(\.(npz|error|seconds|json|model))?"
# The names that biorepro gives to the entries of each folder in .cache.
ENTRIES = {
    "datasets": HASHED,
    "trials": HASHED,
    "models": HASHED,
    "digests": HASHED,
    "launcher": r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d",
}


def note_use(workspace: Workspace, study: str, paths: Iterable[Path]) -> None:
    """Record that a study has just used some entries of biorepro's cache, or of DVC's."""
    paths = {path for path in paths if path.exists()}
    for path in paths:
        if path.is_relative_to(workspace.cache):
            for file in files_in(path):  # many systems do not note a read by themselves
                with suppress(OSError):  # it may be a colleague's
                    os.utime(file, ns=(time.time_ns(), file.stat().st_mtime_ns))
    with workspace.lock("usage"):
        known = _used_by(workspace, study)
        if not paths <= known:
            kept = [path.relative_to(workspace.root) for path in known | paths if path.exists()]
            write_whole(_ledger(workspace, study), json.dumps([path.as_posix() for path in kept]))


def time_file(workspace: Workspace, key: str) -> Path:
    """Give the file of the seconds that a trial took. Results are kept apart, to be repeatable."""
    return workspace.cache / "trials" / f"{key}.seconds"


def seconds_taken(workspace: Workspace, keys: list[str]) -> float:
    """Add up the time that some trials took. Those from another machine count for nothing."""
    total = 0.0
    for key in keys:
        with suppress(OSError, ValueError):
            total += float(time_file(workspace, key).read_bytes())
    return total


def prune(workspace: Workspace) -> None:
    """Delete the entries that were used longest ago, until the cache is within its limit."""
    try:
        limit = float(os.environ.get(LIMIT_NAME, DEFAULT_LIMIT)) * 1e9
    except ValueError as error:
        raise InputError(f"{LIMIT_NAME} must be a number of gigabytes, such as 5.") from error
    entries = []
    for path in _entries(workspace, *ENTRIES):
        with suppress(FileNotFoundError):  # another command is tidying too
            files = [file.stat() for file in files_in(path)]
            used = max((file.st_atime for file in files), default=path.stat().st_mtime)
            entries.append((used, sum(file.st_size for file in files), path))
    total = sum(size for _, size, _ in entries)
    for used, size, path in sorted(entries):
        if total > limit and used < time.time() - GRACE:
            with suppress(PermissionError):
                _delete(path)
                total -= size


def erase(workspace: Workspace, study: str) -> None:
    """Delete all that may derive from a study's data, unless another study uses it too."""
    locked = locked_objects(workspace)
    others = {path.stem for path in _ledger(workspace, study).parent.glob("*.json")} - {study}
    needed = {path for other in others for path in _used_by(workspace, other)}
    needed |= {path for other, paths in locked.items() if other != study for path in paths}
    doomed = _used_by(workspace, study) | locked.get(study, set())
    doomed |= set(_entries(workspace, "datasets", "trials", "models", "digests"))
    for record in (workspace.root / ".dvc" / "cache" / "runs").glob("*/*/*"):
        stage = _read_yaml(record)
        if _study_of(stage) == study:
            doomed |= {record, *_objects(workspace, stage)}
    caches = [workspace.cache, workspace.root / ".dvc" / "cache"]
    for path in doomed - needed:
        if ".." not in path.parts and any(map(path.is_relative_to, caches)):
            _delete(path)
    _ledger(workspace, study).unlink(missing_ok=True)


def locked_objects(workspace: Workspace) -> dict[str, set[Path]]:
    """Give each study's files in DVC's cache, as the pipelines' lock files have them."""
    found: dict[str, set[Path]] = {}
    for folder in workspace.pipelines:
        for stage in _read_yaml(folder / "dvc.lock").get("stages", {}).values():
            found.setdefault(_study_of(stage), set()).update(_objects(workspace, stage))
    return found


def _study_of(stage: dict[str, Any]) -> str:
    """Give the study of one of DVC's records, or "" if it is of none."""
    found = re.fullmatch(r"biorepro \w+ study=(\S+)", str(stage.get("cmd")))
    return found[1] if found else ""


def _objects(workspace: Workspace, stage: dict[str, Any]) -> Iterator[Path]:
    # A study's stages read only what its earlier stages wrote.
    read = stage.get("deps", []) if _study_of(stage) else []
    for md5 in [str(item["md5"]) for item in (*read, *stage.get("outs", [])) if "md5" in item]:
        yield (path := workspace.dvc_object(md5))
        if md5.endswith(".dir") and path.exists():
            yield from (workspace.dvc_object(item["md5"]) for item in json.loads(path.read_bytes()))


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        return dict(load_yaml(path))
    except OSError, yaml.YAMLError, TypeError, ValueError:  # DVC says what is wrong with it
        return {}


def _entries(workspace: Workspace, *folders: str) -> Iterator[Path]:
    for folder in folders:
        for path in (workspace.cache / folder).glob("*"):
            if re.fullmatch(ENTRIES[folder], path.name):
                yield path


def _ledger(workspace: Workspace, study: str) -> Path:
    return workspace.cache / "used" / f"{study}.json"


def _used_by(workspace: Workspace, study: str) -> set[Path]:
    try:
        names = json.loads(_ledger(workspace, study).read_bytes())
    except OSError, ValueError:
        return set()
    return {workspace.root / name for name in names}


def _delete(path: Path) -> None:
    with suppress(FileNotFoundError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            if os.name == "nt":
                path.chmod(0o600)  # DVC makes its files read-only, and Windows then keeps them
            path.unlink()
