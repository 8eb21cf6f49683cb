"""Who the samples are: the keys, and the one line of reasoning, that tables and folders share."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from biorepro._errors import InputError, Question, suggest
from biorepro.data._dataset import UNLABELED, Dataset, Note
from biorepro.data._hints import ASKED, Hints
from biorepro.data._labels import level_key
from biorepro.data._source import Source
from biorepro.data.evidence import _clues as clues
from biorepro.data.evidence._batches import find_batches, is_named_batch, is_safe_to_remove
from biorepro.data.evidence._classes import find_positive
from biorepro.data.evidence._clues import Clue
from biorepro.data.evidence._facts import MANY, Fact, number_texts
from biorepro.data.evidence._giveaways import ask_about_controls
from biorepro.data.evidence._identifiers import is_identifier
from biorepro.data.evidence._likeness import Likeness
from biorepro.data.evidence._patients import explain, find_patients


def key(text: str, default: object = None) -> Any:
    """Declare an optional key of the study file, with its comment there."""
    return field(default=default, metadata={"help": text})


@dataclass(frozen=True, kw_only=True)
class Findings:
    """The patients and batches of some samples."""

    patients: list[str]  # "" where a sample has none but itself
    sentence: str
    clues: list[Clue]  # all that was followed
    stated: Clue | None  # the one that a study file can hold in their place
    batches: list[str]
    questions: list[Question]

    @property
    def groups(self) -> list[str]:
        """A name for each sample's patient, even if that is unknown."""
        return [patient or f"(unknown {i})" for i, patient in enumerate(self.patients)]

    @property
    def units(self) -> np.ndarray:
        """A number for each sample's patient."""
        return number_texts(self.groups, self.groups)


@dataclass(kw_only=True)
class CohortSource(Source):
    """The keys that say which samples belong together. What they leave open, the values decide."""

    order_tells: ClassVar[bool] = True  # whether neighbouring samples that are alike are repeats

    group: str | None = key("The patient column: a patient stays in one fold.")
    patient_pattern: str | None = key("A regular expression for the patient within a name.")
    independent: bool = key("Every sample is another patient, whatever the evidence.", False)
    batch: list[str] = field(
        default_factory=list,
        metadata={"help": "Site or batch columns: scored within, and never features."},
    )
    drop: dict[str, str] = field(
        default_factory=dict, metadata={"help": "Columns to leave out, and why."}
    )
    keep: list[str] = field(
        default_factory=list,
        metadata={"help": "Columns, or classes, to use even if they look unsafe."},
    )
    compare: list[str] = field(
        default_factory=list,
        metadata={"help": "Columns with an existing test's score, to be compared with."},
    )
    subgroup: list[str] = field(
        default_factory=list,
        metadata={"help": "Columns within whose levels the result is scored too."},
    )

    def _told(self, hints: Hints) -> Self:
        """Add what the user says of patients and columns."""
        says_who = hints.group is not None or hints.patient_pattern or hints.independent
        return replace(
            self,
            group=hints.group if says_who else self.group,
            patient_pattern=hints.patient_pattern if says_who else self.patient_pattern,
            independent=hints.independent,
            batch=list(dict.fromkeys([*self.batch, *hints.batch])),
            drop=self.drop | dict.fromkeys(hints.drop, ASKED),
            keep=list(dict.fromkeys([*self.keep, *hints.keep])),
            compare=list(dict.fromkeys([*self.compare, *hints.compare])),
            subgroup=list(dict.fromkeys([*self.subgroup, *hints.subgroup])),
        )

    def _weigh(
        self,
        facts: Mapping[str, Fact],
        X: np.ndarray,
        y: np.ndarray,
        *,
        columns: Sequence[str] = (),
        features: Collection[str] = (),
        given: Sequence[Fact] = (),
        measured: Sequence[Fact] = (),
    ) -> Findings:
        """Find the patients, and then the batches.

        Parameters
        ----------
        facts : dict
            All that is known of the samples, but for their labels and their test set.
        X, columns
            The values by which samples are alike, and their names if they are facts too.
        features : collection of str
            The facts that will be features, unless they turn out to be batches.
        given, measured : list of Fact
            What is known to name patients, and batches, besides the columns that the keys name.
        """
        clues.check_pattern(self.patient_pattern)
        if self.independent and (self.group or self.patient_pattern):
            raise InputError("`independent` contradicts `group` and `patient_pattern`. Give one.")
        settled = {*self.batch, *self.keep}
        free = [fact for name, fact in facts.items() if name not in settled]
        may_be_batches = [f for f in free if f.name not in self.drop and f.name != self.group]
        named = list(filter(is_named_batch, may_be_batches))
        known = [*measured, *(facts[name] for name in self.batch)]
        known += [fact for fact in named if is_safe_to_remove(fact, y)]
        likeness = Likeness(X, y, columns, [fact.codes for fact in known if fact.is_coarse])

        found = self._find_patients(facts, free, likeness, given, known)
        used = [clue.fact for clue in found.clues if not clue.pattern and not clue.parent]
        others = [fact for fact in may_be_batches if fact not in named and fact not in used]
        shown = find_batches(others, features, likeness, found.units)
        # With a value for most patients, a "Lab ID" is one more name for them.
        most = max(len(set(found.groups)) / 2, MANY)
        named = [fact for fact in named if fact not in used and fact.n_levels <= most]
        return replace(
            found,
            batches=[*self.batch, *(fact.name for fact in named), *shown],
            questions=[*found.questions, *filter(None, shown.values())],
        )

    def _find_patients(
        self,
        facts: Mapping[str, Fact],
        free: list[Fact],
        likeness: Likeness,
        given: Sequence[Fact],
        batches: list[Fact],
    ) -> Findings:
        n = len(likeness.y)
        taken, questions, names = list[Clue](), list[Question](), [""] * n
        stated = self._stated_clue(facts)
        if stated:
            taken = [stated]
        elif not self.independent and self.group is None:
            codes = {fact.name: fact.codes for fact in batches}
            search = find_patients(
                free, likeness, given=given, batches=codes, order_tells=self.order_tells
            )
            taken, questions, stated = search.taken, search.questions, search.stated
            if taken:
                names = [f"patient {unit + 1:0{len(str(n))}}" for unit in search.units]
        if stated and stated.fact:
            names = clues.patients_in(stated.fact.texts, stated.pattern)

        if taken:
            n_patients = len(set(names) - {""}) + names.count("")
            sentence = explain([stated] if stated else taken, likeness, n_patients)
        elif self.independent or self.group is not None:
            sentence = "Every sample counts as another patient, as you said."
        else:
            sentence = "No column, name or order of the samples shows a patient twice."
        return Findings(
            patients=names,
            sentence=sentence,
            clues=taken,
            stated=stated,
            batches=[],
            questions=questions,
        )

    def _stated_clue(self, facts: Mapping[str, Fact]) -> Clue | None:
        """Give the reading that `group` and `patient_pattern` state, if they state one."""
        pattern = self.patient_pattern
        if not pattern:
            return clues.whole(facts[self.group]) if self.group else None
        texts = [fact for fact in facts.values() if fact.is_text or is_identifier(fact)]
        if self.group:
            texts = [facts[self.group]]

        def suitability(fact: Fact) -> tuple[bool, bool, int]:
            n_matches = sum(bool(clues.patient_in(text, pattern)) for text in fact.levels)
            return n_matches > 0, fact.origin == "file", n_matches

        best = max(texts, key=suitability, default=None)
        if best is None or not suitability(best)[0]:
            example = f', such as "{best.levels[0]}"' if best and best.levels else ""
            raise InputError(f"patient_pattern {pattern} matches no sample's name{example}.")
        return clues.part(best, pattern)

    def _complete(self, dataset: Dataset, facts: Mapping[str, Fact], found: Findings) -> Dataset:
        """Add who the samples are."""
        batches = {
            name: [text or "(unknown)" for text in facts[name].texts] for name in found.batches
        }
        return replace(
            dataset,
            groups=found.groups if found.clues else None,
            independent=self.independent,
            grouping=found.sentence,
            batches=batches | dataset.batches,
            subgroups={name: facts[name].texts for name in self.subgroup},
            compare={name: _scores(facts[name]) for name in self.compare},
            questions=found.questions + dataset.questions,
        )

    def _without_controls(self, dataset: Dataset) -> Dataset:
        """Ask about a class that may be no patients, and leave it out till then."""
        doubts = ask_about_controls(dataset.X, dataset.y, dataset.classes, self.keep)
        answers = set(map(level_key, self.keep))
        confirmed = [
            Note("flagged", f'class "{name}"', "you said that it is a class to predict")
            for name in dataset.classes
            if level_key(name) in answers
        ]
        dataset = replace(dataset, notes=dataset.notes + confirmed)
        if not doubts:
            return dataset
        reason = "it may be quality-control samples"
        notes = [Note("dropped", f'class "{c}"', reason, dataset.class_counts[c]) for c in doubts]
        kept = [i for i, name in enumerate(dataset.classes) if name not in doubts]
        dataset = select(dataset, np.isin(dataset.y, [*kept, UNLABELED]))
        return replace(
            dataset,
            y=np.where(dataset.y == UNLABELED, UNLABELED, np.searchsorted(kept, dataset.y)),
            classes=[dataset.classes[i] for i in kept],
            notes=dataset.notes + notes,
            questions=[*doubts.values(), *dataset.questions],
        )


