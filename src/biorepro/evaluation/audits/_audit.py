"""The result of one check."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Audit:
    """One check, with its evidence. A flagged one names its columns or samples, and what to do."""

    check: str
    flagged: bool
    text: str
    advice: str = ""  # the end of `text` that says what to do

    @classmethod
    def flag(cls, check: str, finding: str, advice: str) -> Audit:
        """Give a check that failed."""
        return cls(check, True, f"{finding} {advice}", advice)
