"""Find the sites, plates and runs that samples came from."""

from collections.abc import Collection, Sequence

import numpy as np

from biorepro._errors import Question
from biorepro.data.evidence._facts import MANY, Fact, cross, option
from biorepro.data.evidence._giveaways import LINKED, measure_telling
from biorepro.data.evidence._headers import is_batch_name, may_be_anatomy
from biorepro.data.evidence._identifiers import is_identifier
from biorepro.data.evidence._likeness import Likeness
from biorepro.data.evidence._verdicts import PROOF, PURE

# Likeness within a level. Sex or age shifts a few features, and a batch shifts most of them.
SHIFTED, BROADLY_SHIFTED = 0.1, 0.25
FOLLOWS_CLASS = 0.7  # a balanced accuracy
MIN_COLUMNS = 5  # in fewer, a broad shift cannot be told from a narrow one


def is_named_batch(fact: Fact) -> bool:
    """Tell whether a header plainly names a batch, and the cells could be one."""
    return _is_proposed(fact) and not (may_be_anatomy(fact.name) and fact.holds_words)


def is_safe_to_remove(fact: Fact, y: np.ndarray) -> bool:
    """Tell whether a named batch cannot be the patients, whose effect must stay in sight."""
    n_mixing = len(np.unique(cross(fact.codes, y))) - fact.n_levels
    return fact.n_levels < MANY or (fact.is_coarse and 2 * n_mixing > fact.n_levels)


def _is_proposed(fact: Fact) -> bool:
    repeats = 1 < fact.n_levels <= max(len(fact.codes) / 2, MANY - 1)
    return repeats and not fact.has_decimals and is_batch_name(fact.name)


def find_batches(
    facts: Sequence[Fact], features: Collection[str], likeness: Likeness, units: np.ndarray
) -> dict[str, Question | None]:
    """Find the batches that the values show. Each comes with its question, if it is in doubt.

    A feature is taken for a batch only on strong evidence, or with a question.
    """
    found: dict[str, Question | None] = {}
    y = likeness.y
    few_levels = [fact for fact in facts if 1 < fact.n_levels**2 <= units.max() + 1]
    codes = [fact for fact in few_levels if not fact.is_text and not is_identifier(fact)]
    # Batches are numbered from 0 or 1. Many such columns are the table's measurements.
    measurements = codes if len(codes) > MANY else [f for f in codes if f.numbers[0] not in (0, 1)]
    few_levels = [fact for fact in few_levels if fact not in measurements]
    for fact in facts:
        is_proposed = _is_proposed(fact)
        if not is_proposed and fact not in few_levels:
            continue
        # A class's own mean is taken out, so a batch must show within the classes.
        fit = likeness.fit(cross(fact.codes, y), units, fact.name)
        telling = measure_telling(fact.codes, y, units)
        if is_proposed:  # a "Site" may be Oslo or the colon
            if fit.z >= PROOF:
                found[fact.name] = None
            elif telling.z >= LINKED:
                found[fact.name] = _ask(fact, "follows the class")
        elif likeness.rows.shape[1] >= MIN_COLUMNS and fit.beats(SHIFTED, PROOF):
            is_code = (fact.is_text and not fact.holds_words) or is_identifier(fact)
            follows_class = telling.score >= FOLLOWS_CLASS and telling.z >= LINKED
            if is_code and fact.n_levels > 2 and fit.likeness >= BROADLY_SHIFTED:
                if likeness.fit(fact.codes, units).purity < PURE:
                    found[fact.name] = None
            elif follows_class and fact.name in features:
                found[fact.name] = _ask(fact, "follows the class, and shifts most features")
    return found


def _ask(fact: Fact, finding: str) -> Question:
    return Question(
        f'"{fact.name}" {finding}. Is it a site or a batch, or a fact about the patient?',
        [
            f"{option('batch', fact.name)}  if it says where, when or how samples were measured",
            f"{option('keep', fact.name)}  if it is about the patient, and was known before",
            f"{option('drop', fact.name)}  if it was known only with or after the diagnosis",
        ],
        f'"{fact.name}" is taken for a batch.',
    )
