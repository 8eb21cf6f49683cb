"""Decide which samples are one patient: weigh each clue against the values, and ask in doubt."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from biorepro._errors import Question
from biorepro.data._dataset import UNLABELED
from biorepro.data.evidence import _clues as clues
from biorepro.data.evidence._clues import Clue
from biorepro.data.evidence._facts import GAP, MANY, SMALL_SET, Fact, join, option
from biorepro.data.evidence._headers import is_patient_name
from biorepro.data.evidence._identifiers import holds_dates, is_identifier, names_patients
from biorepro.data.evidence._likeness import Fit, Likeness, chance_spread
from biorepro.data.evidence._verdicts import (
    CLEAR,
    FIRM_PROOF,
    PROOF,
    PURE,
    STRIKING,
    STRONG,
    Verdict,
    is_mere_measurement,
    judge,
)

HINT = 1.5  # standard errors, from which a key may be shared between patients of two classes
CLOSE_CALLS = 0.02  # the share of doubtful cuts from which runs of similar rows are a guess
MAX_NAMES = 4  # columns that are cut into parts
BY_CHANCE = 0.25  # of the likeness within a number's stretches: less between them is a coincidence
_INDEPENDENT = "--independent  if every sample is another patient"


@dataclass
class Patients:
    """The search for patients, and what it has found so far."""

    likeness: Likeness
    units: np.ndarray  # the patient of each sample, from 0 up
    taken: list[Clue] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)

    @property
    def count(self) -> int:
        """The number of patients."""
        return int(self.units.max()) + 1

    @property
    def stated(self) -> Clue | None:
        """The clue that gives all that was found, if one does and a study file can say it."""
        alone = np.arange(len(self.units))
        found = (c for c in self.taken if join(alone, c.keys).max() == self.units.max())
        return next((clue for clue in found if clue.can_be_stated), None)

    def fit(self, clue: Clue) -> Fit:
        """Measure what a clue adds to the patients found so far."""
        keys, units = clue.keys, self.units
        if clue.is_bare_number:
            keys = clue.keys_off_floor
            if self.likeness.has_copies:  # they share every number
                units = join(units, self.likeness.copies)
        return self.likeness.fit(keys, units, clue.column)

    def agrees_with(self, clue: Clue) -> bool:
        """Tell whether a clue nests with the patients so far, or crosses only a few of them."""
        n_joined = join(self.units, clue.keys).max() + 1
        n_own = join(np.arange(len(self.units)), clue.keys).max() + 1
        return bool(2 * n_joined > min(self.count, n_own))

    def narrow(self, clue: Clue) -> Clue:
        """Keep only a number's stretches of rows, if it comes again in rows that are not alike."""
        if not clue.fact or not clue.is_bare_number or clue.parent:
            return clue
        stretches, name = clues.stretches(clue.fact), clue.fact.name
        within = self.likeness.fit(stretches.keys, without=name)
        between = self.likeness.fit(clue.keys, stretches.keys, name)
        is_unalike = between.likeness < BY_CHANCE * within.likeness
        is_chance = between.n_repeating >= SMALL_SET and is_unalike
        return stretches if is_chance and within.beats(STRONG, FIRM_PROOF) else clue

    def take(self, clue: Clue) -> None:
        """Join the patients that a clue links."""
        units = join(self.units, clue.keys)
        if units.max() < self.units.max():
            self.units = units
            self.taken.append(clue)

    def settle_conflict(self, clue: Clue) -> None:
        """Ask which of two readings holds. Till then take both if that leaves enough patients."""
        first = self.taken[-1]
        readings = [first, clue]
        if join(self.units, clue.keys).max() + 1 >= MANY:
            self.take(clue)
        elif self.likeness.fit(clue.keys).likeness > self.likeness.fit(first.keys).likeness:
            self.units, self.taken = np.arange(len(self.units)), []
            self.take(clue)
        evidence = (
            f"Samples that {first.sharing} look like one patient, but so do those that "
            f"{clue.sharing}, and the two cross. Which is the patient?"
        )
        answers = [answer for reading in readings for answer in _answers(reading)]
        self.ask(evidence, answers)

    def ask(self, evidence: str, answers: list[str]) -> None:
        """Note a question, to which the patients as they now stand are the cautious answer."""
        sharing = " or ".join(clue.sharing for clue in self.taken)
        assumed = f"Samples that {sharing} count as one patient."
        self.questions.append(Question(evidence, [*answers, _INDEPENDENT], assumed))


