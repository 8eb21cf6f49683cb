"""What a column's header proposes that it is."""

import re

from biorepro.data._labels import words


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
