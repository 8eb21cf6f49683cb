"""What a report says of how its results came about."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol


class Picture(Protocol):
    """A sample's image, with the outlines that were measured drawn on it."""

    @property
    def jpeg(self) -> bytes:
        """The image's file."""

    @property
    def poor(self) -> bool:
        """Whether the outlines are doubtful."""


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """All that a reader needs to repeat a study, and what went wrong in it."""

    versions: dict[str, str]
    data_hash: str
    code_hash: str
    seed: int
    failures: dict[str, str] = field(default_factory=dict)  # setting name -> error
    formula: str = ""  # of the panel that was fitted on all samples
    model: str = ""  # the hash of the model that was saved, or that was validated
    developed: dict[str, float] = field(default_factory=dict)  # a validated model's earlier scores
    answers: list[str] = field(default_factory=list)  # the user's options, as "--drop ward"
    bundled: bool = False  # the data is a demo's or a paper's, and not the user's own
    indexed: bool = False  # the report's folder lies beside the pages of `write_index`
    pictures: Callable[[list[str]], Mapping[str, Picture]] | None = None  # of the named samples
