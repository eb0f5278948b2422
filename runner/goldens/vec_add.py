"""Vector add, with the data of the upstream debugger tutorial."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


def golden(x: NDArray[Any], y: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(x + y)


def fill_x(rng: np.random.Generator, n: int, data: str) -> NDArray[np.float32]:
    return _fill(rng, n, data, step=0.1)


def fill_y(rng: np.random.Generator, n: int, data: str) -> NDArray[np.float32]:
    return _fill(rng, n, data, step=0.2)


def _fill(rng: np.random.Generator, n: int, data: str, step: float) -> NDArray[np.float32]:
    if data == "ramp":  # multiplied in fp32, as upstream does: fp64 would round a fifth of them differently
        return np.arange(n, dtype=np.float32) * np.float32(step)
    if data == "random":
        return rng.random(n, np.float32) * np.float32(2) - np.float32(1)
    raise ValueError(f"data is '{data}'. Choose ramp or random.")
