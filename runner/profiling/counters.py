"""What a profiler tells of one kernel, and what follows from it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

MOST_KERNELS = 50  # of one launch; each is replayed several times


class Pipe(NamedTuple):
    name: str
    busy_pct: float  # of the kernel's time
    moves_data: bool


@dataclass(frozen=True)
class Counters:
    """A figure that the profiler did not give is left out."""

    kernel: str
    time_us: float | None
    pipes: Sequence[Pipe]
    gbps: Mapping[str, float]  # by the way that the data takes
    l2_hit_pct: float | None

    def bound(self, saturated_pct: float) -> str | None:
        if not self.pipes:
            return None
        top = max(self.pipes, key=lambda pipe: pipe.busy_pct)
        share = f"busy {top.busy_pct:.0f}% of the time"
        if top.busy_pct < saturated_pct:
            advice = "Overlap the stages, or give a launch more work"
            return f"latency: even the busiest pipe, {top.name}, is only {share}. {advice}"
        if top.moves_data:
            return f"memory: {top.name} is {share}. Move fewer bytes, or in longer runs"
        return f"compute: {top.name} is {share}. Give it fewer instructions"


class Profiler(Protocol):
    name: str
    saturated_pct: float  # from which its maker calls a unit the bottleneck

    def command(self, program: Path, folder: Path) -> list[str]:
        """Profiles every kernel of the program, into the folder."""

    def read(self, folder: Path) -> list[Counters]:
        """In the order of launch, where the files tell it."""
