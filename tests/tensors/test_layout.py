import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runner.dtypes import DTYPES
from runner.tensors.fill import uniform
from runner.tensors.layout import contiguous_strides, pack, storage_bytes, storage_shape, unpack, view_extent
from runner.tensors.limits import value_range

INT4, INT16 = DTYPES["int4"], DTYPES["int16"]
seeded = settings(max_examples=150, derandomize=True, database=None, deadline=None)
sizes = st.sampled_from([0, 1, 2, 15, 16, 33, 70])


@seeded
@given(
    st.sampled_from([dtype for dtype in DTYPES.values() if dtype.kind != "complex"]),
    st.lists(sizes, max_size=3),
    st.booleans(),
)
def test_packing_round_trips(dtype, shape, nz):
    format = "nz" if nz and len(shape) >= 2 else "nd"
    array = uniform(1, shape[::-1], dtype, *value_range(dtype)).T
    raw = pack(array, dtype, format)
    assert (raw.dtype, raw.shape) == (np.uint8, (storage_bytes(shape, dtype, format),))
    back = unpack(raw, shape, dtype, format)
    assert (back.shape, back.dtype, back.tobytes()) == (array.shape, array.dtype, array.tobytes())


@pytest.mark.parametrize(("name", "width"), [("fp32", 8), ("fp16", 16), ("int8", 32), ("int4", 64)])
def test_nz_follows_the_offset_formula_and_pads_with_zeros(name, width):
    dtype, blocks = DTYPES[name], -(-70 // width)
    array = uniform(2, (2, 19, 70), dtype, 1, 7)
    assert storage_shape(array.shape, dtype, "nz") == (2, blocks, 2, 16, width)
    expected = np.zeros((2, blocks * 32 * width), dtype.numpy)
    for row, column in np.ndindex(19, 70):
        expected[:, column // width * 32 * width + row * width + column % width] = array[:, row, column]
    assert pack(array, dtype, "nz").tobytes() == pack(expected, dtype, "nd").tobytes()


def test_int4_packs_the_low_nibble_first():
    assert pack(np.array([1, -2, -8], np.int8).astype(INT4.numpy), INT4, "nd").tolist() == [0xE1, 0x08]
    view = unpack(np.array([0xE1, 0x38], np.uint8), [2], INT4, strides=[2], offset=1)
    assert view.astype(np.int8).tolist() == [-2, 3]


def test_plain_tensors_are_not_copied():
    array = np.zeros((2, 3), np.int16)
    unpack(pack(array, INT16, "nd"), (3, 2), INT16, strides=(1, 3))[2, 1] = 7
    assert array[1, 2] == 7


@seeded
@given(st.lists(st.tuples(st.integers(1, 4), st.integers(-5, 9)), max_size=3), st.integers(0, 30))
def test_views_read_their_offsets_and_stay_in_bounds(axes, offset):
    shape, strides = [size for size, _ in axes], [stride for _, stride in axes]
    offsets = [offset + int(np.dot(index, strides)) for index in itertools.product(*map(range, shape))]
    if min(offsets) < 0:
        with pytest.raises(ValueError, match="before the storage"):
            view_extent(shape, strides, offset)
        return
    assert view_extent(shape, strides, offset) == max(offsets) + 1
    raw = np.arange(max(offsets) + 1, dtype=np.int16).view(np.uint8)
    assert unpack(raw, shape, INT16, "nd", strides, offset).reshape(-1).tolist() == offsets
    with pytest.raises(ValueError, match="but its storage has"):
        unpack(raw[:-1], shape, INT16, "nd", strides, offset)


def test_sizes_past_32_bits():
    assert contiguous_strides((3, 2**20, 2**20)) == (2**40, 2**20, 1)
    assert storage_bytes((2**20, 2**20), INT4, "nz") == 2**39


@pytest.mark.parametrize(
    ("shape", "format", "complaint"),
    [((4,), "nz", "two axes"), ((4,), "NZ", "Did you mean 'nz'"), ((-1,), "nd", "0 or more")],
)
def test_bad_layouts_are_refused(shape, format, complaint):
    with pytest.raises(ValueError, match=complaint):
        storage_shape(shape, INT16, format)
