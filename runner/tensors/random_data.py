"""A tensor's random data as a config describes it, in any dtype and with its special values."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from runner.dtypes import DType
from runner.loops import Array
from runner.tensors import complex_parts, fill
from runner.tensors.limits import value_range

# The share of a tensor that an infinite end of its range takes, as in cann-bench.
_INFINITE_SHARE = 0.05


def random_data(
    key: int,
    shape: Sequence[int],
    dtype: DType,
    kind: str,
    values: Sequence[float],
    contains: Sequence[float] = (),
) -> Array:
    """`values` are a uniform's ends, or a normal's mean and deviation. Raises ValueError."""
    if dtype.kind == "complex":
        return complex_parts.join(random_data(key, (*shape, 2), dtype.real, kind, values, contains))
    result = (_uniform if kind == "uniform" else fill.normal)(key, shape, dtype, *values)
    if contains:
        wanted = fill.constant(list(contains), (len(contains),), dtype)[: result.size]
        result.reshape(-1)[np.random.default_rng(key).choice(result.size, wanted.size, replace=False)] = (
            wanted
        )
    return result


def _uniform(key: int, shape: Sequence[int], dtype: DType, *ends: float) -> Array:
    low, high = sorted(ends)
    if all(map(math.isnan, ends)) or (low == high and math.isinf(low)):
        return fill.constant(low, shape, dtype)
    if not any(map(math.isinf, ends)):
        return fill.uniform(key, shape, dtype, low, high)
    if dtype.kind != "float":
        lowest, highest = value_range(dtype)
        return fill.uniform(
            key, shape, dtype, lowest if low == -math.inf else low, highest if high == math.inf else high
        )
    # Ordinary values, which a kernel can get wrong, lie between the infinities.
    finite = (min(high, 0) - 1 if low == -math.inf else low, max(low, 0) + 1 if high == math.inf else high)
    result = fill.uniform(key, shape, dtype, *finite)
    flat, count = result.reshape(-1), math.ceil(result.size * _INFINITE_SHARE)
    for end, place in ((low, flat[:count]), (high, flat[flat.size - count :])):
        if math.isinf(end):
            place[...] = fill.constant(end, (), dtype)
    return result
