"""The frozen model: its file, and its predictions."""

lazy from biorepro.model._columns import ColumnValues
lazy from biorepro.model._model import Model, Origin, load_model
lazy from biorepro.model._predictions import Predictions, predict

__all__ = ["ColumnValues", "Model", "Origin", "Predictions", "load_model", "predict"]
