"""An impl's calls, bound to one device's buffers and stream."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, Protocol

from runner.backends.acl.api import ffi
from runner.backends.interface import Call
from runner.cases.expressions import Scope
from runner.cases.tensors import Tensor
from runner.errors import DeviceError
from runner.impls.binding import bind
from runner.impls.descriptors import Descriptor, View, confirm_nz_layout, create_all
from runner.impls.interface import Placement
from runner.impls.step import Step

_PHASE_TWO = ffi.typeof("aclnnStatus(*)(void*, uint64_t, aclOpExecutor*, aclrtStream)")


class _BoundStep(Protocol):
    name: str
    tensors: list[Tensor]

    def arm(self, fresh: bool) -> Call: ...


class _FunctionStep:
    def __init__(self, step: Step, scope: Scope, placement: Placement) -> None:
        (symbol,) = step.link(placement.runtime)
        self._arguments = bind(step.callee, scope, placement.address)
        values = self._arguments.values
        if any(isinstance(value, Descriptor) for value in values):
            values = create_all(values, placement.runtime.aclnn(), placement.resources)
        self._call = partial(ffi.cast(step.callee.pointer_type, symbol.address), *values)
        self.name = step.name
        self.tensors = self._arguments.tensors

    def arm(self, fresh: bool) -> Call:
        return self._call


class _AclnnStep:
    """Phase 2 frees its executor, even when it fails, unless the executor was made repeatable."""

    def __init__(self, step: Step, scope: Scope, placement: Placement) -> None:
        phase_one, phase_two = step.link(placement.runtime)
        self._placement = placement
        self._aclnn = placement.runtime.aclnn()
        self._phase_one = ffi.cast(step.callee.pointer_type, phase_one.address)
        self._phase_two = ffi.cast(_PHASE_TWO, phase_two.address)
        self._arguments = bind(step.callee, scope, placement.address)
        self._workspace = (0, 0)
        self._asked = False
        self._repeatable: Call | None = None
        self._single_use = placement.resources.enter_context(ExitStack())
        self.name = step.name
        self.tensors = self._arguments.tensors
        self.phase1_us = 0.0
        self.is_built_in = self._aclnn.is_built_in(phase_two)
        for value in self._arguments.values:
            if isinstance(value, View) and value.tensor.format == "nz" and value.tensor.role != "input":
                confirm_nz_layout(value, self._aclnn)

    def arm(self, fresh: bool) -> Call:
        if self._repeatable and not fresh:
            return self._repeatable
        self._single_use.close()
        executor, launch = self._plan(self._single_use)
        # Only the first executor can be repeatable: later ones come from CANN's cache, which refuses.
        first, self._asked = not self._asked, True
        if first and self._aclnn.meta.aclSetAclOpExecutorRepeatable(executor[0]) == 0:
            self._placement.resources.enter_context(self._single_use.pop_all())
            self._repeatable = launch
            return launch
        self._aclnn.take_error_text()

        def launch_once() -> int | None:
            executor[0] = ffi.NULL
            return launch()

        return launch_once

    def _plan(self, owner: ExitStack) -> tuple[Any, Call]:
        """Phase 1, on new descriptors because an op may rewrite them."""
        values = create_all(self._arguments.values, self._aclnn, owner)
        size, executor = ffi.new("uint64_t*"), ffi.new("aclOpExecutor**")
        start = time.perf_counter_ns()
        code = self._phase_one(*values, size, executor)
        self.phase1_us = (time.perf_counter_ns() - start) / 1000
        self._aclnn.accept("phase1", f"{self.name}GetWorkspaceSize", code)
        owner.callback(self._destroy, executor)
        if size[0] > self._workspace[1]:
            self._workspace = self._placement.workspace(f"the workspace of {self.name}", size[0]), size[0]
        workspace, stream = ffi.cast("void*", self._workspace[0]), ffi.cast("void*", self._placement.stream)
        return executor, partial(self._phase_two, workspace, size[0], executor[0], stream)

    def _destroy(self, executor: Any) -> None:
        if executor[0]:
            self._aclnn.check(
                "cleanup", "aclDestroyAclOpExecutor", self._aclnn.meta.aclDestroyAclOpExecutor(executor[0])
            )


class StepLauncher:
    def __init__(self, steps: Sequence[Step], scope: Scope, placement: Placement) -> None:
        self._device = placement.device
        self._steps: list[_BoundStep] = [
            (_AclnnStep if step.two_phase else _FunctionStep)(step, scope, placement) for step in steps
        ]
        self._calls: list[Call] = []

    @property
    def tensors(self) -> list[Tensor]:
        return [tensor for step in self._steps for tensor in step.tensors]

    @property
    def phase1_us(self) -> float | None:
        """What the latest phase 1 of each aclnn step took in all; None without such a step."""
        spans = [step.phase1_us for step in self._steps if isinstance(step, _AclnnStep)]
        return sum(spans) if spans else None

    @property
    def warnings(self) -> tuple[()]:
        return ()

    @property
    def is_built_in(self) -> bool:
        return all(isinstance(step, _AclnnStep) and step.is_built_in for step in self._steps)

    def arm(self, fresh: bool = False) -> list[Call]:
        self._calls = [step.arm(fresh) for step in self._steps]
        return self._calls

    def collect(self) -> None:
        """C writes through the pointers that it is given."""

    def error(self, call: Call, code: int) -> DeviceError:
        return self._device.error("launch", self._steps[self._calls.index(call)].name, code)
