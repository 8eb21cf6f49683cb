"""What a user can say of their data: options of `add` and `analyse`, and keywords in Python."""

from dataclasses import dataclass, field
from typing import Any

ASKED = "you asked for that"  # the reason that a study file gives for a column under --drop


def single(metavar: str, text: str) -> Any:
    """Declare an option that takes one value."""
    return field(default=None, metadata={"metavar": metavar, "help": text})


def repeatable(metavar: str, text: str) -> Any:
    """Declare an option that may be given several times."""
    return field(default_factory=list, metadata={"metavar": metavar, "help": text})


@dataclass(frozen=True, kw_only=True)
class Hints:
    """How to read a user's data, where the data does not show it."""

    label: str | None = single("COL", "the column that holds the class")
    label_pattern: str | None = single("REGEX", "the class within a name such as PD07")
    class_names: dict[str, str] = field(
        default_factory=dict,
        metadata={"metavar": "OLD=NEW", "help": "rename or merge classes", "flag": "class"},
    )
    exclude: list[str] = repeatable("CLASS", "a class to leave out")
    group: str | None = single("COL", "the column that names the patient")
    patient_pattern: str | None = single("REGEX", "the patient within a name such as PD07_b")
    independent: bool = field(
        default=False, metadata={"help": "every sample is another patient, whatever the evidence"}
    )
    batch: list[str] = repeatable("COL", "a site or batch column, which is never a feature")
    drop: list[str] = repeatable("COL", "a column to leave out")
    keep: list[str] = repeatable("COL", "a column to use even if it looks unsafe")
    only: list[str] = repeatable("COL", "use just these columns as features")
    nominal: list[str] = repeatable("COL", "a column of numbers that are codes, not amounts")
    missing: list[str] = repeatable("[COL=]TEXT", "a gap code, for one column or for all features")
    decimal: str | None = single("MARK", "a point or comma, if the file leaves it in doubt")
    sheet: str | None = single("S", "a workbook's worksheet, or the file of a sample sheet")
    long: str | None = single("NAME=VALUE", "a long table's columns of analytes and values, or no")
    test: str | None = single("T", "a fixed test set: COL=VALUE, or a second file or folder")
    compare: list[str] = repeatable("COL", "an existing test's score, to be compared with")
    subgroup: list[str] = repeatable("COL", "also score within each of this column's levels")
