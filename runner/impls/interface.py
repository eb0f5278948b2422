"""What a kind of impl provides. The worker knows no more of one than this."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from runner.backends.interface import Call, Device, Runtime
from runner.cases.expressions import Scope
from runner.cases.tensors import Tensor
from runner.errors import CaseError
from runner.results.case_warning import CaseWarning
from runner.results.row import TilingColumns


@dataclass(frozen=True)
class Placement:
    """Where an impl's launches run, and where their tensors lie."""

    runtime: Runtime
    device: Device
    stream: int
    address: Callable[[Tensor], int]
    workspace: Callable[[str, int], int]  # allocates a named buffer of that size
    resources: ExitStack  # unwound once the device is idle
    mark: Callable[[str], None]  # notes the stage that begins


class Code(Protocol):
    """The file that holds an impl's code, as it was when it was loaded."""

    @property
    def path(self) -> Path: ...

    @property
    def sha256(self) -> str: ...


class Launcher(Protocol):
    """An impl, bound to one device's buffers and stream."""

    @property
    def tensors(self) -> list[Tensor]:
        """Those that it was given."""

    @property
    def phase1_us(self) -> float | None:
        """The host's time for planning the latest launch, where that is a step of its own."""

    @property
    def is_built_in(self) -> bool:
        """Whether it runs only the backend's own ops, which may count on the allocator's padding."""

    @property
    def warnings(self) -> Sequence[CaseWarning]:
        """On its launches so far."""

    def arm(self, fresh: bool = False) -> list[Call]:
        """Does all that belongs outside the timed span. The calls are good for one launch.

        The last launch must have finished. `fresh` plans anew even if that is not needed.
        """

    def error(self, call: Call, code: int) -> CaseError:
        """The error for one of those calls, which has just returned `code`."""

    def collect(self) -> None:
        """Once the device is idle: puts outputs that the last launch left elsewhere into their buffers."""


class Impl(Protocol):
    """One way to launch an op, for one set of parameter values. Making one loads nothing."""

    tiling: TilingColumns  # of the case that it was last loaded and bound for

    def fingerprint(self, scope: Scope, runtime: Runtime | None) -> list[str]:
        """Hashes of all that a row depends on. Raises BadKeyError for arguments that can never bind."""

    def load(self, runtime: Runtime) -> Code: ...

    def source_files(self) -> list[Path]:
        """The headers and sources that were read to learn how it is called."""

    def host_functions(self) -> Any:
        """The `lib` that `setup` receives."""

    def own_stream(self) -> int | None:
        """Readies this thread for a case. An impl that cannot take the runner's stream lends its own."""

    def bind(self, scope: Scope, placement: Placement) -> Launcher: ...

    def bind_preparation(self, scope: Scope, placement: Placement) -> Launcher | None:
        """What runs once and untimed before the launches, if anything."""
