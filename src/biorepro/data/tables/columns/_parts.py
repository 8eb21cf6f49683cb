"""The part that each column of a table plays, as far as the study file leaves it open."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from biorepro._errors import InputError, Question
from biorepro.data._dataset import UNLABELED
from biorepro.data.evidence import _giveaways as giveaways
from biorepro.data.evidence import _roles as roles
from biorepro.data.evidence._clues import runs
from biorepro.data.evidence._cohort import Findings
from biorepro.data.evidence._facts import GAP, MANY, Fact
from biorepro.data.evidence._identifiers import counts_up, names_patients
from biorepro.data.tables.columns._columns import Columns
from biorepro.data.tables.columns._screen import as_fact, screen, thin

IN_DOUBT = "it may give the label away"
_ONE_ROW_IN = 3  # a patient column that is blank less often than this merely has gaps


@dataclass
class Sorting:
    """A table's columns, while they are being sorted into features and the rest.

    A column is judged on the study's own table. Patients are sought in its test table too.
    """

    tables: Sequence[Columns]  # the study's, and the test table if there is one
    y: np.ndarray  # of the study's table
    nominal: Collection[str]
    own: dict[str, Fact] = field(init=False)  # the columns that get a closer look
    facts: dict[str, Fact] = field(init=False)  # the same, through all tables
    reasons: dict[str, str] = field(default_factory=dict)  # why a column is no feature
    questions: list[Question] = field(default_factory=list)

    def look_at(self, named: Collection[str]) -> None:
        """Pick the columns to judge: those that are named, and those that look unusual."""
        columns = self.tables[0]
        picked = {*screen(columns, self.y), *named, *self.nominal}
        self.own = {name: as_fact(name, [columns]) for name in columns.names if name in picked}
        self.facts = self.own
        if len(self.tables) > 1:
            self.facts = {name: as_fact(name, self.tables) for name in self.own}

    def is_category(self, name: str) -> bool:
        """Tell whether a column holds levels."""
        if name in self.nominal:
            return True
        fact = self.own.get(name)
        if fact is None or not fact.is_text:
            return False
        return roles.holds_categories(fact, self.tables[0][name].values)

    def drop_unsafe(self, spared: Collection[str | None]) -> None:
        """Leave out what is plainly no measurement."""
        columns = self.tables[0]
        for name, n_levels in zip(columns.names, columns.n_levels.tolist(), strict=True):
            if name in spared or name in self.reasons:
                continue
            if name in self.own and (reason := self._why_no_feature(self.own[name])):
                self.reasons[name] = reason
            elif n_levels <= 1:
                self.reasons[name] = roles.CONSTANT if n_levels else roles.EMPTY

    def _why_no_feature(self, fact: Fact) -> str | None:
        columns, is_category = self.tables[0], self.is_category(fact.name)
        is_first = columns.grid.position(fact.name) == 0
        if fact.name == "column 1" and columns.grid.has_header and columns[fact.name].is_whole:
            return roles.IDENTIFIER if fact.n_levels else roles.EMPTY  # as R and pandas write it
        reason = roles.why_no_feature(
            fact, self.y, is_category=is_category, n_columns=len(columns), is_first=is_first
        )
        if not reason and columns[fact.name].is_tick:
            is_ticked = ~np.isin(fact.texts, ["no", ""])
            if is_ticked.sum() >= MANY:
                reason = roles.why_filled_by_class(is_ticked, self.y, len(columns))
        if not reason and is_category and fact.name not in self.nominal:
            reason = roles.why_too_varied(fact)
        return reason

    def values(self, names: Sequence[str]) -> tuple[np.ndarray, list[str]]:
        """Give, through all tables, the numbers among some columns, and the names of those."""
        columns = self.tables[0]
        numeric = set(np.array(columns.names, dtype=object)[columns.is_numeric])
        chosen = thin([n for n in names if n in numeric and all(n in t.grid for t in self.tables)])
        X = np.vstack([t.matrix([t.grid.find(name) for name in chosen]) for t in self.tables])
        return np.where(np.isinf(X), np.nan, X), chosen

    def check_patient_columns(self) -> None:
        """Refuse a patient column that is written on each patient's first row only."""
        grid, y = self.tables[0].grid, self.y
        for fact in filter(names_patients, self.own.values()):
            blank = np.flatnonzero(fact.codes == GAP)
            never_repeats = fact.n_levels == len(y) - len(blank)
            is_often_blank = len(blank) >= len(y) / _ONE_ROW_IN
            if not (never_repeats and is_often_blank and blank[0] > 0):
                continue
            if ((y[blank] == y[blank - 1]) | (y[blank] == UNLABELED)).all():
                raise InputError(
                    f'{grid.where}, column "{fact.name}": {len(blank)} cells are blank (the first '
                    f"in {grid.place(blank[0])}), and may stand for the patient above.\n"
                    "Write each row's patient, so that none is in both training and test data."
                )

    def names_patients_only(self, fact: Fact, found: Findings) -> bool:
        """Tell a patient's number from a measurement that is the same in all of their rows."""
        if not fact.has_decimals or names_patients(fact):
            return True
        numbers = [other for other in self.facts.values() if other.has_decimals]
        return sum(_has_one_value_each(other, found.units) for other in numbers) == 1

    def drop_patient_numbers(self, found: Findings, spared: Collection[str]) -> None:
        """Leave out the columns that showed the patients, and others that count them."""
        units = found.units
        for clue in found.clues:
            if clue.fact and self.names_patients_only(clue.fact, found):
                self.reasons.setdefault(clue.fact.name, "it shows which rows are one patient")
        firsts = np.unique(units, return_index=True)[1]
        if len(firsts) < len(units):
            for name, fact in self.facts.items():
                if fact.values is None or fact.has_decimals or not _has_one_value_each(fact, units):
                    continue
                numbers = fact.values[firsts]
                if counts_up(numbers[~np.isnan(numbers)], len(self.tables[0])):
                    self.reasons.setdefault(name, "it counts the patients")
        self.reasons = {name: why for name, why in self.reasons.items() if name not in spared}

    def drop_visit_counters(self, units: np.ndarray, spared: Collection[str]) -> None:
        """Leave out the columns that number each patient's rows."""
        for name, fact in self.facts.items():
            if name in spared:
                continue
            for clue in runs(fact):
                if np.array_equal(np.diff(clue.keys) != 0, np.diff(units) != 0):
                    self.reasons.setdefault(name, "it numbers each patient's visits")

    def ask_about_giveaways(
        self, features: Sequence[str], keep: Collection[str], units: np.ndarray, classes: list[str]
    ) -> None:
        """Ask about the features that nearly give the label away, and leave them out till then."""
        facts = [self.own[name] for name in features if name in self.own and name not in keep]
        facts = [fact for fact in facts if not fact.is_text or self.is_category(fact.name)]
        categories = giveaways.find_categories(facts, len(features), self.nominal)
        asked = giveaways.ask_about_columns(categories, self.y, units[: len(self.y)], classes)
        asked |= giveaways.ask_about_serials(facts, self.y)
        self.questions += asked.values()
        doubted = [name for names in asked for name in names]
        if len(doubted) < len(features):
            self.reasons |= dict.fromkeys(doubted, IN_DOUBT)
        else:  # nothing else is left to learn from
            self.questions = [Question(q.evidence, q.answers, "Kept.") for q in self.questions]

    def choose_id(self) -> str | None:
        """Pick the identifier that tells most samples apart, and text before a counter."""
        found = [
            self.own[name]
            for name, why in self.reasons.items()
            if why in (roles.IDENTIFIER, roles.COUNTER) and name in self.own
        ]
        found = [fact for fact in found if 2 * fact.n_levels > len(self.y)]
        best = max(found, key=lambda fact: (fact.n_levels, fact.is_text), default=None)
        return best.name if best else None


def _has_one_value_each(fact: Fact, units: np.ndarray) -> bool:
    firsts = np.unique(units, return_index=True)[1]
    return bool((fact.codes == fact.codes[firsts][units]).all())
