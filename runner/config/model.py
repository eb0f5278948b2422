"""The keys of ops and experiments, as dataclasses that pydantic validates.

Workers unpickle them, so this module imports pydantic only when a validator is built.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from annotated_types import Interval

from runner.backends.acl.chips import DEFAULT_CHIP
from runner.results.row import ACCEPTED_BY_DEFAULT, Status


class _Before:
    """pydantic's BeforeValidator."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic import BeforeValidator

        return BeforeValidator(self._function).__get_pydantic_core_schema__(source, handler)


_Item = TypeVar("_Item")
_NO_TRUTH_VALUE = _Before(lambda value: str(value) if isinstance(value, bool) else value)
MAX_CASES = 1_000_000  # all are held in memory, and checked before the first runs
MAX_LENGTH = 1_000  # of a label that every row repeats, or a list that every job goes through
_MAX_COUNT = 2**31 - 1  # launches are counted in C ints

# One item may stand for a list.
Many = Annotated[
    tuple[_Item, ...], _Before(lambda value: value if isinstance(value, list | tuple) else [value])
]
Whole = Annotated[int, _NO_TRUTH_VALUE]
Count = Annotated[int, Interval(ge=1, le=_MAX_COUNT), _NO_TRUTH_VALUE]
CountFromZero = Annotated[int, Interval(ge=0, le=_MAX_COUNT), _NO_TRUTH_VALUE]
# The system's waits take 32 bits of milliseconds.
Seconds = Annotated[float, Interval(gt=0, le=1_000_000), _NO_TRUTH_VALUE]
Expression = Any  # a literal, the text of an expression, or a list or mapping of those
RULES = ("auto", "exact", "allclose", "quantised", "norm", "catlass", "cann", "cann_legacy", "none")
HAZARDS = (
    *("pipe_order", "core_race", "alignment", "ub_capacity", "cube_capacity", "local_bounds"),
    *("global_bounds", "uninitialised", "queue", "flag", "deadlock", "argument"),
)
RESERVED_NAMES = ("dtype", "stream", "backend", "device")
GOLDEN_TYPES = ("fp64", "fp32", "native", "file", "none")


@dataclass(frozen=True)
class Section:
    """A mapping with fixed keys. An empty key, such as `params:`, is one that is not given."""

    __pydantic_config__: ClassVar[Any] = {"extra": "forbid", "coerce_numbers_to_str": True}

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        names = {each.name for each in fields(cls)}

        def without_empty(given: Any) -> Any:
            if not isinstance(given, dict):
                return given
            return {key: value for key, value in given.items() if value is not None or key not in names}

        return _Before(without_empty).__get_pydantic_core_schema__(source, handler)


@dataclass(frozen=True)
class CheckSpec(Section):
    """Each value may be a mapping by dtype. None leaves the choice to the layer below."""

    golden: Any = None
    device: Any = None  # whether the golden runs there
    rule: Any = None
    atol: Any = None
    rtol: Any = None
    share: Any = None
    function: Any = None
    reduce_len: Expression = None
    slack_bytes: Any = None
    trials: Any = None
    repeat: Any = None
    allow: Any = None  # one kind of hazard, or a list


@dataclass(frozen=True)
class TensorSpec(Section):
    shape: Expression = None
    dtype: Expression = None
    init: str | None = None
    range: Expression = None
    mean: Expression = None
    std: Expression = None
    value: Expression = None
    contains: Expression = None
    file: str | None = None
    when: Expression = None
    count: Expression = None
    of: str | None = None
    strides: Expression = None
    offset: Expression = None
    format: Literal["nd", "nz", "ncl", "nchw", "nhwc", "ncdhw"] | None = None
    memory: Literal["device", "pinned"] | None = None
    check: CheckSpec | None = None

    @property
    def fill(self) -> str:
        return self.init or ("uniform" if self.value is None else "constant")


@dataclass(frozen=True)
class StepSpec(Section):
    call: str
    args: Many[Expression] | None = None
    symbol: str | None = None
    library: Any = None  # in place of the impl's


@dataclass(frozen=True)
class ImplSpec(Section):
    params: dict[str, Any] = field(default_factory=dict)
    let: dict[str, Expression] = field(default_factory=dict)
    requires: Many[Expression] = ()
    library: Any = None  # a path, or a mapping of paths by backend
    source: Any = None  # a path or a list, or a mapping of those by backend
    project: str | None = None  # a folder
    operator: str | None = None  # which of the project's
    python: str | None = None
    arrays: Literal["torch", "numpy"] | None = None  # what `python` takes
    kernel: str | None = None
    blocks: Expression = None
    threads: Expression = None
    defines: dict[str, Expression] = field(default_factory=dict)
    include: Many[str] = ()
    flags: Any = None  # a word or a list, or a mapping of those by backend
    build: Any = None  # a command, or a mapping of commands by backend
    header: Many[str] = ()
    types: str | None = None
    setup: str | None = None
    tensors: dict[str, TensorSpec] = field(default_factory=dict)
    stream: Literal["main", "second"] = "main"
    call: str | None = None
    args: Many[Expression] | None = None
    symbol: str | None = None
    steps: Many[StepSpec] = ()
    prepare: Many[StepSpec] = ()


