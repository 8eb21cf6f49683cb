"""A fitted model with all that it needs, and its file."""

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
lazy import joblib
lazy import pandas as pd

from biorepro._errors import InputError
from biorepro._files import shown, write_whole
from biorepro.data import Layout, Source, source_of
from biorepro.data._steps import Step, load_step
from biorepro.evaluation import Envelope
from biorepro.model._archive import Members, digest_of, json_bytes, pack, unpack
from biorepro.model._classifier import Classifier
from biorepro.model._columns import ColumnValues
from biorepro.model._format1 import SCHEMA, read_format1
from biorepro.model._objects import UnstorableError, flatten, rebuild
lazy from biorepro.model._predictions import predict

FORMAT_VERSION = 2
ABOUT, CONTENT = "about.json", "model.json"
CONTENT_FIELDS = ("classes", "layout", "step_state", "fitted", "values", "envelope")


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where a model came from. None of it changes a prediction."""

    study: str = ""
    simulated: bool = False
    method: str = "auto"
    base: str | None = None
    title: str = "auto"
    description: str = ""
    positive: str | None = None
    positive_by: str = "user"
    specificity: float | None = None  # the target that its cut-off was chosen for
    sensitivity: float | None = None
    prevalence: float | None = None
    class_counts: dict[str, int] = field(default_factory=dict)
    seed: int = 0
    versions: dict[str, str] = field(default_factory=dict)
    data_hash: str = ""
    values_hash: str = ""  # to tell its training data from another cohort
    study_hash: str = ""  # of its workspace's files and settings, to tell that they have changed


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model:
    """A fitted classifier, with all that is needed to read and check new samples.

    Attributes
    ----------
    classes : list of str
    scores : dict
        Its method's held-out scores in the study, named as in ``results.csv``.
    origin : Origin
    hash : str
        Names the model. Equal hashes give equal predictions.
    """

    classes: list[str]
    layout: Layout
    fitted: Any
    envelope: Envelope
    data: dict[str, Any]  # the study's `data` block
    step_state: dict[str, Any] | None = None
    values: ColumnValues | None = None
    origin: Origin = field(default_factory=Origin)
    scores: dict[str, float] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Model {self.hash}: {self.origin.title} for {', '.join(self.classes)}>"

    @cached_property
    def hash(self) -> str:
        """A short hash of all that decides its predictions."""
        try:
            return digest_of(self._content())
        except UnstorableError:
            return joblib.hash([getattr(self, name) for name in CONTENT_FIELDS])[:12]

    @cached_property
    def step(self) -> Step | None:
        """What turns a row as it was read into features, if anything must."""
        return None if self.step_state is None else load_step(self.layout, self.step_state)

    @cached_property
    def classifier(self) -> Classifier:
        """What turns features into a class."""
        layout = self.step.layout if self.step else self.layout
        return Classifier(self.fitted, layout, len(self.classes), self.values)

    @cached_property
    def source(self) -> Source:
        """What reads new samples as the study's own were read."""
        return source_of(self.data)

    def features(self, X: np.ndarray) -> np.ndarray:
        """Give the features of rows as they were read."""
        return self.step.transform(X) if self.step else X

    def predict(self, data: str | PathLike[str] | pd.DataFrame, **options: Any) -> pd.DataFrame:
        """Classify new samples, in input order.

        Parameters
        ----------
        data : DataFrame or path
            A table, a spectrum or image, or a folder of them.
        **options
            `sheet`, `explain`, `all_cells`, `by_patient` and `adapt`, as for ``biorepro predict``.

        Returns
        -------
        DataFrame
            The columns of the command's file. ``attrs["notes"]`` has what it would print.
        """
        found = predict(self, data, **options)
        table = pd.DataFrame(found.rows)
        table.attrs["notes"] = found.notes
        return table

    def to_bytes(self) -> bytes:
        """Give the content of its file. A model that holds patients' rows is refused."""
        try:
            content = self._content()
        except UnstorableError as error:
            raise InputError(
                f"This {self.origin.title} model is not exported: {error}. It still predicts in "
                "its workspace, and `dvc repro` fits an auto model that can be exported."
            ) from error
        about = {"format_version": FORMAT_VERSION, "hash": digest_of(content), "data": self.data}
        about |= {"origin": asdict(self.origin), "scores": self.scores}
        return pack({ABOUT: json_bytes(about)} | content)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to a new file. No file is ever replaced."""
        path, content = Path(path), self.to_bytes()
        if path.exists() and not (path.is_file() and path.read_bytes() == content):
            raise InputError(f"{shown(path)} exists, and is never replaced. Choose another name.")
        write_whole(path, content)

    def _content(self) -> Members:
        arrays: Members = {}
        fields = {name: flatten(getattr(self, name), arrays) for name in CONTENT_FIELDS}
        return {CONTENT: json_bytes(fields)} | arrays


def load_model(path: str | PathLike[str]) -> Model:
    """Open a model file. No code from the file runs, and nothing is fitted.

    Raises
    ------
    InputError
        If the file is no model, is damaged or too large, or comes from a later release.
    """
    path = Path(path)
    if inside := sorted(path.glob("*.model")):
        raise InputError(f"{shown(path)} is a folder. Give its model, {shown(inside[0])}.")
    if not path.is_file():
        raise InputError(f"There is no model file {shown(path)}.")
    try:
        members = unpack(path)
        model = Model(**read_format1(members)) if SCHEMA in members else _read(members, path)
        # A model whose parts do not fit together fails here, and not on someone's samples.
        features = model.classifier.layout.features
        model.classifier.answer(np.zeros((1, len(features))))
        model.source  # noqa: B018
    except InputError, PermissionError:
        raise
    except Exception as error:  # a damaged archive can fail in any way
        raise InputError(
            f"{shown(path)} is damaged, or is no biorepro model. Copy or export it again."
        ) from error
    return model


def _read(members: Members, path: Path) -> Model:
    about = json.loads(members.pop(ABOUT))
    if about["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{shown(path)} has format {about['format_version']}, and this biorepro reads up to "
            f"{FORMAT_VERSION}. Upgrade biorepro."
        )
    if digest_of(members) != about["hash"]:
        raise ValueError("its content is not what was saved")
    content = json.loads(members[CONTENT])
    fields = {name: rebuild(content[name], members) for name in CONTENT_FIELDS}
    model = Model(
        **fields, data=about["data"], origin=Origin(**about["origin"]), scores=about["scores"]
    )
    vars(model)["hash"] = about["hash"]  # its name stays, however a later release would save it
    return model
