"""Buffers with a guard band on each side."""

from __future__ import annotations

import ctypes
import random
import threading
from dataclasses import dataclass

import numpy as np

from runner.backends.interface import Device
from runner.check.poison import POISONS, same_bytes
from runner.loops import Array, address

# Holds a whole stray tile of a typical kernel, and keeps the alignment that the allocator gave.
GUARD_BYTES = 64 << 10
# Small enough to stay in the cache between the copy and the comparison.
_CHUNK_BYTES = 4 << 20

# Each band is another stretch of this noise, so that a kernel copying one band to another shows.
_NOISE_STARTS = 4093
_NOISE = random.Random(0).randbytes(GUARD_BYTES + _NOISE_STARTS)
_NANS_START = len(_NOISE)
_BANDS = np.frombuffer(_NOISE + bytes([POISONS[0]]) * GUARD_BYTES, np.uint8)
_BANDS_ADDRESS = address(_BANDS)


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
        self, device: Device, name: str, size: int, pinned: bool = False, element_bytes: int = 1
    ) -> None:
        self.name = name
        self.size = size
        self._device = device
        self.pinned = pinned
        self._element_bytes = element_bytes
        self.address = device.allocate(size + 2 * GUARD_BYTES, pinned) + GUARD_BYTES
        self._starts = [_NANS_START, _NANS_START]  # of its two bands, in _BANDS

    def free(self) -> None:
        self._device.free(self.address - GUARD_BYTES, self.pinned)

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
        chunk = np.empty(min(self.size, _CHUNK_BYTES), np.uint8)
        for start in range(0, self.size, _CHUNK_BYTES):
            expected = data[start : start + _CHUNK_BYTES]
            if not same_bytes(self.read(chunk[: expected.size], start), expected):
                return False
        return True

    def set_guards(self, number: int | None) -> None:
        """Bands with different numbers differ. None makes them NaN, which spoils a result that reads them."""
        self._starts = [
            _NANS_START if number is None else (2 * number + side) % _NOISE_STARTS for side in (0, 1)
        ]
        for offset, start in zip((-GUARD_BYTES, self.size), self._starts, strict=True):
            self._copy_in(offset, _BANDS_ADDRESS + start, GUARD_BYTES)

    def overrun(self, slack_bytes: int, padded: bool = False) -> Overrun | None:
        """`padded` also forgives what an allocation of this size would own past its end."""
        before = self._reach(-GUARD_BYTES, self._starts[0])
        after = self._reach(self.size, self._starts[1])
        if not before and after <= slack_bytes:
            return None
        padding = 0 if self.pinned else self._device.padding_bytes(self.size)
        forgiven = padded and not before and after <= padding
        return None if forgiven else Overrun(self.name, before, after, padding)

    def _reach(self, offset: int, start: int) -> int:
        """In whole elements, since a stray element's last byte may happen to equal the band's."""
        expected = _BANDS[start : start + GUARD_BYTES]
        self._copy_out(_read_band.address, offset, GUARD_BYTES)
        if _read_band.content == expected.data:
            return 0
        changed = np.flatnonzero(_read_band.array != expected)
        reach = GUARD_BYTES - int(changed[0]) if offset < 0 else int(changed[-1]) + 1
        return -(-reach // self._element_bytes) * self._element_bytes
