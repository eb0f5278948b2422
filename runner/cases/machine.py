"""The names `backend` and `device`, as expressions and `setup` see them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from runner.backends.interface import DeviceInfo
from runner.cases.expressions import Scope


class DeviceFacts:
    def __init__(self, info: DeviceInfo, sync_address: Callable[[], int]) -> None:
        self._sync_address = sync_address
        self.name = info.name
        self.count = info.count
        self.cube_cores = info.cube_cores
        self.vector_cores = info.vector_cores

    @cached_property
    def sync_addr(self) -> int:
        return self._sync_address()


def machine_scope(info: DeviceInfo | None, sync_address: Callable[[], int] = int) -> Scope:
    """Without a device, whatever needs these names is left unjudged."""
    if info is None:
        return Scope({}, complete=False)
    return Scope({"backend": info.backend, "device": DeviceFacts(info, sync_address)})
