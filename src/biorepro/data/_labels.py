"""Turn what people type into classes, and tell a column's purpose from its name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from biorepro._errors import InputError, some, suggest
from biorepro.data._dataset import UNLABELED, Note

# "None" is absent on purpose: it is a class, or a level such as "no treatment".
GAPS = frozenset({"", "?", "na", "n/a", "n.a.", "n.a", "#n/a", "<na>", "nan", "null", "."})
DASHES = frozenset({"-", "--", "---", "–", "—", "/"})  # gaps, except as a level beside "+"


def fold(text: str) -> str:
    """Reduce a text to what is left when case and spacing do not count.

    >>> fold(" Stage  II") == fold("stageii")
    True
    """
    return "".join(unicodedata.normalize("NFKC", text).casefold().split()).replace("\u200b", "")


def level_key(text: str) -> str:
    """Give equal keys to the spellings of one class, level or identifier.

    >>> level_key("1.0"), level_key("1,00"), level_key("Benign. ")
    ('1', '1', 'benign')
    """
    return re.sub(r"^(-?\d+)(?:\.0+|,00?)$|(?<=[^\W\d])\.$", r"\1", fold(text))


def unify(texts: Sequence[str], gaps: Collection[str] = GAPS) -> list[str]:
    """Replace each text with its commonest spelling, and each gap with "".

    >>> unify(["P1", "p1 ", "P1", "NA", "2.0"])
    ['P1', 'P1', 'P1', '', '2']
    """
    counts = Counter(texts)
    spellings = dict.fromkeys(gaps, "")
    unified = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        key = level_key(text)
        tidy = key if key.lstrip("-").isdigit() else " ".join(text.split())
        unified[text] = spellings.setdefault(key, unicodedata.normalize("NFC", tidy))
    return [unified[text] for text in texts]


def sort_levels(levels: Iterable[str]) -> list[str]:
    """Sort without regard to case, and whole numbers by value.

    >>> sort_levels(["b", "10", "A", "2"])
    ['2', '10', 'A', 'b']
    """
    return sorted(sorted(levels), key=lambda t: re.sub(r"\d+", lambda m: m[0].zfill(20), fold(t)))


class Labels(NamedTuple):
    """The classes of the rows that are not excluded."""

    kept: np.ndarray  # indices into the raw labels
    y: np.ndarray  # for each kept row, an index into `classes`, or UNLABELED
    classes: list[str]
    notes: list[Note]


def encode_labels(
    raw: Sequence[str],
    *,
    exclude: Collection[str] = (),
    class_names: Mapping[str, str] | None = None,
) -> Labels:
    """Number the classes. A blank label, or one such as "NA" or "?", marks an unlabeled row.

    So does a dash, unless it is one of two classes, stands beside "+", or is given a name.
    `exclude` takes a class by its name in the data or by its new name in `class_names`.
    Classes that are given one new name are merged.

    >>> labels = encode_labels(["b", "A", "a ", "", "QC"], exclude=["qc"])
    >>> labels.kept.tolist(), labels.y.tolist(), labels.classes
    ([0, 1, 2, 3], [1, 0, 0, -1], ['A', 'b'])
    """
    renames = {level_key(str(old)): str(new) for old, new in (class_names or {}).items()}
    labels = unify(raw)
    others = set(labels) - DASHES - {""}
    if len(others) > 1 and not any(set(label) <= set("+/-±") for label in others):
        gaps = DASHES - renames.keys() - set(exclude)
        dashes = {label for label in set(labels) if level_key(label) in gaps}
        labels = ["" if label in dashes else label for label in labels]
    found = sort_levels(set(labels) - {""})
    _check_known(map(str, class_names or {}), found, "rename")
    names = {old: renames.get(level_key(old), old) for old in found}
    _check_known(map(str, exclude), [*found, *names.values()], "exclude")

    notes = []
    counts, pairs = Counter(labels), Counter(zip(labels, raw, strict=True))
    unwanted = {level_key(str(name)) for name in exclude}
    for old in found:
        if unwanted & {level_key(old), level_key(names[old])}:
            notes.append(
                Note("dropped", f'class "{names.pop(old)}"', "it is excluded", counts[old])
            )
    for (label, text), n in sorted(pairs.items()):
        if text.strip() != label and (label in names or not label):
            reading = f'it is class "{label}"' if label else "it means that there is no label"
            notes.append(Note("reinterpreted", f'label "{text}"', reading, n))

    classes = sort_levels(dict.fromkeys(names.values()))
    numbers = {name: i for i, name in enumerate(classes)}
    codes = {old: numbers[new] for old, new in names.items()} | {"": UNLABELED}
    kept = [i for i, label in enumerate(labels) if label in codes]
    y = [codes[labels[i]] for i in kept]
    return Labels(np.array(kept, dtype=np.intp), np.array(y, dtype=np.intp), classes, notes)


def _check_known(names: Iterable[str], known: list[str], verb: str) -> None:
    keys = set(map(level_key, known))
    if unknown := [name for name in names if level_key(name) not in keys]:
        listed = some(f'"{name}"' for name in unknown)
        raise InputError(f"There is no class {listed} to {verb}. {suggest(unknown[0], known)}")


def words(name: str) -> str:
    """Split a header into plain lower-case words.

    >>> words("PatientID"), words("N° d'échantillon"), words("subject_#")
    ('patient id', 'n d echantillon', 'subject no')
    """
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.replace("#", " no ")))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain)
    return " ".join(re.findall(r"[^\W\d_]+|\d+", spaced.lower()))


def _naming(things: str, also: str) -> re.Pattern[str]:
    """Match a thing alone ("patient") or numbered ("patient no", "ID patient"), or `also`."""
    tag = f"(?:{_ID}|no|nr|n|num|number|numero|nummer|code|codigo|name|key|index|ref|initials)"
    owner = "(?:(?:study|unique|anon|anonymous|anonymized|original|hospital|clinical) ?)?"
    return re.compile(
        f"{owner}(?:{things})(?: ?s)?(?: ?{owner}{tag})*(?: \\d)?"
        f"|{tag} ?(?:(?:de|du|del|d) )?(?:{things})"
        f"|(?:.* )?(?:{things}) (?:\\w+ )?{_ID}(?: .*)?|{also}"
    )


_ID = "(?:u?u?id|identifier|identifiant|identification|barcode)"
_PATIENT = _naming(
    "patient(?:e|en|in)?|pa[cz]iente|subject|subj|sujet|sujeto|participant|person|individual|donor"
    "|proband|volunteer|animal|mouse|rat|case|dossier",
    f"(?:pt|pat|sub|study|hospital|record|nhs|chart) ?(?:{_ID}|no|nr|num|number|code)"
    "|u?subjid|pid|mrn|nhc|ipp|eid|seqn|medical record(?: no| number)?"
    "|(?:first |last |full |sur|nach|vor)name|nom(?: prenom)?|prenom|cognome|apellidos?",
)
_BATCH = _naming(
    "site|cent(?:er|re|ro)|zentrum|cohorte?|batch|plate|hospital|clinic|institution|institute|lab"
    "|hopital|ospedale|krankenhaus|klinik(?:um)?|clinique|standort|laboratoire"
    "|laboratory|scanner|instrument|operator|run|lot|study|dataset",
    "(?:.* )?(?:batch|cohort)(?: no| number| \\d)?"
    "|(?:sample|specimen|data) ?(?:origin|source|site)|origin"
    "|(?:collection|recruitment|recruiting|enroll?ment|trial|medical|treatment|assay|elisa|source)"
    " (?:site|cent(?:er|re)|hospital|plate|run)",
)
_IDENTIFIER = _naming(
    "sample|specimen|echantillon|muestra|probe|record|row|file|image|spectrum|scan|slide|tube"
    "|accession|biobank|aliquot|serial|obs|observation|entry",
    f"(?:.* )?{_ID}(?: (?:no|nr|num|number|code|\\d))?|id [a-z ]+"
    "|idx|index|no|nr|num|number|numero|s no?|sl no|sr no|code|name|rownames|unnamed \\d+"
    "|(?:run|injection) order|order|(?:.* )?(?:code|accession|serial) (?:no|number)",
)


def is_patient_name(name: str) -> bool:
    """Tell whether a header names the person behind a sample.

    >>> [is_patient_name(name) for name in ("SUBJECT_ID", "Patient no.", "Patient age")]
    [True, True, False]
    """
    return bool(_PATIENT.fullmatch(words(name))) and not re.search(
        "cohort|batch|site", name.lower()
    )


def is_batch_name(name: str) -> bool:
    """Tell whether a header names a site, cohort or batch.

    >>> is_batch_name("sample_origin"), is_batch_name("patient_cohort"), is_batch_name("Tumor site")
    (True, True, False)
    """
    return bool(_BATCH.fullmatch(words(name)))


def is_identifier_name(name: str) -> bool:
    """Tell whether a header names an identifier, of a sample or of a patient.

    >>> is_identifier_name("SampleID"), is_identifier_name("Uric acid"), is_identifier_name("ID1")
    (True, False, False)
    """
    if re.fullmatch(r"NO|I[Dd]\d", name):  # nitric oxide, and the genes ID1 to ID4
        return False
    return is_patient_name(name) or bool(_IDENTIFIER.fullmatch(words(name)))
