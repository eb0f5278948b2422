"""What a worker reports of one round of one case."""

from __future__ import annotations

from dataclasses import dataclass, field

from runner.results.case_warning import CaseWarning
from runner.results.row import NO_TILING, Accuracy, ModelColumns, Status, TilingColumns
from runner.timing.statistics import Measurement


@dataclass(frozen=True)
class Workload:
    bytes: int | None = None
    flops: float | None = None
    bus_bytes: float | None = None
    ranks: int | None = None
    peak_gbps: float | None = None
    peak_tflops: float | None = None
    library: str | None = None
    library_sha256: str | None = None
    sources: tuple[str, ...] = ()  # the files that say how it is called


@dataclass(frozen=True)
class Outcome:
    status: Status
    reason: str | None = None
    stage: str | None = None
    message: str | None = None
    error_code: int | None = None
    warnings: tuple[CaseWarning, ...] = ()
    accuracy: Accuracy = field(default_factory=Accuracy)
    workload: Workload = Workload()
    model: ModelColumns = field(default_factory=ModelColumns)
    tiling: TilingColumns = NO_TILING
    printed: str = ""  # by the kernel, in its first launch on the model
    measurement: Measurement | None = None
    faulted: bool = False  # the worker's process or device can no longer be trusted
    provisional: bool = False  # says nothing of the case itself, so `resume` runs it again
    lacks_golden: int | None = None  # the draw that the impl of `check.golden` must run on first

    @property
    def ran_cleanly(self) -> bool:
        return self.status in ("pass", "fail", "unchecked") and not self.faulted
