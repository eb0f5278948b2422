"""One row of results. Each column is declared here and nowhere else; docs/results.md defines them.

A figure that was not measured is None.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, get_args

SCHEMA_VERSION = 1  # rises when a column changes its type or its meaning, and not for a new column

Status = Literal["pass", "fail", "unchecked", "unsupported", "error", "crash", "timeout", "skipped"]
STATUSES: tuple[Status, ...] = get_args(Status)
RAN_RIGHT: tuple[Status, ...] = ("pass", "unchecked")
ACCEPTED_BY_DEFAULT: tuple[Status, ...] = ("pass", "unchecked", "skipped")
PARAM_PREFIX = "param_"
Timestamp = Annotated[float, "seconds since the epoch, stored as a UTC timestamp"]
Unsigned = Annotated[int, "of 64 bits"]
Slot = tuple[str, int]  # case_id and variant. A sweep keeps one row for each: the one that started last


@dataclass(frozen=True, kw_only=True)
class CaseColumns:
    schema_version: int = SCHEMA_VERSION
    sweep_id: str
    case_id: str
    variant: int = 0  # tells apart the rows of one case that a multirun runs under several settings
    job: int = 0  # which document of the saved config.yaml
    position: int = 0  # the place of the case in the plan; rows are sorted by it
    problem_id: str  # hashes op, dtype and the op's parameters: equal where only the impl differs
    conditions_id: str | None = None  # hashes how the case was timed; a baseline must share it
    fingerprint: str | None = None  # hashes config, library and golden; resume reruns what differs
    experiment: str | None = None
    tag: str | None = None
    name: str | None = None  # of its row in `shapes`
    op: str
    impl: str
    dtype: str
    seed: int = 0
    chosen: bool | None = None  # true for the answer of a search
    params: Mapping[str, Any] = field(default_factory=dict)  # stored as one param_<name> column each


@dataclass(frozen=True, kw_only=True)
class Verdict:
    status: Status
    passed: bool = field(init=False)
    accepted: bool  # whether it ended as its row's `expect` says, or else as the job's `accept` allows
    expect: str | None = None
    reason: str | None = None
    stage: str | None = None  # where an error, a refusal, a crash or a timeout happened
    message: str | None = None
    error_code: int | None = None
    warnings: tuple[str, ...] = ()
    repro: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "passed", self.status == "pass")


@dataclass(frozen=True, kw_only=True)
class Accuracy:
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
    wrong_map: str | None = None  # a picture in text of where the wrong elements of `worst_output` lie


@dataclass(frozen=True, kw_only=True)
class Timing:
    timer: str | None = None
    cache: str | None = None
    eviction: str | None = None  # how a cold cache was emptied
    graph_launches: int | None = None  # in each replay
    statistic: str | None = None
    warmup: int | None = None
    repeat: int | None = None  # samples, over all rounds
    retaken: int | None = None  # further samples, discarded because work lingered on another stream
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
    kernels: tuple[str, ...] | None = None  # under the timer `kernel`, in the order of launch
    kernel_shares: tuple[float, ...] | None = None  # of the time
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
    speedup: float | None = None  # timed in turns; or else worked out when a sweep's rows are read together
    speedup_low: float | None = None
    speedup_high: float | None = None
    baseline_fingerprint: str | None = None  # of the row that it took turns with


@dataclass(frozen=True, kw_only=True)
class Origin:
    backend: str | None = None
    device: str | None = None
    device_id: int | None = None
    ranks: int | None = None
    runtime_version: str | None = None
    library: str | None = None
    library_sha256: str | None = None
    build_id: str | None = None  # names the list of its files in the output folder's builds/
    host: str | None = None
    commit: str | None = None  # of the user's repository
    dirty: bool | None = None
    started_at: Timestamp
    runner_version: str


@dataclass(frozen=True, kw_only=True)
class ModelColumns:
    """None unless the case ran on the AscendC model. The counts are of its first launch."""

    model: str | None = None  # the chip that it imitated
    hazard: str | None = None
    source_lines: str | None = None  # round the calls that a hazard names
    gm_read_bytes: int | None = None
    gm_write_bytes: int | None = None
    ub_peak_bytes: int | None = None
    block_imbalance: float | None = None  # the busiest block's bytes over the mean


@dataclass(frozen=True, kw_only=True)
class TilingColumns:
    """None unless the runner called an operator project's tiling function."""

    tiling_key: Unsigned | None = None
    block_count: int | None = None


NO_TILING = TilingColumns()


@dataclass(frozen=True, kw_only=True)
class Row(TilingColumns, ModelColumns, Origin, Timing, Accuracy, Verdict, CaseColumns):
    """The columns of the last base come first."""

    @property
    def slot(self) -> Slot:
        return self.case_id, self.variant
