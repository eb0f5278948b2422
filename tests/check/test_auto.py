"""`auto` passes honest rounding and fails small real faults."""

from functools import cache

import numpy as np
import pytest

from runner.check.judge import judge
from runner.check.rules import Rule
from runner.dtypes import DTYPES
from tests.check.plain import cast

TERMS = 4096
each_dtype = pytest.mark.parametrize(
    "dtype", [DTYPES[name] for name in ("fp32", "fp16", "bf16")], ids=lambda d: d.name
)


def auto(values, golden, dtype):
    return judge(cast(values, dtype), golden, dtype, Rule())


@cache
def matmul(dtype, low=-1.0, row_span=1.0, column_span=1.0):
    """Inputs as fp32 arrays of the dtype's values, and the golden. A span is largest over smallest scale."""
    rng = np.random.default_rng(4)
    a = rng.uniform(low, 1, (48, TERMS)) * np.geomspace(1 / row_span, 1, 48)[:, None]
    b = rng.uniform(low, 1, (TERMS, 64)) * np.geomspace(1 / column_span, 1, 64)
    a, b = (cast(each, dtype).astype(np.float32) for each in (a, b))
    return a, b, a.astype(np.float64) @ b.astype(np.float64)


def sequential(a, b):
    total = np.zeros((len(a), b.shape[1]), np.float32)
    for k in range(len(b)):
        total += a[:, k, None] * b[k]
    return total


def split_k(a, b, dtype):
    """Eight partial sums, each stored in the output's dtype, then added in fp32."""
    parts = zip(np.split(a, 8, axis=1), np.split(b, 8), strict=True)
    return sum(cast(left @ right, dtype).astype(np.float32) for left, right in parts)


@each_dtype
@pytest.mark.parametrize("low", [-1.0, 0.0])
def test_a_long_sum_passes_in_any_order(dtype, low):
    a, b, golden = matmul(dtype, low)
    for result in (a @ b, sequential(a, b), sequential(a[:, ::-1], b[::-1]), split_k(a, b, dtype)):
        found = auto(result, golden, dtype)
        assert found.passed and found.constant is None
        assert found.tolerance_used < 0.6


@each_dtype
@pytest.mark.parametrize("term", [0, 2048, TERMS - 1])
def test_one_dropped_term_fails(dtype, term):
    a, b, golden = matmul(dtype)
    assert not auto(a @ b - a[:, term, None] * b[term], golden, dtype).passed


@pytest.mark.parametrize("half", ["fp16", "bf16"])
def test_fp32_inputs_cut_to_half_precision_fail(half):
    fp32 = DTYPES["fp32"]
    a, b, golden = matmul(fp32)
    cut_a, cut_b = (cast(each, DTYPES[half]).astype(np.float32) for each in (a, b))
    assert not auto(cut_a @ cut_b, golden, fp32).passed
    assert not auto(cut_a * 0.75, a * 0.75, fp32).passed


@each_dtype
def test_a_wide_softmax_passes_and_its_zeros_fail(dtype):
    scores = np.random.default_rng(5).normal(size=(8, 8192)).astype(np.float32)
    golden, honest = (
        np.exp(each) / np.exp(each).sum(axis=1, keepdims=True) for each in (scores.astype(np.float64), scores)
    )
    found = auto(honest, golden, dtype)
    assert found.passed and found.constant is None
    assert auto(0 * honest, golden, dtype).mismatches > 0.99 * golden.size


@each_dtype
@pytest.mark.parametrize(("rows", "columns"), [(1e3, 1.0), (1.0, 1e3), (1e5, 1.0), (1e3, 1e3)])
def test_rows_and_columns_of_differing_scale(dtype, rows, columns):
    a, b, golden = matmul(dtype, -1.0, rows, columns)
    result = sequential(a, b)
    assert auto(result, golden, dtype).passed
    assert not auto(result - a[:, 7, None] * b[7], golden, dtype).passed


@each_dtype
@pytest.mark.parametrize(
    ("filler", "share", "added"),
    [(1e30, 0.001, False), (-1e30, 0.5, False), (-6e4, 0.9, False), (-1e4, 0.5, True), (-np.inf, 0.9, False)],
)
def test_huge_values_hide_no_error(dtype, filler, share, added):
    rng = np.random.default_rng(6)
    golden = rng.normal(size=(64, 512))
    hidden = rng.random(golden.shape) < np.linspace(max(0, 2 * share - 1), min(1, 2 * share), 64)[:, None]
    hidden[60, 9] = False
    golden[60, 9] = 0.5
    golden = np.where(hidden, filler + golden * added, golden)
    assert auto(golden, golden, dtype).passed
    wrong = golden.copy()
    wrong[60, 9] = 0.6
    assert auto(wrong, golden, dtype).mismatches == 1


@pytest.mark.parametrize("period", [2, 8, 64, 512])
def test_the_sample_does_not_alias_with_the_shape(period):
    golden = np.random.default_rng(7).uniform(1, 2, (512, 512))
    golden[:, ::period] *= 1e20
    wrong = golden.copy()
    wrong[3, 1] *= 1.001
    assert auto(wrong, golden, DTYPES["fp32"]).mismatches == 1


def test_a_constant_golden_with_a_few_huge_values_keeps_its_scale():
    golden = np.ones(400)
    golden[:20] = np.linspace(1e20, 1e21, 20)
    assert auto(golden + 0.01, golden, DTYPES["fp32"]).mismatches == 380


def test_masked_elements_do_not_set_the_scale():
    values = np.random.default_rng(8).uniform(1, 2, 1000)
    values[100:] *= 1e6
    assert auto(values + 0.01, np.ma.masked_greater(values, 10), DTYPES["fp32"]).mismatches == 100


def test_a_sparse_golden_still_has_a_scale():
    golden = np.zeros(200_000)
    golden[[70_001, 150_003]] = 3, 5
    assert auto(golden + 1e-6, golden, DTYPES["fp32"]).passed
    assert not auto(golden + 1e-3, golden, DTYPES["fp32"]).passed


@pytest.mark.parametrize("name", ["fp8_e4m3", "fp8_e5m2"])
def test_fp8_may_round_either_way_but_no_further(name):
    dtype = DTYPES[name]
    golden = np.random.default_rng(9).uniform(1, 4, 500)
    nearest = cast(golden, dtype)
    below = (nearest.view(np.uint8) - (nearest.astype(np.float64) > golden)).view(dtype.numpy)
    assert judge(below, golden, dtype, Rule()).passed
    assert not judge((below.view(np.uint8) - 1).view(dtype.numpy), golden, dtype, Rule()).passed


@pytest.mark.parametrize("factor", [2.0**-60, 2.0**60])
def test_the_verdict_does_not_depend_on_the_unit(factor):
    fp32 = DTYPES["fp32"]
    a, b, golden = matmul(fp32)
    plain, scaled = (auto((a @ b) * each, golden * each, fp32) for each in (1, factor))
    assert scaled.tolerance_used == pytest.approx(plain.tolerance_used)