def find_patients(
    facts: Sequence[Fact],
    likeness: Likeness,
    *,
    given: Sequence[Fact],
    batches: Mapping[str, np.ndarray],
    order_tells: bool,
) -> Patients:
    """Take what plainly names patients, then what the values bear out, then what is customary.

    Parameters
    ----------
    facts : list of Fact
        All that may tell patients apart.
    given : list of Fact
        What is known to name patients, such as a level of folders.
    batches : dict
        The codes of each known batch. A batch is no patient, but may number its patients anew.
    order_tells : bool
        Whether the order of the samples may show replicates by itself.
    """
    patients = Patients(likeness, np.arange(len(likeness.y)))
    plain = [*given, *(fact for fact in facts if names_patients(fact))]
    for clue in map(clues.whole, plain):
        if patients.agrees_with(clue):
            patients.take(clue)
        else:
            patients.settle_conflict(clue)
    is_named = bool(patients.taken)

    proposed = [clue for clue in _propose(facts) if not is_mere_measurement(clue, likeness)]
    proposed += [clue for fact in (plain if is_named else facts) for clue in clues.runs(fact)]
    if order_tells and not is_named:
        proposed += clues.blocks(likeness.y)
    fits = {clue: patients.fit(clue) for clue in _distinct(proposed, batches.values())}
    if not is_named:
        strata = {"their class": likeness.y} | {f'"{name}"': b for name, b in batches.items()}
        anew = _distinct(_numbered_anew(fits, strata), [clue.keys for clue in fits])
        fits |= {clue: patients.fit(clue) for clue in anew}
    _follow_evidence(patients, fits)

    if not is_named:
        for clue in _customary(facts, likeness):
            if patients.agrees_with(clue):
                patients.take(clue)
    if order_tells and not patients.taken:
        _follow_neighbours(patients)

    unnamed = [clue for clue in patients.taken if clue.by_order]
    columns = [fact for fact in plain if fact.origin == "column"]
    if columns and unnamed and not patients.questions:
        evidence = (
            f'"{columns[0].name}" names different patients, yet samples that '
            f"{unnamed[0].sharing} are very alike. Are they repeats?"
        )
        patients.ask(evidence, _answers(unnamed[0]))
    return patients


def explain(taken: Sequence[Clue], likeness: Likeness, n_patients: int) -> str:
    """Say in a sentence who counts as one patient, and why."""
    subject = "Samples that " + ", or that ".join(clue.sharing for clue in taken)
    first = taken[0]
    fit = likeness.fit(first.keys, without=first.column)
    if fit.is_matched:
        return f"{subject} are of different classes, so they stay together ({n_patients:,} sets)."
    if fit.beats(CLEAR, PROOF):
        subject += " are far more alike than other samples of their class, so they"
    return f"{subject} count as one patient ({n_patients:,} patients)."


def name_new_patients(
    names: Sequence[str], facts: Sequence[Fact], known: Fact | None, pattern: str | None
) -> list[str]:
    """Give new samples' patients: as the study found its own, or else from a plain column."""
    fact = known or next((fact for fact in facts if is_patient_name(fact.name)), None)
    if fact is None:
        return clues.patients_in(names, pattern) if pattern else list(names)
    patients = clues.patients_in(fact.texts, pattern if known else None)
    return [patient or name for patient, name in zip(patients, names, strict=True)]


def _names(facts: Iterable[Fact]) -> list[Fact]:
    """Pick the facts that are most like names of samples."""
    found = [
        fact
        for fact in facts
        if fact.n_levels >= max(SMALL_SET, len(fact.codes) / clues.MAX_REPLICATES)
        and (fact.is_text or is_identifier(fact) or _is_whole_and_distinct(fact))
        and not holds_dates(fact)
    ]
    return sorted(found, key=lambda fact: (not fact.is_text, -fact.n_levels))[:MAX_NAMES]


def _is_whole_and_distinct(fact: Fact) -> bool:
    return fact.n_levels == len(fact.codes) and not fact.has_decimals


def _propose(facts: Sequence[Fact]) -> list[Clue]:
    """List the clues that columns and names give. Of two equal ones, the first will be quoted."""
    named = [fact for fact in facts if fact.is_text or is_identifier(fact)]
    named.sort(key=is_identifier, reverse=True)
    numbers = sorted((f for f in facts if f not in named), key=lambda fact: fact.has_decimals)
    parts = [clue for fact in _names(facts) for clue in clues.parts(fact)]
    return [*map(clues.whole, named), *parts, *map(clues.whole, numbers)]


def _distinct(proposed: Iterable[Clue], known: Iterable[np.ndarray]) -> Iterator[Clue]:
    """Skip each clue that makes the same sets as an earlier one, or as some known keys."""

    def signature(keys: np.ndarray) -> bytes:
        _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
        return np.where(keys == GAP, np.arange(len(keys)), firsts[inverse]).tobytes()

    seen = set(map(signature, known))
    for clue in proposed:
        if (found := signature(clue.keys)) not in seen:
            seen.add(found)
            yield clue


def _numbered_anew(fits: Mapping[Clue, Fit], strata: Mapping[str, np.ndarray]) -> Iterator[Clue]:
    """Propose that a numbering starts again in each class, or in each batch."""
    for clue, fit in fits.items():
        if not clue.fact or clue.by_order or fit.z < HINT:
            continue
        counts_from_one = np.isin(clue.fact.numbers, range(clue.fact.n_levels + 1)).all()
        if counts_from_one or not clue.is_bare_number:
            yield from (clue.within(codes, name) for name, codes in strata.items())


