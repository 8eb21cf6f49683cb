"""What `evaluate` hands to the last stage: the file .runs/NAME.json."""

import json
from dataclasses import asdict, dataclass, field
from typing import Self

from biorepro._files import write_whole
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.tracking._records import Delivery


@dataclass(frozen=True, kw_only=True)
class Summary:
    """How one study came out."""

    inputs: str  # a hash of the data, settings and code that it came from
    error: str = ""  # what stopped the whole study
    failures: dict[str, str] = field(default_factory=dict)  # what stopped single settings
    simulated: bool = False
    delivery: Delivery | None = None

    def write(self, workspace: Workspace, study: str) -> None:
        """Save it for the pipeline in use."""
        write_whole(workspace.runs(study), json.dumps(asdict(self)))

    @classmethod
    def read(cls, workspace: Workspace, study: str) -> Self | None:
        """Give a study's summary, unless it has none that this version wrote."""
        try:
            values = json.loads(workspace.runs(study).read_bytes())
            delivery = values["delivery"] and Delivery.from_json(values["delivery"])
            return cls(**values | {"delivery": delivery})
        except FileNotFoundError, ValueError, KeyError, TypeError:
            return None
