"""Ops over several devices. Inputs and results have a leading axis of ranks."""

from __future__ import annotations

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from runner.goldens.reduce import for_summing


def fill(rng: np.random.Generator, shape: tuple[int, ...], dtype: Any, world: int) -> NDArray[Any]:
    """Values in [-1, 1], on the finest grid on which the dtype holds every partial sum of the ranks.

    HCCL rounds at each hop, in an order of its choice. On other data that is more error than `auto` allows.
    """
    if np.dtype(dtype).kind in "biu":
        return rng.integers(-1 if np.dtype(dtype).kind == "i" else 0, 1, shape, endpoint=True)
    steps = 2 ** max(ml_dtypes.finfo(dtype).nmant + 1 - (world - 1).bit_length(), 0)
    return np.asarray(rng.integers(-steps, steps, shape, endpoint=True) / steps)


def all_reduce(x: NDArray[Any]) -> NDArray[Any]:
    x = for_summing(x)
    return np.broadcast_to(x.sum(axis=0, dtype=x.dtype), x.shape)
