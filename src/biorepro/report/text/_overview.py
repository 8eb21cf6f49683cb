"""Decide which rows of a study lead its report, and how the others are named and grouped."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biorepro.evaluation import Evaluation, Row, is_main
from biorepro.report.text._wording import case_name, joined, sentence_case

SMALL_TABLE = 12


def grouped[T](items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """Gather the items that have the same key, in order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


@dataclass(frozen=True)
class Entry:
    """One method's rows on one task, by protocol."""

    label: str
    rows: dict[str, Row]
    leading: bool

    @property
    def row(self) -> Row:
        """The row to believe: the strict one, if there is one."""
        return self.rows.get("strict") or next(iter(self.rows.values()))

    @property
    def published(self) -> float | None:
        """The accuracy that a paper gives for it."""
        return self.row.published.accuracy if self.row.published else None


@dataclass(frozen=True)
class Panel:
    """The methods that met the same task and labeled ratio, the best first."""

    name: str
    entries: list[Entry]
    leading: bool  # it has the headline's labeled ratio, and a task that is shown in detail

    @property
    def protocols(self) -> list[str]:
        """The protocols that any entry ran under, with strict last."""
        found = {protocol for entry in self.entries for protocol in entry.rows}
        return sorted(found, key=lambda protocol: (protocol == "strict", protocol))

    @property
    def published(self) -> bool:
        """Whether a paper gives a score for any entry."""
        return any(entry.row.published for entry in self.entries)

    def top(self, limit: int) -> list[Entry]:
        """Keep the leading entries, and the best of the rest."""
        kept = sorted(range(len(self.entries)), key=lambda i: not self.entries[i].leading)[:limit]
        return [self.entries[i] for i in sorted(kept)]


