"""Read a model of format 1, a skops file of `auto`, as the plain arrays that it holds."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from biorepro.data import Layout
from biorepro.evaluation import Envelope
from biorepro.model._archive import Members, read_array

SCHEMA = "schema.json"
CLIP = 6.0


@dataclass(frozen=True)
class Format1Predictor:
    """A feature map and a linear classifier. It answers the most probable class."""

    fill: np.ndarray
    n_levels: np.ndarray
    map: dict[str, np.ndarray]
    coef: np.ndarray  # the last row is the intercept

    @property
    def keeps_rows(self) -> bool:
        """Whether its kernel is made of patients' rows."""
        return "landmarks" in self.map

    def proba(self, X: np.ndarray) -> np.ndarray:
        """Give each row's class probabilities."""
        X = np.where(np.isnan(X), self.fill, X)
        columns = zip(X.T[:, :, None], self.n_levels, strict=True)
        X = np.hstack([values == np.arange(n) if n > 2 else values for values, n in columns])
        if "power" in self.map:
            X = np.copysign(np.expm1(self.map["power"] * np.log1p(abs(X) / self.map["unit"])), X)
        Z = ((X - self.map["mean"]) * self.map["gain"]).clip(-CLIP, CLIP)
        if self.keeps_rows:
            marks = self.map["landmarks"]
            distances = (Z**2).sum(axis=1)[:, None] - 2 * Z @ marks.T + (marks**2).sum(axis=1)
            Z = np.exp(-distances / self.map["width"]) @ self.map["whitening"]
        scores = Z @ self.coef[:-1] + self.coef[-1]
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def decide(self, proba: np.ndarray) -> np.ndarray:
        """Give each row's class."""
        return proba.argmax(axis=1)


def read_format1(members: Members) -> dict[str, Any]:
    """Give the fields of a `Model`."""
    content = _plain(json.loads(members[SCHEMA]), members)
    about, auto = json.loads(content["about"]), content["estimator"]
    return {
        "fitted": Format1Predictor(**auto["preparation_"], map=auto["map_"], coef=auto["coef_"]),
        "envelope": Envelope(**content["envelope"]),
        "classes": about["classes"],
        "layout": Layout(**about["layout"]),
        "data": about["data"],
    }


def _plain(node: dict[str, Any], members: Members) -> Any:
    """Give a node's data, and ignore the types that it names."""
    match node["__loader__"]:
        case "JsonNode":
            return json.loads(node["content"])
        case "NdArrayNode" if node["type"] == "numpy":
            return read_array(members[node["file"]])
        case "ObjectNode":
            return _plain(node["content"], members)
        case "DictNode":
            return {key: _plain(item, members) for key, item in node["content"].items()}
    return None