def select(dataset: Dataset, is_kept: np.ndarray) -> Dataset:
    """Keep some of a data set's samples."""
    if is_kept.all():
        return dataset

    def pick(values: list[Any]) -> list[Any]:
        return [values[i] for i in np.flatnonzero(is_kept)]

    return replace(
        dataset,
        X=dataset.X[is_kept],
        y=dataset.y[is_kept],
        names=pick(dataset.names),
        groups=dataset.groups and pick(dataset.groups),
        test=dataset.test and pick(dataset.test),
        batches={name: pick(values) for name, values in dataset.batches.items()},
        subgroups={name: pick(values) for name, values in dataset.subgroups.items()},
        compare={name: pick(values) for name, values in dataset.compare.items()},
        quality={name: pick(values) for name, values in dataset.quality.items()},
    )


def mark_test(fact: Fact, value: str, where: str) -> list[bool]:
    """Mark the samples that have some value in a column."""
    test = [level_key(text) == level_key(value) for text in fact.texts]
    where = f'{where}, column "{fact.name}"'
    if not any(test):
        raise InputError(f'{where} never holds "{value}". {suggest(value, fact.levels)}')
    if all(test):
        raise InputError(f'{where} always holds "{value}", which leaves nothing to train on.')
    return test


def _scores(fact: Fact) -> list[float | None]:
    """Read an existing test's results: numbers, or plainly positive and negative."""
    if fact.values is not None:
        return [None if np.isnan(value) else value for value in fact.values.tolist()]
    positive = find_positive(fact.levels)[0] if fact.n_levels == 2 else None
    if positive is None:
        raise InputError(
            f'Column "{fact.name}" cannot be compared with: it must hold numbers, or be positive '
            "or negative. Correct its cells, or name those that mean a gap with --missing."
        )
    return [float(text == positive) if text else None for text in fact.texts]
