"""The Device and Runtime over the CUDA driver API."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from runner.backends.activity import KernelTrace
from runner.backends.cuda.api import DELAY_PTX, EVICT_BYTES, EVICT_KERNEL, EVICT_PTX, FUNCTION_NAMES, ffi
from runner.backends.cuda.cupti import Cupti
from runner.backends.interface import Call, Device, DeviceInfo, Eviction, Install, Runtime
from runner.backends.library import SharedLibrary, address_of, load_library
from runner.errors import BackendError, CaseError, DeviceError

_DRIVER = "libcuda.so.1"
_TEXT_BYTES = 256  # for a name or a bus id
_EVICT_THREADS = 256  # in a block
_RESULTS = range(1000)  # a launcher may return any integer, but these are all that CUresult has


def _stream(stream: int) -> Any:
    return ffi.cast("CUstream", stream)


def _event(event: int) -> Any:
    return ffi.cast("CUevent", event)


def _load_driver() -> SharedLibrary:
    try:
        return load_library(Path(_DRIVER), shared=True)
    except CaseError:
        raise BackendError(
            f"{_DRIVER} was not found or does not load, so backend=cuda cannot run. Install the NVIDIA "
            "driver (start a container with --gpus), or choose another backend."
        ) from None


class CudaRuntime(Runtime):
    api: Any

    def __init__(self, install: Install) -> None:
        self.install = install
        library = _load_driver()
        self.api = library.bind(ffi)
        symbols = {name: library.find(name) for name in FUNCTION_NAMES}
        if missing := [name for name, symbol in symbols.items() if symbol is None]:
            raise BackendError(
                f"{_DRIVER} lacks {', '.join(missing)}. Install a driver for CUDA 11 or later."
            )
        self.file = next(filter(None, symbols.values())).file
        code = self.api.cuInit(0)
        if code == self.api.CUDA_ERROR_STUB_LIBRARY:
            raise BackendError(
                f"The driver's libcuda was not found, only the toolkit's stub {self.file}. Install the "
                "NVIDIA driver, and keep stubs folders out of LD_LIBRARY_PATH."
            )
        if code == self.api.CUDA_ERROR_NO_DEVICE:
            raise BackendError("A CUDA device was not found. Check nvidia-smi and CUDA_VISIBLE_DEVICES.")
        if code:
            raise self.error("init", "cuInit", code)

    def error(self, stage: str, call: str, code: int) -> DeviceError:
        texts = ffi.new("const char*[2]")
        known = code in _RESULTS and not self.api.cuGetErrorName(code, texts)
        if not known or self.api.cuGetErrorString(code, texts + 1):
            return DeviceError(stage, f"{call} failed with {code}", code)
        name, meaning = (os.fsdecode(ffi.string(text)) for text in texts)
        return DeviceError(stage, f"{call} failed with {code} {name}: {meaning}", code)

    def call(self, stage: str, name: str, *arguments: Any) -> None:
        if code := getattr(self.api, name)(*arguments):
            raise self.error(stage, name, code)

    def result(self, stage: str, name: str, kind: str, *arguments: Any) -> Any:
        """Calls a function that writes its result through its first parameter."""
        result = ffi.new(f"{kind}*")
        self.call(stage, name, result, *arguments)
        return result[0]

    def device_count(self) -> int:
        return int(self.result("init", "cuDeviceGetCount", "int"))

    @cached_property
    def cupti(self) -> KernelTrace:
        return Cupti(self.result("init", "cuDriverGetVersion", "int") // 1000)

    def open(self, device_id: int) -> Device:
        return CudaDevice(self, device_id)

    def close(self) -> None:
        """The driver has nothing to finalise."""


class CudaDevice(Device):
    """Works in the primary context, which libraries built on the CUDA runtime share."""

    def __init__(self, runtime: CudaRuntime, device_id: int) -> None:
        self._runtime = runtime
        self._api = runtime.api
        self._call = runtime.call
        self._result = runtime.result
        self._device = self._result("init", "cuDeviceGet", "CUdevice", device_id)
        context = self._result("init", "cuDevicePrimaryCtxRetain", "CUcontext", self._device)
        self._call("init", "cuCtxSetCurrent", context)
        self.info = self._describe(device_id)

    def _describe(self, device_id: int) -> DeviceInfo:
        runtime, api = self._runtime, self._api
        version = self._result("init", "cuDriverGetVersion", "int")
        processors = self._attribute(api.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
        return DeviceInfo(
            backend=runtime.install.backend,
            id=device_id,
            name=self._text("cuDeviceGetName"),
            count=runtime.device_count(),
            cube_cores=processors,
            vector_cores=processors,
            cache_bytes=self._attribute(api.CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
            memory_bytes=self._memory()[1],
            runtime_version=f"CUDA {version // 1000}.{version % 1000 // 10}",
            lock_name=f"cuda-{self._text('cuDeviceGetPCIBusId')}",
            runtime_library=runtime.file,
            architecture=self._architecture(),
            peak_gbps=self._peak_gbps(),
        )

    def _architecture(self) -> str | None:
        major = self._attribute(self._api.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
        minor = self._attribute(self._api.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
        return f"{major}{minor or 0}" if major else None

    def _peak_gbps(self) -> float | None:
        clock_khz = self._attribute(self._api.CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)
        bus_bits = self._attribute(self._api.CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)
        if clock_khz is None or bus_bits is None:
            return None
        return 2 * clock_khz * bus_bits / 8 / 1e6  # two transfers a cycle

    def _attribute(self, attribute: int) -> int | None:
        """None where the driver does not tell."""
        value = ffi.new("int*")
        failed = self._api.cuDeviceGetAttribute(value, attribute, self._device)
        return None if failed else int(value[0]) or None

    def _text(self, name: str) -> str:
        text = ffi.new("char[]", _TEXT_BYTES)
        self._call("init", name, text, _TEXT_BYTES, self._device)
        return os.fsdecode(ffi.string(text))

    def _memory(self) -> tuple[int, int]:
        sizes = ffi.new("size_t[2]")
        self._call("memory", "cuMemGetInfo_v2", sizes, sizes + 1)
        return sizes[0], sizes[1]

    def error(self, stage: str, call: str, code: int) -> DeviceError:
        return self._runtime.error(stage, call, code)

    def free_bytes(self) -> int:
        return self._memory()[0]

    def allocate(self, size: int, pinned: bool = False) -> int:
        name, kind = ("cuMemAllocHost_v2", "void**") if pinned else ("cuMemAlloc_v2", "CUdeviceptr*")
        result = ffi.new(kind)
        if code := getattr(self._api, name)(result, size):
            raise self.error("memory", f"{name} of {size} bytes", code)
        return address_of(result[0])

    def free(self, address: int, pinned: bool = False) -> None:
        if pinned:
            self._call("cleanup", "cuMemFreeHost", ffi.cast("void*", address))
        else:
            self._call("cleanup", "cuMemFree_v2", address)

    def upload(self, address: int, host: int, size: int) -> None:
        self._call("copy", "cuMemcpyHtoD_v2", address, ffi.cast("void*", host), size)
        # From pageable memory the call may return before the data lands. It travels on the null stream.
        self.synchronize(0)

    def download(self, host: int, address: int, size: int) -> None:
        self._call("copy", "cuMemcpyDtoH_v2", ffi.cast("void*", host), address, size)

    def queue_copy(self, target: int, source: int, size: int, stream: int) -> None:
        self._call("copy", "cuMemcpyDtoDAsync_v2", target, source, size, _stream(stream))

    def queue_fill(self, address: int, byte: int, size: int, stream: int) -> None:
        self._call("copy", "cuMemsetD8Async", address, byte, size, _stream(stream))

    def _compile(self, ptx: str, name: str) -> Any:
        module = self._result("timing", "cuModuleLoadData", "CUmodule", ffi.new("char[]", ptx.encode()))
        return self._result("timing", "cuModuleGetFunction", "CUfunction", module, name.encode())

    def _launch(self, kernel: Any, blocks: int, threads: int, argument: int, stream: int) -> None:
        grid, block, shared_bytes = (blocks, 1, 1), (threads, 1, 1), 0
        word = ffi.new("uint64_t*", argument)
        self._call(
            "timing", "cuLaunchKernel", kernel, *grid, *block, shared_bytes, _stream(stream), [word], ffi.NULL
        )

    @cached_property
    def _delay_kernel(self) -> Any:
        return self._compile(DELAY_PTX, "delay")

    def queue_delay(self, duration_us: float, stream: int) -> None:
        self._launch(self._delay_kernel, 1, 1, int(duration_us * 1000), stream)

    def create_eviction(self, cache_bytes: int, owner: ExitStack) -> Eviction:
        size = 2 * cache_bytes  # caches do not evict in strict order of age, so one's worth leaves survivors
        kernel, buffer = self._compile(EVICT_PTX, EVICT_KERNEL), self.allocate_filled(size, owner)
        blocks = size // (_EVICT_THREADS * EVICT_BYTES)
        return Eviction("read", partial(self._launch, kernel, blocks, _EVICT_THREADS, buffer))

    def capture(self, stream: int, queue: Callable[[], None], owner: ExitStack) -> Call:
        if not hasattr(self._api, "cuGraphInstantiateWithFlags"):
            raise CaseError("timing", "timing.timer=graph needs a driver for CUDA 11.4 or later.")
        graph, mode = ffi.new("CUgraph*"), self._api.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
        self._call("timing", "cuStreamBeginCapture_v2", _stream(stream), mode)
        try:
            queue()
        finally:
            code = self._api.cuStreamEndCapture(_stream(stream), graph)
            if not code:
                owner.callback(self._call, "cleanup", "cuGraphDestroy", graph[0])
        if code:
            raise self.error("timing", "cuStreamEndCapture", code)
        instance = self._result("timing", "cuGraphInstantiateWithFlags", "CUgraphExec", graph[0], 0)
        owner.callback(self._call, "cleanup", "cuGraphExecDestroy", instance)
        return partial(self._api.cuGraphLaunch, instance, _stream(stream))

    def kernel_trace(self) -> KernelTrace:
        return self._runtime.cupti

    def create_stream(self) -> int:
        """Apart from the null stream, so that work which a launcher puts there shows as off_stream."""
        flags = self._api.CU_STREAM_NON_BLOCKING
        return address_of(self._result("init", "cuStreamCreate", "CUstream", flags))

    def destroy_stream(self, stream: int) -> None:
        self._call("cleanup", "cuStreamDestroy_v2", _stream(stream))

    def waiter(self, stream: int | None) -> Call:
        if stream is None:
            return partial(self._api.cuCtxSynchronize)
        return partial(self._api.cuStreamSynchronize, _stream(stream))

    def create_event(self) -> int:
        return address_of(self._result("init", "cuEventCreate", "CUevent", 0))

    def destroy_event(self, event: int) -> None:
        self._call("cleanup", "cuEventDestroy_v2", _event(event))

    def recorder(self, event: int, stream: int) -> Call:
        return partial(self._api.cuEventRecord, _event(event), _stream(stream))

    def elapsed_us(self, start: int, stop: int) -> float:
        milliseconds = self._result("timing", "cuEventElapsedTime", "float", _event(start), _event(stop))
        return float(milliseconds) * 1000

    def close(self) -> None:
        self._call("cleanup", "cuDevicePrimaryCtxRelease_v2", self._device)
