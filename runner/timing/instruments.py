"""What the timers need of a device, made once and when first used."""

from __future__ import annotations

from contextlib import ExitStack
from functools import cached_property

from runner.backends.interface import Device

# Above the largest Ascend L2 (192 MiB), for a device that does not tell its own.
_ASSUMED_CACHE_BYTES = 256 << 20
# Caches do not evict in strict order of age, so writing one cache's worth leaves survivors.
_EVICTION_FACTOR = 2


class Instruments:
    def __init__(self, device: Device, owner: ExitStack) -> None:
        self.device = device
        self._owner = owner
        self.eviction_bytes = _EVICTION_FACTOR * (device.info.cache_bytes or _ASSUMED_CACHE_BYTES)

    @cached_property
    def events(self) -> tuple[int, int]:
        return self._new_event(), self._new_event()

    def _new_event(self) -> int:
        event = self.device.create_event()
        self._owner.callback(self.device.destroy_event, event)
        return event

    @cached_property
    def _eviction_buffer(self) -> int:
        buffer = self.device.allocate(self.eviction_bytes)
        self._owner.callback(self.device.free, buffer)
        return buffer

    def queue_eviction(self, stream: int) -> None:
        # Not zeros, which some memory systems compress or skip.
        self.device.queue_fill(self._eviction_buffer, 0x5C, self.eviction_bytes, stream)
