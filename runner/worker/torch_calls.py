"""Calls a function that was written for torch tensors. Importing this imports torch."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import reduce
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from runner.tensors.torch_tensors import map_nested, to_torch, torch_dtype


def call_with_tensors(body: Callable[..., Any], arguments: Mapping[str, Any], device: str = "cpu") -> Any:
    """The tensors that it makes for itself are on the device too."""
    given = to_torch(dict(arguments), device)
    if "dtype" in given:
        given["dtype"] = torch_dtype(given["dtype"])
    with nullcontext() if device == "cpu" else torch.device(device), _MixedFloats():
        return body(**given)


class _MixedFloats(TorchFunctionMode):  # type: ignore[misc]
    """Widened inputs meet a reference's own `.float()` and `torch.zeros`, which a matmul would refuse.

    Only a call that fails is changed: it is tried again in its widest type, or in that of what it writes.
    """

    def __torch_function__(
        self, function: Any, types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        try:
            return function(*args, **kwargs)
        except RuntimeError:
            found: list[Any] = []
            map_nested(found.append, [args, kwargs])
            dtypes = [each.dtype for each in found if _is_float(each)]
            if len(set(dtypes)) < 2:
                raise
        name = function.__name__
        in_place = name == "__setitem__" or (name.endswith("_") and not name.endswith("__"))
        written: Any = args[0] if in_place else kwargs.get("out")
        dtype = written.dtype if _is_float(written) else reduce(torch.promote_types, dtypes)
        args, kwargs = map_nested(lambda each: each.to(dtype) if _is_float(each) else each, [args, kwargs])
        return function(*args, **kwargs)


def _is_float(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and bool(value.is_floating_point())
