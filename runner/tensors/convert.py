"""Conversions between element types, each with a single rounding."""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np

from runner import loops
from runner.dtypes import DTYPES, DType
from runner.loops import Array
from runner.tensors import complex_parts
from runner.tensors.limits import describe_range, value_range

# Elements that numpy handles at a time, so that its temporaries stay in the cache.
CHUNK = 1 << 16


def narrow(values: object, dtype: DType) -> Array:
    """`values` as a C-contiguous array of `dtype`, which is `values` itself if it is one already.

    Floats round to nearest even and may overflow to infinity. Integers must fit exactly.
    """
    if dtype.kind == "complex":
        if isinstance(values, np.ndarray) and values.dtype == dtype.numpy:
            return np.asarray(values, order="C")
        return complex_parts.join(narrow(complex_parts.split(values), dtype.real))
    if dtype.kind != "float" and isinstance(values, list | tuple | int):
        return _integers_from_python(values, dtype)
    array = as_numeric(values)
    if array.dtype == dtype.numpy:
        return np.asarray(array, order="C")
    return _to_floats(array, dtype) if dtype.kind == "float" else _to_integers(array, dtype)


def widen(array: Array, golden_type: str) -> Array:
    """A float array in the golden type. Any other array, and one that is as wide, is returned itself."""
    if golden_type not in ("fp64", "fp32", "native"):
        raise ValueError(f"{golden_type!r} is not a type to compute in. Choose from: fp64, fp32, native.")
    source, target = loops.dtype_of(array.dtype), DTYPES.get(golden_type)
    if array.dtype == np.complex64 and golden_type == "fp64":
        return array.astype(np.complex128)
    if source is None or target is None or source.kind != "float" or source.bits >= target.bits:
        return array
    return _to_floats(array, target)


def as_numeric(values: object, real: bool = True) -> Array:
    """`values` as a plain array of one of the runner's types, copied only if it is of none."""
    try:
        array = np.asarray(values)
        if array.dtype == object and all(isinstance(each, Real) for each in array.flat):
            array = array.astype(np.float64)
    except (ValueError, TypeError, OverflowError):
        raise ValueError("The values are not an array of numbers with rows of equal length.") from None
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    if array.dtype == np.longdouble:
        array = array.astype(np.float64)
    if loops.dtype_of(array.dtype) is None or (real and array.dtype.kind == "c"):
        found = {"U": "text", "S": "text", "O": "other objects"}.get(array.dtype.kind, array.dtype.name)
        raise ValueError(f"The values must be real numbers, not {found}.")
    return array


def mask_of(values: object) -> Array | None:
    """The mask of a numpy.ma array. Plain arrays are told apart first, as numpy.ma is slow to import."""
    if type(values) is np.ndarray or not isinstance(values, np.ma.MaskedArray):
        return None
    return None if values.mask is np.ma.nomask else np.ma.getmaskarray(values)


def _to_floats(array: Array, dtype: DType) -> Array:
    result = np.empty(array.shape, dtype.numpy)
    loops.call("convert", array, result)
    return result


def _to_integers(array: Array, dtype: DType) -> Array:
    result = np.empty(array.shape, dtype.numpy)
    for start, chunk in _plain_chunks(array):
        if chunk.dtype.kind == "f":
            fractional = chunk[chunk != np.floor(chunk)]
            if fractional.size:
                _require_integer(fractional[0].item(), dtype)
        _require_integer(chunk.min().item(), dtype)
        _require_integer(chunk.max().item(), dtype)
        result.reshape(-1)[start : start + chunk.size] = chunk.astype(np.int8) if dtype.bits == 4 else chunk
    return result


def _plain_chunks(array: Array) -> Iterator[tuple[int, Array]]:
    """The elements in C order, in types for which numpy has all its functions."""
    flat = array.reshape(-1)
    for start in range(0, flat.size, CHUNK):
        chunk = flat[start : start + CHUNK]
        yield start, chunk if chunk.dtype.kind in "iub" else _to_floats(chunk, DTYPES["fp64"])


def _integers_from_python(values: object, dtype: DType) -> Array:
    """Goes number by number, as numpy would take a list that mixes signs or types through fp64."""
    shape = as_numeric(values).shape
    numbers = [_require_integer(each, dtype) for each in np.array(values, dtype=object).flat]
    return (
        np.array(numbers, np.int64 if dtype.kind == "int" else np.uint64).astype(dtype.numpy).reshape(shape)
    )


def _require_integer(value: Any, dtype: DType) -> int:
    number = value.item() if isinstance(value, np.generic | np.ndarray) else value
    lowest, highest = value_range(dtype)
    if not lowest <= number <= highest:
        raise ValueError(f"{number} does not fit {describe_range(dtype)}.")
    if number != int(number):
        raise ValueError(f"{number} is not a whole number, which {dtype.name} needs.")
    return int(number)
