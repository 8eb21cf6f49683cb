"""Print measurements as Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from benchmarks._measure import Cost

RACE_COLUMNS = (
    *("Job", "biorepro", "Peer", "Speed-up", "Target", "Result"),
    *("Memory: biorepro / peer", "Outcome: biorepro / peer"),
)


@dataclass(frozen=True)
class Race:
    """One job, done by biorepro and by its peer."""

    job: str
    ours: Cost
    peer: Cost
    target: float | None  # the least speed-up; below 1, the peer does only a part of the job
    max_bytes: float | None = None

    def cells(self) -> list[str]:
        """Give the row under `RACE_COLUMNS`."""
        ours, peer = self.ours, self.peer
        gain = peer.seconds / ours.seconds
        ratio, target, met = f"{gain:.1f}x", "none", None
        if self.target:
            target, met = f"{self.target:g}x", gain >= self.target
            if self.target < 1:
                ratio, target = f"takes {1 / gain:.1f}x", f"at most {1 / self.target:g}x"
        if self.max_bytes:
            target += f", under {megabytes(self.max_bytes)}"
            met = met and ours.peak < self.max_bytes
        return [
            *(self.job, duration(ours.seconds), duration(peer.seconds), ratio, target),
            verdict(met),
            f"{megabytes(ours.peak)} / {megabytes(peer.peak)}",
            f"{ours.note} / {peer.note}" if ours.note else "",
        ]


def duration(seconds: float) -> str:
    """Give three digits of a time."""
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{1000 * seconds:.3g} ms"


def megabytes(size: float) -> str:
    """Give a number of bytes in MB."""
    return f"{size / 1e6:,.0f} MB"


def verdict(met: bool | None) -> str:
    """Say whether a target was met, if there is one."""
    return {True: "met", False: "**missed**", None: ""}[met]


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print each row as soon as it is measured."""
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