class Overview:
    """An evaluation, arranged for a reader."""

    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation
        self.study, self.dataset, self.rows = evaluation.study, evaluation.dataset, evaluation.rows
        self.headline = evaluation.headline.row if evaluation.headline else None
        self.protocols = sorted({row.setting.protocol for row in self.rows})
        # A frozen model scored on another cohort, with nothing fitted.
        self.validates = any(row.design.kind == "external" for row in self.rows)
        # What a group of samples is called. Images may be grouped by patient, slide or cell.
        self.unit = "group" if self.dataset.kind == "images" else "patient"
        # In a table of several methods, a sweep of thresholds beside a default is only drawn.
        several = len({row.setting.method for row in self.rows}) > 1
        self._drawn_only = {_method(row) for row in self.rows if several and not row.setting.swept}
        self._thresholds = {
            _method(rows[0]): {row.setting.threshold for row in rows}
            for rows in grouped(filter(self.in_table, self.rows), _method)
        }
        self._several_seeds = len({row.setting.seed for row in self.rows}) > 1

    @property
    def title(self) -> str:
        """The study's title, which always says so if the data is simulated."""
        title = self.study.title or self.study.name
        unsaid = self.study.simulated and "simulated" not in title.lower()
        return f"{title} (simulated data)" if unsaid else title

    @property
    def has_groups(self) -> bool:
        """Whether some samples are known to belong together."""
        groups = self.dataset.groups
        return groups is not None and len(set(groups)) < len(groups)

    def label(self, row: Row) -> str:
        """Name a row's method, with whatever tells it from the method's other settings."""
        setting = row.setting
        varied = setting.swept or len(self._thresholds[_method(row)]) > 1
        return joined(
            self.method_name(row),
            f"threshold {setting.threshold}" if varied and setting.threshold is not None else "",
            self.variant(row),
        )

    @staticmethod
    def method_name(row: Row) -> str:
        """Name a row's method and base learner."""
        return row.setting.title or " over ".join(filter(None, _method(row)))

    def variant(self, row: Row) -> str:
        """Name a row's changed options, and its seed if the table has several."""
        seed = f"seed {row.setting.seed}" if self._several_seeds else ""
        return joined(row.setting.options, seed)

    def full_label(self, row: Row) -> str:
        """Name a row so that it stands alone. Only the strict protocol goes without saying."""
        case = case_name(row, protocol=row.setting.protocol != "strict")
        return joined(self.label(row), case)

    def case(self, row: Row) -> str:
        """Name a row's task, labeled ratio and protocol. A lone strict protocol is not named."""
        return case_name(row, protocol=self.protocols != ["strict"])

    def feature(self, name: str) -> str:
        """Name a feature. That of a spectrum is a bare number, which needs its unit."""
        return f"m/z {name}" if self.evaluation.measured.layout.axis else name

    def in_table(self, row: Row) -> bool:
        """Tell whether a row is in the main table."""
        return not row.setting.swept or _method(row) not in self._drawn_only

    @cached_property
    def leaders(self) -> dict[str, Row]:
        """The headline, then the main method and the baseline on its task, by their roles."""
        if (headline := self.headline) is None:
            return {}
        peers = [
            row
            for row in self.rows
            if (row.task, row.setting.protocol) == (headline.task, headline.setting.protocol)
        ]
        peers.sort(key=lambda row: (_case(row) != _case(headline), row is not headline))
        roles = {
            "auto": [row for row in peers if row.setting.method == "auto"],
            "main": [row for row in peers if is_main(self.study, row)],
            "baseline": [row for row in peers if row.setting.baseline],
        }
        found = {role: rows[0] for role, rows in roles.items() if rows}
        return found if headline in found.values() else {"method": headline} | found

    @cached_property
    def tasks(self) -> set[str]:
        """The tasks shown in detail: the headline's, and in a paper study each stage too."""
        return {row.task for row in (self.rows if self.study.paper else self.leaders.values())}

    @cached_property
    def panels(self) -> list[Panel]:
        """The main table, in one part for each task and labeled ratio."""
        leading = {self.label(row) for row in self.leaders.values()}
        ratios = {row.setting.labeled_ratio for row in self.leaders.values()}
        panels = []
        for rows in grouped(sorted(filter(self.in_table, self.rows), key=_case), _case):
            entries = []
            for same in grouped(rows, _across_protocols):
                label, by_protocol = self.label(same[0]), {r.setting.protocol: r for r in same}
                entries.append(Entry(label, by_protocol, label in leading))
            entries.sort(key=lambda entry: -round(entry.row.lead.value, 9))
            name = sentence_case(case_name(rows[0]))
            in_front = rows[0].task in self.tasks and rows[0].setting.labeled_ratio in ratios
            panels.append(Panel(name, entries, in_front))
        return panels

    @cached_property
    def front(self) -> list[Panel]:
        """The panels that a summary shows: the leading ones, or every ratio of a small table."""
        panels = [panel for panel in self.panels if panel.entries[0].row.task in self.tasks]
        small = sum(len(panel.entries) for panel in panels) <= SMALL_TABLE
        return [panel for panel in panels if small or panel.leading]

    @cached_property
    def distinct(self) -> list[Row]:
        """The rows, strict first. If the protocols coincide, the strict rows stand for both."""
        strict = {_across_protocols(r): r for r in self.rows if r.setting.protocol == "strict"}
        others = [row for row in self.rows if row.setting.protocol != "strict"]
        coincide = all(_alike(row, strict.get(_across_protocols(row))) for row in others)
        rows = [row for row in self.rows if row.setting.protocol == "strict"]
        return rows if coincide else rows + others

    @cached_property
    def featured(self) -> list[Row]:
        """The rows shown in detail: the leading methods, on each task and under each protocol."""
        wanted = [
            row.setting.key | {"protocol": None}
            for row in self.leaders.values()
            if row is self.headline or not row.setting.baseline
        ]
        rows = [row for row in self.distinct if row.setting.key | {"protocol": None} in wanted]
        rows = [row for row in rows if row.task in self.tasks]
        return sorted(rows, key=lambda row: (row.task, row is not self.headline))

    @property
    def examined(self) -> list[Row]:
        """The featured rows whose curves are drawn: those under the headline's protocol."""
        return [
            row
            for row in self.featured
            if row.setting.protocol == self.featured[0].setting.protocol
            and not row.setting.baseline
        ]


def _method(row: Row) -> tuple[str, str | None]:
    return row.setting.method, row.setting.base


def _case(row: Row) -> tuple[str, float]:
    return row.task, row.setting.labeled_ratio or 0


def _across_protocols(row: Row) -> Hashable:
    return row.task, row.setting.swept, *(row.setting.key | {"protocol": None}).values()


def _alike(first: Row, second: Row | None) -> bool:
    if second is None:
        return False
    ours, theirs = first.predictions, second.predictions
    return np.array_equal(ours.row, theirs.row) and np.array_equal(ours.predicted, theirs.predicted)
