"""Calls a project's tiling function, as native/ascendc/project/host/ascendc/tiling_call.h declares."""

from __future__ import annotations

import itertools
import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from cffi import FFI

from runner.backends.acl.chips import model_chip
from runner.backends.interface import DeviceInfo
from runner.backends.library import load_library
from runner.bundle import native_dir
from runner.cases.operator_def import OperatorDef, dtype_code, format_code
from runner.cases.recipe import ProjectBuild
from runner.cases.tensors import Tensor
from runner.errors import CaseError, UnsupportedError
from runner.loops import Array
from runner.tensors import layout

_MOST_AXES = 25  # of a gert::Shape
_C_TYPES = {"bool": "bool", "int": "int64_t", "float": "float"}


@dataclass(frozen=True)
class Tiling:
    key: int
    blocks: int
    workspace_bytes: int
    data: bytes
    log: str


@cache
def _ffi() -> Any:
    header = (native_dir() / "ascendc/project/host/ascendc/tiling_call.h").read_text()
    ffi = FFI()
    ffi.cdef(header.partition("#endif\n")[2].partition("#ifdef")[0])
    return ffi


class TilingFunction:
    def __init__(self, project: ProjectBuild, operator: OperatorDef) -> None:
        self._project = project
        self._operator = operator
        symbol = load_library(project.tiling, eager=True).find("ascendcTile")
        assert symbol is not None
        self._tile = _ffi().cast("const ascendcTiling*(*)(const ascendcTilingRequest*)", symbol.address)
        self._alive: list[Any] = []
        self.lock = threading.Lock()  # ranks share it, and the library's registry

    def call(
        self,
        tensors: Sequence[Sequence[Tensor]],
        attributes: Sequence[Any],
        data: Mapping[Tensor, Array],
        device: DeviceInfo,
    ) -> Tiling:
        """`data` has the bytes of the inputs that it reads. Raises CaseError if it refuses."""
        ffi, operator, self._alive = _ffi(), self._operator, []
        chip = model_chip(self._project.chip)
        cores = chip if device.is_host else device
        values = [
            self._value(value, each.type) for value, each in zip(attributes, operator.attributes, strict=True)
        ]
        request = {
            "operatorName": self._value(operator.name, "text"),
            "chip": self._value(chip.name, "text"),
            "cubeCores": cores.cube_cores or chip.cube_cores,
            "vectorCores": cores.vector_cores or chip.vector_cores,
            "inputs": self._tensors(tensors[: len(operator.inputs)], data),
            "outputs": self._tensors(tensors[len(operator.inputs) :], {}),
            "attributes": self._list("void*", values),
        }
        result = self._tile(ffi.new("ascendcTilingRequest*", request))
        log = os.fsdecode(ffi.string(result.log)).encode(errors="replace").decode().strip()
        if result.status:
            silent = "It logged nothing; OP_LOGE would be shown here."
            raise CaseError(
                "tiling", f"The tiling function of {operator.name} refused this case.\n{log or silent}"
            )
        content = bytes(ffi.buffer(result.data, result.dataBytes))
        return Tiling(result.key, result.blocks, result.workspaceBytes, content, log)

    def _new(self, ctype: str, content: Any) -> Any:
        self._alive.append(_ffi().new(ctype, content))
        return self._alive[-1]

    def _list(self, ctype: str, items: Sequence[Any]) -> dict[str, Any]:
        return {"size": len(items), "items": self._new(f"{ctype}[]", list(items))}

    def _value(self, value: Any, kind: str) -> Any:
        """A pointer to it."""
        if kind == "text":
            return self._new("char[]", value.encode())
        if kind in _C_TYPES:
            # Tiling functions read a bool as an int now and then, which CANN's padding allows.
            return self._new(f"{_C_TYPES[kind]}[8]", [value])
        if kind == "list of list of int":
            return self._new(
                "ascendcList*", self._list("ascendcList", [self._list("int64_t", row) for row in value])
            )
        return self._new("ascendcList*", self._list(_C_TYPES[kind.removeprefix("list of ")], value))

    def _tensors(self, groups: Sequence[Sequence[Tensor]], data: Mapping[Tensor, Array]) -> dict[str, Any]:
        for each in itertools.chain.from_iterable(groups):
            if len(layout.storage_shape(each.shape, each.dtype, each.format)) > _MOST_AXES:
                raise UnsupportedError(
                    "tiling", f"'{each.name}' has over {_MOST_AXES} axes, which is CANN's limit."
                )
        described = [
            {
                "parameter": parameter,
                "dtype": dtype_code(each.dtype.name),
                "format": format_code(each.format),
                "shape": self._list("int64_t", each.shape),
                "storageShape": self._list(
                    "int64_t", layout.storage_shape(each.shape, each.dtype, each.format)
                ),
                "data": _ffi().cast("void*", data[each].ctypes.data if each in data else 0),
            }
            for parameter, tensors in enumerate(groups)
            for each in tensors
        ]
        return self._list("ascendcTilingTensor", described)
