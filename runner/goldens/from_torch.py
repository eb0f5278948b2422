"""Lets a function of torch tensors be the golden of an op whose arrays are numpy's."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from runner.dtypes import parse_dtype


def with_numpy(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def golden(**arguments: Any) -> Any:
        return _to_numpy(function(**{name: _to_torch(value) for name, value in arguments.items()}))

    return golden


def torch_dtype(name: str | None) -> Any:
    return None if name is None else getattr(torch, parse_dtype(name).numpy_name)


def _to_torch(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_to_torch, value))
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype.type.__module__ == "numpy":
        return torch.from_numpy(value)
    return torch.from_numpy(value.view(f"i{value.itemsize}")).view(torch_dtype(value.dtype.name))


def _to_numpy(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_to_numpy, value))
    if not isinstance(value, torch.Tensor):
        return value
    is_narrow = value.is_floating_point() and value.element_size() < 4
    return (value.float() if is_narrow else value).numpy(force=True)
