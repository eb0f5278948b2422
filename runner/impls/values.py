"""Converts the value of an argument to the C type of its parameter. Raises ValueError where it cannot."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from runner.backends.acl import api as acl_api
from runner.cases.expressions import number, whole_number
from runner.cases.tensors import Tensor
from runner.dtypes import DTYPES, DType, find_dtype, parse_dtype
from runner.errors import nearest
from runner.impls.descriptors import Array, Descriptor, Members, Scalar, View
from runner.impls.headers.declarations import Declarations, half_name
from runner.impls.headers.prototype import HALVES, STREAM_TYPES, Parameter
from runner.impls.signature import passed_type
from runner.tensors.fill import constant

_ADDRESS_TYPES = ("uintptr_t", "intptr_t", "CUdeviceptr")
_ARRAYS = {"aclIntArray": "int64_t", "aclFloatArray": "float", "aclBoolArray": "bool"}
_FLOAT_POINTERS = {"float": "fp32", "double": "fp64"}
_SCALAR_DTYPES: dict[type, str] = {bool: "bool", int: "int64"}
_FLOAT_MAX = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Handle:
    """The stream or the communicator."""

    name: str
    address: int = 0

    def __repr__(self) -> str:
        return f"the {self.name}"


class Address(int):
    """A number that may stand for a pointer. Any other number there is taken for swapped arguments."""


class Converter:
    """Keeps alive the host memory that the converted arguments point to."""

    def __init__(self, declarations: Declarations, address: Callable[[Tensor], int]) -> None:
        self._declarations = declarations
        self._ffi = declarations.ffi
        self._address = address
        self._alive: list[Any] = []

    def argument(self, value: Any, parameter: Parameter) -> Any:
        """A cffi value, or a Descriptor that the launch creates."""
        name = parameter.type
        self._check_meaning(value, parameter)
        ctype, carrier = self._declarations.ctype(name), passed_type(self._declarations, name)
        if name in _ADDRESS_TYPES and isinstance(value, Tensor):
            return self._address(value)
        if name in HALVES:
            bits = _half_bits(value, name)
            return struct.unpack("<f", struct.pack("<I", bits))[0] if carrier.cname == "float" else bits
        if parameter.reference and not isinstance(value, Mapping | self._ffi.CData):
            value = [value]
        converted = self._convert(value, ctype)
        if ctype.kind not in ("struct", "union"):
            return converted
        memory = self._new(self._ffi.getctype(ctype, "*"), converted)
        return self._ffi.cast(self._ffi.getctype(carrier, "*"), memory)[0]

    def _check_meaning(self, value: Any, parameter: Parameter) -> None:
        """Refuses what C's types would let through."""
        name = parameter.type
        is_stream = name in STREAM_TYPES or (name, parameter.name) == ("void*", "stream")
        if is_stream and not isinstance(value, Handle | None):
            raise ValueError(f"{value!r} is not a stream. Check the order of `args`.")
        if find_dtype(value) and self._declarations.record(name):
            raise ValueError(f"{name} has no number for the dtype {value}. Name one of its enumerators.")
        if isinstance(value, Mapping) and name.endswith("*"):
            self._declarations.ctype(name.rstrip("*"))  # tells why the struct is not known

    def _convert(self, value: Any, ctype: Any) -> Any:
        if isinstance(value, np.generic | np.ndarray):
            value = value.tolist()
        if isinstance(value, self._ffi.CData):
            return self._from_cdata(value, ctype)
        if ctype.kind == "pointer":
            return self._pointer(value, ctype)
        if half := half_name(ctype):
            return {"bits": _half_bits(value, half)}
        if ctype.kind in ("struct", "union"):
            return self._fields(value, ctype)
        if ctype.kind == "array" and ctype.item.cname == "char" and isinstance(value, str):
            value = [*value.encode(), 0]
        if ctype.kind == "array":
            return self._items(value, ctype.item, ctype.length)
        return self._scalar(value, ctype)

    def _new(self, ctype: Any, content: Any) -> Any:
        self._alive.append(self._ffi.new(ctype, content))
        return self._alive[-1]

    def _from_cdata(self, value: Any, ctype: Any) -> Any:
        """What `setup` built with cffi."""
        given = self._ffi.typeof(value)
        if given is ctype:
            return value
        if given.kind == "pointer" and given.item is ctype:
            return value[0]
        if ctype.kind == "pointer" and given.kind in ("pointer", "array"):
            return self._ffi.cast(ctype, value)
        if ctype.kind == "pointer" and given is ctype.item:
            return self._new(ctype, value)
        raise ValueError(f"`setup` gave a {given.cname}, which is not a {ctype.cname}.")

    def _scalar(self, value: Any, ctype: Any, field_bits: int | None = None) -> Any:
        if ctype.cname in ("float", "double"):
            if ctype.cname == "float" and _FLOAT_MAX < abs(number(value)) < math.inf:
                raise ValueError(f"{value} does not fit a float. Give a smaller one, or take a double.")
            return float(number(value))
        if isinstance(value, str):
            value = self._code(value, ctype)
        if not isinstance(value, int | float):
            raise ValueError(f"{value!r} is not a number. Check the order of `args`.")
        integer = whole_number(int(value) if isinstance(value, bool) else value, minimum=None)
        bits = field_bits or (1 if ctype.cname == "_Bool" else 8 * self._ffi.sizeof(ctype))
        low = -(1 << (bits - 1)) if int(self._ffi.cast(ctype, -1)) < 0 else 0
        if not low <= integer < low + (1 << bits):
            raise ValueError(
                f"{integer} is outside {low} to {low + (1 << bits) - 1}. Give a value in that range."
            )
        return bytes([integer]) if ctype.cname == "char" else integer

    def _code(self, word: str, ctype: Any) -> int:
        """The number of a dtype, a format or an enumerator."""
        enum = "HcclDataType" if ctype.cname == "HcclDataType" else "aclDataType"
        codes = acl_api.dtype_codes(enum) if (dtype := find_dtype(word)) else self._declarations.constants
        name = dtype.name if dtype else acl_api.FORMATS.get(word, word)
        if name not in codes:
            raise ValueError(f"'{word}' has no value as {ctype.cname}. {nearest(word, codes)}")
        return codes[name]

    def _pointer(self, value: Any, ctype: Any) -> Any:
        target = ctype.item.cname.removeprefix("struct ")
        if value is None:
            return self._ffi.NULL
        if ctype.item.kind == "struct" and ctype.item.fields is None:
            return self._descriptor(value, target)
        if isinstance(value, Tensor):
            if value.role != "scratch" and _FLOAT_POINTERS.get(target, value.dtype.name) != value.dtype.name:
                raise ValueError(
                    f"{value!r} is {value.dtype.name}, not {target}. Correct its dtype or the prototype."
                )
            return self._ffi.cast(ctype, self._address(value))
        if isinstance(value, Handle) and target == "void":
            return self._ffi.cast(ctype, value.address)
        if isinstance(value, Address) or (type(value) is int and value == 0):
            return self._ffi.cast(ctype, value)
        if isinstance(value, bytes) or (isinstance(value, str) and target == "char"):
            return self._ffi.cast(
                ctype, self._new("char[]", value.encode() if isinstance(value, str) else value)
            )
        if isinstance(value, Mapping) and ctype.item.kind in ("struct", "union"):
            return self._new(ctype, self._fields(value, ctype.item))
        if isinstance(value, Mapping):
            raise ValueError(
                "a mapping needs a pointer to a struct. Write the struct's name in the prototype."
            )
        if isinstance(value, list | tuple) and target != "void":
            return self._new(self._ffi.getctype(ctype.item, "[]"), self._items(value, ctype.item, None))
        raise ValueError(f"{value!r} cannot be passed as this pointer. Check the order of `args`.")

    def _items(self, value: Any, item: Any, length: int | None) -> list[Any]:
        if not isinstance(value, list | tuple):
            raise ValueError(f"{value!r} is not a list. Write it in brackets.")
        if length is not None and len(value) > length:
            raise ValueError(f"{len(value)} items do not fit an array of {length}. Give fewer.")
        return [self._embedded(each, item) for each in value]

    def _embedded(self, value: Any, ctype: Any) -> Any:
        converted = self._convert(value, ctype)
        if isinstance(converted, Descriptor):
            raise ValueError(
                f"a {ctype.cname} cannot be built inside a struct or an array. Pass it on its own."
            )
        return converted

    def _fields(self, value: Any, ctype: Any) -> dict[str, Any]:
        fields = dict(ctype.fields or ())
        if not isinstance(value, Mapping):
            raise ValueError(f"{value!r} is not a {ctype.cname}. Write a mapping of: {', '.join(fields)}.")
        for name in value.keys() - fields.keys():
            raise ValueError(f"'{name}' is not a field of {ctype.cname}. {nearest(name, fields)}")
        if ctype.kind == "struct" and (missing := [name for name in fields if name not in value]):
            raise ValueError(f"{ctype.cname} also has {', '.join(missing)}. Give every field.")
        if ctype.kind == "union" and len(value) != 1:
            raise ValueError(f"{ctype.cname} is a union. Give one of: {', '.join(fields)}.")
        converted = {}
        for name, given in value.items():
            try:
                if fields[name].bitsize > 0:
                    converted[name] = self._scalar(given, fields[name].type, fields[name].bitsize)
                else:
                    converted[name] = self._embedded(given, fields[name].type)
            except ValueError as error:
                raise ValueError(f"field '{name}': {error}") from None
        return converted

    def _descriptor(self, value: Any, kind: str) -> Descriptor:
        if kind == "aclTensor" and isinstance(value, Tensor):
            return View(value, self._address(value.owner))
        if kind == "aclScalar" and isinstance(value, int | float | Mapping):
            dtype, content = _typed_scalar(value)
            return Scalar(constant(content, (), dtype).tobytes(), dtype)
        if kind in _ARRAYS:
            return Array(kind, self._items(value, self._ffi.typeof(_ARRAYS[kind]), None))
        if kind in ("aclTensorList", "aclScalarList") and isinstance(value, list | tuple):
            return Members(kind, [self._descriptor(each, kind.removesuffix("List")) for each in value])
        raise ValueError(f"{value!r} is not an {kind}. Check the order of `args`.")


def _half_bits(value: Any, name: str) -> int:
    return int.from_bytes(constant(number(value), (), DTYPES[HALVES[name]]).tobytes(), "little")


def _typed_scalar(value: int | float | Mapping[str, Any]) -> tuple[DType, int | float]:
    """A bare number has the type that torch_npu gives a Python number."""
    if not isinstance(value, Mapping):
        return DTYPES[_SCALAR_DTYPES.get(type(value), "fp64")], value
    if value.keys() != {"value", "dtype"}:
        raise ValueError(
            f"{dict(value)} is not an aclScalar. Write a number, or {{value: 1.5, dtype: fp32}}."
        )
    return parse_dtype(value["dtype"]), number(value["value"])