def _follow_evidence(patients: Patients, fits: dict[Clue, Fit]) -> None:
    """Take the best clue, and go on for as long as another shows that more belongs together."""
    while True:
        verdicts = {
            clue: judge(clue, fit, patients.likeness, is_first=not patients.taken)
            for clue, fit in fits.items()
        }
        live = [clue for clue in fits if verdicts[clue] != Verdict.NONE]
        if not live:
            return
        # A part of a column must add to what the whole column shows.
        wholes = [clue.fact for clue in live if clue.can_be_stated and not clue.pattern]
        ready = [clue for clue in live if not (clue.pattern and clue.fact in wholes)]
        best = max(ready, key=lambda clue: (verdicts[clue], clue.favour * fits[clue].z))
        if patients.agrees_with(best):
            patients.take(patients.narrow(best))
            if verdicts[best] == Verdict.DOUBT:
                evidence = (
                    f"Samples that {best.sharing} are very alike, in {fits[best].n_sets} sets of "
                    f"about {fits[best].size:.0f}. Is each set a patient, or a batch?"
                )
                patients.ask(evidence, _answers(best))
        elif fits[best].purity >= PURE and best.fact:
            patients.settle_conflict(best)
            return
        hopeful = [clue for clue, fit in fits.items() if clue in live or fit.z >= PROOF]
        fits = {clue: patients.fit(clue) for clue in hopeful if clue is not best}


def _customary(facts: Sequence[Fact], likeness: Likeness) -> Iterator[Clue]:
    """Give what mostly means one patient, and costs little if it does not.

    That is a small subfolder, an identifier that repeats, and a name such as "S07_2".
    """
    n_classes = len(set(likeness.y) - {UNLABELED})
    for fact in facts:
        if fact.origin == "folder" or (fact.origin == "column" and is_identifier(fact)):
            clue = clues.whole(fact)
            fit = likeness.fit(clue.keys)
            if fact.origin == "folder":
                is_plausible = not fit.is_coarse
            else:
                is_plausible = fit.purity >= PURE and fit.is_fine
            if is_plausible and fit.n_sets > n_classes:
                yield clue
    for fact in _names(facts):
        if not fact.is_text:
            continue
        n_sets = {}
        for pattern, is_spelled_out in clues.USUAL_NAMES.items():
            clue = clues.part(fact, pattern)
            fit = likeness.fit(clue.keys, fact.codes + 1)
            # A few stems are classes, sites or years.
            fewest = 1 if is_spelled_out else max(MANY, 2 * n_classes)
            is_plausible = fit.n_sets > n_classes and fit.size <= clues.MAX_REPLICATES
            if is_plausible and fit.n_repeating >= fewest:
                n_sets[clue] = fit.n_sets
        if n_sets:  # the reading that joins most: "Pat07_rep1" must not leave "Ctrl07_rep1" out
            yield min(n_sets, key=n_sets.__getitem__)


def _follow_neighbours(patients: Patients) -> None:
    """Look for replicates of uneven number, which lie next to each other and have no name."""
    likeness = patients.likeness
    y, reach = likeness.y, clues.MAX_REPLICATES // 2
    same_class = np.diff(y) == 0
    if len(y) < 2 * reach or likeness.is_sorted or not same_class.any():
        return
    near, far = likeness.along(), likeness.along(reach)
    spread = chance_spread(likeness.rows)
    needed = max(STRIKING, FIRM_PROOF * spread / np.sqrt(same_class.sum()), 2 * far.mean())
    if near[same_class].mean() < needed:
        return
    cut = np.quantile(near, 0.75) / 2  # half way between strangers and typical replicates
    keys = np.cumsum(np.append(False, ~same_class | (near < cut)))
    clue = Clue(keys, "lie in one run of similar rows", by_order=True)
    patients.take(clue)
    is_close_call = same_class & (np.abs(near - cut) < spread / 2)
    if is_close_call.mean() > CLOSE_CALLS:
        evidence = (
            "Neighbouring rows are far more alike than other rows of their class, as repeats of "
            "one patient are, but nothing shows where one patient ends and the next begins."
        )
        patients.ask(evidence, _answers(clue))


def _answers(clue: Clue) -> list[str]:
    if not clue.fact or not clue.can_be_stated:
        return ["--group COLUMN  once you have added a column that names the patients"]
    meaning = f"if samples that {clue.sharing} are one patient"
    group = option("group", clue.fact.name)
    if clue.pattern:
        return [f"{group} {option('patient-pattern', clue.pattern)}  {meaning}"]
    return [f"{group}  {meaning}", f"{option('batch', clue.fact.name)}  if they are one batch"]
