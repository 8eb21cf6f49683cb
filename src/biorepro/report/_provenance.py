"""What a report says of how its results came about."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """All that a reader needs to repeat a study, and what went wrong in it."""

    versions: dict[str, str]
    data_hash: str
    code_hash: str
    seed: int
    reading: str = ""  # how the raw files became features, for the methods paragraph
    failures: dict[str, str] = field(default_factory=dict)  # setting name -> error
    outlines: str | None = None  # a relative link to the sheet of cell outlines
