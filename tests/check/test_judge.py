import math
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runner.check.judge import Judgement, judge
from runner.check.rules import RULES, Rule
from runner.dtypes import DTYPES
from tests.check.plain import cast, compare

FLOATS = [dtype for dtype in DTYPES.values() if dtype.kind == "float"]
INTEGERS = [dtype for dtype in DTYPES.values() if dtype.real.kind != "float"]
FP32, FP16, INT64 = DTYPES["fp32"], DTYPES["fp16"], DTYPES["int64"]
EVERY_RULE = [Rule(name, reduce_len=64) for name in RULES]
SPECIALS = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-9, 7e4, -1e30, 500.0]

# Rules beside their tolerance at |golden|, restated from their definitions.
STATED = [
    (Rule("exact"), lambda dtype: None),
    (Rule("allclose", atol=0.01, rtol=0.1), lambda dtype: lambda size: 0.01 + 0.1 * size),
    (Rule("allclose", atol=0, rtol=0.004), lambda dtype: lambda size: 0.004 * size),
    (
        Rule("catlass", reduce_len=8),
        lambda dtype: (
            lambda size: np.maximum(size, 2**-8) / 128 if dtype.name == "bf16" else np.maximum(size, 1) / 256
        ),
    ),
]


def scattered(array, rng):
    """The same values behind other strides."""
    order = rng.permutation(array.ndim)
    steps = tuple(slice(None, None, int(rng.choice([1, 2, -1]))) for _ in order)
    sizes = [array.shape[axis] * abs(step.step) for axis, step in zip(order, steps, strict=True)]
    view = np.zeros(sizes, array.dtype)[(*steps, ...)].transpose(np.argsort(order))
    view[...] = array
    return view


def random_pair(rng, shape, dtype):
    golden = np.array(rng.normal(size=shape) * rng.choice([0.01, 1, 50]))
    np.put(golden, rng.integers(golden.size, size=rng.choice([0, 0, 3])), rng.choice(SPECIALS, 3))
    got = cast(golden * (1 + rng.choice([0, 0, 1e-3]) * rng.normal(size=shape)), dtype)
    np.put(got, rng.integers(got.size, size=rng.choice([0, 0, 1, 9])), cast(rng.choice(SPECIALS, 9), dtype))
    golden = scattered(cast(golden, DTYPES[rng.choice(["fp64", "fp32", dtype.name])]), rng)
    if rng.random() < 0.3:
        mask = np.array(rng.random(shape) < rng.choice([0.001, 0.5]))
        mask.flat[0] = False
        golden = np.ma.MaskedArray(golden, scattered(mask, rng))
    return scattered(got, rng), golden


def assert_agrees(got, golden, dtype, rule, tolerance):
    plain = compare(got, golden, dtype, tolerance)
    found = judge(got, golden, dtype, rule)
    assert (found.passed, found.mismatches) == (not plain.wrong.any(), plain.wrong.sum())
    assert (found.message is None) == found.passed
    assert (found.max_abs_err, found.max_rel_err) == (plain.error.max(), plain.relative.max())
    assert found.mean_rel_err == pytest.approx(plain.relative.mean(), rel=1e-10, abs=0)
    assert found.rmse == pytest.approx(np.sqrt(np.mean(plain.error**2)), rel=1e-10, abs=0)
    assert found.tolerance_used == (plain.score.max() if tolerance else None)
    worst = np.argmax(plain.score if found.passed else np.where(plain.wrong, plain.score, -1))
    assert found.worst_index == np.unravel_index(plain.positions[worst], got.shape)
    zeros_pass = not compare(np.zeros_like(got), golden, dtype, tolerance).wrong.any()
    only_nan = np.isnan(np.ma.getdata(golden).astype(np.float64).reshape(-1)[plain.positions]).all()
    assert (found.constant is not None and not abs(found.constant) > 0) == (zeros_pass or only_nan)


