"""The binding of librunner_loops.so, whose interface is native/loops/loops.h. It loads on first use."""

from __future__ import annotations

from functools import cache
from typing import Any, TypeAlias

import numpy as np

from runner.bundle import native_dir
from runner.dtypes import DTYPES, DType
from runner.errors import BackendError

Array: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"

_DECLARATIONS = """
typedef struct { uintptr_t data; int32_t type, rank; int64_t shape[64], strides[64]; } view;
typedef struct { int64_t count, first[4], last, low[64], high[64], step[64], cells[16][64]; } spread;
typedef struct { double atol, rtol, least; int32_t binade, exact; } bound;
typedef struct {
    int64_t judged, nan_goldens, zero_misses, wrong_zeros, wrong_nans, worst;
    double worst_score, max_abs, max_rel, sum_rel, sum_squares;
    spread wrong;
} tally;
typedef struct { int32_t count, exact, off, one_sided; double lowest, highest, lean; } sampled;
int loops_convert(view*, view*);
int loops_uniform_floats(uint64_t, double, double, double, double, view*);
int loops_uniform_integers(uint64_t, uint64_t, uint64_t, view*);
int loops_compare(view*, view*, view*, view*, view*, bound*, tally*);
int loops_scale(view*, view*, double, double*);
int loops_line_scales(view*, view*, int64_t, double, double*);
int loops_sample(view*, view*, view*, int, double*, sampled*);
int loops_find_poison(view*, uint8_t, view*, uint8_t, view*, int, spread*);
int loops_same_bytes(uintptr_t, uintptr_t, int64_t, int*);
int loops_fence(uintptr_t, int64_t, int*);
int loops_unfence(int, uintptr_t*);
"""

# In the order of loops::Type in native/loops/types.h.
_TYPES = (
    *("fp64", "fp32", "fp16", "bf16", "fp8_e4m3", "fp8_e5m2"),
    *("int4", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "bool"),
)
_BY_NUMPY_NAME = {dtype.numpy_name: dtype for dtype in DTYPES.values()}


@cache
def declarations() -> Any:
    import cffi

    ffi = cffi.FFI()
    ffi.cdef(_DECLARATIONS)
    return ffi


@cache
def _binding() -> tuple[Any, Any]:
    return declarations(), open_library(declarations())


def open_library(ffi: Any) -> Any:
    """The library's functions, as `ffi` declares them."""
    try:
        return ffi.dlopen(str(native_dir() / "librunner_loops.so"))
    except OSError as error:
        raise BackendError(f"{error}. Run `pip install .` in the checkout again.") from None


@cache
def dtype_of(numpy_type: np.dtype[Any]) -> DType | None:
    """The runner's type for arrays that the loops can read as they are."""
    return _BY_NUMPY_NAME.get(numpy_type.name) if numpy_type.isnative else None


def address(array: Array) -> int:
    return int(array.ctypes.data)


def new(c_type: str, initial: object = None) -> Any:
    return _binding()[0].new(c_type, initial)


def call(function: str, *arguments: object) -> None:
    """Calls `loops_<function>`, passing each array as a view and None as a null pointer."""
    ffi, library = _binding()
    converted = [
        view(each) if isinstance(each, np.ndarray) else ffi.NULL if each is None else each
        for each in arguments
    ]
    if getattr(library, f"loops_{function}")(*converted):
        raise MemoryError(f"The host ran out of memory in {function}.")


def doubles(array: Array) -> Any:
    """A `double*` to a contiguous fp64 array."""
    return _binding()[0].from_buffer("double[]", array, require_writable=True)


def view(array: Array) -> Any:
    """Valid while the array lives."""
    return new("view*", (address(array), _type_code(array.dtype), array.ndim, array.shape, array.strides))


@cache
def _type_code(numpy_type: np.dtype[Any]) -> int:
    dtype = dtype_of(numpy_type)
    if dtype is None:
        raise ValueError(f"Arrays of {numpy_type} are not supported. Use one of: {', '.join(DTYPES)}.")
    return _TYPES.index(dtype.name)
