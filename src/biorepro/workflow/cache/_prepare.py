"""From a study's `fetch` and `data` blocks to a data set on disk."""

import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from biorepro import data
from biorepro._digests import NUMERIC, code_digest, digest, versions
from biorepro._errors import InputError
from biorepro._files import write_whole
from biorepro.data.folders._zips import holding_file
from biorepro.study import StudyConfig
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cache._fingerprint import READERS, file_digest, files_digest
from biorepro.workflow.config._compose import checked, literal
lazy from biorepro.data import Dataset, Source


@dataclass(frozen=True)
class Prepared:
    """A saved data set."""

    folder: Path

    @cached_property
    def digest(self) -> str:
        """A hash of all that it holds."""
        return digest([file_digest(self.folder / name) for name in ("X.npy", "dataset.json")])

    @cached_property
    def dataset(self) -> Dataset:
        """The data set itself."""
        return data.Dataset.load(self.folder)

    def holds(self, key: str) -> bool:
        """Tell whether it is whole, and was made from the data, settings and code behind `key`."""
        try:
            return (self.folder / "key.txt").read_text() == f"{key} {self.digest}"
        except OSError, ValueError:
            return False


def make_source(block: dict[str, Any], study: str) -> Source:
    """Check a study's `data` block against its kind."""
    keys = literal({key: value for key, value in block.items() if key != "kind"})
    where = f"conf/study/{study}.yaml"
    try:
        source = data.source_class(str(block.get("kind")))
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
    return checked(source, keys, f"{where}, data")


def fetch_inputs(workspace: Workspace, study: StudyConfig) -> dict[str, Any]:
    """Give all that decides a study's raw files, without fetching them."""
    bundled = code_digest("data/bundled")
    if study.fetch.download:
        return {"download": study.fetch.download, "code": bundled}
    if study.fetch.simulate:
        code = bundled, digest(versions(*NUMERIC, *READERS))
        return {"simulate": study.fetch.simulate, "code": code}
    source = make_source(study.data, study.name)
    path = workspace.root / source.path
    if not holding_file(path).exists():
        raise InputError(
            f'The data of study "{study.name}" is missing: {path}. Put it back, or correct '
            f"`path` in conf/study/{study.name}.yaml."
        )
    sheets = [workspace.root / sheet for sheet in source.label_sheets]
    if lost := [sheet for sheet in sheets if not sheet.exists()]:
        raise InputError(
            f"The labels in {lost[0]} are missing. Put the sheet back, or take it out of "
            f"`label_sheets` in conf/study/{study.name}.yaml."
        )
    return {"files": files_digest(workspace, source.files(workspace.root) + sheets, path)}


def read_inputs(study: StudyConfig) -> dict[str, Any]:
    """Give all that decides how raw files become a data set."""
    code = code_digest("data", "features")
    return {"data": study.data, "code": code, "versions": versions(*NUMERIC, *READERS)}


def raw_folder(workspace: Workspace, study: StudyConfig) -> Path:
    """Give the folder that the paths of a study's `data` block start at."""
    bundled = study.fetch.download or study.fetch.simulate
    return workspace.data("bundled", bundled) if bundled else workspace.root


def fetch_files(workspace: Workspace, study: StudyConfig) -> Path:
    """Make sure that a study's raw files are there, and give the folder that its paths start at."""
    folder = raw_folder(workspace, study)
    if study.fetch.download:
        data.download(study.fetch.download, folder)
    elif study.fetch.simulate:
        stamp, key = folder.with_suffix(".txt"), digest(fetch_inputs(workspace, study))
        with workspace.lock(f"bundled-{folder.name}"):
            if not (folder.exists() and stamp.exists() and stamp.read_text() == key):
                stamp.unlink(missing_ok=True)
                data.simulate(study.fetch.simulate, folder, 0)
                write_whole(stamp, key)
    return folder


def prepare(workspace: Workspace, study: StudyConfig, n_jobs: int) -> Prepared:
    """Give a study's data set, fetching and reading it unless an up-to-date one is at hand."""
    key = digest([fetch_inputs(workspace, study), read_inputs(study)])
    folder = workspace.cache / "datasets" / key
    with workspace.lock(key):
        for place in (folder, workspace.data("prepared", study.name)):
            if (found := Prepared(place)).holds(key):
                return found
        source = make_source(study.data, study.name)
        dataset = source.load(fetch_files(workspace, study), n_jobs=n_jobs)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        dataset.save(folder)
        made = Prepared(folder)
        write_whole(folder / "key.txt", f"{key} {made.digest}")  # last: it marks the folder whole
    return made
