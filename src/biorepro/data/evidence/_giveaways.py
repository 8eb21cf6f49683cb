"""Ask about what would make a score too good, if only the user can know whether it should."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from biorepro._errors import Question, some
from biorepro.data._dataset import UNLABELED
from biorepro.data._labels import level_key, words
from biorepro.data.evidence._facts import GAP, MANY, Fact, option
from biorepro.data.evidence._identifiers import is_serial
from biorepro.data.evidence._likeness import most_varied
from biorepro.features._ranks import rank

NEARLY = 0.85  # the balanced accuracy at which a column nearly tells a class from the rest
SURELY = 0.93  # the same for grades, and for flags that overlap: those are mostly findings
LINKED = 3  # standard errors
SET_MARGIN = 0.03  # what a set of flags must add to its best member
MAX_CODES = 12  # numbers with more values than this are a measurement
MAX_STAGES = 6  # with 0 for none
FEW_ROWS = 5
NARROW = 300  # columns; among more, some count will be 9 or 99 by chance
GAP_CODES = (9, 77, 88, 99, 99.9, 777, 888, 999, 999.9, 7777, 8888, 9999, 99999, 999999)
NEGATIVE_CODES = (-1, -7, -8, -9, -77, -88, -99, -777, -888, -999, -9999)
SHORT_CODE, LONG_CODE = 9, 999  # the shorter a code is, the likelier it was measured
REPEATED = 3  # cells
CENTRAL = 0.2  # how far from the middle rank a pooled sample may lie
TIGHT = 0.5  # a pooled sample's spread, as a share of the tightest other class's
MAX_GAPS = 0.1  # of a column's cells, for its spread to be compared
_CONTROL_NAME = re.compile(r"\b(?:[a-z]?qcs?|quality controls?|pool(?:ed)?|blanks?)\b")


class Telling(NamedTuple):
    """How well a category tells the class that it tells best from the rest."""

    score: float = 0.5  # the balanced accuracy, with each patient left out of its own prediction
    z: float = 0.0
    label: int = 0

    @property
    def is_giveaway(self) -> bool:
        return self.score >= NEARLY and self.z >= LINKED


def measure_telling(codes: np.ndarray, y: np.ndarray, units: np.ndarray) -> Telling:
    """Predict each class from a category, of which a gap is a level. A patient counts once."""
    _, classes, levels = _once(np.column_stack([units, y, codes + 1]), y).T
    table = np.zeros((levels.max(initial=0) + 1, classes.max(initial=0) + 1))
    np.add.at(table, (levels, classes), 1)
    found = [Telling()]
    for label, inside in enumerate(table.T):
        outside = table.sum(axis=1) - inside
        n_in, n_out = inside.sum(), outside.sum()
        if min(n_in, n_out) >= FEW_ROWS:
            recall = inside[(inside - 1) / (n_in - 1) > outside / n_out].sum() / n_in
            specificity = outside[(outside - 1) / (n_out - 1) >= inside / n_in].sum() / n_out
            score, error = (recall + specificity) / 2, np.sqrt(1 / n_in + 1 / n_out) / 4
            found.append(Telling(score, (score - 0.5) / error, label))
    return max(found, key=lambda telling: (telling.is_giveaway, telling.score))


def _once(rows: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.unique(rows[y != UNLABELED], axis=0)


def find_categories(
    features: Sequence[Fact], n_features: int, nominal: Collection[str]
) -> list[Fact]:
    """Pick text, flags and codes. Where most features are grades, those are the measurements."""
    whole = [fact for fact in features if not fact.is_text and not fact.has_decimals]
    codes = [fact for fact in whole if fact.n_levels <= MAX_CODES and not fact.is_scale]
    grades = [fact for fact in codes if fact.n_levels > 2]
    if n_features > NARROW:
        codes = codes if len(codes) < MAX_CODES else []
    elif 2 * len(grades) > n_features:
        codes = [fact for fact in codes if fact not in grades]
    return [fact for fact in features if fact.is_text or fact.name in nominal or fact in codes]


def ask_about_columns(
    categories: Sequence[Fact], y: np.ndarray, units: np.ndarray, classes: Sequence[str]
) -> dict[tuple[str, ...], Question]:
    """Ask about each category, and each set of flags, that nearly tells a class."""
    alone = {(fact,): _tell_alone(fact, y, units) for fact in categories}
    questions = {}
    while alone:
        flags = [fact for (fact,) in alone if fact.n_levels == 2]
        found = alone | {s: _tell_together(s, y, units) for s in _sets_of(flags, y) if len(s) > 1}
        giveaways = [
            facts
            for facts, telling in found.items()
            if telling.is_giveaway
            and (telling.score >= SURELY or not _look_measured(facts) or _is_stage(facts, y, units))
        ]
        if not giveaways:
            break
        best = max(giveaways, key=lambda facts: found[facts].score - _handicap(facts))
        names = tuple(fact.name for fact in categories if fact in best)
        questions[names] = _ask_when(names, classes[found[best].label], found[best].score)
        alone = {facts: telling for facts, telling in alone.items() if facts[0] not in best}
    return questions


def _tell_alone(fact: Fact, y: np.ndarray, units: np.ndarray) -> Telling:
    """Judge a column by its filled cells. Text such as a stage may also tell by being filled."""
    is_filled = fact.codes != GAP
    by_gaps = measure_telling(is_filled.astype(int), y, units)
    if fact.is_text and by_gaps.is_giveaway:
        return by_gaps
    return measure_telling(fact.codes[is_filled], y[is_filled], units[is_filled])


def _look_measured(facts: Sequence[Fact]) -> bool:
    """Tell a graded score, or flags that overlap as symptoms do, from one category."""
    if len(facts) == 1:
        return not facts[0].is_text and facts[0].n_levels > 2
    return bool(np.sum([_is_set(flag) for flag in facts], axis=0).max() > 1)


def _is_stage(facts: Sequence[Fact], y: np.ndarray, units: np.ndarray) -> bool:
    """Tell whether a few grades tell a class just by being 0 or not, as a flag would."""
    fact = facts[0]
    if len(facts) > 1 or fact.n_levels > MAX_STAGES or fact.numbers[0] != 0:
        return False
    return measure_telling(np.minimum(fact.codes, 1), y, units).is_giveaway


def _handicap(facts: Sequence[Fact]) -> float:
    """Name one column before flags that exclude each other, and those before any other set."""
    if len(facts) == 1:
        return 0
    return 2 * SET_MARGIN if _look_measured(facts) else SET_MARGIN


def _is_set(flag: Fact) -> np.ndarray:
    """Mark the rows that have a flag's rarer value."""
    rarer = int(np.sum(flag.codes == 1) <= np.sum(flag.codes == 0))
    return flag.codes == rarer


