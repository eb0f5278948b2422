"""Buffers with a guard band on each side."""

from __future__ import annotations

import ctypes
import random
import threading
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from runner.backends.interface import Device
from runner.check.fence import PAGE_BYTES, Fence, fenced_address
from runner.check.poison import same_bytes, same_memory
from runner.loops import Array, address

# Holds a whole stray tile of a typical kernel, and keeps the alignment that the allocator gave.
GUARD_BYTES = 64 << 10
# Small enough to stay in the cache between the copy and the comparison.
_CHUNK_BYTES = 4 << 20

# Each band is another stretch of this noise, so that a kernel copying one band to another shows.
_NOISE_STARTS = 4093
_NOISE = np.frombuffer(random.Random(0).randbytes(GUARD_BYTES + _NOISE_STARTS), np.uint8)


class _Band(NamedTuple):
    content: memoryview
    address: int


@cache
def _noise_band(start: int) -> _Band:
    return _Band(_NOISE[start : start + GUARD_BYTES].data, address(_NOISE) + start)


@cache
def _poison_band(byte: int) -> _Band:
    content = np.full(GUARD_BYTES, byte, np.uint8)
    return _Band(content.data, address(content))


class _ReadBand(threading.local):
    """Where each thread reads a band to. A tiny case reads a dozen, so the room is kept."""

    def __init__(self) -> None:
        self.content = bytearray(GUARD_BYTES)
        self.array = np.frombuffer(self.content, np.uint8)
        self.address = address(self.array)


_read_band = _ReadBand()


@dataclass(frozen=True)
class Overrun:
    buffer: str
    before: int  # bytes from the farthest changed one to the buffer's start
    after: int
    padding: int = 0  # what the allocator would have added, had the buffer no guard bands

    def __str__(self) -> str:
        sides = [(self.after, "past the end"), (self.before, "before the start")]
        spans = [f"{size}{' or more' * (size >= GUARD_BYTES)} bytes {side}" for size, side in sides if size]
        text = f"wrote {' and '.join(spans)} of {self.buffer}"
        if self.before or self.after > self.padding:
            return text
        return (
            f"{text}\nThat is within the {self.padding} bytes of padding that aclrtMalloc would add, but a "
            "slice of a larger block has none. If the kernel's callers pad, set check.slack_bytes=64."
        )


class GuardedBuffer:
    def __init__(
        self,
        device: Device,
        name: str,
        size: int,
        pinned: bool = False,
        element_bytes: int = 1,
        slack_bytes: int = 0,
    ) -> None:
        """`slack_bytes` past the end are the kernel's to read and write."""
        self.name = name
        self.size = size
        self._device = device
        self.pinned = pinned
        self._element_bytes = element_bytes
        self._slack_bytes = slack_bytes
        self._padding_bytes = 0 if pinned else device.padding_bytes(size)
        self._is_readable = device.info.is_host or pinned  # by this process, with no copy
        self._can_fence = device.info.is_host and not pinned
        self._block = device.allocate(size + 2 * GUARD_BYTES + 2 * PAGE_BYTES * self._can_fence, pinned)
        self.address = self._block + GUARD_BYTES
        self._readable_bytes = size + max(slack_bytes, self._padding_bytes)
        if self._can_fence:
            self.address = fenced_address(self.address, self._readable_bytes)
        self._bands = [_poison_band(0xFF)] * 2

    def free(self) -> None:
        self._device.free(self._block, self.pinned)

    def write(self, data: Array, offset: int = 0) -> None:
        self._copy_in(offset, address(data), data.size)

    def read(self, into: Array, offset: int = 0) -> Array:
        self._copy_out(address(into), offset, into.size)
        return into

    def _copy_in(self, offset: int, host: int, size: int) -> None:
        if size:
            (ctypes.memmove if self.pinned else self._device.upload)(self.address + offset, host, size)

    def _copy_out(self, host: int, offset: int, size: int) -> None:
        if size:
            (ctypes.memmove if self.pinned else self._device.download)(host, self.address + offset, size)

    def content(self) -> Array:
        return self.read(np.empty(self.size, np.uint8))

    def queue_fill(self, byte: int, stream: int) -> None:
        if self.pinned:
            ctypes.memset(self.address, byte, self.size)
        elif self.size:
            self._device.queue_fill(self.address, byte, self.size, stream)

    def holds(self, data: Array) -> bool:
        if self._is_readable:
            return same_memory(self.address, address(data), data.nbytes)
        chunk = np.empty(min(self.size, _CHUNK_BYTES), np.uint8)
        for start in range(0, self.size, _CHUNK_BYTES):
            expected = data[start : start + _CHUNK_BYTES]
            if not same_bytes(self.read(chunk[: expected.size], start), expected):
                return False
        return True

    def set_guards(self, number: int) -> None:
        """Bands with different numbers differ."""
        self._set_bands([_noise_band((2 * number + side) % _NOISE_STARTS) for side in (0, 1)])

    def poison_guards(self, byte: int) -> None:
        """Spoils a result that reads them."""
        self._set_bands([_poison_band(byte)] * 2)

    def _set_bands(self, bands: list[_Band]) -> None:
        self._bands = bands
        for offset, band in zip((-GUARD_BYTES, self.size), bands, strict=True):
            self._copy_in(offset, band.address, GUARD_BYTES)

    def fence(self) -> Fence | None:
        """Closes the band past the end, but for the slack and the allocator's padding."""
        end = self.address + self.size + GUARD_BYTES
        return Fence(self.address + self._readable_bytes, end) if self._can_fence else None

    def overrun(self, padded: bool = False) -> Overrun | None:
        """`padded` also forgives what an allocation of this size would own past its end."""
        before = self._reach(-GUARD_BYTES, self._bands[0])
        after = self._reach(self.size, self._bands[1])
        if not before and after <= max(self._slack_bytes, self._padding_bytes * padded):
            return None
        return Overrun(self.name, before, after, self._padding_bytes)

    def _reach(self, offset: int, band: _Band) -> int:
        """In whole elements, since a stray element's last byte may happen to equal the band's."""
        if self._is_readable and same_memory(self.address + offset, band.address, GUARD_BYTES):
            return 0
        self._copy_out(_read_band.address, offset, GUARD_BYTES)
        if _read_band.content == band.content:
            return 0
        changed = np.flatnonzero(_read_band.array != np.asarray(band.content))
        reach = GUARD_BYTES - int(changed[0]) if offset < 0 else int(changed[-1]) + 1
        return -(-reach // self._element_bytes) * self._element_bytes
