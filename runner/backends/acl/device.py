"""The Device over ACL. CANN and hostacl both run through this code."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any

from runner.backends.acl import api as acl_api
from runner.backends.acl import codes as acl_codes
from runner.backends.acl.api import ffi
from runner.backends.acl.calls import AclCalls
from runner.backends.acl.chips import CHIPS, MODEL_CHIPS
from runner.backends.acl.hold import ValueHold
from runner.backends.activity import KernelTrace
from runner.backends.interface import FILLER, Call, Device, DeviceInfo, Eviction, Hold
from runner.backends.library import address_of, load_library
from runner.errors import CaseError, DeviceError

# Where a stream cannot be held, a delay is made of pinned copies. At 64 GB/s, which no host link
# beats, one of this size takes 32 us: longer than queueing it, and a small share of the L2 cache.
_DELAY_BYTES = 2 << 20
_DELAY_US = 32
_BLOCK_BYTES = 32  # aclrtMalloc rounds a size up to these, and adds one


_pointer = partial(ffi.cast, ffi.typeof("void*"))


class AclDevice(Device):
    def __init__(self, calls: AclCalls, device_id: int) -> None:
        self._calls = calls
        self._api = calls.api
        self._call = calls.call
        self._delay_buffers: tuple[int, int] | None = None
        self._call("init", "aclrtSetDevice", device_id)
        self.info = self._describe(device_id)

    def _describe(self, device_id: int) -> DeviceInfo:
        install = self._calls.install
        soc = self._api.aclrtGetSocName()
        name = os.fsdecode(ffi.string(soc)) if soc else "unknown"
        version = ffi.new("int32_t[3]")
        self._call("init", "aclrtGetVersion", version, version + 1, version + 2)
        chip = CHIPS.get(name)
        return DeviceInfo(
            backend=install.backend,
            id=device_id,
            name=name,
            count=self._calls.device_count(),
            cube_cores=self._capability(device_id, self._api.ACL_DEVICE_INFO_AI_CORE_NUM),
            vector_cores=self._capability(device_id, self._api.ACL_DEVICE_INFO_VECTOR_CORE_NUM),
            cache_bytes=self._capability(device_id, self._api.ACL_DEVICE_INFO_L2_SIZE),
            memory_bytes=self._memory()[1],
            runtime_version="ACL " + ".".join(map(str, version)),
            lock_name="host" if install.is_host else f"ascend-{_physical_id(device_id)}",
            runtime_library=install.runtime[0],
            is_host=install.is_host,
            ub_bytes=MODEL_CHIPS[name].ub_bytes if name in MODEL_CHIPS else None,
            peak_gbps=chip.gbps if chip else None,
            peak_fp16_tflops=chip.fp16_tflops if chip else None,
        )

    def _capability(self, device_id: int, kind: int) -> int | None:
        """None where the chip does not tell."""
        value = ffi.new("int64_t*")
        if self._api.aclGetDeviceCapability(device_id, kind, value):
            self._calls.take_error_text()
            return None
        return int(value[0])

    def _memory(self) -> tuple[int, int]:
        sizes = ffi.new("size_t[2]")
        self._call("memory", "aclrtGetMemInfo", self._api.ACL_HBM_MEM, sizes, sizes + 1)
        return sizes[0], sizes[1]

    def error(self, stage: str, call: str, code: int) -> DeviceError:
        return self._calls.error(stage, call, code)

    def free_bytes(self) -> int:
        return self._memory()[0]

    def allocate(self, size: int, pinned: bool = False) -> int:
        result = ffi.new("void**")
        if pinned:
            name, code = "aclrtMallocHost", self._api.aclrtMallocHost(result, size)
        else:
            name, code = (
                "aclrtMalloc",
                self._api.aclrtMalloc(result, size, self._api.ACL_MEM_MALLOC_HUGE_FIRST),
            )
        self._calls.check("memory", f"{name} of {size} bytes", code)
        return address_of(result[0])

    def free(self, address: int, pinned: bool = False) -> None:
        self._call("cleanup", "aclrtFreeHost" if pinned else "aclrtFree", _pointer(address))

    def upload(self, address: int, host: int, size: int) -> None:
        if code := self._memcpy(address, size, host, size, self._api.ACL_MEMCPY_HOST_TO_DEVICE):
            raise self.error("copy", "aclrtMemcpy", code)

    def download(self, host: int, address: int, size: int) -> None:
        if code := self._memcpy(host, size, address, size, self._api.ACL_MEMCPY_DEVICE_TO_HOST):
            raise self.error("copy", "aclrtMemcpy", code)

    @cached_property
    def _memcpy(self) -> Any:
        """Taking addresses as they are: a tiny case copies fifty times."""
        return ffi.cast("int (*)(uintptr_t, size_t, uintptr_t, size_t, int)", self._api.aclrtMemcpy)

    def queue_copy(self, target: int, source: int, size: int, stream: int) -> None:
        self._queue_copy(target, source, size, self._api.ACL_MEMCPY_DEVICE_TO_DEVICE, stream)

    def _queue_copy(self, target: int, source: int, size: int, kind: int, stream: int) -> None:
        self._call(
            "copy", "aclrtMemcpyAsync", _pointer(target), size, _pointer(source), size, kind, _pointer(stream)
        )

    def queue_fill(self, address: int, byte: int, size: int, stream: int) -> None:
        self._call("copy", "aclrtMemsetAsync", _pointer(address), size, byte, size, _pointer(stream))

    def queue_delay(self, duration_us: float, stream: int) -> None:
        if self._delay_buffers is None:
            self._delay_buffers = self.allocate(_DELAY_BYTES), self.allocate(_DELAY_BYTES, pinned=True)
        for _ in range(math.ceil(duration_us / _DELAY_US)):
            self._queue_copy(*self._delay_buffers, _DELAY_BYTES, self._api.ACL_MEMCPY_HOST_TO_DEVICE, stream)

    def create_hold(self, owner: ExitStack) -> Hold | None:
        hold = ValueHold(self._calls, self, owner)
        return hold if hold.is_supported() else None

    def create_eviction(self, cache_bytes: int, owner: ExitStack) -> Eviction:
        if self.info.is_host:  # caches do not evict in strict order of age, so one's worth leaves survivors
            buffer = self.allocate(2 * cache_bytes)
            owner.callback(self.free, buffer)
            return Eviction("fill", partial(self.queue_fill, buffer, FILLER, 2 * cache_bytes))
        # As msopprof does. CANN makes a fill on the CPU, and a read at the end leaves no dirty lines.
        source = self.allocate_filled(3 * cache_bytes, owner)
        copy = partial(self.queue_copy, source + cache_bytes, source, cache_bytes)
        last = (_pointer(source + 2 * cache_bytes), cache_bytes, self._api.ACL_RT_CMO_TYPE_PREFETCH)
        can_prefetch = self._calls.try_call("timing", "aclrtCmoAsync", *last, ffi.NULL)
        self.synchronize(0)

        def copy_and_prefetch(stream: int) -> None:
            copy(stream)
            self._call("timing", "aclrtCmoAsync", *last, _pointer(stream))

        return Eviction("copy_prefetch", copy_and_prefetch) if can_prefetch else Eviction("copy", copy)

    def capture(self, stream: int, queue: Callable[[], None], owner: ExitStack) -> Call:
        graph, mode = ffi.new("aclmdlRI*"), self._api.ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL
        if not self._calls.try_call("timing", "aclmdlRICaptureBegin", _pointer(stream), mode):
            raise CaseError("timing", "This CANN or this chip captures no graphs. Use timing.timer=event.")
        try:
            queue()
        finally:
            code = self._api.aclmdlRICaptureEnd(_pointer(stream), graph)
            if not code:
                owner.callback(self._call, "cleanup", "aclmdlRIDestroy", graph[0])
        self._calls.check("timing", "aclmdlRICaptureEnd", code)
        return partial(self._api.aclmdlRIExecuteAsync, graph[0], _pointer(stream))

    def kernel_trace(self) -> KernelTrace:
        return self._calls.mspti

    def _create(self, name: str, *arguments: int) -> int:
        result = ffi.new("void**")
        self._call("init", name, result, *arguments)
        return address_of(result[0])

    def create_stream(self) -> int:
        return self._create("aclrtCreateStream")

    def destroy_stream(self, stream: int) -> None:
        self._call("cleanup", "aclrtDestroyStream", _pointer(stream))

    def waiter(self, stream: int | None) -> Call:
        if stream is None:
            return partial(self._api.aclrtSynchronizeDevice)
        return partial(self._api.aclrtSynchronizeStream, _pointer(stream))

    def create_event(self) -> int:
        """Only the Ex kind is documented to be recorded again, as the timers do for each sample."""
        return self._create("aclrtCreateEventExWithFlag", self._api.ACL_EVENT_TIME_LINE)

    def destroy_event(self, event: int) -> None:
        self._call("cleanup", "aclrtDestroyEvent", _pointer(event))

    def recorder(self, event: int, stream: int) -> Call:
        return partial(self._api.aclrtRecordEvent, _pointer(event), _pointer(stream))

    def elapsed_us(self, start: int, stop: int) -> float:
        milliseconds = ffi.new("float*")
        self._call("timing", "aclrtEventElapsedTime", milliseconds, _pointer(start), _pointer(stop))
        return float(milliseconds[0]) * 1000

    def sync_address(self) -> int:
        address = ffi.new("uint64_t*")
        if hasattr(self._api, "aclrtGetHardwareSyncAddr"):
            name = "aclrtGetHardwareSyncAddr"
            code = self._api.aclrtGetHardwareSyncAddr(ffi.cast("void**", address))
        else:
            legacy = load_library(self._calls.install.runtime[0].with_name("libruntime.so"))
            query = legacy.bind(acl_api.declare(acl_api.LEGACY)).rtGetC2cCtrlAddr
            name, code = "rtGetC2cCtrlAddr", query(address, ffi.new("uint32_t*"))
        if code in acl_codes.NOT_SUPPORTED:
            self._calls.take_error_text()
            return 0
        self._calls.check("init", name, code)
        return int(address[0])

    def padding_bytes(self, size: int) -> int:
        return -size % _BLOCK_BYTES + _BLOCK_BYTES

    def close(self) -> None:
        if self._delay_buffers is not None:
            self.free(self._delay_buffers[0])
            self.free(self._delay_buffers[1], pinned=True)
        self._call("cleanup", "aclrtResetDevice", self.info.id)


def _physical_id(device_id: int) -> str:
    """ASCEND_RT_VISIBLE_DEVICES renumbers the devices from 0. Sweeps must agree on whom they lock."""
    visible = os.environ.get("ASCEND_RT_VISIBLE_DEVICES", "").split(" ")[0].split(",")
    listed = device_id < len(visible) and visible[device_id].isdigit()
    return str(int(visible[device_id]) if listed else device_id)
