"""Ops in which an element of the result depends on one element of each input."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


def add(x: NDArray[Any], other: NDArray[Any] | float, alpha: float) -> NDArray[Any]:
    return np.asarray(x + alpha * other)


def mul(x: NDArray[Any], other: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(x * other)


def relu(x: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.maximum(x, x.dtype.type(0)))
