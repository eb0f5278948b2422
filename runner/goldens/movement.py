"""Ops that move or convert elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runner.dtypes import parse_dtype


def identity(x: NDArray[Any]) -> NDArray[Any]:
    """For a change of format: the runner unpacks the output before it compares."""
    return x


def cat(parts: Sequence[NDArray[Any]], dim: int) -> NDArray[Any]:
    return np.concatenate(parts, axis=dim)


def cast(x: NDArray[Any], to: str) -> NDArray[Any]:
    """A float that an integer type cannot hold is not judged, since chips differ on it. NaN gives 0."""
    target = parse_dtype(to)
    if target.kind == "complex":
        return x.astype(np.complex128)
    if x.dtype.kind == "c" and target.kind != "bool":
        x = x.real
    if target.kind == "float":
        return x.astype(np.float64)  # the check does the rounding
    if target.kind == "bool" or x.dtype.kind in "biu":
        return x.astype(target.numpy)
    whole = np.trunc(x.astype(np.float64))
    lowest = 0 if target.kind == "uint" else -(2.0 ** (target.bits - 1))
    outside = (whole < lowest) | (whole >= lowest + 2.0**target.bits)
    return np.ma.masked_array(np.where(outside | np.isnan(whole), 0, whole).astype(target.numpy), outside)