@settings(max_examples=400, derandomize=True, database=None, deadline=None)
@given(
    st.integers(0, 2**32),
    st.lists(st.sampled_from([1, 2, 3, 17, 33]), max_size=3),
    st.sampled_from(FLOATS),
    st.sampled_from(STATED),
)
def test_agrees_with_plain_numpy(seed, shape, dtype, stated):
    got, golden = random_pair(np.random.default_rng(seed), shape, dtype)
    assert_agrees(got, golden, dtype, stated[0], stated[1](dtype))


@pytest.mark.parametrize("seed", range(8))
def test_agrees_with_plain_numpy_across_threads(seed):
    dtype, (rule, tolerance) = FLOATS[1 + seed % 3], STATED[seed % 4]
    got, golden = random_pair(np.random.default_rng(seed), (3, 331, 401), dtype)
    assert_agrees(got, golden, dtype, rule, tolerance(dtype))


DIGEST = """
import hashlib, numpy as np
from runner.check.judge import Rule, judge
from runner.dtypes import DTYPES
from runner.tensors.convert import narrow
from runner.tensors.fill import uniform
for dtype in [dtype for dtype in DTYPES.values() if dtype.kind != "complex"]:
    golden = uniform(1, (300_001,), DTYPES["fp64"], -3, 3)
    filled = uniform(2, golden.shape, dtype, 0.1 if dtype.kind == "float" else 0, 1)
    print(hashlib.sha256(filled.tobytes()).hexdigest())
    if dtype.kind == "float":
        got = narrow(golden, dtype)
        for rule in Rule(), Rule("exact"):
            found = judge(got, golden, dtype, rule)
            print(found.passed, found.worst_index, found.max_rel_err, found.tolerance_used)
"""


def test_fills_and_verdicts_depend_on_neither_threads_nor_instruction_set():
    settings = [("portable", "1"), ("avx2", "3"), ("avx512", "2")]
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", DIGEST], env=os.environ | {"HOSTACL_ISA": isa, "HOSTACL_THREADS": threads}
        )
        for isa, threads in settings
    }
    assert len(outputs) == 1
    assert outputs.pop().count(b"True") == 2 * len(FLOATS)


@pytest.mark.parametrize("rule", EVERY_RULE, ids=RULES)
@pytest.mark.parametrize(
    ("got", "expected", "passes"),
    [
        (np.nan, 1, False),
        (1, np.nan, False),
        (np.nan, np.nan, True),
        (np.inf, np.inf, True),
        (-np.inf, np.inf, False),
        (np.nan, np.inf, False),
        (65504, np.inf, False),
        (np.inf, 65504, False),
        (np.inf, 65520, True),
        (-np.inf, 1e9, False),
        (-np.inf, -1e9, True),
        (-0.0, 0.0, True),
    ],
)
def test_one_special_value_among_many_decides(rule, got, expected, passes):
    output, golden = np.ones(2000, np.float16), np.ones(2000)
    output[1234], golden[1234] = got, expected
    found = judge(output, golden, FP16, rule)
    assert found.passed == passes
    metrics = {found.max_abs_err, found.max_rel_err, found.mean_rel_err, found.rmse}
    assert metrics == {0 if passes else math.inf}
    assert passes or found.worst_index == (1234,)


def test_an_error_one_ulp_past_the_tolerance_fails_after_one_right_on_it():
    got = np.zeros(4000)
    got[5] = 0.1
    rule = Rule("allclose", atol=0.1, rtol=0)
    assert judge(got, np.zeros(4000), DTYPES["fp64"], rule).tolerance_used == 1
    got[3000] = math.nextafter(0.1, 1)
    assert judge(got, np.zeros(4000), DTYPES["fp64"], rule).mismatches == 1


@pytest.mark.parametrize("rule", EVERY_RULE, ids=RULES)
@pytest.mark.parametrize("dtype", INTEGERS, ids=lambda dtype: dtype.name)
def test_integers_are_exact(dtype, rule):
    golden = np.arange(1500) % 2
    got = golden.astype(dtype.numpy)
    assert judge(got, golden, dtype, rule).passed
    got[1000] = 1
    found = judge(got, golden, dtype, rule)
    assert (found.mismatches, found.max_abs_err, found.worst_index) == (1, 1, (1000,))


