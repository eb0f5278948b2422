"""The peak rates that a row's rates are a percentage of."""

from __future__ import annotations

import json
import os
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from runner.backends.interface import Device, DeviceInfo
from runner.cases.case import digest

_KEPT_S = 3600
_TRIALS = 6
_MATRIX_SIDE = 1024  # large enough for BLAS to reach its rate, and over in some 20 ms
_COPY_BYTES = (64 << 20, 512 << 20)  # twice the cache, within these
_COMPUTED_IN_FP32 = ("fp32", "fp16", "bf16")


@dataclass(frozen=True)
class HostPeaks:
    gbps: float  # of a device-to-device copy, counting reads and writes
    tflops: float  # of an fp32 matrix product


def device_peaks(
    info: DeviceInfo, measured: HostPeaks | None, dtype: str
) -> tuple[float | None, float | None]:
    """GB/s and TFLOPS; None where unknown."""
    if measured is not None:
        return measured.gbps, measured.tflops if dtype in _COMPUTED_IN_FP32 else None
    return info.peak_gbps, info.peak_fp16_tflops if dtype == "fp16" else None


def host_peaks(device: Device, stream: int) -> HostPeaks:
    """The best seen on this machine with this many threads. A busy moment would understate them."""
    info = device.info
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ascend-op-runner"
    path = cache / f"peaks-{digest(socket.gethostname(), info.name, info.vector_cores)}.json"
    known = HostPeaks(0.0, 0.0)
    with suppress(OSError, ValueError, TypeError):
        known = HostPeaks(**json.loads(path.read_text()))
        if time.time() - path.stat().st_mtime < _KEPT_S:
            return known
    peaks = HostPeaks(max(_copy_gbps(device, stream), known.gbps), max(_matmul_tflops(), known.tflops))
    with suppress(OSError):
        cache.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(peaks)))
    return peaks


def _copy_gbps(device: Device, stream: int) -> float:
    size = min(
        max(2 * (device.info.cache_bytes or 0), _COPY_BYTES[0]), _COPY_BYTES[1], device.free_bytes() // 4
    )
    with ExitStack() as owner:
        buffer = device.allocate(2 * size)
        owner.callback(device.free, buffer)

        def copy() -> None:
            device.queue_copy(buffer + size, buffer, size, stream)
            device.synchronize(stream)

        return 2 * size / _best_seconds(copy) / 1e9


def _matmul_tflops() -> float:
    matrix = np.ones((_MATRIX_SIDE, _MATRIX_SIDE), np.float32)
    product = np.empty_like(matrix)
    return 2 * _MATRIX_SIDE**3 / _best_seconds(lambda: np.matmul(matrix, matrix, out=product)) / 1e12


def _best_seconds(work: Callable[[], object]) -> float:
    spans = []
    for _ in range(_TRIALS):
        start = time.perf_counter()
        work()
        spans.append(time.perf_counter() - start)
    return min(spans)
