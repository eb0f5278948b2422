"""One row of results, and the statuses that it can have. docs/results.md defines each column."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

Status = Literal["pass", "fail", "unchecked", "unsupported", "error", "crash", "timeout", "skipped"]
STATUSES: tuple[Status, ...] = get_args(Status)
ACCEPTED_BY_DEFAULT: tuple[Status, ...] = ("pass", "unchecked", "skipped")


@dataclass(frozen=True, kw_only=True)
class Row:
    """A figure that was not measured is None. `schema_version`, `passed` and `speedup` are derived."""

    # case
    sweep_id: str
    case_id: str
    variant: int = 0  # tells apart the rows of one case that a multirun runs under several settings
    job: int = 0  # which document of the saved config.yaml
    position: int = 0  # the place of the case in the plan; rows are sorted by it
    problem_id: str  # hashes op, dtype and the op's parameters: equal where only the impl differs
    fingerprint: str | None = None  # hashes config, library and golden; resume reruns what differs
    experiment: str | None = None
    tag: str | None = None
    op: str
    impl: str
    dtype: str
    seed: int = 0
    params: Mapping[str, Any] = field(default_factory=dict)  # stored as one param_<name> column each

    # verdict
    status: Status
    accepted: bool  # whether the status is in the job's `accept`
    reason: str | None = None
    stage: str | None = None  # where an error, a refusal, a crash or a timeout happened
    message: str | None = None
    error_code: int | None = None
    warnings: tuple[str, ...] = ()
    repro: str | None = None

    # accuracy
    golden: str | None = None
    rule: str | None = None
    mismatches: int | None = None
    max_abs_err: float | None = None
    max_rel_err: float | None = None
    mean_rel_err: float | None = None
    rmse: float | None = None
    tolerance_used: float | None = None  # the largest error as a share of its tolerance
    worst_output: str | None = None
    worst_index: tuple[int, ...] | None = None

    # time
    timer: str | None = None
    cache: str | None = None
    statistic: str | None = None
    warmup: int | None = None
    repeat: int | None = None  # samples, over all rounds
    rounds: int | None = None
    time_us: float | None = None
    mean_us: float | None = None
    std_us: float | None = None
    min_us: float | None = None
    median_us: float | None = None
    max_us: float | None = None
    samples_us: tuple[float, ...] | None = None
    rounds_us: tuple[float, ...] | None = None  # the statistic of each round
    noise: float | None = None  # interquartile range over median
    stop_reason: str | None = None  # count, stable, time_cap or sample_cap
    phase1_us: float | None = None
    launch_us: float | None = None
    bytes: int | None = None
    gbps: float | None = None
    bus_gbps: float | None = None
    flops: float | None = None
    tflops: float | None = None
    peak_gbps: float | None = None
    peak_tflops: float | None = None
    pct_peak_gbps: float | None = None
    pct_peak_tflops: float | None = None
    baseline: str | None = None  # the impl that `speedup` is against

    # origin
    backend: str | None = None
    device: str | None = None
    device_id: int | None = None
    ranks: int | None = None
    runtime_version: str | None = None
    library: str | None = None
    library_sha256: str | None = None
    host: str | None = None
    started_at: float  # seconds since the epoch; stored as a UTC timestamp
    runner_version: str

    @property
    def slot(self) -> tuple[str, int]:
        """A sweep keeps one row per slot: the one that started last."""
        return self.case_id, self.variant
