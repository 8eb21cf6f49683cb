"""What all figures of a study share: their headings, file names and limits."""

from collections.abc import Iterator, Sized

from biorepro.evaluation import Estimate, Row
from biorepro.report.charts._charts import Heading
from biorepro.report.text._overview import Overview
from biorepro.report.text._wording import sentence_case

Drawn = Iterator[tuple[str, str]]  # pairs of a name and an SVG document

MAX_ROWS = 30
WITH_INTERVALS = "With 95% intervals."


def heading(view: Overview, title: str, *notes: str) -> Heading:
    """Head a figure of this study. Each note becomes a sentence."""
    subtitle = " ".join(f"{sentence_case(note).rstrip('.')}." for note in notes if note)
    return Heading(title, subtitle, view.study.simulated)


def showing(shown: Sized, every: Sized) -> str:
    """Give a note if a figure leaves something out."""
    return f"Showing {len(shown)} of {len(every)}" if len(shown) < len(every) else ""


def file_name(row: Row) -> str:
    """Name the file of a figure that shows one row."""
    return f"{row.setting.method} {row.setting.base or ''} {case_file(row)}"


def case_file(row: Row) -> str:
    """Name a row's task and protocol, for a file."""
    return f"{'' if row.task == 'overall' else row.task} {row.setting.protocol}"


def mark(estimate: Estimate) -> list[float]:
    """Give an estimate as a chart takes it."""
    return [estimate.value, estimate.low, estimate.high]
