"""ReLU after a sum."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Of a range 4 wide. About half of the `mixed` sums are positive. A lone sum needs `biased` data, or the
# ReLU may leave nothing to check.
_LOWEST = {"mixed": -3, "biased": -2}


def golden(x: NDArray[Any], dims: Sequence[int]) -> NDArray[Any]:
    return np.asarray(np.maximum((x + 1).sum(axis=tuple(dims), keepdims=True), 0))


def fill(rng: np.random.Generator, shape: Sequence[int], dtype: np.dtype[Any], data: str) -> NDArray[Any]:
    """Only mixed signs tell a ReLU after the sum from one inside it; the upstream data does not."""
    if data == "alternating":
        return np.resize(np.array([2, -2], dtype), math.prod(shape)).reshape(shape)
    if data not in _LOWEST:
        raise ValueError(f"data is '{data}'. Choose alternating, {' or '.join(_LOWEST)}.")
    lowest = _LOWEST[data]
    if dtype.kind == "i":
        return rng.integers(lowest, lowest + 4, shape, endpoint=True, dtype=dtype)
    return rng.random(shape, np.float32) * np.float32(4) + np.float32(lowest)


def setup(lib: Any, device: Any, shape: Sequence[int], dims: Sequence[int]) -> dict[str, Any]:
    tiling, blocks, workspace = lib.new("ReduceTiling*"), lib.new("uint32_t*"), lib.new("uint64_t*")
    cores = device.vector_cores or device.cube_cores or 1
    if code := lib.relu_reduce_sum_tiling(
        shape, len(shape), dims, len(dims), cores, tiling, blocks, workspace
    ):
        raise ValueError(f"the tiling refused shape {shape} with dims {dims} (code {code}).")
    return {"tiling": tiling, "block_dim": blocks[0], "workspace_bytes": workspace[0]}
