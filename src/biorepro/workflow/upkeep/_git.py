"""Keep patients' data out of git.

A workspace of its own is *closed*: git sees only the files that are listed. In a repository that
someone else set up it stays *open*: rules are only added, for what biorepro reads and writes.
"""

import re
from collections.abc import Iterable
from pathlib import Path

lazy from dulwich.errors import NotGitRepository
lazy from dulwich.ignore import IgnoreFilterManager
lazy from dulwich.repo import Repo

from biorepro._files import write_whole
from biorepro.workflow._workspace import Workspace

CLOSED, OPEN, RELEASED = (
    Path(__file__).with_name(f"{name}.gitignore").read_text(encoding="utf-8").splitlines()
    for name in ("closed", "open", "released")
)
EVERYTHING = "/*"
TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".arff")


def start_repository(folder: Path) -> None:
    """Give a new workspace its rules, and the git repository that DVC needs."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        Repo.discover(str(folder)).close()
        owned = any(not path.name.startswith(".") for path in folder.iterdir())
    except NotGitRepository:
        Repo.init(str(folder)).close()
        owned = False
    if not owned and not (folder / ".gitignore").exists():
        _write_rules(folder, CLOSED)


def keep_out_of_git(workspace: Workspace, paths: Iterable[Path] = ()) -> None:
    """Make git ignore all that biorepro writes, and some paths that no rule names or hides yet."""
    root, file = workspace.root.resolve(), workspace.root / ".gitignore"
    found = file.read_text("utf-8", "surrogateescape").splitlines() if file.exists() else []
    is_checkout = (root / "src" / "biorepro").is_dir()
    rules = found if is_checkout else _repaired(found, root)
    if EVERYTHING not in rules:
        rules = rules + [rule for rule in OPEN if not _named(rule, rules)]
    if rules != found:
        _write_rules(root, rules)

    git, wanted = IgnoreFilterManager(str(root), [], False), []
    for path in dict.fromkeys(path.resolve() for path in paths):
        if path.is_relative_to(root) and not _named(_rule(root, path), rules):
            name = path.relative_to(root).as_posix()
            if not git.is_ignored(name if path.is_file() else f"{name}/"):
                wanted.append(_rule(root, path))
    if wanted:
        _write_rules(root, rules + wanted)


def _named(rule: str, rules: list[str]) -> bool:
    """Tell whether a rule is there, or its opposite, which is then the owner's wish."""
    return rule in rules or f"!{rule}" in rules


def _repaired(rules: list[str], root: Path) -> list[str]:
    """Replace the rules of biorepro's own repository, which version 0.1.0 gave to workspaces."""
    if not {RELEASED[0], "# The source of biorepro itself."} <= set(rules):
        return rules
    start = rules.index(RELEASED[0])
    owners, added = rules[:start], [rule for rule in rules[start:] if rule not in RELEASED]
    if not any(owners):
        return CLOSED + added
    # The owner's rules hold again. What they would bring to light may be patients' tables.
    tables = sorted(path for path in root.iterdir() if path.suffix.lower() in TABLES)
    return owners + OPEN + [_rule(root, path) for path in tables] + added


def _rule(root: Path, path: Path) -> str:
    """Write the rule that matches one path, whatever characters its name has."""
    name = path.relative_to(root).as_posix()
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", name)


def _write_rules(folder: Path, rules: list[str]) -> None:
    text = "".join(f"{rule}\n" for rule in rules)
    write_whole(folder / ".gitignore", text.encode("utf-8", "surrogateescape"))
