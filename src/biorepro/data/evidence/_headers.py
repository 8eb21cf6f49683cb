"""What a header, or a folder's name, proposes. The values must still bear it out."""

import re

from biorepro.data._labels import words

_ID = "(?:u?u?id|identifi(?:er|ant|cation)|barcode)"
_TAG = f"(?:{_ID}|no|nr|n|num|number|numero|nummer|code|codigo|name|key|ref|initials)"


def _naming(things: str, also: str) -> re.Pattern[str]:
    """Match a thing alone ("patient") or numbered ("patient no", "ID patient"), or `also`."""
    return re.compile(
        f"(?:{things})s?(?: ?{_TAG})*|{_TAG} ?(?:(?:de|du|del|d) )?(?:{things})"
        f"|(?:.* )?(?:{things}) (?:\\w+ )?{_ID}(?: .*)?|{also}"
    )


_PATIENT = _naming(
    "patient(?:e|en|in)?|pa[cz]iente|pt|pat|subject|subj|sujet|sujeto|participant|person"
    "|individual|donor|proband|volunteer|animal|mouse|rat|case|dossier",
    f"(?:record|chart) ?{_TAG}|u?subjid|pid|eid|seqn|mrn|nhc|ipp|medical record(?: {_TAG})?",
)
_BATCH = _naming(
    "site|cent(?:er|re|ro)|zentrum|cohorte?|batch|plate|hospital|hopital|clinic|klinik(?:um)?"
    "|institution|institute|lab|laboratory|scanner|instrument|operator|run|lot|study|dataset",
    "(?:.* )?(?:batch|cohort)(?: no| number| \\d)?"
    "|(?:(?:sample|specimen|data) ?)?origin|(?:sample|specimen|data) ?(?:source|site)"
    "|(?:collection|recruit\\w+|enroll?ment|study|trial|clinical|medical|assay)"
    " (?:site|cent(?:er|re)|hospital|plate|run)",
)
_IDENTIFIER = _naming(
    "sample|specimen|record|row|file|image|spectrum|scan|slide|tube|accession|serial|obs",
    f"(?:.* )?{_ID}(?: {_TAG})?|id [a-z ]+|idx|index|no|nr|num|number|code|name|nom|rownames"
    "|unnamed \\d+|(?:run |injection )?order|(?:first |last |full |sur)name",
)


def is_patient_name(name: str) -> bool:
    """Tell whether a header names the person behind a sample.

    >>> [is_patient_name(name) for name in ("SUBJECT_ID", "Patient no.", "Patient age")]
    [True, True, False]
    """
    plain = words(name)
    return bool(_PATIENT.fullmatch(plain)) and not re.search("cohort|batch|site", plain)


def has_other_meanings(name: str) -> bool:
    """Tell whether a patient's header may as well name a kind of case, a disease or a test."""
    return words(name) in ("case", "donor", "pid", "rat", "pt", "pat", "ipp", "animal")


def is_batch_name(name: str) -> bool:
    """Tell whether a header names a site, cohort or batch.

    >>> is_batch_name("sample_origin"), is_batch_name("patient_cohort"), is_batch_name("Tumor site")
    (True, True, False)
    """
    return bool(_BATCH.fullmatch(words(name)))


def may_be_anatomy(name: str) -> bool:
    """Tell whether a batch's header may as well mean a place in the body."""
    return bool(re.fullmatch("(?:sample |specimen )?(?:site|origin|source)", words(name)))


def is_identifier_name(name: str) -> bool:
    """Tell whether a header names an identifier, of a sample or of a patient.

    >>> is_identifier_name("SampleID"), is_identifier_name("Uric acid"), is_identifier_name("ID1")
    (True, False, False)
    """
    if name == "NO" or name.endswith("(ID)"):  # nitric oxide, and "Iron deficiency (ID)"
        return is_patient_name(name)
    return is_patient_name(name) or bool(_IDENTIFIER.fullmatch(words(name)))


def is_numbering_name(name: str) -> bool:
    """Tell whether a header may name a serial number, as "Histology no" does."""
    return bool(re.fullmatch(f".+ {_TAG}|{_TAG} .+", words(name)))


def is_tagged(name: str) -> bool:
    """Tell whether a header says more than the thing itself: "Donor ID", and not "Donor"."""
    return " " in words(name) or bool(re.search(r"^id$|\w\wid$", words(name)))
