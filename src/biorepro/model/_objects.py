"""Turn fitted objects into JSON and arrays, and back. A type is stored by its name alone."""

import dataclasses
from dataclasses import is_dataclass
from importlib import import_module
from typing import Any

import numpy as np

from biorepro._errors import InputError
from biorepro.model._archive import Members, array_bytes, read_array

# All that a model file can hold. Each name, and each attribute of these types, is part of the
# format. Where a type lives is not, so code can move.
HOMES = {
    "biorepro.data": ["Layout"],
    "biorepro.evaluation": ["Envelope"],
    "biorepro.model._columns": ["ColumnValues"],
    "biorepro.model._format1": ["Format1Predictor"],
    "biorepro.methods": [
        *("BayesNetClassifier", "C45Classifier", "CFSSelector", "Columns"),
        *("ComplementNBClassifier", "DecisionStumpClassifier", "LogisticClassifier"),
        *("MultinomialNBClassifier", "NaiveBayesClassifier", "OneRClassifier", "SMOClassifier"),
        "TwoStageClassifier",
    ],
    "biorepro.methods.core._columns": ["Preparation"],
    "biorepro.methods.core._scaling": ["Standardiser"],
    "biorepro.methods.frozen": [
        *("Forest", "Formula", "Kernel", "Linear", "Predictor", "Rule", "Scale"),
    ],
    "biorepro.methods.papers._two_stage": ["StageClassifier"],
    "biorepro.methods.weka._level_table": ["LevelTable"],
    "biorepro.methods.weka.trees._discretise": ["Bins"],
    "biorepro.methods.weka.trees._tree": ["Tree"],
}
HOME_OF = {name: home for home, names in HOMES.items() for name in names}


class UnstorableError(InputError):
    """A model holds something that its file has no place for."""


def flatten(value: Any, arrays: Members) -> Any:
    """Give a value as JSON, and put its arrays into `arrays`."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [flatten(item, arrays) for item in value]
    if type(value) is tuple:
        return {"tuple": flatten(list(value), arrays)}
    if isinstance(value, dict):
        return {"dict": [flatten([key, item], arrays) for key, item in value.items()]}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"texts": value.tolist()}
    if isinstance(value, np.ndarray):
        name = f"arrays/{len(arrays)}.npy"
        arrays[name] = array_bytes(value)
        return {"array": name}
    if getattr(value, "keeps_rows", False):
        raise UnstorableError("it cannot work without the patients' own rows")
    if (kind := type(value).__name__) not in HOME_OF or _type_named(kind) is not type(value):
        raise UnstorableError(f"a model file has no place for its {kind}")
    names = [f.name for f in dataclasses.fields(value)] if is_dataclass(value) else vars(value)
    return {"type": kind, "fields": {name: flatten(getattr(value, name), arrays) for name in names}}


def rebuild(value: Any, members: Members) -> Any:
    """Undo `flatten`."""
    match value:
        case list():
            return [rebuild(item, members) for item in value]
        case {"tuple": items}:
            return tuple(rebuild(items, members))
        case {"dict": pairs}:
            return dict(rebuild(pairs, members))
        case {"texts": texts}:
            return np.array(texts, dtype=object)
        case {"array": name}:
            return read_array(members.pop(name))  # once only, so memory follows the file's size
        case {"type": kind, "fields": fields}:
            return _make(_type_named(kind), {k: rebuild(v, members) for k, v in fields.items()})
    return value


def _make(kind: type, fields: dict[str, Any]) -> Any:
    if is_dataclass(kind):  # its constructor checks the fields
        return kind(**fields)
    estimator: Any = object.__new__(kind)
    vars(estimator).update(fields)
    return estimator


def _type_named(name: str) -> type:
    return getattr(import_module(HOME_OF[name]), name)
