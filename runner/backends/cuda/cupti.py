"""Kernel times through CUPTI, which gives what Nsight Systems and torch.profiler report."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cffi import FFI

from runner.backends.activity import KernelRun, KernelTrace, RecordLayout
from runner.backends.cuda.api import EVICT_KERNEL
from runner.backends.library import SharedLibrary, load_library
from runner.errors import CaseError

DECLARATIONS = """
typedef enum { CUPTI_SUCCESS = 0, CUPTI_ERROR_MAX_LIMIT_REACHED = 12 } CUptiResult;
typedef enum { CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL = 10 } CUpti_ActivityKind;
typedef struct CUctx_st* CUcontext;
CUptiResult cuptiGetResultString(CUptiResult result, const char** text);
CUptiResult cuptiActivityRegisterCallbacks(void (*request)(uint8_t**, size_t*, size_t*),
                                           void (*complete)(CUcontext, uint32_t, uint8_t*, size_t, size_t));
CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind);
CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind);
CUptiResult cuptiActivityFlushAll(uint32_t flag);
CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t validBytes, CUpti_Activity** record);
"""
_OPAQUE = "typedef struct CUpti_Activity CUpti_Activity;"
_OLDEST = 11


class Cupti(KernelTrace):
    prefix = "cupti"
    layout = RecordLayout(kind=10, start=16, end=24, name=104)  # of CUpti_ActivityKernel4 and all later ones
    end_of_buffer = 12

    def __init__(self, driver_major: int) -> None:
        ffi = FFI()
        ffi.cdef(_OPAQUE + DECLARATIONS)
        completion = "void(CUcontext, uint32_t, uint8_t*, size_t, size_t)"
        super().__init__(ffi, _load(driver_major).bind(ffi), completion)

    def stop(self) -> list[KernelRun]:
        self.call("ActivityFlushAll", 0)  # while the kind is still enabled, as NVIDIA's samples do
        return [run for run in super().stop() if run.name != EVICT_KERNEL]

    def explain(self, code: int) -> str:
        text = self._ffi.new("const char**")
        name = "" if self._api.cuptiGetResultString(code, text) else os.fsdecode(self._ffi.string(text[0]))
        return f"{name}. CUPTI must suit the driver, and cannot run beside another profiler."


def _load(driver_major: int) -> SharedLibrary:
    """A driver serves the CUPTI of its own release and of older ones."""
    for major in range(driver_major, _OLDEST - 1, -1):
        for path in _places(major):
            with suppress(CaseError):
                return load_library(path)
    raise CaseError(
        "timing",
        f"timing.timer=kernel needs libcupti.so.{driver_major} or an older one. Put the toolkit's "
        "extras/CUPTI/lib64 on LD_LIBRARY_PATH, or use timing.timer=event.",
    )


def _places(major: int) -> Iterator[Path]:
    """The loader's own search, the toolkit, and NVIDIA's wheels."""
    name = f"libcupti.so.{major}"
    yield Path(name)
    nvcc = shutil.which("nvcc")
    for root in filter(None, [os.environ.get("CUDA_HOME"), nvcc and Path(nvcc).resolve().parents[1]]):
        yield from (Path(root, folder, name) for folder in ("extras/CUPTI/lib64", "lib64", "lib"))
    for folder in sys.path:
        yield from Path(folder).glob(f"nvidia/*/lib/{name}")
