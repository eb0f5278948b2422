"""The keys of ops and experiments. Plain dataclasses, so that workers need no validator to read them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from runner.results.row import ACCEPTED_BY_DEFAULT, Status

Expression = Any  # a literal, the text of an expression, or a list or mapping of those
RULES = ("auto", "exact", "allclose", "catlass", "cann", "cann_legacy", "none")
GOLDEN_TYPES = ("fp64", "fp32", "native", "file", "none")


@dataclass(frozen=True)
class CheckSpec:
    """Each value may be a mapping by dtype. None leaves the choice to the layer below."""

    golden: Any = None
    rule: Any = None
    atol: Any = None
    rtol: Any = None
    reduce_len: Expression = None
    slack_bytes: Any = None


@dataclass(frozen=True)
class TensorSpec:
    shape: Expression = None
    dtype: Expression = None
    init: str | None = None
    range: Expression = None
    mean: Expression = None
    std: Expression = None
    value: Expression = None
    file: str | None = None
    when: Expression = None
    count: Expression = None
    of: str | None = None
    strides: Expression = None
    offset: Expression = None
    format: Literal["nd", "nz"] | None = None
    memory: Literal["device", "pinned"] | None = None
    check: CheckSpec | None = None

    @property
    def fill(self) -> str:
        return self.init or ("uniform" if self.value is None else "constant")


@dataclass(frozen=True)
class StepSpec:
    call: str
    args: tuple[Expression, ...] | None = None
    symbol: str | None = None


@dataclass(frozen=True)
class ImplSpec:
    params: dict[str, Any] = field(default_factory=dict)
    let: dict[str, Expression] = field(default_factory=dict)
    requires: tuple[Expression, ...] = ()
    library: Any = None  # a path, or a mapping of paths by backend
    header: str | None = None
    types: str | None = None
    setup: str | None = None
    tensors: dict[str, TensorSpec] = field(default_factory=dict)
    stream: Literal["main", "second"] = "main"
    call: str | None = None
    args: tuple[Expression, ...] | None = None
    symbol: str | None = None
    steps: tuple[StepSpec, ...] = ()
    prepare: tuple[StepSpec, ...] = ()


@dataclass(frozen=True)
class OpSpec:
    name: str
    outputs: dict[str, TensorSpec]
    impls: dict[str, ImplSpec]
    description: str | None = None
    dtypes: tuple[str, ...] | None = None
    params: dict[str, Any] = field(default_factory=dict)
    let: dict[str, Expression] = field(default_factory=dict)
    requires: tuple[Expression, ...] = ()
    inputs: dict[str, TensorSpec] = field(default_factory=dict)
    golden: str | None = None
    check: CheckSpec = CheckSpec()
    flops: Expression = None
    bytes: Expression = None
    ranks: Expression = None
    bus_bytes: Expression = None


@dataclass(frozen=True)
class TimingSpec:
    timer: Literal["event", "wall", "none"] = "event"
    cache: Literal["cold", "hot"] = "cold"
    warmup: int | Literal["auto"] = "auto"
    repeat: int | Literal["auto"] = "auto"
    statistic: Literal["median", "mean", "min"] = "median"
    rounds: int = 1
    max_time_s: float = 1.0


@dataclass(frozen=True)
class PeaksSpec:
    gbps: Any = None
    tflops: Any = None


@dataclass(frozen=True)
class Settings:
    """One job's whole config."""

    op: OpSpec
    experiment: str | None = None
    description: str | None = None
    impls: tuple[str, ...] | None = None
    dtypes: tuple[str, ...] | None = None
    shapes: tuple[dict[str, Any], ...] | None = None
    grid: dict[str, Any] | None = None
    params: dict[str, Any] | None = None
    timing: TimingSpec = TimingSpec()
    check: CheckSpec = CheckSpec()
    peaks: PeaksSpec = PeaksSpec()
    accept: tuple[Status, ...] = ACCEPTED_BY_DEFAULT
    dump: Literal["none", "fail", "all"] = "none"
    isolate: bool = True
    baseline: str | None = None
    tag: str | None = None
    resume: str | None = None
    case: str | None = None
    shard: int | None = None
    shards: int = 1
    backend: Literal["auto", "ascend", "host", "cuda"] = "auto"
    devices: tuple[int, ...] | Literal["all"] = (0,)
    seed: int = 0
    timeout_s: float = 120
    output_dir: str = "outputs"
    library_path: tuple[str, ...] = ()
    search_path: tuple[str, ...] = ()


def impl_steps(impl: ImplSpec) -> dict[str, StepSpec]:
    """The timed steps, by their key below the impl ('' for a lone `call`)."""
    if impl.call is not None:
        return {"": StepSpec(impl.call, impl.args, impl.symbol)}
    return {f".steps.{index}": step for index, step in enumerate(impl.steps)}


def prepare_steps(impl: ImplSpec) -> dict[str, StepSpec]:
    return {f".prepare.{index}": step for index, step in enumerate(impl.prepare)}
