"""Numbers, shapes, dtypes and ranges as the files write them, made fit for a config."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from runner.cases.sources.imported.case import Data, NotConvertedError, Tensor
from runner.dtypes import DType, find_dtype
from runner.errors import shown
from runner.tensors.layout import FORMATS
from runner.tensors.limits import value_range

_MAX_RANK = 32
_MAX_ELEMENTS = 2**58


def number(value: Any) -> int | float:
    """Text too, such as "-inf" or "1e-6"."""
    if isinstance(value, int | float):
        return int(value) if isinstance(value, bool) else value
    try:
        return int(value) if re.fullmatch(r"\s*[-+]?\d{1,20}\s*", value) else float(value)
    except (TypeError, ValueError):
        raise NotConvertedError(f"{shown(value)} is not a number") from None


def dtype_named(word: Any) -> DType:
    dtype = find_dtype(word)
    if dtype is None:
        raise NotConvertedError(f"the runner has no dtype {shown(word)}")
    return dtype


def shape_of(sizes: Any) -> list[int]:
    sizes = [sizes] if isinstance(sizes, int) else sizes
    if not isinstance(sizes, list | tuple) or not all(type(size) is int and size >= 0 for size in sizes):
        raise NotConvertedError(f"{shown(sizes)} is not a fixed shape")
    if len(sizes) > _MAX_RANK or math.prod(filter(None, sizes)) > _MAX_ELEMENTS:
        raise NotConvertedError("a tensor is too large to address")
    return list(sizes)


def format_named(word: Any, shape: Sequence[int]) -> str | None:
    """None for a layout that only kernels see, such as NC1HWC0. Names that do not fit the rank mean nd."""
    name = str(word or "nd").lower().removeprefix("fractal_")
    if name in ("ncl", "nchw", "nhwc", "ncdhw", "ndhwc", "hwcn", "dhwcn"):
        return name if name in FORMATS and len(name) == len(shape) else "nd"
    return name if name in FORMATS else None


def fitted(value: Any, dtype: DType) -> int | float:
    """The files ignore what a dtype can hold, so this is the nearest value that it can. NaN is 0."""
    given, (lowest, highest) = number(value), value_range(dtype)
    if dtype.real.kind == "float":
        is_kept = not math.isfinite(given) or lowest <= given <= highest
        return (given if abs(given) < 2**53 else float(given)) if is_kept else math.copysign(highest, given)
    return 0 if math.isnan(given) else round(min(max(given, lowest), highest))


def scalar_value(value: Any, dtype: DType) -> int | float:
    """Rounded as the op will see it, so that the golden gets the same."""
    held = fitted(value, dtype)
    return float(np.array(held).astype(dtype.real.numpy)) if dtype.real.kind == "float" else held


def uniform(dtype: DType, low: Any, high: Any, contains: Sequence[Any] = ()) -> Data:
    ends, wanted = [fitted(low, dtype), fitted(high, dtype)], [fitted(each, dtype) for each in contains]
    if sum(map(math.isnan, ends)) == 1:
        other = next(end for end in ends if not math.isnan(end))
        ends, wanted = [other, other], [*wanted, math.nan]
    return Data(range=sorted(ends), contains=wanted)


def transposed(tensor: Tensor) -> Tensor:
    """The same memory with its last two axes swapped."""
    *batch, rows, columns = tensor.shape
    outer = [math.prod(tensor.shape[axis + 1 :]) for axis in range(len(batch))]
    return replace(tensor, shape=[*batch, columns, rows], strides=[*outer, 1, columns])


def plain(value: Any) -> Any:
    """An attribute as a parameter's value."""
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        raise NotConvertedError("an attribute does not fit 64 bits")
    if not isinstance(value, int | float | str | None):
        raise NotConvertedError(f"the attribute {shown(value)} is no number, text or list")
    return value


def for_each(values: Any, count: int) -> list[Any]:
    """One value may cover all the tensors, and the last covers the rest."""
    listed = list(values) if isinstance(values, list | tuple) else [values]
    return (listed + (listed[-1:] or [None]) * count)[:count]


def is_flat(values: Any) -> bool:
    """Whether this is one shape or one range, and not a list of them."""
    return not isinstance(values, list | tuple) or not any(isinstance(each, list | tuple) for each in values)
