"""Scales with round ticks, shared by every chart."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import ceil, floor, log10
from typing import Self

MAX_STEPS = 6


@dataclass(frozen=True)
class Axis:
    """A linear scale. Calling it turns a value into a position on the page.

    >>> axis = Axis.around("Accuracy", [0.83, 1.0], share=True).between(0, 200)
    >>> [label for _, label in axis.ticks], round(axis(0.9))
    (['80', '85', '90', '95', '100'], 100)
    """

    label: str
    ticks: list[tuple[float, str]]
    start: float = 0
    end: float = 1

    @classmethod
    def around(
        cls, label: str, values: Iterable[float], *, share: bool = False, whole: bool = False
    ) -> Self:
        """Span some values. Shares are shown in per cent, and `whole` keeps ticks at integers."""
        scale = 100 if share else 1
        scaled = [scale * float(value) for value in values]
        low, high = min(scaled), max(scaled)
        if high - low <= 1e-9 * abs(high):
            margin = 1 if share or whole else abs(high) / 10 or 1
            low = max(low - margin, 0) if low >= 0 else low - margin
            high = min(high + margin, 100) if share else high + margin
        power = floor(log10((high - low) / MAX_STEPS))
        power = max(power, 0) if whole else power
        step = next(s for n in (1, 2, 5, 10) if (s := n * 10.0**power) * MAX_STEPS >= high - low)
        first, last = floor(round(low / step, 6)), ceil(round(high / step, 6))
        last = max(last, first + 1)
        ticks = [
            (n * step / scale, f"{round(n * step, -power):,.14g}") for n in range(first, last + 1)
        ]
        return cls(f"{label} (%)" if share else label, [(v, t.replace("-", "−")) for v, t in ticks])

    def between(self, start: float, end: float) -> Self:
        """Place the first and the last tick."""
        return replace(self, start=start, end=end)

    def __call__(self, value: float) -> float:
        low, high = self.ticks[0][0], self.ticks[-1][0]
        return float(self.start + (value - low) / (high - low) * (self.end - self.start))

    @property
    def label_length(self) -> int:
        """The number of characters in the longest tick label."""
        return max(len(label) for _, label in self.ticks)
