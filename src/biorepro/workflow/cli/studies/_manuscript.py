"""`biorepro manuscript`: a study's results as a Word file."""

from pathlib import Path

from biorepro._errors import InputError
from biorepro._files import shown
from biorepro.report import write_manuscript
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.config._compose import require_option


def manuscript(name: str, out: Path) -> None:
    """Write the manuscript of a study, or of a folder from `analyse`, `validate` or `run`."""
    if out.suffix.lower() != ".docx":
        raise InputError("The manuscript is a Word file. End --out in .docx.")
    folder = Path(name)
    if not (folder / "results.csv").exists():
        workspace = Workspace.find()
        require_option(workspace, "study", name)
        folder = workspace.report(name)
    write_manuscript(folder, out)
    print(f"Wrote {shown(out)}")
