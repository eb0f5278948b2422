"""One device's buffers during a case: filling them, resetting them and finding what a launch did to them."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from runner.backends.acl.model import Extent
from runner.backends.interface import Device
from runner.cases.tensors import Tensor
from runner.check.guards import GuardedBuffer
from runner.check.poison import POISONS
from runner.loops import Array
from runner.tensors import layout


@dataclass(frozen=True)
class Violation:
    """Why a case fails."""

    reason: str
    message: str


def view_of(raw: Array, tensor: Tensor) -> Array:
    return layout.unpack(raw, tensor.shape, tensor.dtype, tensor.format, tensor.strides, tensor.offset)


def _write_view(raw: Array, tensor: Tensor, data: Array) -> None:
    if tensor.strides is None:
        packed = layout.pack(data, tensor.dtype, tensor.format)
        raw[tensor.dtype.nbytes(tensor.offset) :][: packed.size] = packed
    else:
        view_of(raw, tensor)[...] = data


class CaseBuffers:
    """Each tensor that owns memory has a buffer. Those that start with data have an image of it."""

    def __init__(
        self,
        device: Device,
        stream: int,
        tensors: list[Tensor],
        data: Mapping[str, Array],
        resources: ExitStack,
    ) -> None:
        self._device = device
        self._stream = stream
        self._resources = resources
        self._tensors = tensors
        self._numbers = itertools.count()
        self._poison = POISONS[0]
        self._workspaces: list[GuardedBuffer] = []
        self._buffers = {tensor.name: self._allocate(tensor) for tensor in tensors if tensor.base is None}
        self._images = self._build_images(data)
        self._inputs = {tensor.owner.name for tensor in tensors if tensor.role == "input"}
        written = {tensor.owner.name for tensor in tensors if tensor.role == "output"}
        self._restored = [name for name in self._images if name in written or name not in self._inputs]
        self._poisoned = [name for name in self._buffers if name not in self._images]
        self._backups: dict[str, int] = {}
        for name, image in self._images.items():
            self._buffers[name].write(image)

    def _allocate(self, tensor: Tensor) -> GuardedBuffer:
        buffer = GuardedBuffer(
            self._device, f"'{tensor.name}'", tensor.storage_bytes, tensor.pinned, tensor.dtype.nbytes(1)
        )
        self._resources.callback(buffer.free)
        return buffer

    def _build_images(self, data: Mapping[str, Array]) -> dict[str, Array]:
        images = {}
        for tensor in sorted(self._tensors, key=lambda each: each.base is not None):
            if tensor.source is not None and tensor.base is None:
                images[tensor.name] = layout.pack(data[tensor.name], tensor.dtype, tensor.format)
            elif tensor.source is not None:  # an input that this impl stores inside another tensor
                name = tensor.owner.name
                blank = np.full(tensor.owner.storage_bytes, POISONS[0], np.uint8)
                images[name] = images.get(name, blank).copy()
                _write_view(images[name], tensor, data[tensor.name])
        return images

    def address(self, tensor: Tensor) -> int:
        return self._buffers[tensor.owner.name].address + tensor.dtype.nbytes(tensor.offset)

    def extents(self, slack_bytes: int) -> list[Extent]:
        return [(name, each.address, each.size + slack_bytes) for name, each in self._buffers.items()]

    def workspace(self, name: str, size: int) -> int:
        buffer = GuardedBuffer(self._device, name, size)
        self._resources.callback(buffer.free)
        self._workspaces.append(buffer)
        buffer.set_guards(next(self._numbers))
        buffer.queue_fill(self._poison, self._stream)
        return buffer.address

    def keep(self, prepared: Iterable[Tensor]) -> None:
        """What `prepare` left in its inputs and scratch is their content from now on."""
        outputs = {tensor.owner.name for tensor in self._tensors if tensor.role == "output"}
        for name in {tensor.owner.name for tensor in prepared}:
            if name in self._images:
                self._images[name] = self._buffers[name].content()
            elif name not in outputs:
                self._poisoned.remove(name)

    def reset(self, poison: int) -> None:
        """Readies a checked launch."""
        self._poison = poison
        for name, buffer in self._buffers.items():
            unread = name in self._inputs and name not in self._restored and poison == POISONS[0]
            buffer.set_guards(None if unread else next(self._numbers))
        for buffer in self._workspaces:
            buffer.set_guards(next(self._numbers))
        for buffer in (*(self._buffers[name] for name in self._poisoned), *self._workspaces):
            buffer.queue_fill(poison, self._stream)
        for name in self._restored:
            self._buffers[name].write(self._images[name])

    def poison_outputs(self) -> None:
        """Readies the timed launches, so that they cannot live off what the first launch wrote."""
        for name in {tensor.owner.name for tensor in self._tensors if tensor.role == "output"}:
            if name in self._poisoned:
                self._buffers[name].queue_fill(POISONS[0], self._stream)

    def queue_restore(self) -> None:
        """Readies a timed launch: puts back what the last one wrote in place."""
        for name in self._restored:
            buffer = self._buffers[name]
            if buffer.pinned:
                buffer.write(self._images[name])
            elif buffer.size:
                self._device.queue_copy(buffer.address, self._backup(name), buffer.size, self._stream)

    def _backup(self, name: str) -> int:
        if name not in self._backups:
            backup = GuardedBuffer(self._device, name, self._buffers[name].size)
            self._resources.callback(backup.free)
            backup.write(self._images[name])
            self._backups[name] = backup.address
        return self._backups[name]

    def is_poisoned(self, tensor: Tensor) -> bool:
        return tensor.owner.name in self._poisoned

    def content(self, tensor: Tensor) -> Array:
        return self._buffers[tensor.owner.name].content()

    def holds(self, name: str, raw: Array) -> bool:
        return self._buffers[name].holds(raw)

    def find_overrun(self, slack_bytes: int, padded: bool) -> Violation | None:
        buffers = (*self._buffers.values(), *self._workspaces)
        overruns = [str(each) for buffer in buffers if (each := buffer.overrun(slack_bytes, padded))]
        return Violation("overrun", "\n".join(overruns)) if overruns else None

    def find_modified_input(self) -> Violation | None:
        for tensor in self._tensors:
            if tensor.base is None and tensor.name in self._inputs and tensor.name in self._images:
                message = self._describe_change(tensor)
                if message:
                    return Violation("input_modified", message)
        return None

    def _describe_change(self, owner: Tensor) -> str | None:
        image, buffer = self._images[owner.name], self._buffers[owner.name]
        outputs = [tensor for tensor in self._tensors if tensor.role == "output" and tensor.base is owner]
        if any(output.nbytes == owner.nbytes for output in outputs) or (not outputs and buffer.holds(image)):
            return None
        now = buffer.content()
        for output in outputs:  # only the rest of the input must stay
            _write_view(now, output, view_of(image, output))
        changed = now != image
        if not changed.any():
            return None
        element = int(changed.argmax()) * 8 // owner.dtype.bits
        place = list(
            map(int, np.unravel_index(element, layout.storage_shape(owner.shape, owner.dtype, owner.format)))
        )
        return (
            f"changed {np.count_nonzero(changed)} bytes of the input '{owner.name}', first at {place}\n"
            f"If that is meant, declare an output with `of: {owner.name}`."
        )
