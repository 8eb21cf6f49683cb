"""The result of one check."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Audit:
    """One check, with its evidence. A flagged one names its columns or samples, and what to do."""

    check: str
    flagged: bool
    text: str
