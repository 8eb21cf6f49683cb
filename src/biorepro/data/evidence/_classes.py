"""Tell from the names of the classes, where they make it plain, which is the disease."""

import re
from collections.abc import Sequence

from biorepro.data._labels import fold, words

_FILLER = re.compile(r"\b(?:\d+|group|class|tissue|sample|subject|individual|event|status)s?\b")
_HEALTHY = re.compile(
    r"(?:.* )?(?:healthy|normale?|controls?|donors?|volunteers?)|healthy .*|ctrl?|hc|he|cn|none"
    r"|well|alive|living|surviv(?:ed|ors?|al)|sains?|temoins?|gesund|kontrolle|sanos?"
)
_BENIGN = re.compile(r"benign.*|bn")
_DISEASE = re.compile(
    r"cancer(?:ous)?|malignan(?:t|cy)|tumou?r|carcinoma|cases?|diseased?|patients?|sick|ill"
    r"|affected|infected|abnormal|dead|died|death|deceased"
)
# Either a good outcome or its lack may be what a study sets out to find.
_GOOD_OUTCOME = re.compile(r"respon|remi|recover|cure|heal|improv|success|viable|stable|fertile")
_NEGATION = re.compile(r"(?:without|non|not|no|sans|keine?) ?(.+)|(.+?) ?(?:free|absent|neg\w*)")
_AFFIRMATION = re.compile(r"^with | ?(?:present|pos|positive)$")
_CONVENTIONS = (  # each the negative names, and the positive ones
    ({"0", "-1", "no", "n", "false", "non", "nein"}, {"1", "+1", "yes", "y", "true", "oui", "ja"}),
    ({"-", "neg", "negative", "absent", "n"}, {"+", "pos", "positive", "present", "p"}),
    ({"b"}, {"m"}),  # benign and malignant
)


def find_positive(classes: Sequence[str]) -> tuple[str | None, str]:
    """Name the class that a test should find, and say if by its "name" or by "convention".

    >>> find_positive(["ckd", "notckd"]), find_positive(["0", "1"]), find_positive(["AML", "ALL"])
    (('ckd', 'name'), ('1', 'convention'), (None, 'name'))
    """
    if positive := _conventional(classes):
        return positive, "convention"
    normal = find_normal(classes)
    others = [name for name in classes if name != normal]
    if len(others) > 1:
        others = [name for name in others if not _is_harmless(name)]
    if len(others) > 1:
        others = [name for name in others if _DISEASE.fullmatch(_plain(name))]
    return (others[0] if len(others) == 1 and len(classes) > 1 else None), "name"


def find_normal(classes: Sequence[str]) -> str | None:
    """Name the class without the disease, if exactly one name plainly means that.

    >>> find_normal(["Gram-negative sepsis", "Healthy"]), find_normal(["colon", "rectum"])
    ('Healthy', None)
    """
    if positive := _conventional(classes):
        return next(name for name in classes if name != positive)
    healthy = [name for name in classes if _is_healthy(name)]
    negating = [name for name in classes if _negates_disease(name, classes)]
    benign = [name for name in classes if _BENIGN.fullmatch(_plain(name))]
    found = healthy or negating or benign
    return found[0] if len(found) == 1 else None


def _conventional(classes: Sequence[str]) -> str | None:
    if len(classes) != 2:
        return None
    for negatives, positives in _CONVENTIONS:
        for negative, positive in (classes, classes[::-1]):
            if fold(negative) in negatives and fold(positive) in positives:
                return positive
    return None


def _plain(name: str) -> str:
    """Reduce a name to the words that bear its meaning: "HER2- (group 1)" is "her negative"."""
    signed = re.sub(r"\+(?:ve)?(?!\w)", " positive", re.sub(r"[-−](?:ve)?(?![\w ])", " neg", name))
    return " ".join(_FILLER.sub("", words(signed)).split())


def _negated(name: str) -> str:
    """Give what a name denies, or ""."""
    found = _NEGATION.fullmatch(_plain(name))
    return (found[1] or found[2]) if found else ""


def _is_healthy(name: str) -> bool:
    is_denied = bool(_HEALTHY.fullmatch(_negated(name)))
    return bool(_HEALTHY.fullmatch(_plain(name))) and not is_denied


def _is_harmless(name: str) -> bool:
    return _is_healthy(name) or bool(_BENIGN.fullmatch(_plain(name)))


def _negates_disease(name: str, classes: Sequence[str]) -> bool:
    plain, denied = _plain(name), _negated(name)
    if plain in ("no", "neg", "negative", "absent"):
        return True
    if _DISEASE.fullmatch(denied or plain.removeprefix("un")):
        return bool(denied) or plain.startswith("un")
    if not denied or _is_harmless(denied) or _GOOD_OUTCOME.search(denied):
        return False
    # "Non-small-cell carcinoma" is a disease itself, unless another class is what it denies.
    others = {fold(_AFFIRMATION.sub("", _plain(other))) for other in classes if other != name}
    return fold(denied) in others or plain.startswith(("no ", "without "))
