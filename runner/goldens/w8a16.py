"""A half-precision matrix times an 8-bit weight."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from runner.goldens.reduce import for_summing


def golden(a: NDArray[Any], q: NDArray[Any], scale: float, zero_point: float) -> NDArray[Any]:
    """The weight rounds to fp16 twice. Against one that rounds once, a right kernel misses the tolerance."""
    weight = (q.astype(np.float16) + np.float16(zero_point)) * np.float16(scale)
    a = for_summing(a)
    return np.asarray(a @ weight.astype(a.dtype))


def setup(lib: Any, m: int, n: int, k: int) -> dict[str, int]:
    return {"workspace_bytes": lib.w8a16_matmul_workspace(m, n, k)}