def _sets_of(flags: Sequence[Fact], y: np.ndarray) -> list[tuple[Fact, ...]]:
    """Give the flags that exclude each other, as one category's do, and all that are linked."""
    links = {flag: measure_link(_is_set(flag), y) for flag in flags}
    family, covered = [], np.zeros(len(y), dtype=bool)
    for flag in sorted(flags, key=links.__getitem__, reverse=True):
        if not (covered & _is_set(flag)).any():
            family.append(flag)
            covered |= _is_set(flag)
    return [tuple(family), tuple(flag for flag in flags if links[flag] >= LINKED)]


def measure_link(values: np.ndarray, y: np.ndarray) -> float:
    """Give the strongest correlation of some values with a class, in standard errors."""
    known = (y != UNLABELED) & ~np.isnan(values)
    values, y = values[known].astype(float), y[known]
    if len(set(y)) < 2 or not np.ptp(values):
        return 0.0
    return max(abs(np.corrcoef(values, y == label)[0, 1]) for label in set(y)) * np.sqrt(len(y))


def _tell_together(flags: Sequence[Fact], y: np.ndarray, units: np.ndarray) -> Telling:
    """Predict the class by least squares on the flags, leaving out each patient in turn."""
    rows = _once(np.column_stack([units, y, np.ones_like(y), *map(_is_set, flags)]), y)
    if len(rows) < MANY:
        return Telling()
    units, y, X = rows[:, 0], rows[:, 1], rows[:, 2:]
    weights = len(y) / np.bincount(y)[y]
    targets = np.eye(y.max() + 1)[y]
    solver = np.linalg.solve((X.T * weights) @ X + np.eye(X.shape[1]), X.T * weights)
    leverage = np.sum(X * solver.T, axis=1, keepdims=True)
    left_out = (X @ (solver @ targets) - leverage * targets) / (1 - leverage)
    return measure_telling(left_out.argmax(axis=1), y, units)


def _ask_when(names: Sequence[str], label: str, score: float) -> Question:
    listed = ", ".join(f'"{name}"' for name in names)
    subject, it = (f"Column {listed} alone tells", "it was")
    if len(names) > 1:
        subject, it = (f"The {len(names)} flags {listed} together tell", "they were")
    return Question(
        f'{subject} "{label}" from the rest, with a balanced accuracy of {score:.0%}. '
        "Only what was known before the diagnosis may be a feature.",
        [
            f"{_each('drop', names)}  if {it} known only with or after the diagnosis",
            f"{_each('keep', names)}  if {it} known before",
        ],
        f"Left out: {listed}.",
    )


