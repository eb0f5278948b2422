"""Functions and structs as plain data. A type is text, without aliases: 'uint8_t*', 'ops::Tiling'."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from runner.backends.acl import api as acl_api

STREAM_TYPES = ("aclrtStream", "cudaStream_t", "CUstream", "rtStream_t")
# 16-bit floats and their dtypes. In memory each is a struct of its own, named <type>_bits.
HALVES = {
    **dict.fromkeys(("aclFloat16", "_Float16", "__fp16", "half", "__half", "float16_t", "fp16_t"), "fp16"),
    **dict.fromkeys(("bfloat16_t", "bfloat16", "__nv_bfloat16", "nv_bfloat16", "__bf16"), "bf16"),
}
ALIASES = {
    **dict.fromkeys(STREAM_TYPES, "void*"),
    **{"GM_ADDR": "uint8_t*", "CUdeviceptr": "uint64_t", "cudaError_t": "int", "rtError_t": "int"},
}
# The declaration of each type that the runner knows without its vendor's header.
VENDOR_TYPES = {
    **{name: text for text, name in re.findall(r"(typedef[^;]*?(\w+);)", acl_api.TYPES)},
    **{name: f"typedef {meaning} {name};" for name, meaning in ALIASES.items()},
    **{name: f"struct {name} {{ uint16_t bits; }};" for name in HALVES if name != "aclFloat16"},
}
_PLAIN_TYPE = rf"(?:void|bool|int|float|double|size_t|u?int(?:8|16|32|64)_t|{'|'.join(VENDOR_TYPES)})\b"
_PLAIN_PARAMETER = re.compile(rf"\s*(const\s+)?({_PLAIN_TYPE})([\s*]*)(?!const\b|_*restrict)(\w*)\s*")
_PLAIN_FUNCTION = re.compile(rf'\s*(?:extern\s*"C"\s*)?({_PLAIN_TYPE})\s+(\w+)\s*\((.*)\)[\s;]*', re.DOTALL)


@dataclass(frozen=True)
class Parameter:
    """References and arrays are pointers."""

    type: str
    name: str | None = field(default=None, compare=False)
    reference: bool = False
    read_only: bool = field(default=False, compare=False)  # a `const` stands before any star

    def __str__(self) -> str:
        spelled = self.type[:-1] + "&" if self.reference else self.type
        return f"{'const ' * self.read_only}{spelled} {self.name or ''}".strip()


@dataclass(frozen=True)
class Prototype:
    name: str
    returns: str
    parameters: tuple[Parameter, ...]
    kernel: bool = False  # it is __global__
    exported: bool = True  # it is not static, inline or __device__
    scope: str = ""  # its namespaces, as in 'ops::'

    def __str__(self) -> str:
        return f"{self.returns} {self.name}({', '.join(map(str, self.parameters))})"


@dataclass(frozen=True)
class Field:
    type: str
    name: str
    sizes: tuple[int, ...]  # of an array
    bits: int | None
    offset_bits: int
    read_only: bool = field(compare=False)


@dataclass(frozen=True)
class TypeDefinition:
    kind: str  # struct, union or enum
    fields: tuple[Field, ...] = ()
    size: int = 0
    alignment: int = 0
    base: str = ""  # an enum's underlying type


def plain_prototype(text: str) -> Prototype | None:
    """The usual pasted prototype, of numbers and pointers alone, needs no libclang. None for any other."""
    function = _PLAIN_FUNCTION.fullmatch(text)
    listed = [_PLAIN_PARAMETER.fullmatch(each) for each in function[3].split(",")] if function else []
    parameters = tuple(
        Parameter(unalias(each[2]) + "*" * each[3].count("*"), each[4] or None, read_only=bool(each[1]))
        for each in listed
        if each and each[0].strip() != "void"
    )
    if function is None or len(parameters) < len(listed):
        return None
    return Prototype(function[2], function[1], parameters)


def unalias(name: str) -> str:
    """The other vendor types keep their names, which tell what an argument means."""
    return ALIASES[name] if name == "GM_ADDR" else name
