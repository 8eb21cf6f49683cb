"""Scores on parts of the cohort: a subgroup's levels, and batches that a model never saw."""

from dataclasses import dataclass

import numpy as np

from biorepro.data import Dataset
from biorepro.evaluation._study import Design, Study
from biorepro.evaluation.metrics._definitions import BALANCED
from biorepro.evaluation.metrics._rows import Row
from biorepro.evaluation.metrics._scores import Scorecard, make_card
from biorepro.evaluation.metrics._tally import Tally
from biorepro.evaluation.trials._outcome import SYNTHETIC


@dataclass(frozen=True)
class Subgroup:
    """The samples with one level of a column. A positive class is set against all others."""

    column: str
    level: str
    card: Scorecard
    against_controls: bool = False  # the level has cases only, so all controls join them


def score_subgroups(study: Study, dataset: Dataset, row: Row) -> list[Subgroup]:
    """Score a row's predictions within each level of each subgroup column."""
    real = row.predictions.row != SYNTHETIC  # a synthetic row has no level
    tally = Tally.of(row.predictions, row.units, row.design).select(real)
    truth, found = tally.scored.truth, []
    for column, values in dataset.subgroups.items():
        levels = np.array(values)[tally.scored.row]
        for level in sorted(set(levels.tolist()) - {""}):
            members = levels == level
            controls = _controls(study, row, truth, np.unique(truth[members]))
            card = _score(study, row, tally.select(members | controls))
            found.append(Subgroup(column, level, card, bool(controls.any())))
    return found


def score_left_out(study: Study, dataset: Dataset, row: Row) -> list[Subgroup]:
    """Score each batch by the model that was fitted without it."""
    found = []
    for column, scored in row.outcome.left_out.items():
        tally = Tally.of(scored, row.units, Design("test", 1, 1))
        levels = np.array(dataset.batches[column])[scored.row]
        for level in sorted(set(levels.tolist())):
            found.append(Subgroup(column, level, _score(study, row, tally.select(levels == level))))
    return found


def _controls(study: Study, row: Row, truth: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Mark the controls that a level with the classes `present` must borrow."""
    if row.positive is not None:
        controls = truth != row.positive
    elif study.normal in row.classes:
        controls = truth == row.classes.index(study.normal)
    else:
        controls = (truth != present[0]) & (len(present) == 1)
    has_its_own = np.isin(truth[controls], present).any()
    return np.zeros_like(controls) if has_its_own else controls


def _score(study: Study, row: Row, tally: Tally) -> Scorecard:
    tally = tally.by_patient() or tally
    classes, positive = row.classes, row.positive
    if positive is not None and len(classes) > 2:
        tally = tally.against_rest(positive)
        classes, positive = [f"not {classes[positive]}", classes[positive]], 1
    card = make_card(tally, classes, positive, prevalence=study.prevalence)
    if np.count_nonzero(tally.class_weights) == 1:
        del card.estimates[BALANCED]  # it would be that class's recall under another name
    return card