@pytest.mark.parametrize(("name", "value"), [("int64", 2**53), ("int64", -(2**63)), ("uint64", 2**64 - 2)])
def test_integers_are_exact_beyond_fp64(name, value):
    golden = np.full(700, value, name)
    got = golden.copy()
    assert judge(got, golden, DTYPES[name], Rule()).passed
    got[600] = value + 1
    found = judge(got, golden, DTYPES[name], Rule())
    assert (found.mismatches, found.max_abs_err) == (1, 1)
    assert f"got {value + 1}, expected {value}" in found.message
    assert judge(got, golden, DTYPES[name], Rule("allclose", atol=1)).passed


def test_the_same_bits_with_another_sign_differ():
    assert not judge(np.array([-1]), np.array([2**64 - 1], np.uint64), INT64, Rule()).passed


def test_a_float_golden_lets_no_wrong_integer_pass():
    assert judge(np.array([2, 3]), np.array([2.0, 3.0]), INT64, Rule()).passed
    assert "not a whole number" in judge(np.array([2]), np.array([2.25]), INT64, Rule("exact")).message
    assert not judge(np.array([0]), np.array([np.nan]), INT64, Rule()).passed
    assert not judge(np.array([2**53 + 1]), np.array([2.0**53]), INT64, Rule()).passed
    for value, golden_type in ((2**53, np.float64), (-(2**24), np.float32)):
        with pytest.raises(ValueError, match="Compute the golden in integers"):
            judge(np.array([value]), np.array([value], golden_type), INT64, Rule())


@pytest.mark.parametrize("rule", EVERY_RULE, ids=RULES)
def test_what_is_vacuous(rule):
    zeros, nans = np.zeros(9, np.float32), np.full(9, np.nan, np.float32)
    assert judge(zeros, zeros, FP32, rule).constant == 0
    assert math.isnan(judge(nans, nans, FP32, rule).constant)
    assert judge(zeros + 1, zeros + 1, FP32, rule).constant == pytest.approx(1, abs=0.01)
    assert math.isnan(judge(nans, np.ma.masked_all(9), FP32, rule).constant)
    assert judge(zeros[:0], np.zeros(0), FP32, rule) == Judgement(passed=True)


def test_a_tolerance_above_the_golden_is_vacuous():
    golden = np.full(100, 1e-4)
    assert judge(golden.astype(np.float16), golden, FP16, Rule("cann")).constant == 0
    assert judge(golden.astype(np.float16), golden, FP16, Rule()).constant != 0


def test_goldens_of_any_kind():
    got = np.full((3, 4), 2, np.float32)
    unaligned = np.frombuffer(b"x" + np.full(12, 2.0).tobytes(), np.float64, offset=1).reshape(3, 4)
    for golden in (np.broadcast_to(2, (3, 4)), got.astype(">f8"), got.astype("g"), got.tolist(), unaligned):
        assert judge(got, golden, FP32, Rule()).passed
        assert judge(got + 1, golden, FP32, Rule()).mismatches == 12
    assert judge(np.array(2, np.float32), np.float64(2), FP32, Rule()).worst_index == ()


@pytest.mark.parametrize(
    ("golden", "complaint"),
    [
        (np.zeros((2, 1)), r"shape \[2, 1\], but the output has \[2\]"),
        (np.zeros(2, complex), "real numbers"),
        (None, "real numbers"),
    ],
)
def test_bad_goldens_are_refused(golden, complaint):
    with pytest.raises(ValueError, match=complaint):
        judge(np.zeros(2, np.float32), golden, FP32, Rule())


def test_positions_past_two_to_the_31():
    shape = (2**15 + 1, 2**16)
    column = np.zeros((shape[0], 1), np.int8)
    column[-1] = 1
    got, golden = np.broadcast_to(column, shape), np.broadcast_to(np.int8(0), shape)
    found = judge(got, golden, DTYPES["int8"], Rule())
    assert (found.mismatches, found.worst_index) == (2**16, (2**15, 0))
    assert found.mean_rel_err == pytest.approx(1e7 / shape[0])
