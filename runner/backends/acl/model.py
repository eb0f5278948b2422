"""The AscendC model's C API, as native/ascendc/include/ascendc_model.h declares it."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from cffi import FFI

from runner.backends.library import SharedLibrary, is_loaded
from runner.bundle import native_dir
from runner.errors import CaseError

_LIBRARY = "libascendc_model.so"
Extent = tuple[str, int, int]  # a buffer's name, address and bytes


@dataclass(frozen=True)
class Finding:
    kind: str
    is_error: bool
    message: str
    places: tuple[tuple[str, int], ...]  # the file and line of the call, and of one that it conflicts with


@dataclass(frozen=True)
class Report:
    launches: int
    findings: list[Finding]  # errors first
    gm_read_bytes: int
    gm_write_bytes: int
    ub_peak_bytes: int
    block_imbalance: float
    output: str


def links_model(library: SharedLibrary) -> bool:
    return library.find("ascendcConfigure") is not None


@cache
def _ffi() -> FFI:
    header = (native_dir() / "ascendc/include/ascendc_model.h").read_text()
    ffi = FFI()
    ffi.cdef(header.partition("#endif\n")[2].partition("#ifdef")[0])
    return ffi


def loaded_model() -> Model | None:
    """None unless a library in this process has brought it along."""
    return _model() if _model.cache_info().currsize or is_loaded(_LIBRARY) else None


@cache
def _model() -> Model:
    return Model(_ffi().dlopen(_LIBRARY))


class Model:
    """Its state is the process's."""

    def __init__(self, library: Any) -> None:
        self._ffi: Any = _ffi()
        self._library = library

    def configure(self, chip: str, auto_sync: bool, saturate: bool, allowed: Iterable[str]) -> None:
        texts = [self._ffi.new("char[]", text.encode()) for text in (chip, ",".join(allowed))]
        settings = {"chip": texts[0], "autoSync": auto_sync, "saturate": saturate, "allowed": texts[1]}
        if refusal := self._library.ascendcConfigure(self._ffi.new("ascendcSettings*", settings)):
            raise CaseError("setup", f"The model refuses its settings: {self._text(refusal)}")

    def set_checked(self, is_checked: bool) -> None:
        self._library.ascendcSetChecked(is_checked)

    def name_buffers(self, extents: Sequence[Extent], judged: Container[str]) -> None:
        """Only the judged ones must be left without junk."""
        buffers = [
            (
                self._ffi.new("char[]", name.encode()),
                self._ffi.cast("void*", address),
                size,
                name not in judged,
            )
            for name, address, size in extents
        ]
        self._library.ascendcNameBuffers(self._ffi.new("ascendcBuffer[]", buffers), len(buffers))

    def take_report(self) -> Report:
        report = self._library.ascendcTakeReport()
        findings = [report.findings[index] for index in range(report.findingCount)]
        return Report(
            report.launches,
            [
                Finding(
                    self._text(each.kind), bool(each.isError), self._text(each.message), self._places(each)
                )
                for each in findings
            ],
            report.gmReadBytes,
            report.gmWriteBytes,
            report.ubPeakBytes,
            report.blockImbalance,
            self._text(report.output),
        )

    def _places(self, finding: Any) -> tuple[tuple[str, int], ...]:
        return tuple(
            (self._text(each.file), each.line) for each in (finding.place, finding.other) if each.file
        )

    def _text(self, pointer: Any) -> str:
        return str(self._ffi.string(pointer).decode(errors="replace")) if pointer else ""
