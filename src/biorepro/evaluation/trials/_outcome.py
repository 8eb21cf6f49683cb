"""What a trial leaves behind: its held-out predictions, and what each fit said of itself."""

import io
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

import numpy as np

from biorepro.evaluation._study import Design

SYNTHETIC = -1


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """One entry for each time that a row was scored."""

    row: np.ndarray  # index into the data set, or SYNTHETIC
    fold: np.ndarray
    repeat: np.ndarray
    truth: np.ndarray
    predicted: np.ndarray
    proba: np.ndarray  # of shape (n, n_classes); NaN if the method gives none

    @property
    def correct(self) -> np.ndarray:
        """1.0 for each right answer and 0.0 for each wrong one."""
        return (self.truth == self.predicted).astype(float)

    def select(self, keep: np.ndarray) -> Self:
        """Keep some of the entries."""
        return type(self)(**{name: values[keep] for name, values in vars(self).items()})

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Put entries end to end."""
        return cls(
            **{f.name: np.concatenate([vars(p)[f.name] for p in parts]) for f in fields(cls)}
        )


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The result of one method under one plan."""

    design: Design
    grouped: bool
    tasks: dict[str, Predictions]  # "overall", "stage1" or "stage2"
    summaries: list[dict[str, Any]]  # one for each fit

    def to_bytes(self) -> bytes:
        """Pack into a NumPy archive, whose checksums show any later damage."""
        about = {"design": asdict(self.design), "grouped": self.grouped, "tasks": list(self.tasks)}
        text = json.dumps(about | {"summaries": self.summaries}, default=lambda x: x.tolist())
        arrays = {f"{task}.{k}": v for task, p in self.tasks.items() for k, v in vars(p).items()}
        buffer = io.BytesIO()
        np.savez(buffer, about=np.frombuffer(text.encode(), np.uint8), **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        """Unpack what `to_bytes` gave."""
        with np.load(io.BytesIO(packed)) as arrays:
            about = json.loads(arrays["about"].tobytes())
            tasks = {
                task: Predictions(
                    **{f.name: arrays[f"{task}.{f.name}"] for f in fields(Predictions)}
                )
                for task in about["tasks"]
            }
        return cls(**about | {"design": Design(**about["design"]), "tasks": tasks})

    @classmethod
    def join(cls, seeds: Sequence[Self]) -> Self:
        """Treat the trials of several seeds as further repeats of one design."""
        first, design = seeds[0], seeds[0].design
        tasks = {}
        for task in first.tasks:
            parts = [outcome.tasks[task] for outcome in seeds]
            n_folds = max(int(part.fold.max()) for part in parts) + 1
            shifted = [
                vars(p) | {"fold": p.fold + i * n_folds, "repeat": p.repeat + i * design.n_repeats}
                for i, p in enumerate(parts)
            ]
            tasks[task] = Predictions.join([Predictions(**part) for part in shifted])
        summaries = [summary for outcome in seeds for summary in outcome.summaries]
        return cls(design=design, grouped=first.grouped, tasks=tasks, summaries=summaries)
