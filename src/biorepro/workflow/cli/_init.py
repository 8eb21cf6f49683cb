"""`biorepro init`: a workspace, away from the checkout."""

from pathlib import Path

import yaml
from dulwich.errors import NotGitRepository
from dulwich.repo import Repo
from dvc.config import Config

from biorepro._digests import PACKAGE
from biorepro._files import shown, write_whole

# A wheel carries these files of the repository in its own folder: see pyproject.toml.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]
FILES = (
    "conf/**/*.yaml",
    "dvc.yaml",
    "params.yaml",
    ".dvcignore",
    ".gitignore",
    ".dvc/config",
    ".dvc/.gitignore",
)


def init(folder: Path) -> None:
    """Copy the pipeline and the bundled studies into a folder. Files that are there stay."""
    files = {
        path.relative_to(TEMPLATE): path.read_bytes()
        for name in FILES
        for path in TEMPLATE.glob(name)
    }
    # A checkout may also hold its owner's studies, which have no `fetch` block.
    for path in [path for path in files if path.parent.name == "study"]:
        if "fetch" not in yaml.safe_load(files[path]):
            del files[path]
            params = Path("params.yaml")
            files[params] = files[params].replace(f"  - {path.stem}\n".encode(), b"")
    for path, content in files.items():
        target = folder / path
        if not target.exists():
            write_whole(target, content)
        elif path.name == ".gitignore":  # patients' data must stay out of git
            if not set(content.splitlines()) <= set((own := target.read_bytes()).splitlines()):
                write_whole(target, own + b"\n" + content)
        elif path.name == "config":
            with Config(str(target.parent)).edit() as config:
                config["core"] = {"analytics": False, "check_update": False} | config["core"]
    try:
        Repo.discover(str(folder)).close()
    except NotGitRepository:
        Repo.init(str(folder)).close()  # DVC needs one
    print(f"The workspace is in {shown(folder)}. There, run `dvc repro` or `biorepro add`.")
