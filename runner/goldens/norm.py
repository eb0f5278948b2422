"""RMS normalisation over the trailing axes that gamma has."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from runner.goldens.reduce import for_summing


def rms_norm(x: NDArray[Any], gamma: NDArray[Any], epsilon: float) -> tuple[NDArray[Any], NDArray[Any]]:
    """y and rstd."""
    x = for_summing(x)
    axes = tuple(range(-gamma.ndim, 0))
    rstd = 1 / np.sqrt(np.square(x).mean(axis=axes, keepdims=True) + epsilon)
    y = x * rstd
    y *= gamma
    return y, rstd


def add_rms_norm(
    x1: NDArray[Any], x2: NDArray[Any], gamma: NDArray[Any], epsilon: float
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """y, rstd and the sum."""
    x = for_summing(x1) + x2
    return *rms_norm(x, gamma, epsilon), x
