"""ReLU after a sum."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def golden(x: NDArray[Any], dims: Sequence[int]) -> NDArray[Any]:
    return np.asarray(np.maximum((x + 1).sum(axis=tuple(dims), keepdims=True), 0))


def fill(rng: np.random.Generator, shape: Sequence[int], dtype: np.dtype[Any], data: str) -> NDArray[Any]:
    """Only `mixed` data tells a ReLU after the sum from one inside it; the upstream data does not."""
    if data == "alternating":
        return np.resize(np.array([2, -2], dtype), math.prod(shape)).reshape(shape)
    if data != "mixed":
        raise ValueError(f"data is '{data}'. Choose alternating or mixed.")
    # Centred on -1, so that about half of the sums are positive.
    if dtype.kind == "i":
        return rng.integers(-9, 7, shape, endpoint=True, dtype=dtype)
    return rng.random(shape, np.float32) * np.float32(4) - np.float32(3)


def setup(lib: Any, device: Any, shape: Sequence[int], dims: Sequence[int]) -> dict[str, Any]:
    tiling, blocks, workspace = lib.new("ReduceTiling*"), lib.new("uint32_t*"), lib.new("uint64_t*")
    cores = device.vector_cores or device.cube_cores or 1
    if code := lib.relu_reduce_sum_tiling(
        shape, len(shape), dims, len(dims), cores, tiling, blocks, workspace
    ):
        raise ValueError(f"the tiling refused shape {shape} with dims {dims} (code {code}).")
    return {"tiling": tiling, "block_dim": blocks[0], "workspace_bytes": workspace[0]}