@dataclass(frozen=True)
class OpSpec(Section):
    name: str
    outputs: dict[str, TensorSpec]
    impls: dict[str, ImplSpec]
    description: str | None = None
    dtypes: Many[str] | None = None
    params: dict[str, Any] = field(default_factory=dict)
    let: dict[str, Expression] = field(default_factory=dict)
    requires: Many[Expression] = ()
    inputs: dict[str, TensorSpec] = field(default_factory=dict)
    derive: str | None = None
    golden: str | None = None
    arrays: Literal["numpy", "torch"] = "numpy"
    check: CheckSpec = CheckSpec()
    flops: Expression = None
    bytes: Expression = None
    ranks: Expression = None
    bus_bytes: Expression = None


@dataclass(frozen=True)
class TimingSpec(Section):
    timer: Literal["event", "kernel", "graph", "wall", "external", "none"] = "event"
    cache: Literal["cold", "hot"] = "cold"
    warmup: CountFromZero | Literal["auto"] = "auto"
    repeat: Count | Literal["auto"] = "auto"
    statistic: Literal["median", "mean", "min"] = "median"
    rounds: Count = 1
    max_time_s: Seconds = 1.0


@dataclass(frozen=True)
class PeaksSpec(Section):
    gbps: Any = None
    tflops: Any = None


@dataclass(frozen=True)
class ExpectSpec(Section):
    status: Status
    match: str | None = None  # text that the message must hold
    why: str | None = None


@dataclass(frozen=True)
class RowSpec(Section):
    """What a row of `shapes` may say besides the values of parameters."""

    name: str | None = None
    dtype: str | None = None
    check: CheckSpec | None = None
    expect: ExpectSpec | None = None


@dataclass(frozen=True)
class ModelSpec(Section):
    auto_sync: bool = True
    saturate: bool = False


@dataclass(frozen=True)
class SampleSpec(Section):
    params: dict[str, Any]
    count: CountFromZero = 100
    max_mib: Annotated[float, Interval(gt=0), _NO_TRUTH_VALUE] = 64


@dataclass(frozen=True)
class TuneSpec(Section):
    params: dict[str, Any]
    budget: Count = 60


@dataclass(frozen=True)
class Settings(Section):
    """One job's whole config."""

    op: OpSpec
    experiment: str | None = None
    description: str | None = None
    impls: Many[str] | None = None
    dtypes: Many[str] | None = None
    shapes: Many[dict[str, Any]] | None = None
    grid: dict[str, Any] | None = None
    params: dict[str, Any] | None = None
    sample: SampleSpec | None = None
    tune: TuneSpec | None = None
    shrink: Count | None = None
    vars: dict[str, Any] = field(default_factory=dict)  # only interpolations use it
    timing: TimingSpec = TimingSpec()
    check: CheckSpec = CheckSpec()
    peaks: PeaksSpec = PeaksSpec()
    accept: Many[Status] = ACCEPTED_BY_DEFAULT
    fail_fast: bool = False
    only_failed: str | None = None
    dump: Literal["none", "fail", "all"] = "none"
    isolate: bool = True
    golden_cache: bool = True
    golden_cache_mib: CountFromZero = 4096
    kept_builds_mib: CountFromZero = 4096
    baseline: str | None = None
    tag: str | None = None
    resume: str | None = None
    case: str | None = None
    shard: Whole | None = None
    shards: Count = 1
    backend: Literal["auto", "ascend", "host", "cuda"] = "auto"
    chip: str = DEFAULT_CHIP
    model: ModelSpec = ModelSpec()
    devices: Many[Whole] | Literal["all"] = (0,)
    seed: Annotated[int, Interval(ge=-(2**63), le=2**63 - 1), _NO_TRUTH_VALUE] = 0
    timeout_s: Seconds = 120
    output_dir: str = "outputs"
    library_path: Many[str] = ()
    search_path: Many[str] = ()


PLAIN_ROW = RowSpec()


def unbalanced(expression: str) -> bool:
    """Whether flow YAML has probably split it at a comma."""
    pairs = [] if "'" in expression else [("(", ")"), ("[", "]")]
    return any(expression.count(left) != expression.count(right) for left, right in pairs)


def impl_steps(impl: ImplSpec) -> dict[str, StepSpec]:
    """The timed steps, by their key below the impl ('' where the impl has no `steps`)."""
    for lone in (impl.kernel, impl.project, impl.python):
        if lone is not None:
            return {"": StepSpec(lone, impl.args)}
    if impl.call is not None:
        return {"": StepSpec(impl.call, impl.args, impl.symbol)}
    return {f".steps.{index}": step for index, step in enumerate(impl.steps)}


def prepare_steps(impl: ImplSpec) -> dict[str, StepSpec]:
    return {f".prepare.{index}": step for index, step in enumerate(impl.prepare)}
