"""A backend's device as PyTorch knows it. PyTorch is imported only when one is used."""

from __future__ import annotations

import ctypes
import importlib
import os
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import Any

from runner.errors import INSTALL_TORCH, CaseError


@dataclass(frozen=True)
class TorchDevice:
    """The CPU, whose memory is this process's own. Its calls need no stream: they return when done."""

    index: int = 0

    def __str__(self) -> str:
        return "cpu"

    def prepare(self) -> None:
        """Comes before any of the user's imports."""

    def select(self) -> None:
        """Makes it this thread's device. Raises CaseError if PyTorch cannot use it."""
        _import("torch", INSTALL_TORCH)

    def use_stream(self) -> int | None:
        """Gives this thread's torch calls a stream, which the runner then shares."""
        return None

    def flush(self) -> None:
        """Returns once the stream has been given every call so far."""

    def bytes_at(self, address: int, size: int) -> Any:
        """A uint8 tensor that does not own its memory."""
        import torch

        return torch.frombuffer((ctypes.c_uint8 * size).from_address(address), dtype=torch.uint8)

    def use_full_precision(self) -> None:
        """Some fp32 products are by default taken with fewer bits."""

    def release_memory(self) -> None:
        """Gives back what PyTorch's allocator keeps for later."""


class TorchCuda(TorchDevice):
    def __str__(self) -> str:
        return f"cuda:{self.index}"

    def select(self) -> None:
        cuda = _import("torch", INSTALL_TORCH).cuda
        if not cuda.is_available():
            raise CaseError("library", "This PyTorch cannot use the GPU. Install its CUDA build.")
        cuda.set_device(self.index)

    def use_stream(self) -> int:
        import torch

        torch.cuda.set_stream(stream := _stream("cuda", self.index))
        return int(stream.cuda_stream)

    def bytes_at(self, address: int, size: int) -> Any:
        import torch

        interface = {"shape": (size,), "typestr": "|u1", "data": (address, False), "version": 2}
        return torch.as_tensor(SimpleNamespace(__cuda_array_interface__=interface), device=str(self))

    def use_full_precision(self) -> None:
        import torch

        torch.backends.cudnn.allow_tf32 = False

    def release_memory(self) -> None:
        import torch

        torch.cuda.empty_cache()


class TorchNpu(TorchDevice):
    """torch_npu launches from a queue on another thread, which a bare event or sync would overtake."""

    def __str__(self) -> str:
        return f"npu:{self.index}"

    def prepare(self) -> None:
        os.environ.setdefault("TASK_QUEUE_ENABLE", "0")

    def select(self) -> None:
        torch = _import("torch", INSTALL_TORCH)
        _import("torch_npu", "Install the torch_npu that matches your PyTorch and CANN.")
        torch.npu.set_device(self.index)

    def use_stream(self) -> int:
        """It is torch's, since older releases of torch_npu cannot adopt another's."""
        import torch

        torch.npu.set_stream(stream := _stream("npu", self.index))
        return int(stream.npu_stream)

    def flush(self) -> None:
        """Reading the handle drains the queue, for those who keep it on."""
        _ = _stream("npu", self.index).npu_stream

    def bytes_at(self, address: int, size: int) -> Any:
        """torch_npu has only private calls for this. Huawei's own libraries use the same two."""
        import torch

        native, device = importlib.import_module("torch_npu")._C, torch.device(str(self))
        layout = {"dtype": torch.uint8, "size": (size,), "stride": (1,), "storage_offset": 0}
        return native._construct_NPU_Tensor_From_Storage_And_Metadata(
            {**layout, "data_ptr": address, "device": device, "nbytes": size},
            native._construct_storage_from_data_pointer(address, device, size),
        )

    def use_full_precision(self) -> None:
        import torch

        torch.npu.conv.allow_hf32 = False

    def release_memory(self) -> None:
        import torch

        torch.npu.empty_cache()


@cache
def _stream(kind: str, index: int) -> Any:
    import torch

    return getattr(torch, kind).Stream(index)


def _import(name: str, advice: str) -> Any:
    try:
        return importlib.import_module(name)
    except (ImportError, OSError, RuntimeError) as error:
        raise CaseError("library", f"Cannot import {name}: {error}. {advice}") from None
