"""The names `backend` and `device`, as expressions and `setup` see them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from runner.backends.acl.chips import ModelChip
from runner.backends.interface import DeviceInfo
from runner.cases.expressions import Scope


class DeviceFacts:
    """`chip` gives the chip that the model imitates, if the impl runs on the model."""

    def __init__(
        self, info: DeviceInfo, sync_address: Callable[[], int], chip: Callable[[], ModelChip | None]
    ) -> None:
        self._info = info
        self._sync_address = sync_address
        self._chip = chip
        self.name = info.name
        self.count = info.count

    @cached_property
    def _cores(self) -> ModelChip | DeviceInfo:
        return self._chip() or self._info

    @property
    def cube_cores(self) -> int | None:
        return self._cores.cube_cores

    @property
    def vector_cores(self) -> int | None:
        return self._cores.vector_cores

    @property
    def ub_bytes(self) -> int | None:
        return self._cores.ub_bytes

    @cached_property
    def sync_addr(self) -> int:
        return self._sync_address()


def machine_scope(
    info: DeviceInfo | None,
    sync_address: Callable[[], int] = int,
    chip: Callable[[], ModelChip | None] = lambda: None,
) -> Scope:
    """Without a device, whatever needs these names is left unjudged."""
    if info is None:
        return Scope({}, complete=False)
    return Scope({"backend": info.backend, "device": DeviceFacts(info, sync_address, chip)})
