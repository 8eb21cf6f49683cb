"""A table whose cells are already in words."""

from dataclasses import dataclass
from typing import Self

from biorepro.evaluation import METRICS, Estimate
from biorepro.report.text._wording import sentence_case


@dataclass(frozen=True)
class Cell:
    """A value, and what goes with it in small type or in brackets."""

    value: str = ""
    aside: str = ""

    @classmethod
    def of(cls, metric: str, estimate: Estimate | None) -> Self:
        """Give a score with its interval, or nothing if it does not apply."""
        if estimate is None:
            return cls()
        return cls(METRICS[metric].format(estimate.value), METRICS[metric].interval(estimate))

    def __str__(self) -> str:
        return f"{self.value} ({self.aside})" if self.aside else self.value


def score_cells(estimates: dict[str, Estimate | None]) -> dict[str, Cell]:
    """Put each score under the name of its metric."""
    return {title(metric): Cell.of(metric, estimate) for metric, estimate in estimates.items()}


def title(metric: str) -> str:
    """Name a metric as a heading."""
    return sentence_case(METRICS[metric].title)


@dataclass(frozen=True)
class Line:
    """A row of a table: its name, and its cells by column."""

    name: str
    cells: dict[str, Cell]
    leading: bool = False


@dataclass(frozen=True)
class Table:
    """Named rows. Columns are in order of first appearance, and an empty one is left out."""

    caption: str
    corner: str  # the heading over the rows' names
    lines: list[Line]
    note: str = ""

    @property
    def columns(self) -> list[str]:
        """The headings of the columns that hold anything."""
        names = dict.fromkeys(name for line in self.lines for name in line.cells)
        filled = {name for line in self.lines for name, cell in line.cells.items() if cell.value}
        return [name for name in names if name in filled]

    @property
    def grid(self) -> list[list[str]]:
        """The header and every row, as plain text."""
        columns = self.columns
        body = [
            [line.name, *(str(line.cells.get(name, "")) for name in columns)] for line in self.lines
        ]
        return [[self.corner, *columns], *body]
