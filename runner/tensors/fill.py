"""Input data. A fill depends on its key and arguments alone, never on threads or the instruction set."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Sequence
from numbers import Integral, Real

import numpy as np

from runner import loops
from runner.dtypes import DTYPES, DType
from runner.loops import Array
from runner.tensors.convert import CHUNK, narrow, widen
from runner.tensors.layout import checked_shape
from runner.tensors.limits import FLOAT_FORMATS, describe_range, value_range

_WORD = (1 << 64) - 1
_JSON = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


def stream_key(*labels: object) -> int:
    """A 64-bit hash of JSON values that is the same in every process. The order of mappings is ignored."""
    text = _JSON.encode(labels)
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little")


def _checked_range(dtype: DType, low: float, high: float) -> tuple[float, float]:
    low, high = _finite(low, "Each end of a range"), _finite(high, "Each end of a range")
    if low > high:
        raise ValueError(f"The range [{low}, {high}] is empty. Put the lower end first.")
    lowest, highest = value_range(dtype)
    if not (_fits(low, dtype) and _fits(high, dtype)):
        raise ValueError(f"The range [{low}, {high}] does not fit {describe_range(dtype)}.")
    if dtype.kind != "float" and math.ceil(low) > math.floor(high):
        raise ValueError(f"The range [{low}, {high}] holds no whole number, which {dtype.name} needs.")
    return min(max(low, lowest), highest), min(max(high, lowest), highest)


def _fits(number: float, dtype: DType) -> bool:
    """A float type's largest value is printed rounded, as 3.4028235e38, so what rounds to it fits."""
    lowest, highest = value_range(dtype)
    if lowest <= number <= highest:
        return True
    return dtype.kind == "float" and abs(number) < highest + FLOAT_FORMATS[dtype.name].ulp(highest) / 2


def uniform(key: int, shape: Sequence[int], dtype: DType, low: float, high: float) -> Array:
    """Values in [low, high], also after rounding if the dtype has any value there."""
    low, high = _checked_range(dtype, low, high)
    result = np.empty(checked_shape(shape), dtype.numpy)
    if dtype.kind == "float":
        loops.call("uniform_floats", key & _WORD, low, high, *_inner_ends(dtype, low, high), result)
    else:
        first, last = math.ceil(low), math.floor(high)
        loops.call("uniform_integers", key & _WORD, first & _WORD, last - first, result)
    return result


def normal(key: int, shape: Sequence[int], dtype: DType, mean: float, std: float) -> Array:
    """Normal values, rounded to the dtype and clipped to its finite range."""
    mean, std = _finite(mean, "The mean"), _finite(std, "The standard deviation")
    lowest, highest = value_range(dtype)
    if std < 0:
        raise ValueError(f"The standard deviation must not be negative, but is {std}.")
    if not _fits(mean, dtype):
        raise ValueError(f"The mean {mean} does not fit {describe_range(dtype)}.")
    if float(highest) > highest:  # the top of a 64-bit integer rounds up in fp64
        highest = math.nextafter(highest, 0)
    generator = np.random.Generator(np.random.PCG64(key & _WORD))
    result = np.empty(checked_shape(shape), dtype.numpy)
    for start in range(0, result.size, CHUNK):
        values = generator.normal(mean, std, min(CHUNK, result.size - start))
        values = np.clip(values if dtype.kind == "float" else np.rint(values), float(lowest), float(highest))
        result.reshape(-1)[start : start + CHUNK] = narrow(values, dtype)
    return result


def constant(value: object, shape: Sequence[int], dtype: DType) -> Array:
    """A number, a flat list of every element, or a list that broadcasts to the shape."""
    values = narrow(value, dtype)
    if dtype.kind == "float":
        _refuse_overflow(narrow(value, DTYPES["fp64"]), values, dtype)
    result = np.empty(checked_shape(shape), dtype.numpy)
    if values.ndim == 1 and values.size == result.size:
        values = values.reshape(result.shape)
    try:
        result[...] = values
    except ValueError:
        raise ValueError(
            f"A value of shape {list(values.shape)} cannot fill the shape {list(result.shape)}. "
            f"Give one number, a list of all {result.size}, or a list that broadcasts."
        ) from None
    return result


def _refuse_overflow(wanted: Array, rounded: Array, dtype: DType) -> None:
    held = widen(rounded, "fp64")
    lost = wanted[~np.isfinite(held) & (held != wanted) & ~np.isnan(wanted)]
    if lost.size:
        raise ValueError(f"{lost[0]:g} does not fit {describe_range(dtype)}.")


def _finite(number: object, what: str) -> float:
    """A Python number, as those compare exactly with integers above 2^53."""
    if isinstance(number, Integral):
        return int(number)
    if isinstance(number, Real) and math.isfinite(number):
        return float(number)
    raise ValueError(f"{what} must be a finite number, not {number!r}.")


def _inner_ends(dtype: DType, low: float, high: float) -> tuple[float, float]:
    """The dtype's first and last value inside the range, or the range itself if it has none there."""
    ulp = FLOAT_FORMATS[dtype.name].ulp
    least = math.ceil(low / ulp(low)) * ulp(low)
    most = math.floor(high / ulp(high)) * ulp(high)
    return (least, most) if least <= most else (low, high)
