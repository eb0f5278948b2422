"""A case with its buffers and its launcher on a device."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from typing import Protocol

from runner.backends.acl.model import Extent
from runner.backends.context import DeviceContext
from runner.backends.interface import Runtime
from runner.cases.tensors import TensorId
from runner.check.poison import Poison
from runner.dtypes import DType
from runner.impls.interface import Launcher, Placement
from runner.results.case_warning import CaseWarning
from runner.timing.measure import MakeTimer
from runner.timing.timers import TimedLaunch, Timer
from runner.worker.buffers import CaseBuffers, Violation, view_of
from runner.worker.inputs import Arrays
from runner.worker.resolve import ResolvedCase

Mark = Callable[[str], None]  # notes the stage that begins, in case the process dies in it


@dataclass(frozen=True)
class Written:
    """What a launch left in the judged outputs."""

    outputs: Arrays
    storage: Arrays  # the bytes that they are views of, by the tensor that owns them
    poisoned: dict[
        TensorId, DType | None
    ]  # the outputs that started as poison, and the type it was chosen for


class Launchable(Protocol):
    """A BoundCase, or one for each rank of a collective."""

    def bind(self, data: Arrays) -> None:
        """Allocates the buffers, and fills those that start with data."""

    def renew(self, data: Arrays, resolved: ResolvedCase) -> None:
        """Puts other data at the same addresses, with what a `setup` that has run again asks for."""

    def extents(self) -> list[Extent]:
        """The bytes of each buffer that a launch may touch."""

    def prepare(self) -> Violation | None: ...

    def launch_checked(self, poison: Poison) -> Violation | None: ...

    def launch_unchecked(self) -> None:
        """On what the last one left, and planned anew."""

    def warnings(self) -> list[CaseWarning]:
        """On the first launch, such as what it read past its buffers."""

    def peek(self) -> Arrays:
        """A sample of the judged outputs' bits."""

    def find_overrun(self) -> Violation | None: ...

    def read(self) -> Written: ...

    def still_holds(self, written: Written) -> bool: ...

    def poison_outputs(self) -> None: ...

    def timer(self, make: MakeTimer) -> Timer: ...

    def synchronize(self) -> None:
        """Afterwards the buffers hold what the last launch gave."""

    def close(self) -> None:
        """Frees everything, once nothing is queued."""


