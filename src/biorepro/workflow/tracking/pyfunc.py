"""Lets `mlflow.pyfunc.load_model` open a logged model. Stores name this module: do not move it."""

from pathlib import Path

from biorepro.model import Model, load_model


def _load_pyfunc(path: str) -> Model:
    return load_model(Path(path))
