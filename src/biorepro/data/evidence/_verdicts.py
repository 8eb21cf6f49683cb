"""How much evidence a clue needs before its sets count as patients."""

from enum import IntEnum

import numpy as np

from biorepro.data.evidence._clues import MAX_REPLICATES, Clue
from biorepro.data.evidence._facts import MANY, SMALL_SET
from biorepro.data.evidence._likeness import Fit, Likeness, chance_spread

# Replicates that differ as much as patients do have a likeness of about 0.45. Less will do where
# a mistake costs little, as with a name. More is needed where it could be a trend or a subtype.
FAINT, CLEAR, STRONG, STRIKING = 0.1, 0.2, 0.3, 0.4
PROOF, FIRM_PROOF = 4, 5  # in standard errors: some hundred clues are tried on each data set
PURE, MIXED = 0.9, 0.2  # purity: above the one, a set has one class; below the other, it has any
UNLIKELY, RARE = 1e-2, 1e-4  # chances that sets are as pure as they are
EDGE_NOISE = 2.5  # standard errors


class Verdict(IntEnum):
    """What a clue's sets are. Of two clues, the one with the higher verdict is followed."""

    NONE = 0
    DOUBT = 1
    PATIENTS = 2


def judge(clue: Clue, fit: Fit, likeness: Likeness, *, is_first: bool) -> Verdict:
    """Say whether the sets of a clue are patients. After the first, they join earlier ones."""
    if fit.n_repeating < (MANY if clue.is_ordered else 1):
        return Verdict.NONE
    if _shows_in_classes(clue, fit):
        return Verdict.PATIENTS
    if not is_first:
        verdict = _judge_wider(clue, fit)
    elif fit.purity < PURE:
        verdict = _judge_mixed(clue, fit)
    elif fit.is_coarse or _is_like_subtypes(clue, fit):
        verdict = _judge_large(clue, fit)
    else:
        verdict = _judge_small(clue, fit)
    if verdict == Verdict.NONE or _is_explained_away(clue, fit, likeness):
        return Verdict.NONE
    return verdict


def is_mere_measurement(clue: Clue, likeness: Likeness) -> bool:
    """Screen out a column of decimals whose repeats are by chance, as rounding makes them.

    Only likeness can speak for such a column, and `judge` never takes less than `FAINT`.
    """
    if not clue.fact or not clue.fact.has_decimals or not clue.is_bare_number:
        return False
    return likeness.rules_out(clue.keys_off_floor, FAINT, without=clue.column)


def _shows_in_classes(clue: Clue, fit: Fit) -> bool:
    """Tell whether the classes alone show sets: each of one class, or each a matched pair."""
    fact = clue.fact if clue.can_be_stated and not clue.pattern else None
    if not fact or fact.origin != "column" or fit.is_coarse or fit.n_repeating < MANY:
        return False
    if fact.holds_words or fact.has_decimals or clue.says_batch:
        return False
    return fit.is_matched or (fit.purity >= PURE and fit.chance_of_purity < RARE)


def _is_like_subtypes(clue: Clue, fit: Fit) -> bool:
    """Tell whether a column's sets may be kinds of a disease, whose samples are a little alike."""
    if not clue.fact or clue.fact.origin != "column":
        return False
    return fit.is_lopsided or (clue.fact.holds_words and not clue.by_order and not fit.is_fine)


def _judge_small(clue: Clue, fit: Fit) -> Verdict:
    """Judge many small sets of one class each, which is how patients mostly look."""
    if not clue.is_ordered:
        is_alike = fit.beats(CLEAR if clue.parent else FAINT, PROOF)
    elif clue.fact and clue.pattern is None and (clue.by_order or fit.is_even):
        is_alike = fit.beats(FAINT, PROOF, ordered=True)  # no measurement repeats so regularly
    elif fit.chance_of_purity < UNLIKELY:
        is_alike = fit.beats(CLEAR, PROOF - 1, ordered=True)
    else:
        is_alike = fit.beats(STRONG, FIRM_PROOF if clue.is_bare_number else PROOF, ordered=True)
    if not is_alike:
        return Verdict.NONE
    return Verdict.DOUBT if clue.says_batch and not fit.is_fine else Verdict.PATIENTS


def _judge_large(clue: Clue, fit: Fit) -> Verdict:
    """Judge a few large sets of one class each: patients, subtypes of a disease, or batches."""
    if fit.n_sets >= MANY and not clue.says_batch:
        if clue.fact and clue.fact.origin != "column" and fit.beats(FAINT, FIRM_PROOF):
            return Verdict.PATIENTS  # such as a folder of each patient's cells
        if fit.size <= MAX_REPLICATES and fit.beats(STRONG, PROOF, ordered=clue.is_ordered):
            return Verdict.PATIENTS
    return _doubt_if_striking(clue, fit)


def _doubt_if_striking(clue: Clue, fit: Fit) -> Verdict:
    is_alike = clue.can_be_stated and not clue.is_ordered and fit.beats(STRIKING, FIRM_PROOF)
    return Verdict.DOUBT if is_alike else Verdict.NONE


def _judge_mixed(clue: Clue, fit: Fit) -> Verdict:
    """Judge sets that mix classes: a patient's visits, or else the samples of one plate."""
    needed = STRONG if clue.is_ordered else CLEAR
    if clue.says_batch or not fit.beats(needed, FIRM_PROOF, ordered=clue.is_ordered):
        return Verdict.NONE
    if fit.is_coarse:
        may_leak = fit.n_sets >= MANY and fit.purity > MIXED
        return _doubt_if_striking(clue, fit) if may_leak else Verdict.NONE
    if fit.purity > MIXED or fit.size <= SMALL_SET:
        return Verdict.PATIENTS
    return Verdict.DOUBT if clue.fact else Verdict.NONE


def _judge_wider(clue: Clue, fit: Fit) -> Verdict:
    """Judge sets of what already count as patients. Those may be only one patient's samples."""
    if clue.says_batch or fit.purity < PURE:
        return Verdict.NONE
    if fit.is_coarse:
        return _doubt_if_striking(clue, fit)
    is_alike = fit.beats(STRONG if clue.is_ordered else CLEAR, PROOF - 1, ordered=clue.is_ordered)
    return Verdict.PATIENTS if is_alike else Verdict.NONE


def _is_explained_away(clue: Clue, fit: Fit, likeness: Likeness) -> bool:
    """Tell whether the likeness goes on beyond the edges of the sets."""
    if clue.parent:  # a key that is alike across classes is a plate, and not merely used twice
        return likeness.fit(clue.parent.keys, clue.keys).beats(FAINT, PROOF - 1)
    if not clue.by_order:
        return False
    across = likeness.along()[np.diff(clue.keys) != 0]
    noise = chance_spread(likeness.rows) / np.sqrt(len(across))
    return bool(across.mean() >= np.clip(EDGE_NOISE * noise, fit.likeness / 4, fit.likeness / 2))
