"""Which items of the TRIPOD+AI checklist a manuscript covers, in our own words.

The numbers are those of Collins et al. (2024), BMJ 385:e078378.
"""

from biorepro.report.tables._table import Cell, Line, Table
from biorepro.report.text._overview import Overview

# Number, subject, and the section that covers it. Only the author can supply an item without one.
ITEMS = [
    ("1", "A title that names the population, the outcome and the kind of study", ""),
    ("2", "The abstract", ""),
    ("3a–c", "The clinical setting, the intended use and users, and known inequalities", ""),
    ("4", "The aims", ""),
    ("5a–b", "How, why and when the data was collected", ""),
    ("6a–c", "The centres, who was eligible, and any treatment", ""),
    ("7", "How the data was prepared and checked", "Data"),
    ("8a–c", "How the diagnosis was established, by whom, and whether blind", ""),
    ("9a–c", "Why these predictors were chosen, and how and by whom they were measured", ""),
    ("10", "Why the sample is of this size", ""),
    ("11", "How missing values were handled", "Missing values"),
    ("12a", "How the data was divided", "Validation"),
    ("12b–c", "The kind of model, how it was built, and its internal validation", "Models"),
    ("12d", "How differences between sites or batches were handled", "Validation"),
    ("12e", "The measures of performance", "Statistics"),
    ("12f", "Any updating of the model", "Models"),
    ("12g", "How the predictions that were scored came about", "Validation"),
    ("13", "How unequal classes were handled", "Models"),
    ("14", "What was done about fairness", ""),
    ("15", "What the model puts out, and its cut-off", "Models"),
    ("16", "How the data for evaluation differs from that for training", ""),
    ("17", "Ethical approval and consent", ""),
    ("18a–f", "Funding, conflicts, protocol, registration, and access to data and code", ""),
    ("19", "The involvement of patients and the public", ""),
    ("20a", "The flow of samples", "Samples"),
    ("20b", "The cohort's characteristics and gaps", "Samples"),
    ("20c", "A comparison of the cohort with the one that the model was trained on", ""),
    ("21", "The number of samples and cases in each analysis", "Samples"),
    ("22", "The full model, so that others can apply it (biorepro export writes it)", ""),
    ("23a", "Performance, with intervals", "Performance"),
    ("23b", "How performance varies between sites or batches", "Subgroups"),
    ("24", "The results of any updating", ""),
    ("25", "The interpretation, beside earlier studies", ""),
    ("26", "Limitations that the data shows; add those of the study's design", "Limitations"),
    ("27a–c", "Poor inputs and users' skill in practice, and the next steps", ""),
]
OF_BATCHES = ("12d", "23b")
OF_TRAINING = ("12b–c", "13")  # a validation describes no training
OF_VALIDATION = ("12f",)


def tripod_tables(view: Overview) -> tuple[Table, Table]:
    """Give the items that this study's manuscript covers, and those left to the author."""
    lacking: tuple[str, ...] = OF_TRAINING if view.validates else OF_VALIDATION
    if not view.evaluation.left_out:
        lacking += OF_BATCHES
    covered, left = [], []
    for number, subject, section in ITEMS:
        if section and number not in lacking:
            covered.append(Line(number, {"Subject": Cell(subject), "Section": Cell(section)}))
        else:
            left.append(Line(number, {"Subject": Cell(subject)}))
    return (
        Table("TRIPOD+AI items that this draft covers", "Item", covered),
        Table("TRIPOD+AI items that only the author can supply, where they apply", "Item", left),
    )
