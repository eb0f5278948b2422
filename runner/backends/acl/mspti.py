"""Kernel times through MSPTI, which gives what msprof reports."""

from __future__ import annotations

from cffi import FFI

from runner.backends.acl.cann import MSPTI
from runner.backends.activity import KernelTrace, RecordLayout
from runner.backends.interface import Install
from runner.backends.library import load_library
from runner.errors import CaseError

DECLARATIONS = """
typedef enum {
    MSPTI_SUCCESS = 0, MSPTI_ERROR_INVALID_PARAMETER = 1, MSPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED = 2,
    MSPTI_ERROR_MAX_LIMIT_REACHED = 3, MSPTI_ERROR_INNER = 999
} msptiResult;
typedef enum { MSPTI_ACTIVITY_KIND_KERNEL = 2 } msptiActivityKind;
typedef struct msptiSubscriber_st* msptiSubscriberHandle;
msptiResult msptiSubscribe(msptiSubscriberHandle* subscriber, msptiCallbackFunc callback, void* userdata);
msptiResult msptiActivityRegisterCallbacks(void (*request)(uint8_t**, size_t*, size_t*),
                                           void (*complete)(uint8_t*, size_t, size_t));
msptiResult msptiActivityEnable(msptiActivityKind kind);
msptiResult msptiActivityDisable(msptiActivityKind kind);
msptiResult msptiActivityFlushAll(uint32_t flag);
msptiResult msptiActivityGetNextRecord(uint8_t* buffer, size_t validBytes, msptiActivity** record);
"""
_OPAQUE = "typedef void* msptiCallbackFunc; typedef struct msptiActivity msptiActivity;"


class Mspti(KernelTrace):
    """It stays subscribed: MSPTI learns of a device only by seeing it set."""

    prefix = "mspti"
    layout = RecordLayout(kind=2, start=4, end=12, name=44)
    end_of_buffer = 3

    def __init__(self, install: Install) -> None:
        path = install.runtime[0].with_name(MSPTI)
        if not path.is_file():
            raise CaseError(
                "timing",
                f"timing.timer=kernel needs {path}. Install the CANN toolkit, or use timing.timer=event.",
            )
        ffi = FFI()
        ffi.cdef(_OPAQUE + DECLARATIONS)
        super().__init__(ffi, load_library(path, shared=True).bind(ffi), "void(uint8_t*, size_t, size_t)")
        self.call("Subscribe", ffi.new("msptiSubscriberHandle*"), ffi.NULL, ffi.NULL)

    def explain(self, code: int) -> str:
        name = self._ffi.typeof("msptiResult").elements.get(code, "")
        return f"{name}. MSPTI cannot run beside another profiler; end that, or use timing.timer=event."
