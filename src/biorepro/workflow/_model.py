"""A study's final model, and its file. Opening the file runs no code from it."""

import io
import json
import re
import warnings
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from biorepro import evaluation
from biorepro._digests import digest
from biorepro._errors import InputError
from biorepro._files import shown, write_whole
from biorepro.data import Layout
from biorepro.evaluation import Envelope, find_units
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cache._fingerprint import estimator_inputs
from biorepro.workflow.cache._prepare import Prepared, fetch_inputs, read_inputs
from biorepro.workflow.cache._trials import instantiate_estimator
from biorepro.workflow.config._schema import StudyConfig

FORMAT_VERSION = 1
TRUSTED = [
    "biorepro.methods.auto._auto.AutoClassifier",
    "biorepro.methods.core._columns.Columns",
    "biorepro.methods.core._columns.Preparation",
]


@dataclass(frozen=True, kw_only=True)
class Model:
    """A fitted estimator, with all that is needed to read and check new samples."""

    estimator: Any
    envelope: Envelope
    classes: list[str]
    layout: Layout
    data: dict[str, Any]  # the study's `data` block
    key: str  # a hash of the data, settings and code that made it

    def save(self, path: Path) -> None:
        """Write the model. Equal models give equal bytes, so that DVC's lock file stays put."""
        import skops.io

        about = {"classes": self.classes, "layout": vars(self.layout), "data": self.data}
        about |= {"key": self.key}
        content = {
            "format_version": FORMAT_VERSION,
            "about": json.dumps(about),  # one text, since skops is slow on long lists
            "envelope": vars(self.envelope),
            "estimator": self.estimator,
        }
        write_whole(path, _without_addresses(skops.io.dumps(content)))

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a model, refusing any type that is not on our list."""
        import skops.io
        from skops.io.exceptions import UntrustedTypesFoundException

        advice = "Run `dvc repro` to fit it again."
        try:
            with warnings.catch_warnings(action="ignore"):
                content = skops.io.loads(_with_present_names(path), trusted=TRUSTED)
            version = content["format_version"]
        except UntrustedTypesFoundException as error:
            raise InputError(
                f"{shown(path)} holds types that biorepro does not trust. {advice}"
            ) from error
        except Exception as error:  # a damaged archive can fail in any way
            raise InputError(f"{shown(path)} is damaged. {advice}") from error
        if version != FORMAT_VERSION:
            raise InputError(f"{shown(path)} has format {version}, not {FORMAT_VERSION}. {advice}")
        about = json.loads(content["about"])
        about["layout"] = Layout(**about["layout"])
        return cls(
            estimator=content["estimator"], envelope=Envelope(**content["envelope"]), **about
        )


@dataclass(frozen=True)
class FinalFit:
    """The work of fitting a study's final model. Calling it also saves the model."""

    workspace: Workspace
    study: StudyConfig
    data: Path
    estimator: dict[str, Any]
    seed: int

    def fit(self) -> Model:
        """Fit on all of the study's samples, outside any fixed test set."""
        from threadpoolctl import threadpool_limits

        dataset = Prepared(self.data).dataset
        estimator = instantiate_estimator(self.workspace, self.estimator)
        units = find_units(dataset)
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            try:
                plan = evaluation.Plan(
                    design=self.study.design, seed=self.seed, normal=self.study.normal
                )
                _, fitted = evaluation.fit_final(estimator, dataset, plan)
            except ValueError as error:
                raise InputError(f"The final model cannot be fitted: {error}") from error
        return Model(
            estimator=fitted,
            envelope=Envelope.fit(dataset, units),
            classes=dataset.classes,
            layout=dataset.layout,
            data=self.study.data,
            key=model_key(self.workspace, self.study, self.estimator, self.seed),
        )

    def __call__(self) -> None:
        """Fit, and save to the study's model file."""
        self.fit().save(self.workspace.model(self.study.name))


def model_key(
    workspace: Workspace, study: StudyConfig, estimator: dict[str, Any], seed: int
) -> str:
    """Hash all that decides a final model."""
    data = [fetch_inputs(workspace, study), read_inputs(study)]
    return digest([data, estimator_inputs(workspace, estimator), seed, study.normal])


def _without_addresses(packed: bytes) -> bytes:
    """Number skops's objects in order of appearance, not by memory address, and drop its dates."""
    numbers: dict[bytes, bytes] = {}

    def renumber(match: re.Match[bytes]) -> bytes:
        return match[1] + numbers.setdefault(match[2], b"%d" % (len(numbers) + 1))

    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(packed)) as old, zipfile.ZipFile(buffer, "w") as new:
        schema = re.sub(rb'("__id__": |"file": ")(\d+)', renumber, old.read("schema.json"))
        new.writestr(zipfile.ZipInfo("schema.json"), schema)
        for name in old.namelist():
            if name != "schema.json":
                renamed = re.sub(rb"^()(\d+)", renumber, name.encode()).decode()
                new.writestr(zipfile.ZipInfo(renamed), old.read(name))
    return buffer.getvalue()


def _with_present_names(path: Path) -> bytes:
    """Point a saved model's types at the modules that hold them now."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(buffer, "w") as new:
        for name in old.namelist():
            content = old.read(name).replace(b"methods._auto", b"methods.auto._auto")
            new.writestr(name, content.replace(b"methods._columns", b"methods.core._columns"))
    return buffer.getvalue()
