import ctypes
from types import SimpleNamespace

import numpy as np
import pytest

from runner.check.guards import GUARD_BYTES, GuardedBuffer


class Memory:
    """The part of a Device that a buffer uses, over numpy arrays."""

    def __init__(self):
        self.blocks = {}
        self.info = SimpleNamespace(is_host=False)

    def allocate(self, size, pinned):
        block = np.zeros(size, np.uint8)
        self.blocks[block.ctypes.data] = block
        return block.ctypes.data

    def padding_bytes(self, size):
        return 0

    def free(self, address, pinned):
        del self.blocks[address]

    upload = download = staticmethod(ctypes.memmove)


def guarded(memory, size=100, number=0, **options):
    buffer = GuardedBuffer(memory, "'y'", size, **options)
    buffer.set_guards(number)
    return buffer


def flip(buffer, offset):
    buffer.write(~buffer.read(np.empty(1, np.uint8), offset), offset)


@pytest.mark.parametrize("pinned", [False, True])
@pytest.mark.parametrize(
    ("offsets", "text"),
    [
        ([0, 99], "None"),
        ([100], "wrote 1 bytes past the end of 'y'"),
        ([-1], "wrote 1 bytes before the start of 'y'"),
        ([-9, -2, 101, 139], "wrote 40 bytes past the end and 9 bytes before the start of 'y'"),
        ([99 + GUARD_BYTES], "wrote 65536 or more bytes past the end of 'y'"),
        ([-GUARD_BYTES], "wrote 65536 or more bytes before the start of 'y'"),
    ],
)
def test_an_overrun_reaches_to_the_farthest_changed_byte(offsets, text, pinned):
    buffer = guarded(Memory(), pinned=pinned)
    for offset in offsets:
        flip(buffer, offset)
    assert str(buffer.overrun()) == text


def test_the_reach_is_in_whole_elements():
    buffer = guarded(Memory(), element_bytes=4)
    flip(buffer, 105)
    assert buffer.overrun().after == 8


def test_slack_holds_only_past_the_end():
    enough, short = (guarded(Memory(), slack_bytes=size) for size in (32, 31))
    flip(enough, 131)
    flip(short, 131)
    assert (enough.overrun(), short.overrun().after) == (None, 32)
    flip(enough, -1)
    assert enough.overrun().before == 1


def test_an_empty_buffer_has_guards_too():
    buffer = guarded(Memory(), size=0)
    assert buffer.overrun() is None
    flip(buffer, 0)
    assert buffer.overrun().after == 1


def test_no_two_bands_begin_alike():
    buffers = [guarded(Memory(), number=number) for number in range(200)]
    sides = [(each, offset) for each in buffers for offset in (-GUARD_BYTES, each.size)]
    assert len({each.read(np.empty(4, np.uint8), offset).tobytes() for each, offset in sides}) == 400


def test_alignment_is_kept_and_the_whole_block_is_freed():
    memory = Memory()
    buffer = guarded(memory)
    (start,) = memory.blocks
    assert (buffer.address - start) % 4096 == 0
    buffer.free()
    assert not memory.blocks


def test_holds_sees_the_last_byte_of_a_large_buffer():
    data = np.random.default_rng(0).integers(0, 256, (4 << 20) + 3, np.uint8)
    buffer = guarded(Memory(), size=data.size)
    buffer.write(data)
    assert buffer.holds(data)
    flip(buffer, data.size - 1)
    assert not buffer.holds(data)
