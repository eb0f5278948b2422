"""Ops over several devices. Inputs and results have a leading axis of ranks."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from runner.goldens.reduce import for_summing


def all_reduce(x: NDArray[Any]) -> NDArray[Any]:
    x = for_summing(x)
    return np.broadcast_to(x.sum(axis=0, dtype=x.dtype), x.shape)
