"""Refuses a case that cannot fit, before the kernel's out-of-memory killer does."""

from __future__ import annotations

import math

from runner.backends.interface import Device
from runner.cases.tensors import Tensor
from runner.errors import CaseError
from runner.worker.host_memory import available_host_bytes
from runner.worker.resolve import Blueprint

_ALWAYS_FITS = 32 << 20  # not worth asking the system about
_GOLDEN_BYTES = {"fp64": 8, "fp32": 4}


def size_text(size: float) -> str:
    units = ("bytes", "KiB", "MiB", "GiB", "TiB", "PiB")
    power = min(max(int(size).bit_length() - 1, 0) // 10, len(units) - 1)
    return f"{size / 1024**power:.4g} {units[power]}"


def check_fit(blueprint: Blueprint, device: Device, timed: bool, inputs_exist: bool) -> None:
    owners = [tensor for tensor in blueprint.tensors if tensor.base is None]
    in_place = {
        tensor.owner for tensor in blueprint.tensors if tensor.role == "output" and tensor.owner.source
    }
    on_device = sum(tensor.storage_bytes for tensor in (*owners, *(in_place if timed else ())))
    ranks = blueprint.problem.ranks or 1
    on_host = (
        sum(_host_bytes(tensor, blueprint.golden_type, inputs_exist) for tensor in blueprint.tensors) * ranks
    )
    if device.info.is_host:
        on_host += on_device * ranks
    for place, needed, room in (
        ("device", on_device, device.free_bytes),
        ("host", on_host, available_host_bytes),
    ):
        if needed > _ALWAYS_FITS and needed > (free := room()):
            largest = sorted(owners, key=lambda tensor: -tensor.storage_bytes)[:4]
            sizes = ", ".join(f"{tensor.name} {size_text(tensor.storage_bytes)}" for tensor in largest)
            advice = "Use a smaller shape" + ", or check.golden=native" * (place == "host")
            raise CaseError(
                "memory",
                f"The case needs {size_text(needed)} of {place} memory ({sizes}), "
                f"and {size_text(free)} is free. {advice}.",
            )


def _host_bytes(tensor: Tensor, golden_type: str, inputs_exist: bool) -> int:
    """The tensor's copy, and its widened twin in the golden."""
    if tensor.role == "scratch" or (tensor.role == "input" and inputs_exist):
        return 0
    width = _GOLDEN_BYTES.get(golden_type, 0) if tensor.dtype.kind == "float" else 0
    twin = 0 if golden_type == "none" or inputs_exist else max(math.prod(tensor.shape) * width, tensor.nbytes)
    return tensor.nbytes + twin
