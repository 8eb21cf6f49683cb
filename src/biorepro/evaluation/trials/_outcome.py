"""What a trial leaves behind: its held-out predictions, and what each fit said of itself."""

import io
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from biorepro.data import UNLABELED
from biorepro.evaluation._study import Design, Plan

SYNTHETIC = -1
PARTS = ("tasks", "by_size", "left_out", "without")  # the fields of an outcome with predictions


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """One entry for each time that a row was scored."""

    row: np.ndarray  # index into the data set, or SYNTHETIC
    fold: np.ndarray
    repeat: np.ndarray
    truth: np.ndarray
    predicted: np.ndarray
    proba: np.ndarray  # of shape (n, n_classes); NaN if the method gives none
    margin: np.ndarray | None = None  # the same shape, from a method with only a decision function

    @property
    def correct(self) -> np.ndarray:
        """1.0 for each right answer and 0.0 for each wrong one."""
        return (self.truth == self.predicted).astype(float)

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        """The fields that are filled."""
        return {name: values for name, values in vars(self).items() if values is not None}

    def select(self, keep: np.ndarray) -> Self:
        """Keep some of the entries."""
        return type(self)(**{name: values[keep] for name, values in self.arrays.items()})

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Put entries end to end."""
        names = parts[0].arrays
        return cls(**{name: np.concatenate([vars(p)[name] for p in parts]) for name in names})


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The result of one method under one plan.

    Attributes
    ----------
    tasks : dict
        The predictions of "overall", "stage1" or "stage2".
    summaries : list of dict
        What each fit said of itself.
    by_size : dict
        A panel's predictions with each number of markers.
    left_out : dict
        For each batch column, predictions by models that never saw the sample's batch.
    without : dict
        The predictions of "overall" without the features that nearly tell the class, if any do.
    reliance : array of shape (n, 3), optional
        A held-out row, a column, and the rise of the row's Brier score when that column is swapped.
    """

    design: Design
    grouped: bool
    tasks: dict[str, Predictions]
    summaries: list[dict[str, Any]]
    by_size: dict[int, Predictions] = field(default_factory=dict)
    left_out: dict[str, Predictions] = field(default_factory=dict)
    without: dict[str, Predictions] = field(default_factory=dict)
    reliance: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))

    @classmethod
    def of_cohort(cls, y: np.ndarray, proba: np.ndarray, predicted: np.ndarray) -> Self:
        """Hold a frozen model's answers for each row of a cohort. Unlabeled rows are left out."""
        rows = np.flatnonzero(y != UNLABELED)
        first = np.zeros(len(rows), dtype=int)
        scored = Predictions(
            row=rows,
            fold=first,
            repeat=first,
            truth=y[rows],
            predicted=predicted[rows],
            proba=proba[rows],
        )
        design = Design("external", 1, 1)
        return cls(design=design, grouped=True, tasks={"overall": scored}, summaries=[])

    def to_bytes(self) -> bytes:
        """Pack into a NumPy archive, whose checksums show any later damage."""
        about = {"design": asdict(self.design), "grouped": self.grouped}
        about |= {"summaries": self.summaries}
        arrays: dict[str, Any] = {"reliance": self.reliance}
        for part in PARTS:
            about[part] = list(getattr(self, part))
            for index, scored in enumerate(getattr(self, part).values()):
                arrays |= {f"{part}{index}.{name}": a for name, a in scored.arrays.items()}
        text = json.dumps(about, default=lambda x: x.tolist())
        buffer = io.BytesIO()
        np.savez(buffer, about=np.frombuffer(text.encode(), np.uint8), **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        """Unpack what `to_bytes` gave."""
        with np.load(io.BytesIO(packed)) as arrays:

            def read(prefix: str) -> Predictions:
                keys = [key for key in arrays if key.startswith(prefix)]
                return Predictions(**{key.removeprefix(prefix): arrays[key] for key in keys})

            about = json.loads(arrays["about"].tobytes())
            for part in PARTS:
                about[part] = {key: read(f"{part}{i}.") for i, key in enumerate(about[part])}
            about |= {"design": Design(**about["design"]), "reliance": arrays["reliance"]}
        return cls(**about)

    @classmethod
    def join(cls, seeds: Sequence[Self]) -> Self:
        """Treat the trials of several seeds as further repeats of one design."""
        first, tasks = seeds[0], {}
        for task in first.tasks:
            parts = [outcome.tasks[task] for outcome in seeds]
            n_folds, n_repeats = max(int(p.fold.max()) for p in parts) + 1, first.design.n_repeats
            shifted = [
                replace(p, fold=p.fold + i * n_folds, repeat=p.repeat + i * n_repeats)
                for i, p in enumerate(parts)
            ]
            tasks[task] = Predictions.join(shifted)
        summaries = [summary for outcome in seeds for summary in outcome.summaries]
        return replace(first, tasks=tasks, summaries=summaries)


@dataclass
class Log:
    """What one estimator has given in some folds, or the first error that it met."""

    error: Exception | None = None
    parts: dict[tuple[str, Any], list[Predictions]] = field(
        default_factory=lambda: defaultdict(list)
    )
    summaries: list[dict[str, Any]] = field(default_factory=list)
    reliance: list[np.ndarray] = field(default_factory=list)

    def add(self, part: str, found: dict[Any, Predictions]) -> None:
        """Note predictions that belong in one of an outcome's `PARTS`."""
        for key, scored in found.items():
            if len(scored.row):
                self.parts[part, key].append(scored)

    def extend(self, later: Self) -> None:
        """Take in the log of later folds."""
        self.error = self.error or later.error
        for name, folds in later.parts.items():
            self.parts[name] += folds
        self.summaries += later.summaries
        self.reliance += later.reliance

    def outcome(self, plan: Plan) -> Outcome:
        """Join the folds."""
        joined: dict[str, Any] = {part: {} for part in PARTS}
        for (part, key), folds in self.parts.items():
            joined[part][key] = Predictions.join(folds)
        return Outcome(
            design=plan.design,
            grouped=plan.grouped,
            summaries=self.summaries,
            reliance=np.vstack([np.empty((0, 3)), *self.reliance]),
            **joined,
        )
