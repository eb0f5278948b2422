"""numpy's arrays as torch tensors and back, sharing their memory where they can."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from runner.dtypes import parse_dtype
from runner.loops import Array


def torch_dtype(name: object) -> Any:
    """torch computes nothing in int4, so int8 stands for it."""
    import torch

    dtype = parse_dtype(str(name))
    return torch.int8 if dtype.bits == 4 else getattr(torch, dtype.numpy_name)


def map_nested(convert: Callable[[Any], Any], value: Any) -> Any:
    """Converts what lies in lists, tuples and dicts."""
    if isinstance(value, list | tuple):
        items = [map_nested(convert, item) for item in value]
        return items if isinstance(value, list) else getattr(value, "_make", tuple)(items)
    if isinstance(value, dict):
        return {key: map_nested(convert, item) for key, item in value.items()}
    return convert(value)


def to_torch(value: Any, device: str = "cpu") -> Any:
    return map_nested(lambda each: _tensor(each).to(device) if isinstance(each, np.ndarray) else each, value)


def to_numpy(value: Any) -> Any:
    if "torch" not in sys.modules:
        return value
    tensor = sys.modules["torch"].Tensor
    return map_nested(lambda each: _array(each) if isinstance(each, tensor) else each, value)


def _tensor(array: Array) -> Any:
    import torch

    array = np.require(array, requirements=["C", "W"])
    if array.dtype.type.__module__ == "numpy":
        return torch.from_numpy(array)
    if array.dtype.name == "int4":
        return torch.from_numpy(array.astype(np.int8))
    return torch.from_numpy(array.view(f"i{array.itemsize}")).view(torch_dtype(array.dtype.name))


def _array(tensor: Any) -> Any:
    """Raises ValueError for a dtype that the runner lacks."""
    dtype = parse_dtype(str(tensor.dtype)).numpy
    if dtype.type.__module__ == "numpy":
        return tensor.numpy(force=True)
    return tensor.detach().cpu().view(torch_dtype(f"int{8 * dtype.itemsize}")).numpy().view(dtype)
