"""An impl that is a Python function: PyTorch, Triton or numpy."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runner.backends.interface import Call, Runtime
from runner.cases.expressions import NotYetKnownError, Scope
from runner.cases.tensors import Tensor, members
from runner.config.model import OpSpec
from runner.config.origins import at_key
from runner.errors import CaseError, DeviceError
from runner.files import file_sha256
from runner.impls.interface import Placement
from runner.impls.python_memory import Views
from runner.impls.python_outputs import Outputs
from runner.impls.values import Handle
from runner.results.case_warning import CaseWarning
from runner.results.row import NO_TILING
from runner.tensors.torch_tensors import map_nested

if TYPE_CHECKING:
    from runner.worker.functions import Function


@dataclass(frozen=True)
class SourceFile:
    path: Path
    sha256: str


class PythonImpl:
    tiling = NO_TILING

    def __init__(self, op: OpSpec, impl: str, function: Function, views: Views) -> None:
        self._key = f"op.impls.{impl}"
        self._args = op.impls[impl].args
        self._outputs = op.outputs
        self._function = function
        self._views = views
        self._code = SourceFile(function.file, file_sha256(function.file) if function.file.is_file() else "")

    def fingerprint(self, scope: Scope, runtime: Runtime | None) -> list[str]:
        with suppress(NotYetKnownError):
            self._arguments(scope)
        return [self._function.file_version]

    def _arguments(self, scope: Scope) -> tuple[list[Any], dict[str, Any]]:
        """By position with `args`, and else by keyword."""
        if self._args is not None:
            with at_key(f"{self._key}.args"):
                return scope.evaluate(self._args), {}
        if scope.complete:
            with at_key(f"{self._key}.python"):
                self._function.require_only(scope.names)
        return [], {name: value for name, value in scope.names.items() if self._function.takes(name)}

    def load(self, runtime: Runtime) -> SourceFile:
        return self._code

    def source_files(self) -> list[Path]:
        return []

    def host_functions(self) -> None:
        return None

    def own_stream(self) -> int | None:
        return self._views.start()

    def bind(self, scope: Scope, placement: Placement) -> PythonLauncher:
        by_position, by_keyword = self._arguments(scope)
        by_keyword = self._views.spelled(by_keyword)
        named = [value for name, value in by_keyword.items() if name in self._function.parameters]
        outputs = Outputs(
            {name: scope[name] for name in self._outputs},
            [name for name, spec in self._outputs.items() if spec.check and spec.check.rule == "none"],
            _tensors_in([by_position, named]),
            _tensors_in([by_position, by_keyword]),
        )
        return PythonLauncher(self._function, [by_position, by_keyword], outputs, self._views, placement)

    def bind_preparation(self, scope: Scope, placement: Placement) -> None:
        return None


def _tensors_in(arguments: Any) -> list[Tensor]:
    found: list[Any] = []
    map_nested(found.append, arguments)
    return [each for each in found if isinstance(each, Tensor)]


class PythonLauncher:
    phase1_us = None
    is_built_in = False

    def __init__(
        self, function: Function, arguments: list[Any], outputs: Outputs, views: Views, placement: Placement
    ) -> None:
        """`arguments` are those by position, and those by keyword."""
        self.tensors = list(outputs.given)
        self.warnings: list[CaseWarning] = []
        self._function = function
        self._arguments = arguments
        self._outputs = outputs
        self._views = views
        self._device = placement.device
        tensors = {*self.tensors, *members(outputs.entries)}
        self._memory = {each: views.view(each, placement.address(each)) for each in tensors}
        self._armed: list[Any] = []
        self._returned: Any = None
        self._is_pending = False  # whether `collect` has yet to see what was returned
        self._raised: BaseException | None = None
        self._calls: list[Call] = [self._launch]

    def arm(self, fresh: bool = False) -> list[Call]:
        self._returned, self._is_pending = None, False
        self._armed = map_nested(self._argument, self._arguments)
        return self._calls

    def _argument(self, value: Any) -> Any:
        if isinstance(value, Tensor):
            return self._views.alias(self._memory[value])
        return value.address if isinstance(value, Handle) else value

    def _launch(self) -> int:
        by_position, by_keyword = self._armed
        try:
            self._returned = self._function.body(*by_position, **by_keyword)
            self._views.flush()
        except (Exception, SystemExit) as error:
            self._raised = error
            return 1
        self._is_pending = True
        return 0

    def error(self, call: Call, code: int) -> CaseError:
        assert self._raised is not None
        message = self._function.describe(self._raised)
        self._raised = None
        try:
            with suppress(RuntimeError):  # what it had queued must not outlive the buffers
                self._views.flush()
            self._device.synchronize()
        except DeviceError as fault:
            return DeviceError("launch", f"{message}\n{fault.message}", fault.code)
        return CaseError("launch", message)

    def collect(self) -> None:
        if not self._is_pending:
            return
        returned, self._returned, self._is_pending = self._returned, None, False
        reference = self._function.reference
        try:
            pairs = self._outputs.pair(returned)
        except ValueError as error:
            raise CaseError("launch", f"{reference} {error}") from None
        for tensor, value in pairs:
            try:
                self._views.store(value, self._memory[tensor])
            except (ValueError, RuntimeError) as error:
                raise CaseError("launch", f"What {reference} returned for '{tensor.name}' {error}") from None
            self.warnings = self.warnings or self._warnings_on(value, tensor)
        if pairs:
            self._views.flush()
            self._device.synchronize()

    def _warnings_on(self, value: Any, output: Tensor) -> list[CaseWarning]:
        """Our copy into the output, which no sample holds, may do work that a kernel would have to do."""
        owners = {each.owner for each, view in self._memory.items() if self._views.shares_memory(value, view)}
        if output.owner in owners:
            return []
        if owners or self._views.is_broadcast(value):
            return [CaseWarning("returned_view", f"'{output.name}' is not written out")]
        if output.owner in {each.owner for each in self._outputs.named}:
            return [CaseWarning("not_in_place", f"'{output.name}' is judged by what was returned")]
        return []
