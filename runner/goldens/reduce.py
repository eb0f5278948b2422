"""Ops that sum along axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def for_summing(x: NDArray[Any]) -> NDArray[Any]:
    """Widens floats below fp32, which arrive under `check.golden=native`: no kernel sums in them."""
    is_narrow_float = x.dtype.kind not in "biu" and x.itemsize < np.float32().itemsize
    return x.astype(np.float32) if is_narrow_float else x


def reduce_sum(x: NDArray[Any], dims: Sequence[int], keep_dims: bool) -> NDArray[Any]:
    """No dims means all of them. Integers wrap round, as on the device."""
    x = for_summing(x)
    return np.asarray(x.sum(axis=tuple(dims) or None, keepdims=keep_dims, dtype=x.dtype))


def softmax(x: NDArray[Any], dim: int) -> NDArray[Any]:
    x = for_summing(x)
    weights: NDArray[Any] = np.exp(x - x.max(axis=dim, keepdims=True, initial=-np.inf))
    weights /= weights.sum(axis=dim, keepdims=True)
    return weights
