"""One device's buffers during a case: filling them, resetting them and finding what a launch did to them."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import numpy as np

from runner.backends.acl.model import Extent
from runner.backends.interface import Device
from runner.cases.tensors import Tensor
from runner.check.guards import GuardedBuffer
from runner.check.poison import Poison
from runner.dtypes import DType
from runner.loops import Array
from runner.tensors import layout
from runner.worker.gaps import Gaps

_PEEKED_PIECES, _PIECE_BYTES = 16, 4096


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


def _poisoned_as(owner: Tensor) -> DType | None:
    """Scratch that is declared as bytes may hold any type."""
    return None if owner.role == "scratch" and owner.dtype.name == "uint8" else owner.dtype


class CaseBuffers:
    """Each tensor that owns memory has a buffer. Those that start with data have an image of it."""

    def __init__(
        self,
        device: Device,
        stream: int,
        tensors: list[Tensor],
        slack_bytes: int,
        resources: ExitStack,
        keeping: CaseBuffers | None = None,
    ) -> None:
        """It takes over those buffers of `keeping` that still fit."""
        self._device = device
        self._stream = stream
        self._resources = resources
        self._tensors = tensors
        self._slack_bytes = slack_bytes
        self._numbers = itertools.count()
        self.poison = Poison.NAN  # the latest
        self._workspaces: list[GuardedBuffer] = []
        self._owners = {tensor.name: tensor for tensor in tensors if tensor.base is None}
        self._buffers: dict[str, GuardedBuffer] = {
            name: self._allocate(tensor, keeping) for name, tensor in self._owners.items()
        }
        self._inputs = {tensor.owner.name for tensor in tensors if tensor.role == "input"}
        self._outputs = {tensor.owner.name for tensor in tensors if tensor.role == "output"}
        filled = {tensor.owner.name for tensor in tensors if tensor.fill is not None}
        self._restored = [
            name
            for name in self._owners
            if name in filled and (name in self._outputs or name not in self._inputs)
        ]
        self._blank = [name for name in self._owners if name not in filled]
        self._data: Mapping[str, Array] = {}
        self._images: dict[str, Array] = {}
        self._kept: set[str] = set()  # those whose content `prepare` made
        self._gaps: dict[str, Gaps] = {}
        self._noise: dict[str, Array] = {}  # what blank buffers with gaps held before the launch
        self._backups: dict[str, int] = {}

    def _allocate(self, tensor: Tensor, keeping: CaseBuffers | None) -> GuardedBuffer:
        size, element = tensor.storage_bytes, tensor.dtype.nbytes(1)
        if keeping and (kept := keeping._buffers.get(tensor.name)) and kept.size == size:
            return kept
        buffer = GuardedBuffer(
            self._device, f"'{tensor.name}'", size, tensor.pinned, element, self._slack_bytes
        )
        self._resources.callback(buffer.free)
        return buffer

    def load(self, data: Mapping[str, Array]) -> None:
        """Writes the data that is new, and undoes `prepare`."""
        stale = {
            tensor.owner.name
            for tensor in self._tensors
            if tensor.fill is not None
            and (tensor.owner.name in self._kept or data[tensor.name] is not self._data.get(tensor.name))
        }
        self._data, self._kept = data, set()
        for name in stale:
            self._write_image(self._owners[name])

    def _write_image(self, owner: Tensor) -> None:
        stored = [each for each in self._tensors if each.base is owner and each.fill is not None]
        if owner.fill is None:
            image = np.full(owner.storage_bytes, self._poison_byte(owner.name), np.uint8)
        else:
            image = layout.pack(self._data[owner.name], owner.dtype, owner.format)
            image = image.copy() if stored else image
        for tensor in stored:  # an input that this impl stores inside another tensor
            _write_view(image, tensor, self._data[tensor.name])
        self._images[owner.name] = image
        self._buffers[owner.name].write(image)

    def _poison_byte(self, name: str) -> int:
        return self.poison.byte(_poisoned_as(self._owners[name]))

    def guard_gaps(self, used: Iterable[Tensor]) -> None:
        """A tensor that is neither given to a launch nor judged is only there to hold its views."""
        given = {tensor.name for tensor in used}
        self._gaps = {
            name: gaps
            for name, owner in self._owners.items()
            if name not in given and name not in self._inputs
            if (views := [each for each in self._tensors if each.base is owner])
            and (gaps := Gaps(owner, views))
        }

    def address(self, tensor: Tensor) -> int:
        return self._buffers[tensor.owner.name].address + tensor.dtype.nbytes(tensor.offset)

    def extents(self) -> list[Extent]:
        named = (*self._buffers.items(), *((each.name, each) for each in self._workspaces))
        return [(name, each.address, each.size + self._slack_bytes) for name, each in named]

    def workspace(self, name: str, size: int) -> int:
        buffer = GuardedBuffer(self._device, name, size, slack_bytes=self._slack_bytes)
        self._resources.callback(buffer.free)
        self._workspaces.append(buffer)
        buffer.set_guards(next(self._numbers))
        buffer.queue_fill(self.poison.byte(None), self._stream)
        return buffer.address

    def keep(self, prepared: Iterable[Tensor]) -> None:
        """What `prepare` left in its inputs and scratch is their content from now on."""
        for name in {tensor.owner.name for tensor in prepared}:
            if name in self._images:
                self._images[name] = self._buffers[name].content()
            if name in self._images or name not in self._outputs:
                self._kept.add(name)

    def reset(self, poison: Poison) -> None:
        """Readies a checked launch. The poison is also in the bands and the gaps round inputs."""
        earlier, self.poison = self.poison, poison
        for name, buffer in self._buffers.items():
            if name in self._inputs and name not in self._restored:
                buffer.poison_guards(self._poison_byte(name))
            else:
                buffer.set_guards(next(self._numbers))
            if name in self._kept:
                continue
            if name in self._blank and name in self._gaps:
                self._noise[name] = self._gaps[name].noise_round(self._poison_byte(name), next(self._numbers))
                buffer.write(self._noise[name])
            elif name in self._blank:
                buffer.queue_fill(self._poison_byte(name), self._stream)
            elif self._owners[name].fill is None and poison is not earlier:
                self._write_image(self._owners[name])
        for buffer in self._workspaces:
            buffer.set_guards(next(self._numbers))
            buffer.queue_fill(poison.byte(None), self._stream)
        self.restore()

    def restore(self) -> None:
        """Puts back what the last launch wrote in place."""
        for name in self._restored:
            self._buffers[name].write(self._images[name])

    @contextmanager
    def fenced(self, overreads: list[str]) -> Iterator[None]:
        """Tells of each buffer that was touched beyond its padding meanwhile."""
        buffers = (*self._buffers.values(), *self._workspaces)
        fences = [(buffer, fence) for buffer in buffers if (fence := buffer.fence())]
        try:
            yield
        finally:
            for buffer, fence in fences:
                if address := fence.remove():
                    past = address - buffer.address - buffer.size
                    overreads.append(f"read memory {past} bytes past the end of {buffer.name}")

    def poison_outputs(self) -> None:
        """Readies the timed launches, so that they cannot live off what the first launch wrote."""
        self.reset(Poison.NAN)

    @property
    def needs_restoring(self) -> bool:
        return bool(self._restored)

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

    def poisoned_as(self, tensors: Iterable[Tensor]) -> dict[str, DType | None]:
        """For those that start as poison, the type that it is chosen for."""
        return {each.name: _poisoned_as(each.owner) for each in tensors if each.owner.name in self._blank}

    def peek(self, owner: Tensor) -> Array:
        """The bits of elements from all over a buffer."""
        buffer = self._buffers[owner.name]
        if buffer.size <= _PEEKED_PIECES * _PIECE_BYTES:
            raw = buffer.content()
        else:
            raw = np.empty((_PEEKED_PIECES, _PIECE_BYTES), np.uint8)
            step = (buffer.size - _PIECE_BYTES) // (_PEEKED_PIECES - 1) // 16 * 16
            for number, piece in enumerate(raw):
                buffer.read(piece, number * step)
        return raw.reshape(-1).view(f"u{min(owner.dtype.nbytes(1), 8)}")

    def content(self, tensor: Tensor) -> Array:
        return self._buffers[tensor.owner.name].content()

    def holds(self, name: str, raw: Array) -> bool:
        return self._buffers[name].holds(raw)

    def find_overrun(self, padded: bool) -> Violation | None:
        buffers = (*self._buffers.values(), *self._workspaces)
        overruns = [str(each) for buffer in buffers if (each := buffer.overrun(padded))]
        for name, gaps in self._gaps.items():
            before = self._images[name] if name in self._images else self._noise[name]
            overruns += filter(
                None, [gaps.describe_writes(self._buffers[name].content(), before, self._slack_bytes)]
            )
        return Violation("overrun", "\n".join(overruns)) if overruns else None

    def find_modified_input(self) -> Violation | None:
        for name, owner in self._owners.items():
            if name in self._inputs and name in self._images and (message := self._describe_change(owner)):
                return Violation("input_modified", message)
        return None

    def _describe_change(self, owner: Tensor) -> str | None:
        image, buffer = self._images[owner.name], self._buffers[owner.name]
        if owner.name not in self._outputs and buffer.holds(image):
            return None
        outputs = [tensor for tensor in self._tensors if tensor.role == "output" and tensor.base is owner]
        if any(output.nbytes == owner.nbytes for output in outputs):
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
