"""Launches a project's kernel as CANN would, with the blocks, key, workspace and data of its tiling."""

from __future__ import annotations

import struct
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from runner.backends.acl.api import ffi
from runner.backends.interface import Call
from runner.backends.library import Symbol
from runner.cases.operator_def import Combination, OperatorDef
from runner.cases.tensors import Tensor
from runner.errors import CaseError
from runner.impls.interface import Placement
from runner.impls.project.tiling import Tiling, TilingFunction
from runner.loops import Array
from runner.tensors import fill, layout

_LAUNCHER = ffi.typeof("int(*)(uint64_t, uint32_t, void*, uintptr_t*)")
_SYSTEM_BYTES = 16 << 20  # the kernel is given the workspace from there on
_WORKSPACE = "the workspace, whose first 16 MiB are the system's"
_TILING_PADDING = 1 << 16  # poison, for a kernel that reads a larger struct than was written
_SHAPE_BYTES = 72  # of an output whose shape the kernel reports: its rank and 8 sizes
_MOST_BLOCKS = 65535
_MOST_LISTED = 20


@dataclass(frozen=True)
class OperatorCall:
    operator: OperatorDef
    tensors: list[list[Tensor]]  # of each input, and then of each output
    attributes: list[Any]
    combination: Combination


def download(tensor: Tensor, placement: Placement) -> Array:
    content = np.empty(max(tensor.nbytes, 1), np.uint8)
    placement.device.synchronize(placement.stream)
    if tensor.nbytes:
        placement.device.download(content.ctypes.data, placement.address(tensor), tensor.nbytes)
    return content


class KernelLauncher:
    is_built_in = False
    warnings = ()

    def __init__(
        self,
        call: OperatorCall,
        function: TilingFunction,
        kernels: Mapping[int | None, Symbol],  # by tiling key; None for any
        placement: Placement,
        note: Callable[[Tiling], None],
    ) -> None:
        self._call = call
        self._function = function
        self._kernels = kernels
        self._placement = placement
        self._note = note
        self._workspace = (0, 0)
        self._tiling: Tiling | None = None
        self._calls: list[Call] = []
        self.tensors = [tensor for group in call.tensors for tensor in group]
        self.phase1_us: float | None = None
        outputs = [tensor for group in call.tensors[len(call.operator.inputs) :] for tensor in group]
        self._has_work = any(tensor.nbytes for tensor in outputs)  # else CANN neither tiles nor launches
        self._addresses = [
            self._store(_list_words(group, placement))
            if each.is_list
            else placement.address(group[0])
            if group
            else 0
            for each, group in zip(call.operator.tensors, call.tensors, strict=True)
        ]
        if reporting := sum(each.reports_shape for each in call.operator.outputs):
            self._addresses.append(self._store(bytes(_SHAPE_BYTES * reporting)))
        self._fills = self._initial_fills()
        placement.mark("tiling")
        self.arm(fresh=True)

    def _store(self, content: bytes) -> int:
        device, host = self._placement.device, np.frombuffer(content, np.uint8)
        address = device.allocate(len(content))
        self._placement.resources.callback(device.free, address)
        device.upload(address, host.ctypes.data, len(content))
        return address

    def _initial_fills(self) -> list[Call]:
        """CANN fills an output that has an InitValue as part of the launch."""
        call, placement = self._call, self._placement
        fills: list[Call] = []
        for each, group in zip(call.operator.tensors, call.tensors, strict=True):
            for tensor in (tensor for tensor in group if each.initial_values and tensor.nbytes):
                value = each.initial_values[min(call.combination.index, len(each.initial_values) - 1)]
                target, size = placement.address(tensor), tensor.storage_bytes
                if value == 0:
                    fills.append(partial(placement.device.queue_fill, target, 0, size, placement.stream))
                    continue
                try:
                    content = layout.pack(
                        fill.constant(value, tensor.shape, tensor.dtype), tensor.dtype, tensor.format
                    )
                except ValueError as error:
                    raise CaseError("tiling", f"The InitValue of '{each.name}': {error}") from None
                source = self._store(content.tobytes())
                fills.append(partial(placement.device.queue_copy, target, source, size, placement.stream))
        return fills

    def arm(self, fresh: bool = False) -> list[Call]:
        if fresh and self._has_work and (tiling := self._tile()) != self._tiling:
            self._note(tiling)
            self._calls = [*self._fills, self._launch(tiling)]
            self._tiling = tiling
        return self._calls

    def _tile(self) -> Tiling:
        call, placement = self._call, self._placement
        read = (
            group for each, group in zip(call.operator.inputs, call.tensors, strict=False) if each.is_read
        )
        data = {tensor: download(tensor, placement) for group in read for tensor in group}
        with self._function.lock:
            start = time.perf_counter_ns()
            tiling = self._function.call(call.tensors, call.attributes, data, placement.device.info)
            self.phase1_us = (time.perf_counter_ns() - start) / 1000
        return tiling

    def _launch(self, tiling: Tiling) -> Call:
        said = f"The tiling function of {self._call.operator.name}"
        kernel = self._kernels.get(tiling.key) or self._kernels.get(None)
        if kernel is None:
            keys = ", ".join(map(str, list(self._kernels)[:_MOST_LISTED])) + ", ..." * (
                len(self._kernels) > _MOST_LISTED
            )
            problem = f"{said} chose the key {tiling.key}, but the kernel's are {keys}."
            raise CaseError(
                "tiling", f"{problem} Add it to its TILING_KEY_IS or ASCENDC_TPL_SEL.\n{tiling.log}".strip()
            )
        if not 1 <= tiling.blocks <= _MOST_BLOCKS:
            raise CaseError(
                "tiling",
                f"{said} asks for {tiling.blocks} blocks. Call SetBlockDim with 1 to {_MOST_BLOCKS}.",
            )
        # With the system's part there, an access past the end meets the guard, and no other buffer.
        if (size := max(tiling.workspace_bytes, _SYSTEM_BYTES)) > self._workspace[1]:
            if size > self._placement.device.info.memory_bytes:
                raise CaseError(
                    "tiling",
                    f"{said} asks for a workspace of {size:,} bytes, which is more than the device has.",
                )
            self._workspace = self._placement.workspace(_WORKSPACE, size), size
        data = self._store(tiling.data + b"\xff" * _TILING_PADDING)
        addresses = ffi.new(
            "uintptr_t[]", [*self._addresses, self._workspace[0], data, tiling.workspace_bytes]
        )
        stream = ffi.cast("void*", self._placement.stream)
        return partial(ffi.cast(_LAUNCHER, kernel.address), tiling.key, tiling.blocks, stream, addresses)

    def error(self, call: Call, code: int) -> CaseError:
        return self._placement.device.error("launch", self._call.operator.name, code)

    def collect(self) -> None:
        """The kernel writes through the addresses that it is given."""


def _list_words(tensors: Sequence[Tensor], placement: Placement) -> bytes:
    """As ListTensorDesc reads them. The first tensor's record has the list's length in place of its index."""
    records = [
        word
        for index, tensor in enumerate(tensors)
        for word in (len(tensor.shape) | (index or len(tensors)) << 32, *(tensor.shape or [0xFFFFFFFF]))
    ]
    words = [8 * (1 + len(records)), *records, *map(placement.address, tensors)]
    return struct.pack(f"{len(words)}Q", *words)