class BoundCase:
    """Used only on its device's thread."""

    def __init__(
        self,
        resolved: ResolvedCase,
        runtime: Runtime,
        context: DeviceContext,
        mark: Mark,
        rank: int | None = None,
    ) -> None:
        spec = resolved.job.settings.op.impls[resolved.case.impl]
        self._resolved = resolved
        self._runtime = runtime
        self._context = context
        self._device = context.device
        self._mark = mark
        self._rank = rank
        self._stream = context.second_stream if spec.stream == "second" else context.stream
        self._resources = ExitStack()
        self._padded = False  # whether the latest launch may use the allocator's padding
        self._was_launched = False
        self._overreads: list[str] = []

    def bind(self, data: Arrays) -> None:
        self._stream = self._resolved.impl.own_stream() or self._stream
        self._allocate()
        self._load(data)
        self._bind_launchers()

    def renew(self, data: Arrays, resolved: ResolvedCase) -> None:
        earlier, self._resolved = self._resolved, resolved
        is_moved = _places(resolved) != _places(earlier)
        if is_moved:
            self._allocate(keeping=self._buffers)
        self._load(data)
        if is_moved:
            self._buffers.reset(Poison.NAN)  # which gives the new ones their guards
        if resolved is not earlier:
            self._bind_launchers()

    def _allocate(self, keeping: CaseBuffers | None = None) -> None:
        tensors, problem = self._resolved.tensors, self._resolved.problem
        self._judged = [tensor for tensor in tensors if tensor.name in problem.rules]
        self._buffers = CaseBuffers(
            self._device, self._stream, tensors, problem.slack_bytes, self._resources, keeping
        )

    def _load(self, data: Arrays) -> None:
        self._buffers.load({name: array for (name, rank), array in data.items() if rank == self._rank})

    def _bind_launchers(self) -> None:
        resolved, buffers, communicator = self._resolved, self._buffers, self._context.communicator
        placement = Placement(
            self._runtime,
            self._device,
            self._stream,
            buffers.address,
            buffers.workspace,
            self._resources,
            self._mark,
        )
        scope = resolved.scope_for(self._stream, self._rank, communicator.handle if communicator else 0)
        self._preparation = resolved.impl.bind_preparation(scope, placement)
        self._launcher = resolved.impl.bind(scope, placement)
        prepared = self._preparation.tensors if self._preparation else ()
        buffers.guard_gaps([*self._launcher.tensors, *prepared, *self._judged])

    def extents(self) -> list[Extent]:
        return self._buffers.extents()

    def prepare(self) -> Violation | None:
        if self._preparation is None:
            return None
        if self._was_launched and (violation := self.find_overrun()):  # which new guards would hide
            return violation
        self._buffers.reset(self._buffers.poison)
        self._launch(self._preparation, fresh=self._was_launched)
        self._buffers.keep(self._preparation.tensors)
        return self.find_overrun()

    def launch_checked(self, poison: Poison) -> Violation | None:
        self._buffers.reset(poison)
        is_first, self._was_launched = not self._was_launched, True
        self._launch(self._launcher, fenced=is_first and not self._launcher.is_built_in)
        return self.find_overrun() or self._buffers.find_modified_input()

    def launch_unchecked(self) -> None:
        self._buffers.restore()
        self._launch(self._launcher, fresh=True)  # planning may have read the old data

    def _launch(self, launcher: Launcher, fenced: bool = False, fresh: bool = False) -> None:
        self._padded = launcher.is_built_in
        self._mark("phase1")
        calls = launcher.arm(fresh)
        self._device.synchronize(self._stream)
        self._mark("launch")
        with self._buffers.fenced(self._overreads) if fenced else nullcontext():
            for call in calls:
                if code := call():
                    raise launcher.error(call, code)
            self._mark("sync")
            self._device.synchronize(self._stream)
            self._device.synchronize()  # the launcher may have used a stream of its own
        launcher.collect()
        self._mark("check")

    def warnings(self) -> list[CaseWarning]:
        return [*(CaseWarning("overread", each) for each in self._overreads), *self._launcher.warnings]

    def find_overrun(self) -> Violation | None:
        return self._buffers.find_overrun(self._padded)

    def peek(self) -> Arrays:
        owners = {tensor.owner.name: tensor.owner for tensor in self._judged}
        return {TensorId(name, self._rank): self._buffers.peek(owner) for name, owner in owners.items()}

    def read(self) -> Written:
        buffers, rank = self._buffers, self._rank
        owners = {tensor.owner.name: tensor for tensor in self._judged}
        storage = {name: buffers.content(tensor) for name, tensor in owners.items()}
        return Written(
            {TensorId(each.name, rank): view_of(storage[each.owner.name], each) for each in self._judged},
            {TensorId(name, rank): raw for name, raw in storage.items()},
            {TensorId(name, rank): dtype for name, dtype in buffers.poisoned_as(self._judged).items()},
        )

    def still_holds(self, written: Written) -> bool:
        storage = written.storage.items()
        return all(self._buffers.holds(name, raw) for (name, rank), raw in storage if rank == self._rank)

    def poison_outputs(self) -> None:
        self._buffers.poison_outputs()

    def timer(self, make: MakeTimer) -> Timer:
        buffers = self._buffers
        restoring = (buffers.queue_restore, buffers.needs_restoring, self._watch_outputs)
        return make(TimedLaunch(self._context, self._stream, self._launcher, *restoring, self._resources))

    def _watch_outputs(self) -> Callable[[], bool]:
        self.synchronize()
        self.poison_outputs()
        self.synchronize()
        before = self.read()

        def is_untouched() -> bool:
            self.synchronize()
            return self.still_holds(before)

        return is_untouched

    def synchronize(self) -> None:
        self._device.synchronize()
        self._launcher.collect()

    def close(self) -> None:
        with self._resources:
            self._device.synchronize()


def _places(resolved: ResolvedCase) -> list[tuple[object, ...]]:
    return [(each.name, each.shape, each.dtype, each.strides, each.offset) for each in resolved.tensors]
