"""Element types and their spellings. numpy is imported only when an array type is asked for."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from runner.errors import nearest

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class DType:
    name: str
    bits: int
    kind: Literal["float", "int", "uint", "bool", "complex"]
    numpy_name: str
    aliases: tuple[str, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return parse_dtype, (self.name,)

    @cached_property
    def numpy(self) -> np.dtype[Any]:
        """The host array type. int4 takes one byte per element there, and is packed for the device."""
        import ml_dtypes
        import numpy as np

        return np.dtype(getattr(ml_dtypes, self.numpy_name, self.numpy_name))

    @property
    def real(self) -> DType:
        """The type of a complex number's parts; any other type itself."""
        return DTYPES[f"fp{self.bits // 2}"] if self.kind == "complex" else self

    def nbytes(self, elements: int) -> int:
        """Bytes on the device."""
        return (elements * self.bits + 7) // 8


DTYPES = {
    dtype.name: dtype
    for dtype in (
        DType("fp64", 64, "float", "float64", ("double", "f64")),
        DType("fp32", 32, "float", "float32", ("float", "single", "f32")),
        DType("fp16", 16, "float", "float16", ("half", "f16")),
        DType("bf16", 16, "float", "bfloat16"),
        DType("fp8_e4m3", 8, "float", "float8_e4m3fn", ("fp8_e4m3fn", "float8_e4m3")),
        DType("fp8_e5m2", 8, "float", "float8_e5m2"),
        DType("int4", 4, "int", "int4"),
        DType("int8", 8, "int", "int8"),
        DType("int16", 16, "int", "int16", ("short",)),
        DType("int32", 32, "int", "int32", ("int",)),
        DType("int64", 64, "int", "int64", ("long",)),
        DType("uint8", 8, "uint", "uint8"),
        DType("uint16", 16, "uint", "uint16"),
        DType("uint32", 32, "uint", "uint32"),
        DType("uint64", 64, "uint", "uint64"),
        DType("complex64", 64, "complex", "complex64", ("cfloat",)),
        DType("complex128", 128, "complex", "complex128", ("cdouble",)),
        DType("bool", 8, "bool", "bool", ("bool_",)),
    )
}

SPELLINGS = {
    prefix + spelling: dtype
    for dtype in DTYPES.values()
    for spelling in (dtype.name, dtype.numpy_name, *dtype.aliases)
    for prefix in ("", "acl_", "torch.", "np.", "numpy.")
}


def find_dtype(spelling: object) -> DType | None:
    """The type with this name, or with this numpy, torch or ACL spelling in any letter case."""
    return SPELLINGS.get(spelling.strip().lower()) if isinstance(spelling, str) else None


def parse_dtype(spelling: object) -> DType:
    dtype = find_dtype(spelling)
    if dtype is None:
        raise ValueError(f"{spelling!r} is not a dtype. {nearest(spelling, DTYPES)}")
    return dtype


_KINDS = {"bool": 0, "uint": 1, "int": 1, "float": 2, "complex": 3}


def promote(a: DType, b: DType) -> DType:
    """The type of a + b by PyTorch's rules, which CANN follows."""
    low, high = sorted((a, b), key=lambda dtype: (_KINDS[dtype.kind], dtype.bits))
    if (low.name, high.name) == ("fp64", "complex64"):
        return DTYPES["complex128"]
    if a == b or _KINDS[low.kind] < _KINDS[high.kind] or low.bits < high.bits:
        return high
    return DTYPES["fp32" if high.kind == "float" else f"int{min(2 * high.bits, 64)}"]
