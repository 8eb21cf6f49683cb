"""What a reader finds in a spectrum's file, whatever its format."""

from dataclasses import dataclass, field

from biorepro.features.spectra._align import Spectrum


class UnreadableError(Exception):
    """Says, as a clause such as "it is empty", why a file gives no spectrum."""


@dataclass(frozen=True)
class Recording:
    """The scans in a file, and what it says of their acquisition."""

    scans: list[Spectrum]
    remarks: list[str] = field(default_factory=list)  # clauses on what had to be reinterpreted
    about: dict[str, str] = field(default_factory=dict)  # "run date", "instrument", "polarity"
