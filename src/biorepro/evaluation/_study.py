"""Plain descriptions of what is evaluated. Study files are checked against these."""

from dataclasses import dataclass, field
from typing import Any

from biorepro._errors import InputError, suggest


@dataclass(unsafe_hash=True)
class Design:
    """How samples are held out. Data with a fixed test set always uses that set instead."""

    kind: str = "kfold"  # or "loo"; as run, also "test" or "external"
    n_splits: int = 5
    n_repeats: int = 2

    def check(self) -> None:
        """Refuse a design that cannot be run."""
        if self.kind not in ("kfold", "loo"):
            raise InputError(f'No design is called "{self.kind}". {suggest("", ["kfold", "loo"])}')
        if self.n_splits < 2 or self.n_repeats < 1:
            raise InputError("A design needs n_splits of 2 or more and n_repeats of 1 or more.")


@dataclass
class Published:
    """A paper's scores for one method, as fractions."""

    method: str
    accuracy: float
    base: str | None = None
    task: str = "overall"
    sensitivity: float | None = None
    specificity: float | None = None
    mcc: float | None = None


@dataclass
class Claim:
    """A paper's statement that `best` beats the rest of `among`, for each value of `for_each`."""

    text: str
    best: dict[str, Any]
    among: list[dict[str, Any]]
    for_each: list[str] = field(default_factory=list)


@dataclass
class Study:
    """What a study says of itself, apart from its data and its table of settings."""

    name: str = ""
    title: str = ""
    simulated: bool = False
    paper: str = ""  # the citation of the paper that is reproduced
    credit: str = ""  # who made the data
    caveats: list[str] = field(default_factory=list)
    positive: str | None = None  # the class that sensitivity refers to
    positive_by: str = "user"  # who chose it: "user", its "name", or "convention", as for 1 and yes
    normal: str | None = None  # the class that stage 1 sets apart
    specificity: float | None = None  # the cut-off is chosen for this target, or for the next
    sensitivity: float | None = None
    prevalence: float | None = None  # that predictive values and net benefit refer to
    main: dict[str, Any] = field(default_factory=dict)  # picks the setting others are compared with
    published: list[Published] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)

    def check(self) -> None:
        """Refuse a target or a prevalence that has no meaning."""
        for key in ("specificity", "sensitivity", "prevalence"):
            if (share := getattr(self, key)) is None:
                continue
            if not 0 < share < 1:
                raise InputError(
                    f"The {key} is {share}. Give a share between 0 and 1, such as 0.9."
                )
            if self.positive is None:
                raise InputError(
                    f"A {key} refers to the positive class. Name that class with --positive, or "
                    "as `positive` in the study file."
                )
        if self.specificity is not None and self.sensitivity is not None:
            raise InputError("One cut-off meets one target: give a specificity or a sensitivity.")


@dataclass(frozen=True, kw_only=True)
class Setting:
    """One method, as configured, under one protocol: a row of a study's table."""

    KEY = ("protocol", "method", "base", "labeled_ratio", "threshold", "options", "seed")

    protocol: str
    method: str
    base: str | None = None
    labeled_ratio: float | None = None
    threshold: float | None = None
    options: str = ""  # any other settings that were changed, such as "n_neighbors=3"
    seed: int = 0
    title: str = ""  # such as "EnSSL over kNN"
    description: str = ""  # one sentence for a methods section
    estimator: dict[str, Any] = field(default_factory=dict)  # the full configuration
    swept: bool = False  # its threshold is a point of a sweep, not the method's default
    baseline: bool = False  # scored as the share of the largest class

    def matches(self, wanted: dict[str, Any]) -> bool:
        """Tell whether each named field has the wanted value, or one of a list of them."""
        return all(
            getattr(self, key) in (value if isinstance(value, list) else [value])
            for key, value in wanted.items()
        )

    @property
    def key(self) -> dict[str, Any]:
        """The fields that tell it from the other settings of a table."""
        return {name: getattr(self, name) for name in self.KEY}

    @property
    def name(self) -> str:
        """A short readable name, such as ``enssl(knn) ratio=0.1 threshold=0.95 [strict]``."""
        parts = [
            f"{self.method}({self.base})" if self.base else self.method,
            "" if self.labeled_ratio is None else f"ratio={self.labeled_ratio}",
            "" if self.threshold is None else f"threshold={self.threshold}",
            self.options,
            f"seed={self.seed}" if self.seed else "",
            f"[{self.protocol}]",
        ]
        return " ".join(filter(None, parts))


@dataclass(frozen=True, kw_only=True)
class Plan:
    """All that decides which rows a trial learns from and is scored on."""

    design: Design
    seed: int
    grouped: bool = True  # keep each patient, cell or set of duplicates on one side
    oversample_first: bool = False  # the breast paper's flaw: SMOTE before splitting
    labeled_ratio: float | None = None
    normal: str | None = None
    positive: str | None = None  # given only with one of the next two
    specificity: float | None = None
    sensitivity: float | None = None
    permutation: int = 0  # above 0, the labels are shuffled first
    examine: bool = False  # also measure importances, and refit without batches and giveaways
