import numpy as np
import pytest

from runner.dtypes import DTYPES
from runner.tensors.convert import narrow, widen
from runner.tensors.limits import value_range
from tests.check.plain import round_once

SMALL = ["fp16", "bf16", "fp8_e4m3", "fp8_e5m2"]


def every_value(dtype):
    return np.arange(2**dtype.bits, dtype=f"u{dtype.bits // 8}").view(dtype.numpy)


def as_fp64(array):
    with np.errstate(invalid="ignore"):
        return array.astype(np.float64)


@pytest.mark.parametrize("name", SMALL)
@pytest.mark.parametrize("golden_type", ["fp64", "fp32"])
def test_every_value_widens_exactly(name, golden_type):
    values = every_value(DTYPES[name])[::-1]
    wide = widen(values, golden_type)
    assert wide.dtype == DTYPES[golden_type].numpy
    np.testing.assert_array_equal(wide, as_fp64(values))


@pytest.mark.parametrize("name", SMALL)
def test_every_tie_and_its_neighbours_round_once(name):
    dtype = DTYPES[name]
    held = np.unique(as_fp64(every_value(dtype)))
    held = held[np.isfinite(held)]
    held = np.append(held, 2 * held[-1] - held[-2])  # the first that overflows
    ties = (held[1:] + held[:-1]) / 2
    extremes = [np.inf, -np.inf, np.nan, 1e308, -1e308, 5e-324, -0.0]
    values = np.concatenate([held, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf), extremes])
    got = as_fp64(narrow(values, dtype))
    np.testing.assert_array_equal(got, round_once(values, dtype))
    np.testing.assert_array_equal(np.signbit(got[np.isfinite(got)]), np.signbit(values[np.isfinite(got)]))


def test_long_integers_round_once():
    just_past_a_tie = np.array([2**60 + 2**52 + 1])
    assert float(narrow(just_past_a_tie, DTYPES["bf16"])[0]) == 2**60 + 2**53


def test_widen_never_narrows_and_leaves_integers():
    for array, golden_type in (
        (np.ones(2), "fp32"),
        (np.ones(2, "i1"), "fp64"),
        (np.ones(2, "f2"), "native"),
    ):
        assert widen(array, golden_type) is array


@pytest.mark.parametrize("dtype", DTYPES.values(), ids=DTYPES)
def test_any_shape_becomes_contiguous(dtype):
    for values in (
        1,
        np.float32(1),
        [],
        np.zeros((2, 0)),
        np.eye(3, 4).T,
        [[True], [False]],
        np.eye(2, dtype=">i4"),
    ):
        array = narrow(values, dtype)
        assert array.dtype == dtype.numpy and array.flags.c_contiguous and array.shape == np.shape(values)
        np.testing.assert_array_equal(as_fp64(array), values)


@pytest.mark.parametrize(
    "dtype", [each for each in DTYPES.values() if each.real.kind != "float"], ids=lambda d: d.name
)
def test_integers_must_fit_exactly(dtype):
    lowest, highest = value_range(dtype)
    assert [int(each) for each in narrow([lowest, highest, 1.0], dtype)] == [lowest, highest, 1]
    for bad in ([highest + 1], lowest - 1, np.array([highest + 1.0]), np.array([np.nan]), np.array([np.inf])):
        with pytest.raises(ValueError, match=f"does not fit {dtype.name}"):
            narrow(bad, dtype)
    for bad in ([0.5], np.array([0, 0.5, 1])):
        with pytest.raises(ValueError, match="not a whole number"):
            narrow(bad, dtype)


@pytest.mark.parametrize("values", ["1", [1, None], [[1], [1, 2]], 1j, {"a": 1}])
@pytest.mark.parametrize("name", ["fp16", "int8"])
def test_what_is_not_numbers_is_refused(values, name):
    with pytest.raises(ValueError, match="numbers"):
        narrow(values, DTYPES[name])
