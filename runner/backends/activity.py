"""Kernel records from a profiler's activity API. MSPTI follows CUPTI, so one reader serves both."""

from __future__ import annotations

import struct
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from cffi import FFI

from runner.backends.library import address_of, demangle
from runner.errors import DeviceError

_BUFFER_BYTES = 4 << 20  # MSPTI wants 2 MiB or more


class KernelRun(NamedTuple):
    name: str
    start_ns: int
    end_ns: int


class RecordLayout(NamedTuple):
    """A kernel record's kind, and the offsets of its fields. The records are packed."""

    kind: int
    start: int
    end: int
    name: int


class KernelTrace(ABC):
    """One for the process. The profiler may call back on threads of its own."""

    prefix: str  # of the library's functions
    layout: RecordLayout
    end_of_buffer: int  # the status after a buffer's last record

    def __init__(self, ffi: FFI, api: Any, completion: str) -> None:
        """`completion` is the type of the callback for a full buffer."""
        self._ffi: Any = ffi
        self._api = api
        self._buffers: list[Any] = []
        self._spare: list[Any] = []
        self._runs: list[KernelRun] = []
        self._read_status = self.end_of_buffer
        self._callbacks = (
            ffi.callback("void(uint8_t**, size_t*, size_t*)", self._lend),
            ffi.callback(completion, lambda *arguments: self._read(arguments[-3], arguments[-1])),
        )
        self.call("ActivityRegisterCallbacks", *self._callbacks)

    @abstractmethod
    def explain(self, code: int) -> str: ...

    def call(self, name: str, *arguments: Any) -> None:
        if code := getattr(self._api, self.prefix + name)(*arguments):
            raise self._error(name, code)

    def _error(self, name: str, code: int) -> DeviceError:
        return DeviceError("timing", f"{self.prefix}{name} failed with {code} {self.explain(code)}", code)

    def start(self) -> None:
        self._runs = []
        self.call("ActivityEnable", self.layout.kind)

    def stop(self) -> list[KernelRun]:
        """What has run since the start, in order. The device must be idle."""
        self.call("ActivityDisable", self.layout.kind)  # this is what drains MSPTI's device
        self.call("ActivityFlushAll", 1)
        if self._read_status != self.end_of_buffer:
            raise self._error("ActivityGetNextRecord", self._read_status)
        return sorted(self._runs, key=lambda run: run.start_ns)

    def _lend(self, buffer: Any, size: Any, most_records: Any) -> None:
        try:
            buffer[0] = self._spare.pop()
        except IndexError:
            self._buffers.append(words := self._ffi.new("uint64_t[]", _BUFFER_BYTES // 8))
            buffer[0] = self._ffi.cast("uint8_t*", words)
        size[0], most_records[0] = _BUFFER_BYTES, 0

    def _read(self, buffer: Any, valid_bytes: int) -> None:
        ffi, layout = self._ffi, self.layout
        next_record = getattr(self._api, f"{self.prefix}ActivityGetNextRecord")
        record = ffi.new(ffi.typeof(next_record).args[-1])
        content = ffi.buffer(buffer, valid_bytes)
        while not (status := next_record(buffer, valid_bytes, record)):
            at = address_of(record[0]) - address_of(buffer)
            if struct.unpack_from("<i", content, at)[0] == layout.kind:
                start, end, text = (struct.unpack_from("<Q", content, at + each)[0] for each in layout[1:])
                name = ffi.string(ffi.cast("char*", text)).decode(errors="replace") if text else ""
                self._runs.append(KernelRun(demangle(name) or "kernel", start, end))
        if status != self.end_of_buffer:
            self._read_status = status
        self._spare.append(buffer)
