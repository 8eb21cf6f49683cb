"""From a study's `fetch` and `data` blocks to a data set on disk."""

import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from biorepro import data
from biorepro._digests import NUMERIC, code_digest, digest, versions
from biorepro._errors import InputError, suggest
from biorepro._files import write_whole
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cache._fingerprint import READERS, file_digest, files_digest
from biorepro.workflow.config._compose import checked, literal
from biorepro.workflow.config._schema import StudyConfig

if TYPE_CHECKING:
    from biorepro.data import Dataset, Source

# `biorepro add` tries these in order. A new kind of input needs its class in data/ and a line here.
SOURCES = {
    "table": "TableSource",
    "images": "ImageSource",
    "spectra": "SpectraSource",
    "matrix": "MatrixSource",
}


@dataclass(frozen=True)
class Prepared:
    """A saved data set."""

    folder: Path

    @cached_property
    def digest(self) -> str:
        """A hash of all that it holds."""
        return digest([file_digest(self.folder / name) for name in ("X.npy", "dataset.json")])

    @cached_property
    def dataset(self) -> "Dataset":
        """The data set itself."""
        return data.Dataset.load(self.folder)

    def holds(self, key: str) -> bool:
        """Tell whether it is whole, and was made from the data, settings and code behind `key`."""
        try:
            return (self.folder / "key.txt").read_text() == f"{key} {self.digest}"
        except (OSError, ValueError):
            return False


def make_source(block: dict[str, Any], study: str) -> "Source":
    """Check a study's `data` block against its kind."""
    keys = literal({key: value for key, value in block.items() if key != "kind"})
    return checked(
        getattr(data, _source_name(block, study)), keys, f"conf/study/{study}.yaml, data"
    )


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
    if not path.exists():
        raise InputError(
            f'The data of study "{study.name}" is missing: {path}. Put it back, or correct '
            f"`path` in conf/study/{study.name}.yaml."
        )
    return {"files": files_digest(workspace, source.files(workspace.root), path)}


def read_inputs(study: StudyConfig) -> dict[str, Any]:
    """Give all that decides how raw files become a data set."""
    code = code_digest("data", "features")
    return {"data": study.data, "code": code, "versions": versions(*NUMERIC, *READERS)}


def fetch(workspace: Workspace, study: StudyConfig) -> Path:
    """Make sure that a study's raw files are there, and give the folder that its paths start at."""
    folder = workspace.data("bundled", study.fetch.download or study.fetch.simulate or study.name)
    if study.fetch.download:
        data.download(study.fetch.download, folder)
    elif study.fetch.simulate:
        stamp, key = folder.with_suffix(".txt"), digest(fetch_inputs(workspace, study))
        with workspace.lock(f"bundled-{folder.name}"):
            if not (folder.exists() and stamp.exists() and stamp.read_text() == key):
                stamp.unlink(missing_ok=True)
                data.simulate(study.fetch.simulate, folder, 0)
                write_whole(stamp, key)
    else:
        return workspace.root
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
        dataset = source.read(fetch(workspace, study), n_jobs=n_jobs)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        dataset.save(folder)
        made = Prepared(folder)
        write_whole(folder / "key.txt", f"{key} {made.digest}")  # last: it marks the folder whole
    return made


def check_study(study: StudyConfig, dataset: "Dataset") -> None:
    """Refuse, before the first fit, a study that its data cannot answer."""
    from biorepro.evaluation import find_units, fit_design

    fit_design(dataset, find_units(dataset), study.design)
    for role in ("positive", "normal"):
        if (name := getattr(study, role)) is not None and name not in dataset.classes:
            raise InputError(
                f'The {role} class "{name}" is not in the data. {suggest(name, dataset.classes)}\n'
                f"Set `{role}` in conf/study/{study.name}.yaml."
            )


def _source_name(block: dict[str, Any], study: str) -> str:
    if (kind := str(block.get("kind"))) not in SOURCES:
        raise InputError(
            f'conf/study/{study}.yaml: data.kind is "{kind}". {suggest(kind, SOURCES)}'
        )
    return SOURCES[kind]
