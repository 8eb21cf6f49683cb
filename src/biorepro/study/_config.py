"""The keys that a study, a method and a run may have. Any other key is an error."""

from dataclasses import dataclass, field, fields
from typing import Any

from biorepro._errors import InputError, suggest
from biorepro.evaluation import Design, Setting, Study

SHARES = ("specificity", "sensitivity", "prevalence")  # each refers to the positive class
# The keys of a `data` block that can name a file or folder. A sheet may also be a worksheet.
PATH_KEYS, SHEET_KEYS = ("path", "labels", "test", "test_path"), ("sheet", "test_sheet")
MODEL_FILE = "auto.model"


@dataclass
class Fetch:
    """Where a bundled study's files come from. A user's own data needs neither."""

    download: str | None = None
    simulate: str | None = None


@dataclass
class Entry:
    """A line of a study's table. Each key takes a value or a list, and lists are crossed."""

    method: Any
    base: Any = None
    threshold: Any = None
    labeled_ratio: Any = None  # by default, the study's
    protocol: Any = None  # by default, the study's
    options: dict[str, Any] = field(default_factory=dict)


@dataclass
class Adjustment:
    """Parameters that a study sets wherever a method or protocol is used, also by `run`."""

    where: dict[str, Any]
    set: dict[str, Any]


@dataclass
class StudyConfig(Study):
    """A file in conf/study."""

    fetch: Fetch = field(default_factory=Fetch)
    data: dict[str, Any] = field(default_factory=dict)  # checked against its kind's Source
    design: Design = field(default_factory=Design)
    n_seeds: int = 1
    protocols: list[str] = field(default_factory=lambda: ["strict"])
    labeled_ratios: list[float] = field(default_factory=list)
    table: list[Entry] = field(default_factory=list)
    adjust: list[Adjustment] = field(default_factory=list)

    def check(self) -> None:
        """Refuse values that cannot be run, whatever the data."""
        super().check()
        self.design.check()
        filters = [self.main, *(adjustment.where for adjustment in self.adjust)]
        for claim in self.claims:
            filters += [claim.best, *claim.among, dict.fromkeys(claim.for_each)]
        if unknown := sorted({key for wanted in filters for key in wanted} - set(Setting.KEY)):
            raise InputError(f'A setting has no "{unknown[0]}". {suggest(unknown[0], Setting.KEY)}')
        if self.n_seeds < 1:
            raise InputError("n_seeds must be 1 or more.")

    @property
    def about(self) -> Study:
        """The part that the evaluation and the report need."""
        return Study(**{f.name: getattr(self, f.name) for f in fields(Study)})


@dataclass
class Choice:
    """The keys of params.yaml, which the command line can also set and sweep."""

    studies: list[str] = field(default_factory=list)
    seed: int = 0
    method: str | None = None
    base: str | None = None
    protocol: str | None = None
    labeled_ratio: float | None = None
    threshold: float | None = None
    permutations: int = 0
    n_jobs: int = -1
    options: dict[str, Any] = field(default_factory=dict)  # from method.KEY= and base.KEY=


@dataclass
class About:
    """The `about` block of a file in conf/method. The rest of the file builds the estimator."""

    title: str = ""  # this and the description may name a parameter, as $n_neighbors
    description: str = ""
    base: str | None = None  # the default base learner, if it takes one
    as_base: dict[str, Any] = field(default_factory=dict)  # parameters when it is the base learner
    semi_supervised: bool = False
    two_stage: bool = False
    baseline: bool = False
    shares: str | None = None  # methods with the same value run together, and share their fits


@dataclass
class Protocol:
    """A file in conf/protocol."""

    grouped: bool = True
    oversample_first: bool = False


@dataclass(frozen=True)
class Job:
    """One point of a sweep."""

    study: StudyConfig
    choice: Choice
    variant: str = ""  # its overrides of the study file
