"""Finds reads past a buffer, where the device's memory is this process's own."""

from __future__ import annotations

import mmap

from runner import loops

PAGE_BYTES = mmap.PAGESIZE
_ALIGNMENT = 64  # what aclrtMalloc promises


def fenced_address(lowest: int, owned_bytes: int) -> int:
    """The first aligned address from `lowest` on, at which a block of this size ends just before a page."""
    owned = -(-owned_bytes // _ALIGNMENT) * _ALIGNMENT
    return lowest + -(lowest + owned) % PAGE_BYTES


class Fence:
    """Closes the pages that begin between two addresses. A launch that touches one goes on unharmed."""

    def __init__(self, low: int, high: int) -> None:
        start, end = (address + -address % PAGE_BYTES for address in (low, high))
        number = loops.new("int*", -1)
        if start < end:
            loops.call("fence", start, end - start, number)
        self._number = number[0]

    def remove(self) -> int | None:
        """The first address that was touched."""
        touched = loops.new("uintptr_t*")
        if self._number >= 0:
            loops.call("unfence", self._number, touched)
        return touched[0] or None
