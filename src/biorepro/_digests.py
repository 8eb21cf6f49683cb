"""Digests of values and of our own code, which tell fresh results from stale ones."""

import hashlib
import json
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parent
NUMERIC = ("numpy", "scipy", "pandas", "scikit-learn", "imbalanced-learn", "numba")


def digest(value: Any) -> str:
    """Hash anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


@cache
def versions(*names: str) -> dict[str, str]:
    """Give the installed version of each library."""
    return {name: metadata.version(name) for name in names}


@cache
def code_digest(*patterns: str) -> str:
    """Hash the files and folders of this package that match some patterns, such as ``data/*.py``.

    A pattern that matches nothing is an error, or moved code would keep its stale results.
    """
    files: set[Path] = set()
    for pattern in patterns:
        if not (found := list(PACKAGE.glob(pattern))):
            raise FileNotFoundError(f"biorepro has no code at {pattern}")
        files.update(path for match in found for path in (match, *match.rglob("*")))
    hashes = {}
    for path in files:
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith("."):
            content = path.read_bytes().replace(b"\r\n", b"\n")  # as git may check it out
            hashes[path.relative_to(PACKAGE).as_posix()] = hashlib.sha256(content).hexdigest()
    return digest(hashes)
