"""Ops that sum along axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runner.goldens.movement import cast


def for_summing(x: NDArray[Any]) -> NDArray[Any]:
    """Widens floats below fp32, which arrive under `check.golden=native`: no kernel sums in them."""
    is_narrow_float = x.dtype.kind not in "biu" and x.itemsize < np.float32().itemsize
    return x.astype(np.float32) if is_narrow_float else x


def reduce_sum(
    x: NDArray[Any], dims: Sequence[int], keep_dims: bool, out_dtype: str | None = None
) -> NDArray[Any]:
    """No dims means all of them. The terms are cast to `out_dtype` first. Integers wrap round."""
    x = for_summing(x if out_dtype is None else cast(x, out_dtype))
    return np.asarray(x.sum(axis=tuple(dims) or None, keepdims=keep_dims, dtype=x.dtype))


def softmax(x: NDArray[Any], dim: int) -> NDArray[Any]:
    x = for_summing(x)
    weights: NDArray[Any] = np.exp(x - x.max(axis=dim, keepdims=True, initial=-np.inf))
    weights /= weights.sum(axis=dim, keepdims=True)
    return weights
