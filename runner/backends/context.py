"""A device with what outlives a case: streams, timing events and the buffer that empties its cache."""

from __future__ import annotations

from contextlib import ExitStack
from functools import cached_property

from runner.backends.interface import Communicator, Device, Eviction, Hold

# Above the largest Ascend L2 (192 MiB), for a device that does not tell its own.
_ASSUMED_CACHE_BYTES = 256 << 20


class DeviceContext:
    """Belongs to the thread that made it. Each resource is made when first used."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.communicator: Communicator | None = None
        self._resources = ExitStack()

    @cached_property
    def stream(self) -> int:
        return self._new_stream()

    @cached_property
    def second_stream(self) -> int:
        return self._new_stream()

    def _new_stream(self) -> int:
        stream = self.device.create_stream()
        self._resources.callback(self.device.destroy_stream, stream)
        return stream

    @cached_property
    def events(self) -> tuple[int, int]:
        return self._new_event(), self._new_event()

    def _new_event(self) -> int:
        event = self.device.create_event()
        self._resources.callback(self.device.destroy_event, event)
        return event

    @cached_property
    def eviction(self) -> Eviction:
        cache_bytes = self.device.info.cache_bytes or _ASSUMED_CACHE_BYTES
        return self.device.create_eviction(cache_bytes, self._resources)

    @cached_property
    def hold(self) -> Hold | None:
        return self.device.create_hold(self._resources)

    def close(self) -> None:
        if self.communicator is not None:
            self.communicator.close()
        self._resources.close()
        self.device.close()
