"""What a pass is doubted for."""

import numpy as np
import pytest

from runner.check.judge import judge
from runner.check.rules import Rule
from runner.dtypes import DTYPES
from tests.check.plain import cast

BF16, FP16, INT8 = DTYPES["bf16"], DTYPES["fp16"], DTYPES["int8"]
VALUES = np.random.default_rng(0).uniform(-1, 1, (64, 100))
halves = pytest.mark.parametrize("dtype", [FP16, BF16], ids=lambda dtype: dtype.name)


def doubts(got, golden, dtype, rule=None):
    found = judge(got if got.dtype == dtype.numpy else cast(got, dtype), golden, dtype, rule or Rule())
    assert found.passed
    return found.doubts


def stepped(values, dtype, inward):
    """Rounded toward zero where `inward`, and away from it elsewhere."""
    nearest = cast(values, dtype)
    beyond = np.abs(nearest.astype(float)) > np.abs(values)
    return (nearest.view(np.int16) - beyond + ~inward).astype(np.int16).view(dtype.numpy)


@halves
@pytest.mark.parametrize(
    ("name", "inward"), [("toward zero", VALUES < 9), ("down", VALUES > 0), ("up", VALUES < 0)]
)
def test_a_rounding_mode_is_named(dtype, name, inward):
    assert doubts(stepped(VALUES, dtype, inward), VALUES, dtype) == {
        "bias": f"it rounds {name}, not to nearest"
    }


@halves
@pytest.mark.parametrize("size", [1, 5, 40, 6400])
def test_rounding_to_nearest_is_not_doubted(dtype, size):
    golden = VALUES.ravel()[:size]
    assert doubts(golden, golden, dtype) == {}
    assert doubts(cast(golden * 0.7, dtype).astype(float) / 0.7, golden, dtype) == {}


@pytest.mark.parametrize(
    ("got", "words"),
    [(VALUES * 1.015, "1.5% too large"), (VALUES * 0.99, "1% too small"), (VALUES + 0.005, "0.005 too high")],
)
def test_a_factor_or_an_offset_is_measured(got, words):
    assert words in doubts(got, VALUES, BF16)["bias"]


def test_truncated_integers_under_a_loose_tolerance():
    got, golden = np.trunc(VALUES * 100).astype(np.int8), np.rint(VALUES * 100)
    assert "toward zero" in doubts(got, golden, INT8, Rule("allclose", atol=1))["bias"]


@pytest.mark.parametrize("name", ["fp32", "fp16", "bf16"])
def test_one_changed_bit_of_a_copy_is_inexact(name):
    dtype = DTYPES[name]
    got = cast(VALUES, dtype)
    golden = got.astype(np.float64)
    got.view(f"u{got.itemsize}")[40, 7] ^= 1
    assert "[40, 7]" in doubts(got, golden, dtype)["inexact"]
    assert doubts(got, cast(golden, dtype), dtype) == {}  # a rounded golden only looks exact


def test_a_leak_where_the_golden_is_zero_is_inexact():
    assert "misses 100%" in doubts(np.maximum(VALUES, VALUES / 500), np.maximum(VALUES, 0), BF16)["inexact"]


def test_scatter_is_inexact():
    got = VALUES * (1 + np.random.default_rng(1).choice([-0.012, 0.012], VALUES.shape))
    assert "times that of one rounding" in doubts(got, VALUES, BF16)["inexact"]


@pytest.mark.parametrize(
    "rule", [Rule(), Rule("allclose", rtol=0.01), Rule("norm"), Rule("cann"), Rule("catlass", reduce_len=1)]
)
def test_a_constant_that_would_pass_is_found(rule):
    flat = 10 + VALUES / 100
    assert judge(cast(flat, BF16), flat, BF16, rule).constant == pytest.approx(10, abs=0.02)
    assert judge(cast(10 + VALUES, BF16), 10 + VALUES, BF16, rule).constant is None


def test_one_element_outside_the_sample_rules_a_constant_out_unless_it_is_masked():
    golden = np.full(100_000, 3.0)
    golden[54_321] = 4
    assert judge(cast(golden, FP16), golden, FP16, Rule()).constant is None
    assert judge(cast(golden, FP16), np.ma.masked_equal(golden, 4), FP16, Rule()).constant == 3


def test_a_saturated_quantiser_is_constant():
    golden = np.full(1000, 127)
    golden[:5] = 126
    assert judge(golden.astype(np.int8), golden, INT8, Rule("quantised")).constant == 127
    assert judge(golden.astype(np.int8), golden, INT8, Rule()).constant is None


@halves
def test_a_few_values_that_are_broadcast_show_no_bias(dtype):
    golden = np.repeat(VALUES[:2, :1], 500, axis=1)
    assert "bias" not in doubts(stepped(golden, dtype, np.ones(golden.shape, bool)), golden, dtype)
    golden = np.repeat(VALUES[:, :1], 500, axis=1)
    assert "bias" in doubts(stepped(golden, dtype, np.ones(golden.shape, bool)), golden, dtype)
