import numpy as np
import pytest

from runner.check.poison import Poison, find_unwritten, holds_poison, same_bytes
from runner.dtypes import DTYPES
from runner.tensors.layout import storage_bytes, unpack

FIRST, SECOND = POISONS = (Poison.NAN.byte(None), Poison.SMALL.byte(None))
each_dtype = pytest.mark.parametrize(
    "dtype", [dtype for dtype in DTYPES.values() if dtype.kind != "complex"], ids=lambda d: d.name
)


def poisoned(shape, dtype, poison):
    return unpack(np.full(storage_bytes(shape, dtype, "nd"), poison, np.uint8), shape, dtype)


@each_dtype
def test_elements_left_out_by_both_launches_are_unwritten(dtype):
    first, second = (poisoned((40, 50), dtype, poison) for poison in POISONS)
    first[:, :47] = second[:, :47] = 1
    assert holds_poison(first, dtype, FIRST) and not holds_poison(first, dtype, SECOND)
    assert not holds_poison(first[:, :47], dtype, FIRST)
    found = find_unwritten(first, FIRST, second, SECOND, dtype)
    assert (found.count, found.first_index) == (120, (0, 47))
    assert "never written\nall in the last 3 of axis 1" in found.message

    ignore = np.broadcast_to(np.arange(50) >= 47, first.shape)
    assert not holds_poison(first, dtype, FIRST, ignore)
    assert find_unwritten(first, FIRST, second, SECOND, dtype, ignore) is None


@each_dtype
def test_a_computed_poison_value_is_not_unwritten(dtype):
    computed = poisoned((9,), dtype, FIRST)
    assert holds_poison(computed, dtype, FIRST)
    assert find_unwritten(computed, FIRST, computed, SECOND, dtype) is None


@each_dtype
def test_scalars_and_empty_tensors(dtype):
    first, second = (poisoned((), dtype, poison) for poison in POISONS)
    assert find_unwritten(first, FIRST, second, SECOND, dtype).first_index == ()
    assert not holds_poison(poisoned((3, 0), dtype, FIRST), dtype, FIRST)


def test_only_whole_elements_count():
    straddling = np.array([0xFFFF0000, 0x0000FFFF, 0x7FFFFFFF], np.uint32).view(np.float32)
    assert not holds_poison(straddling, DTYPES["fp32"], FIRST)


@pytest.mark.parametrize("position", [0, 131_071, 131_072, 4_999_999])
def test_one_byte_is_found_anywhere(position):
    clean = np.zeros(5_000_000, np.uint8)
    marked = clean.copy()
    assert same_bytes(clean, marked) and not holds_poison(marked, DTYPES["uint8"], FIRST)
    marked[position] = FIRST
    assert not same_bytes(clean, marked) and holds_poison(marked, DTYPES["uint8"], FIRST)


def test_same_bytes_compares_bits():
    assert same_bytes(np.array(np.nan), np.array(np.nan))
    assert same_bytes(np.zeros(0), np.zeros(0))
    assert not same_bytes(np.array(0.0), np.array(-0.0))
    assert not same_bytes(np.zeros(2), np.zeros(3))
    with pytest.raises(ValueError, match="contiguous"):
        same_bytes(np.zeros(4)[::2], np.zeros(2))


@pytest.mark.parametrize(
    "dtype", [each for each in DTYPES.values() if each.kind in ("float", "int")], ids=str
)
def test_the_poisons_lie_beyond_ordinary_values_on_both_sides(dtype):
    high, low = (poisoned((2,), dtype, each.byte(dtype)).astype(float) for each in (Poison.HIGH, Poison.LOW))
    reach = 7 if dtype.bits == 4 else 127
    assert np.isfinite([high, low]).all() and (high >= reach).all() and (low <= -reach).all()
