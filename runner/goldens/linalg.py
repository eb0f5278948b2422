"""Matrix products."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from runner.dtypes import parse_dtype
from runner.goldens.reduce import for_summing


def matmul(a: NDArray[Any], b: NDArray[Any], transpose_b: bool = False) -> NDArray[Any]:
    return np.asarray(for_summing(a) @ for_summing(b.swapaxes(-1, -2) if transpose_b else b))


def weight_quant_matmul(
    x: NDArray[Any],
    weight: NDArray[Any],
    scale: NDArray[Any],
    offset: NDArray[Any] | None,
    bias: NDArray[Any] | None,
    group_size: int,
    dtype: str,
) -> NDArray[Any]:
    """The weight is dequantised in `dtype`, so its sum and its product each round."""
    half = parse_dtype(dtype).numpy

    def for_each_row(factors: NDArray[Any]) -> NDArray[Any]:
        is_grouped = factors.ndim == 2 and len(factors) > 1
        return factors.astype(half)[np.arange(len(weight)) // group_size if is_grouped else ...]

    dequantised = weight.astype(np.int8).astype(half)
    if offset is not None:
        dequantised += for_each_row(offset)
    dequantised *= for_each_row(scale)
    x = for_summing(x)
    y = matmul(x, dequantised.astype(x.dtype))
    return y if bias is None else y + bias
