"""What a report says of how its results came about."""

from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """All that a reader needs to repeat a study, and what went wrong in it."""

    versions: dict[str, str]
    data_hash: str
    code_hash: str
    seed: int
    reading: dict[str, Any] = field(default_factory=dict)  # the study's `data` block
    failures: dict[str, str] = field(default_factory=dict)  # setting name -> error
    outlines: str | None = None  # a relative link to the sheet of cell outlines

    @property
    def reading_options(self) -> dict[str, Any]:
        """The options that were given to the reader. An absolute path keeps only its last part."""

        def portable(value: Any) -> Any:
            if isinstance(value, list):
                return [portable(item) for item in value]
            path = PureWindowsPath(str(value))  # which knows both kinds of slash
            return path.name if path.root else value

        return {
            key: portable(value)
            for key, value in self.reading.items()
            if not key.startswith("_") and value not in (None, "", [], {})
        }
