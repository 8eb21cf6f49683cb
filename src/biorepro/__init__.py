"""Reproduce three biomedical classification papers, and run their methods on your own data."""

lazy from biorepro._errors import InputError, OpenQuestionsError
lazy from biorepro.model import Model, load_model
lazy from biorepro.study import Result, analyse, validate

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "Model",
    "OpenQuestionsError",
    "Result",
    "analyse",
    "load_model",
    "validate",
]
