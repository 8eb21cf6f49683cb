"""The folder that holds a user's studies, and where each thing lives in it."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import yaml
lazy from filelock import FileLock

from biorepro._errors import InputError
lazy from biorepro.study import MODEL_FILE


def load_yaml(path: Path) -> Any:
    """Read a YAML file as it stands, with the parser in C where PyYAML has one."""
    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


@dataclass(frozen=True)
class Workspace:
    """A checkout of biorepro, or a folder made by `biorepro init`."""

    root: Path
    cache_name: str = ".cache"
    pipeline: Path | None = None  # the folder of the pipeline to use; by default, the current one

    @classmethod
    def find(cls) -> Self:
        """Give the workspace around the current folder."""
        for folder in (Path.cwd(), *Path.cwd().parents):
            if (folder / "conf" / "study").is_dir():
                return cls(folder)
        raise InputError(
            "This folder is not in a biorepro workspace. Make one with `biorepro init FOLDER`, "
            "then change into it."
        )

    @property
    def params(self) -> Path:
        """The parameters of the pipeline in use."""
        here = (self.pipeline or Path.cwd()) / "params.yaml"
        return here if here.exists() else self.root / "params.yaml"

    def at(self, pipeline: Path) -> Self:
        """Give the workspace as it is seen from one pipeline's folder."""
        return replace(self, pipeline=pipeline)

    @property
    def pipelines(self) -> list[Path]:
        """The folders that hold a pipeline: the root, and in a checkout that of the papers."""
        others = sorted(path.parent for path in self.root.glob("pipelines/*/params.yaml"))
        return [self.root, *others]

    @property
    def cache(self) -> Path:
        """Work that can always be done again: data sets, trials and digests."""
        return self.root / self.cache_name

    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[object]:
        """Keep other commands out of a piece of work. A killed command lets go by itself."""
        return FileLock(self.cache / "locks" / name, blocking=wait)

    def options(self, group: str) -> list[str]:
        """List the names that `study`, `method` or `protocol` can take."""
        return sorted(path.stem for path in (self.root / "conf" / group).glob("*.yaml"))

    def option_file(self, group: str, name: str) -> Path:
        """Give the file of one study, method or protocol."""
        return self.root / "conf" / group / f"{name}.yaml"

    def data(self, step: str, study: str) -> Path:
        """Give a study's folder for one step: bundled, fetched, prepared or trials."""
        return self.root / "data" / step / study

    def settings(self, study: str, stage: str) -> Path:
        """Give the file of all that decides one stage's result, in the pipeline in use."""
        return self.params.parent / ".settings" / study / f"{stage}.json"

    def dvc_object(self, md5: str) -> Path:
        """Give the place of a file in DVC's cache."""
        return self.root / ".dvc" / "cache" / "files" / "md5" / md5[:2] / md5[2:]

    def runs(self, study: str) -> Path:
        """Give the file of what the current pipeline's `track` stage logs for a study."""
        return self.params.parent / ".runs" / f"{study}.json"

    def model(self, study: str) -> Path:
        """Give the file of a study's final model."""
        return self.root / "models" / study / MODEL_FILE

    def report(self, study: str) -> Path:
        """Give the folder of a study's report."""
        return self.root / "reports" / study
