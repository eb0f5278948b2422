import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runner.dtypes import DTYPES
from runner.tensors.fill import constant, normal, stream_key, uniform
from runner.tensors.limits import value_range

FLOATS = [dtype for dtype in DTYPES.values() if dtype.kind == "float"]


def test_keys_depend_on_every_label_but_not_on_a_mapping_s_order():
    assert stream_key(0, {"a": 1, "b": 2}) == stream_key(0, {"b": 2, "a": 1})
    assert len({stream_key(*labels) for labels in [("ab",), ("a", "b"), (1,), ("1",), (), ([1],)]}) == 6


def test_integers_follow_splitmix64():
    def output(state, number):
        bits = (state + number * 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return bits ^ bits >> 31

    values = uniform(7, (200_000,), DTYPES["uint64"], 0, 2**64 - 1)
    assert [int(values[i]) for i in (0, 199_999)] == [output(output(7, 1), i) for i in (1, 200_000)]


@pytest.mark.parametrize("name", ["fp64", "fp32", "int32"])
def test_uniform_is_flat_and_uncorrelated(name):
    first, second = (uniform(key, (400_000,), DTYPES[name], -1e6, 1e6) / 1e6 for key in (0, 1))
    counts = np.histogram(first, 100, (-1, 1))[0]
    assert 50 < ((counts - 4000) ** 2 / 4000).sum() < 160  # chi-squared with 99 degrees of freedom
    for other in (second, *(np.roll(first, lag) for lag in (1, 2, 512, 131_072))):
        assert abs(np.corrcoef(first, other)[0, 1]) < 0.007


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(st.sampled_from(FLOATS), st.floats(-200, 200), st.floats(0.3, 1))
def test_floats_stay_in_range_after_rounding(dtype, low, width):
    high = low + width * max(abs(low), 1e-2)
    values = uniform(3, (600,), dtype, low, high).astype(np.float64)
    assert low <= values.min() and values.max() <= high


@pytest.mark.parametrize(
    "dtype", [dtype for dtype in DTYPES.values() if dtype.kind != "complex"], ids=lambda d: d.name
)
def test_every_dtype_fills_its_whole_range_and_any_shape(dtype):
    lowest, highest = value_range(dtype)
    values = uniform(1, (2000,), dtype, lowest, highest).astype(np.float64)
    assert lowest <= values.min() <= 0.95 * lowest + 0.05 * highest
    assert 0.05 * lowest + 0.95 * highest <= values.max() <= float(highest)
    for shape in ((), (0,), (2, 0, 3), (2, 3)):
        for array in (
            uniform(1, shape, dtype, 1, 1),
            normal(1, shape, dtype, 1, 0),
            constant(1, shape, dtype),
        ):
            assert (array.shape, array.dtype) == (shape, dtype.numpy)
            assert (array.astype(np.float64) == 1).all()
    assert np.isfinite(normal(1, (99,), dtype, 0, 1e300).astype(np.float64)).all()


@pytest.mark.parametrize(("name", "low"), [("int4", -8), ("int64", 2**63 - 3), ("uint64", 2**64 - 3)])
def test_integers_include_both_ends(name, low):
    assert {int(each) for each in uniform(1, (99,), DTYPES[name], low, low + 2)} == {low, low + 1, low + 2}


def test_a_range_without_a_value_of_the_dtype_takes_the_nearest():
    assert uniform(1, (), DTYPES["fp16"], 0.1, 0.1) == np.float16(0.1)


@pytest.mark.parametrize(
    ("name", "low", "high", "complaint"),
    [
        ("uint8", -1, 1, "does not fit uint8, which holds 0 to 255"),
        ("fp16", 0, 1e5, "does not fit fp16"),
        ("int64", 0, 2.0**63, "does not fit int64"),
        ("fp32", 1, 0, "is empty"),
        ("int8", 0.2, 0.8, "no whole number"),
        ("fp32", 0, float("inf"), "finite number"),
        ("fp32", "0", 1, "finite number"),
    ],
)
def test_bad_ranges_are_refused(name, low, high, complaint):
    with pytest.raises(ValueError, match=complaint):
        uniform(0, (), DTYPES[name], low, high)


def test_normal_has_its_mean_and_deviation():
    values = normal(2, (200_000,), DTYPES["bf16"], 3, 2).astype(np.float64)
    assert (values.mean(), values.std()) == pytest.approx((3, 2), abs=0.02)
    with pytest.raises(ValueError, match="must not be negative"):
        normal(2, (1,), DTYPES["bf16"], 0, -1)


def test_constants():
    for value in ([1, 2, 1, 2], [[1, 2], [1, 2]], [1, 2]):
        assert constant(value, (2, 2), DTYPES["int8"]).tolist() == [[1, 2], [1, 2]]
    assert constant(-np.inf, (), DTYPES["fp16"]) == -np.inf
    with pytest.raises(ValueError, match="cannot fill the shape"):
        constant([1, 2, 3], (2, 2), DTYPES["int8"])
    for value, name in ((1e9, "fp16"), (np.inf, "fp8_e4m3")):
        with pytest.raises(ValueError, match=f"does not fit {name}"):
            constant(value, (2,), DTYPES[name])


@pytest.mark.parametrize(
    ("name", "printed", "beyond"), [("fp32", 3.4028235e38, 3.4028236e38), ("bf16", 3.39e38, 3.4e38)]
)
def test_the_largest_value_fits_as_it_is_printed(name, printed, beyond):
    values = uniform(1, (1000,), DTYPES[name], -printed, printed).astype(np.float64)
    assert np.isfinite(values).all() and values.max() > 3e38
    assert np.isfinite(uniform(1, (3,), DTYPES[name], printed, printed).astype(np.float64)).all()
    assert np.isfinite(normal(1, (3,), DTYPES[name], printed, 1).astype(np.float64)).all()
    with pytest.raises(ValueError, match="does not fit"):
        uniform(1, (3,), DTYPES[name], 0, beyond)
