"""What is logged, and which runs of a store it leaves current."""

from dataclasses import dataclass, field
from typing import Any, Self

from biorepro._digests import digest

PIPELINE = "pipeline"  # stands for the sweep of results that `dvc repro` made
# Tags of a run.
KEY = "biorepro.key"  # a hash of its result, by which that is logged once
SETTING = "biorepro.setting"  # its row of the study's table
BASIS = "biorepro.basis"  # a hash of the study's data, design and code at the time
CURRENT, SWEEP, MODEL = "current", "sweep", "model"


@dataclass(frozen=True, kw_only=True)
class Record:
    """One setting, with all of its tasks, as one run."""

    setting: str
    name: str
    params: dict[str, str]
    tags: dict[str, str]
    metrics: dict[str, float] = field(default_factory=dict)
    confusions: dict[str, Any] = field(default_factory=dict)
    description: str = ""
    trials: list[str] = field(default_factory=list)  # their keys in the cache
    error: str = ""
    model: str = ""  # the hash of the study's final model, if that is this setting's

    @property
    def key(self) -> str:
        """A hash of the result, whichever command asked for it."""
        return digest([self.params, self.tags, self.metrics, self.confusions, self.status])

    @property
    def status(self) -> str:
        """How MLflow shows its end."""
        return "FAILED" if self.error else "FINISHED"


@dataclass(frozen=True, kw_only=True)
class Logged:
    """A run that a store holds, and that has not been deleted."""

    run_id: str
    status: str
    tags: dict[str, str]


@dataclass(frozen=True)
class Changes:
    """What a store still needs."""

    to_log: list[tuple[Record, str | None]]  # each with the run that was begun for it, if any
    to_tag: dict[str, dict[str, str]]  # by run

    def __bool__(self) -> bool:
        return bool(self.to_log or self.to_tag)


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """All that one command found for one study. Paths start at the top of the workspace."""

    study: str
    basis: str
    sweep: str
    command: str
    data: str
    headline: str
    report: str
    model: str = ""
    records: list[Record]

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        """Rebuild one from `dataclasses.asdict`."""
        values = dict(values, records=[Record(**record) for record in values["records"]])
        return cls(**values)

    @property
    def marks(self) -> dict[str, str]:
        """The tags that each of its runs gets, also one that an earlier command logged."""
        marks = {CURRENT: "true", BASIS: self.basis, f"{SWEEP}.{self.sweep}": "true"}
        return marks if self.sweep == PIPELINE else marks | {SWEEP: self.sweep}

    def changes(self, logged: list[Logged]) -> Changes:
        """Compare with the runs of the study's experiment."""
        ours = [run for run in logged if KEY in run.tags]
        ours.sort(key=lambda run: (run.status == "FINISHED", run.tags.get(CURRENT) == "true"))
        by_key = {run.tags[KEY]: run for run in ours}  # of twins, the best placed
        to_log: list[tuple[Record, str | None]] = []
        wanted = {}
        for record in self.records:
            run = by_key.get(record.key)
            if run is None:
                to_log.append((record, None))
                continue
            wanted[run.run_id] = self.marks
            if run.status != record.status or record.model not in ("", run.tags.get(MODEL)):
                to_log.append((record, run.run_id))
        settings = {record.setting for record in self.records}
        to_tag = {}
        for run in ours:
            tags = wanted.get(run.run_id, {})
            if not tags and self._outdates(run, settings):
                tags = {CURRENT: "false"}
            if not tags.items() <= run.tags.items():
                to_tag[run.run_id] = tags
        return Changes(to_log, to_tag)

    def _outdates(self, run: Logged, settings: set[str]) -> bool:
        """Tell whether a run that is not among these results no longer describes the study."""
        study_changed = run.tags.get(BASIS) != self.basis
        replaced = run.tags.get(SETTING) in settings
        left_the_table = self.sweep == PIPELINE and run.tags.get(SWEEP) == PIPELINE
        return study_changed or replaced or left_the_table
