"""The runner's buffers as a Python impl sees them: torch tensors, or numpy arrays on the host."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from runner.backends.torch_device import TorchDevice
from runner.cases.tensors import Tensor
from runner.dtypes import DTYPES, DType
from runner.tensors import layout
from runner.tensors.torch_tensors import to_torch, torch_dtype


class Views(Protocol):
    def start(self) -> int | None:
        """Readies this thread for a case. Returns the stream that the calls go to, unless any will do."""

    def flush(self) -> None:
        """Returns once the stream has been given every call so far."""

    def view(self, tensor: Tensor, address: int) -> Any:
        """`address` is that of its first element."""

    def alias(self, view: Any) -> Any:
        """Another object for the same memory, so that what a launch does to its shape ends with it."""

    def spelled(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """The arguments other than tensors, in this library's own types."""

    def store(self, value: Any, view: Any) -> None:
        """Copies an output that was returned. Raises ValueError if it is not like the view."""

    def shares_memory(self, value: Any, view: Any) -> bool: ...

    def is_broadcast(self, value: Any) -> bool: ...


def _stored(tensor: Tensor) -> tuple[tuple[int, ...], tuple[int, ...], DType]:
    """The shape, strides and dtype of what lies in memory. Packed int4 is bytes."""
    shape, dtype = layout.storage_shape(tensor.shape, tensor.dtype, tensor.format), tensor.dtype
    if dtype.bits == 4:
        has_whole_rows = bool(shape) and shape[-1] % 2 == 0 and tensor.strides is None
        elements = layout.view_extent(shape, tensor.strides or layout.contiguous_strides(shape), 0)
        shape = (*shape[:-1], shape[-1] // 2) if has_whole_rows else (dtype.nbytes(elements),)
        return shape, layout.contiguous_strides(shape), DTYPES["uint8"]
    return shape, tensor.strides or layout.contiguous_strides(shape), dtype


def _require_alike(value: Any, view: Any, kind: str, *attributes: str) -> None:
    """A cast or a transfer on our side would be work that no sample holds."""
    if not all(hasattr(value, name) for name in ("shape", *attributes)):
        raise ValueError(f"is {'None' if value is None else type(value).__name__}. Return {kind}.")
    for name in attributes:
        if (got := getattr(value, name)) != (wanted := getattr(view, name)):
            raise ValueError(f"has the {name} {got}, not {wanted}. Convert it in the function.")
    if tuple(value.shape) != tuple(view.shape) and not set(value.shape) | set(view.shape) <= {1}:
        raise ValueError(f"has the shape {list(value.shape)}, not {list(view.shape)}. Correct one of them.")


def _repeats(shape: Sequence[int], strides: Sequence[int]) -> bool:
    return 0 not in shape and any(size > 1 and not step for size, step in zip(shape, strides, strict=True))


class NumpyViews:
    def start(self) -> None:
        return None

    def flush(self) -> None:
        return None

    def view(self, tensor: Tensor, address: int) -> Any:
        shape, strides, dtype = _stored(tensor)
        memory = (ctypes.c_uint8 * dtype.nbytes(layout.view_extent(shape, strides, 0))).from_address(address)
        return np.ndarray(
            shape, dtype.numpy, memoryview(memory), strides=[dtype.nbytes(each) for each in strides]
        )

    def alias(self, view: Any) -> Any:
        return view.view()

    def spelled(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return arguments

    def store(self, value: Any, view: Any) -> None:
        _require_alike(value, view, "an array", "dtype")
        view[...] = value.reshape(view.shape)

    def shares_memory(self, value: Any, view: Any) -> bool:
        return np.may_share_memory(value, view)

    def is_broadcast(self, value: Any) -> bool:
        return _repeats(value.shape, value.strides)


class TorchViews:
    def __init__(self, device: TorchDevice) -> None:
        self._device = device
        self.flush = device.flush

    def start(self) -> int | None:
        self._device.select()
        # torch.compile turns to dynamic shapes at the second shape that it meets, and later to eager code.
        if dynamo := sys.modules.get("torch._dynamo"):
            dynamo.reset()
        return self._device.use_stream()

    def view(self, tensor: Tensor, address: int) -> Any:
        import torch

        shape, strides, dtype = _stored(tensor)
        device = TorchDevice() if tensor.pinned else self._device
        if 0 in shape:
            return torch.empty(shape, dtype=torch_dtype(dtype.name), device=str(device))
        memory = device.bytes_at(address, dtype.nbytes(layout.view_extent(shape, strides, 0)))
        return memory.view(torch_dtype(dtype.name)).as_strided(shape, strides)

    def alias(self, view: Any) -> Any:
        return view.detach()

    def spelled(self, arguments: dict[str, Any]) -> dict[str, Any]:
        import torch

        spelled: dict[str, Any] = to_torch(arguments)
        if "dtype" in spelled:
            spelled["dtype"] = torch_dtype(spelled["dtype"])
        if "device" in spelled:
            spelled["device"] = torch.device(str(self._device))
        return spelled

    def store(self, value: Any, view: Any) -> None:
        if isinstance(value, np.ndarray):
            raise ValueError("is a numpy array. Return a tensor, or give the impl `arrays: numpy`.")
        _require_alike(value, view, "a tensor", "dtype", "device")
        if (value.data_ptr(), value.stride()) != (view.data_ptr(), view.stride()):
            view.copy_(value.detach().reshape(view.shape).clone())  # the two may overlap

    def shares_memory(self, value: Any, view: Any) -> bool:
        return bool(view.numel() and value.untyped_storage().data_ptr() == view.untyped_storage().data_ptr())

    def is_broadcast(self, value: Any) -> bool:
        return _repeats(value.shape, value.stride())