def ask_about_serials(features: Sequence[Fact], y: np.ndarray) -> dict[tuple[str, ...], Question]:
    """Ask about long numbers that look handed out in order, and that follow the class."""
    serials = list(filter(is_serial, features))
    if 2 * len(serials) > len(features):
        return {}
    return {
        (fact.name,): Question(
            f'Column "{fact.name}" looks like a serial number, and follows the class.',
            [
                f"{option('drop', fact.name)}  if it is an identifier",
                f"{option('keep', fact.name)}  if it is a measurement",
            ],
            f'Left out: "{fact.name}".',
        )
        for fact in serials
        if fact.values is not None and measure_link(fact.values, y) >= LINKED
    }


def _each(name: str, values: Sequence[str]) -> str:
    return " ".join(option(name, value) for value in values)


def find_gap_codes(X: np.ndarray) -> dict[int, list[float]]:
    """Find, by column, values such as 999 that lie apart from all others."""
    may_be_coded = np.isin(np.fmax.reduce(X), GAP_CODES) | np.isin(
        np.fmin.reduce(X), NEGATIVE_CODES
    )
    found = {}
    for j in np.flatnonzero(may_be_coded).tolist():
        values, counts = np.unique(X[~np.isnan(X[:, j]), j], return_counts=True)
        if codes := _codes_among(values, counts, is_narrow=X.shape[1] <= NARROW):
            found[j] = codes
    return found


def _codes_among(values: np.ndarray, counts: np.ndarray, *, is_narrow: bool) -> list[float]:
    others = values[~np.isin(values, GAP_CODES + NEGATIVE_CODES)]
    if len(others) < 2:
        return []
    low, high = others[[0, -1]]
    is_measurement, usual_count = len(others) >= MANY, np.median(counts)
    codes = []
    for value, count in zip(values.tolist(), counts, strict=True):
        is_far = not low - (high - low) <= value <= high + (high - low)
        is_repeated = count >= REPEATED * usual_count if is_measurement else count >= REPEATED
        if value > high and value >= LONG_CODE:  # a skewed marker may come close to it
            is_code = is_repeated or (is_far and is_narrow)
        elif value < 0 <= low and is_measurement:  # nothing else is negative
            is_code = count > 1 and is_narrow and (low > 0 or value < -1)
        else:
            is_code = is_far and count >= REPEATED and (is_narrow or abs(value) > SHORT_CODE)
        if is_code:
            codes.append(value)
    return codes


def ask_about_codes(codes: dict[str, list[float]]) -> list[Question]:
    """Ask, once for each code, whether it means a gap in the columns where it stands apart."""
    questions = []
    for code in sorted({code for found in codes.values() for code in found}):
        names = [name for name, found in codes.items() if code in found]
        listed = some(f'"{name}"' for name in names)
        gaps = _each("missing", [f"{name}={code:g}" for name in names])
        questions.append(
            Question(
                f"In {listed}, the value {code:g} lies far from all others, as a code would.",
                [f"{gaps}  if it means a gap", f"{_each('keep', names)}  if it was measured"],
                f"{code:g} is read as a gap there.",
            )
        )
    return questions


def ask_about_controls(
    X: np.ndarray, y: np.ndarray, classes: Sequence[str], keep: Collection[str]
) -> dict[str, Question]:
    """Ask about each class that looks like quality-control samples, if two others would remain."""
    if len(classes) < 3:
        return {}
    reasons = {name: "is named like" for name in classes if _CONTROL_NAME.search(words(name))}
    if (label := _find_pooled(X, y, len(classes))) is not None:
        reasons[classes[label]] = "varies far less than the others and lies between them, like"
    kept = set(map(level_key, keep))
    return {
        name: Question(
            f'Class "{name}" {reason} quality-control samples. Those are easy to tell from '
            "patients, and would raise the score.",
            [
                f"{option('exclude', name)}  if they are no patients",
                f"{option('keep', name)}  if it is a class to predict",
            ],
            f'Class "{name}" is left out.',
        )
        for name, reason in reasons.items()
        if level_key(name) not in kept and len(classes) - len(reasons) >= 2
    }


def _find_pooled(X: np.ndarray, y: np.ndarray, n_classes: int) -> int | None:
    """Find the class, if any, that is one pool of the others, measured again and again."""
    ranks = rank(X[:, most_varied(X)]) - 0.5
    ranks = ranks[:, np.isnan(ranks).mean(axis=0) < MAX_GAPS]
    ranks = np.nan_to_num(ranks / np.nanmax(ranks, axis=0), nan=0.5)
    labels = [label for label in range(n_classes) if np.sum(y == label) >= FEW_ROWS]
    if len(labels) < 3 or ranks.shape[1] < FEW_ROWS:
        return None
    spreads = sorted((np.median(ranks[y == label].std(axis=0)), label) for label in labels)
    (tightest, label), (next_tightest, _) = spreads[:2]
    is_central = np.median(np.abs(ranks[y == label].mean(axis=0) - 0.5)) < CENTRAL
    return label if tightest < TIGHT * next_tightest and is_central else None
