"""The one path from a user's data to its results, for Python and for every command."""

lazy from biorepro.study._analyse import analyse, read_study, run_study
lazy from biorepro.study._catalogue import TEMPLATE, Catalogue, Method, bundled_names
lazy from biorepro.study._config import (
    MODEL_FILE,
    About,
    Choice,
    Entry,
    Fetch,
    Job,
    Protocol,
    StudyConfig,
)
lazy from biorepro.study._fit import build_bundled, error_text, fit_model, run_trials
lazy from biorepro.study._new import check_study, new_study
lazy from biorepro.study._options import Options
lazy from biorepro.study._result import Result, panel_formula, summarise, with_scores
lazy from biorepro.study._suggest import suggest_samples
lazy from biorepro.study._table import Order, expand, final_order
lazy from biorepro.study._validate import validate

__all__ = [
    "MODEL_FILE",
    "TEMPLATE",
    "About",
    "Catalogue",
    "Choice",
    "Entry",
    "Fetch",
    "Job",
    "Method",
    "Options",
    "Order",
    "Protocol",
    "Result",
    "StudyConfig",
    "analyse",
    "build_bundled",
    "bundled_names",
    "check_study",
    "error_text",
    "expand",
    "final_order",
    "fit_model",
    "new_study",
    "panel_formula",
    "read_study",
    "run_study",
    "run_trials",
    "suggest_samples",
    "summarise",
    "validate",
    "with_scores",
]
