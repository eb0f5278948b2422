"""Refuses a case that cannot fit, before the kernel's out-of-memory killer does."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from runner.backends.interface import Device
from runner.cases.tensors import Tensor
from runner.errors import CaseError
from runner.worker.host_memory import available_host_bytes
from runner.worker.resolve import ResolvedCase

_ALWAYS_FITS = 32 << 20  # not worth asking the system about
_GOLDEN_BYTES = {"fp64": 8, "fp32": 4}


def size_text(size: float) -> str:
    units = ("bytes", "KiB", "MiB", "GiB", "TiB", "PiB")
    power = min(max(int(size).bit_length() - 1, 0) // 10, len(units) - 1)
    return f"{size / 1024**power:.4g} {units[power]}"


@dataclass(frozen=True)
class MemoryNeed:
    on_device: int  # on each
    on_host: int
    owners: list[Tensor]


def memory_need(resolved: ResolvedCase, is_host: bool, data_exists: Callable[[], bool]) -> MemoryNeed:
    """`data_exists` tells whether the golden worker still has the inputs and goldens from another impl."""
    tensors, ranks = resolved.tensors, len(resolved.problem.rank_ids)
    owners = [tensor for tensor in tensors if tensor.base is None]
    in_place = {tensor.owner for tensor in tensors if tensor.role == "output" and tensor.owner.fill}
    backups = () if resolved.job.settings.timing.timer == "none" else in_place
    on_device = sum(tensor.storage_bytes for tensor in (*owners, *backups))
    given = [tensor for tensor in tensors if tensor.role != "scratch"]
    # An output is read back, and copied to the golden worker. A random input has a second set of values.
    own = sum(tensor.nbytes * (1 if tensor.file else 2) for tensor in given) + on_device * is_host
    shared = sum(_shared_bytes(tensor, resolved.golden_type) for tensor in given)
    exists = ranks * (own + shared) > _ALWAYS_FITS and data_exists()
    return MemoryNeed(on_device, ranks * (own if exists else own + shared), owners)


def check_fit(need: MemoryNeed, device: Device) -> None:
    for place, needed, room in (
        ("device", need.on_device, device.free_bytes),
        ("host", need.on_host, available_host_bytes),
    ):
        if needed > _ALWAYS_FITS and needed > (free := room()):
            largest = sorted(need.owners, key=lambda tensor: -tensor.storage_bytes)[:4]
            sizes = ", ".join(f"{tensor.name} {size_text(tensor.storage_bytes)}" for tensor in largest)
            advice = "Use a smaller shape" + ", or check.golden=native" * (place == "host")
            raise CaseError(
                "memory",
                f"The case needs {size_text(needed)} of {place} memory ({sizes}), "
                f"and {size_text(free)} is free. {advice}.",
            )


def _shared_bytes(tensor: Tensor, golden_type: str) -> int:
    """What the golden worker keeps: an input, and each tensor's widened twin."""
    width = _GOLDEN_BYTES.get(golden_type, 0) * {"float": 1, "complex": 2}.get(tensor.dtype.kind, 0)
    twin = 0 if golden_type == "none" else max(math.prod(tensor.shape) * width, tensor.nbytes)
    return twin + tensor.nbytes * (tensor.role == "input")
