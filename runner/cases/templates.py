"""{dtype}, {ctype} and {parameter} in the text of a call, a symbol, a path or a command."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from runner.dtypes import DTYPES, DType
from runner.errors import nearest

_PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")
_C_TYPES = {"fp64": "double", "fp32": "float", "fp16": "half", "bf16": "bfloat16_t", "bool": "bool"}
_C_TYPES |= {"int4": "int4b_t", "fp8_e4m3": "fp8_e4m3fn_t", "fp8_e5m2": "fp8_e5m2_t"}
_C_TYPES |= {"complex64": "std::complex<float>", "complex128": "std::complex<double>"}
_CUDA_TYPES = {"bf16": "__nv_bfloat16", "fp8_e4m3": "__nv_fp8_e4m3", "fp8_e5m2": "__nv_fp8_e5m2"}
_CUDA_TYPES |= {"complex64": "float2", "complex128": "double2"}
_C_TYPES_BY_BACKEND = {"cuda": _C_TYPES | _CUDA_TYPES}


def names_in(texts: object) -> list[str]:
    """Those that the text, or the texts in a structure, depend on."""
    names = _PLACEHOLDER.findall(repr(texts))
    return [*names, *["dtype"] * ("ctype" in names)]


def fill_in(
    text: str, names: Mapping[str, Any], spell: Callable[[Any, str | None], str] | None = None
) -> str:
    backend = names.get("backend")

    def value(match: re.Match[str]) -> str:
        if match[1] in names:
            return spell(names[match[1]], backend) if spell else str(names[match[1]])
        if match[1] == "ctype" and "dtype" in names:
            return c_text(names["dtype"], backend)
        raise ValueError(f"{match[0]} is not a known name. {nearest(match[1], names)}")

    return _PLACEHOLDER.sub(value, text)


def kernel_text(value: Any, backend: str | None) -> str:
    """A dtype stays a word, as in scale_{dtype}."""
    return value if isinstance(value, str) else c_text(value, backend)


def c_text(value: Any, backend: str | None) -> str:
    """A value as C source. A dtype or a tensor becomes its type, and other text stays as it is."""
    if isinstance(dtype := getattr(value, "dtype", None), DType):
        value = dtype.name
    if isinstance(value, str):
        types = _C_TYPES_BY_BACKEND.get(backend or "", _C_TYPES)
        return types.get(value, f"{value}_t") if value in DTYPES else value
    if isinstance(value, list | tuple):
        return ",".join(c_text(item, backend) for item in value)
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float) and math.isfinite(value):
        return repr(value)
    raise ValueError(f"{value!r} has no form in C. Give a number, a dtype, a list or text.")
