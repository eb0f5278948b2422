"""Ops in which an element of the result depends on one element of each input."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from runner.dtypes import parse_dtype
from runner.goldens.movement import cast


def add(
    x: NDArray[Any], other: NDArray[Any] | float, alpha: float = 1, out_dtype: str | None = None
) -> NDArray[Any]:
    scaled = _wide(other) if alpha == 1 else _wide(alpha) * _wide(other)
    return _stored(_wide(x) + scaled, x, other, out_dtype)


def mul(x: NDArray[Any], other: NDArray[Any] | float, out_dtype: str | None = None) -> NDArray[Any]:
    return _stored(_wide(x) * _wide(other), x, other, out_dtype)


def _wide(values: NDArray[Any] | float) -> Any:
    """Integers in 64 bits, so that a scalar need not fit the tensor's type."""
    is_narrow = isinstance(values, np.ndarray) and values.dtype.kind in "biu" and values.itemsize < 8
    return np.asarray(values, np.int64) if is_narrow else values


def _stored(result: Any, x: NDArray[Any], other: Any, out_dtype: str | None) -> NDArray[Any]:
    """Integers wrap round, as on the device, and a float product is cut off to fit an integer `out`."""
    result = np.asarray(result)
    if out_dtype is None:
        return np.asarray(result.astype(np.result_type(x, other)) if result.dtype.kind == "i" else result)
    return cast(result, out_dtype) if parse_dtype(out_dtype).real.kind != "float" else np.asarray(result)


def relu(x: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.maximum(x, x.dtype.type(0)))


def scale_shift(x: NDArray[Any], shift: NDArray[Any] | None, scale: float) -> NDArray[Any]:
    return np.asarray(scale * x if shift is None else scale * x + shift)
