import numpy as np
import pytest

from runner.check.judge import judge
from runner.check.rules import Rule, validate_rule
from runner.dtypes import DTYPES
from tests.check.plain import cast

FP32 = DTYPES["fp32"]


@pytest.mark.parametrize(
    ("rule", "name", "value", "allowed"),
    [
        (Rule("allclose"), "fp16", 2, 1e-5 + 2e-3),
        (Rule("allclose"), "bf16", 2, 1e-5 + 3.2e-2),
        (Rule("allclose"), "fp32", 2, 1e-5 + 2.6e-6),
        (Rule("allclose"), "fp64", 2, 3e-7),
        (Rule("allclose", atol=0), "fp16", 2, 2e-3),
        (Rule("allclose", rtol=0), "fp16", 2, 1e-5),
        (Rule("catlass", reduce_len=2047), "fp16", 0.25, 2**-8),
        (Rule("catlass", reduce_len=2048), "fp16", 0.25, 2**-7),
        (Rule("catlass", reduce_len=2047), "fp32", 64, 2**-2),
        (Rule("catlass", reduce_len=2047), "bf16", 0.25, 2**-9),
        (Rule("catlass", reduce_len=2048), "bf16", 2**-10, 2**-14),
        (Rule("cann"), "fp16", 2, 3 * 2**-9),
        (Rule("cann"), "bf16", 2, 3 * 2**-6),
        (Rule("cann"), "fp32", 2, 2**-16 + 2**-9),
        (Rule("cann"), "fp8_e4m3", 2, 2**-4 + 2**-1),
        (Rule("cann"), "fp8_e5m2", 2, 2**-3 + 1),
    ],
)
def test_where_each_tolerance_ends(rule, name, value, allowed):
    dtype, golden = DTYPES[name], np.array([value], np.float64)
    step = allowed / 1e4
    used = judge(cast(golden, dtype), golden + step, dtype, rule).tolerance_used
    assert used == pytest.approx(step / allowed, rel=1e-3)


def test_exact_rounds_the_golden_once():
    golden = np.array([1 + 2**-8 + 2**-40])  # through fp32 this would tie, and fall to 1
    bf16 = DTYPES["bf16"]
    assert judge(cast([1 + 2**-7], bf16), golden, bf16, Rule("exact")).passed
    assert not judge(cast([1], bf16), golden, bf16, Rule("exact")).passed


@pytest.mark.parametrize(
    ("count", "error", "complaint"),
    [(10, 0.009, None), (11, 0.009, "which lets 1% do so"), (1, 0.011, "cann rule's cap")],
)
def test_cann_lets_one_percent_out_up_to_its_cap(count, error, complaint):
    got = np.ones(1000, np.float32)
    got[:count] += error
    found = judge(got, np.ones(1000), FP32, Rule("cann"))
    assert (found.passed, found.mismatches) == (complaint is None, count)
    assert found.passed or complaint in found.message


@pytest.mark.parametrize(("index", "error", "passes"), [(0, 64, True), (0, 66, False), (1, 0.25, False)])
def test_cann_takes_the_ulp_at_each_element(index, error, passes):
    golden = np.full(1000, 3000.0)
    golden[1] = 1
    got = golden.astype(np.float16)
    got[index] += error
    assert judge(got, golden, DTYPES["fp16"], Rule("cann")).passed == passes


@pytest.mark.parametrize(
    ("name", "limit"),
    [("fp32", 2**-13), ("fp16", 2**-10), ("bf16", 2**-7), ("fp8_e4m3", 2**-3), ("fp8_e5m2", 2**-2)],
)
def test_cann_legacy_limits_the_mean_and_the_largest_relative_error(name, limit):
    def verdict(count, relative):
        golden = np.ones(100)
        golden[:count] = 1 / (1 + relative * limit)
        return judge(cast(np.ones(100), DTYPES[name]), golden, DTYPES[name], Rule("cann_legacy"))

    assert verdict(100, 0.99).passed and verdict(1, 9.9).passed
    assert "mean relative error" in verdict(100, 1.01).message
    assert verdict(1, 10.1).mismatches == 1


@pytest.mark.parametrize(
    ("rule", "name", "complaint"),
    [
        (Rule("alclose"), "fp32", "Did you mean 'allclose'"),
        (Rule("catlass"), "fp16", "needs reduce_len"),
        (Rule("catlass", reduce_len=-1), "fp16", "reduce_len must be"),
        (Rule("cann"), "fp64", "no tolerance for fp64"),
        (Rule("cann_legacy"), "fp64", "no tolerance for fp64"),
        (Rule("allclose", atol=-1), "fp32", "atol must be"),
        (Rule("allclose", rtol=float("nan")), "int8", "rtol must be"),
        (Rule("allclose", rtol="1e-3"), "fp32", "rtol must be"),
    ],
)
def test_bad_rules_are_refused(rule, name, complaint):
    with pytest.raises(ValueError, match=complaint):
        validate_rule(rule, DTYPES[name])


@pytest.mark.parametrize(
    ("count", "by", "share", "passes"),
    [(1, 1, None, True), (2, 1, None, False), (1, 2, None, False), (29, -1, 0.29, True), (1, 1, 0, False)],
)
def test_quantised(count, by, share, passes):
    golden = np.arange(100)
    got = (golden + by * (golden < count)).astype(np.int8)
    found = judge(got, golden, DTYPES["int8"], Rule("quantised", share=share))
    assert (found.passed, found.mismatches) == (passes, count)


def test_quantised_holds_floats_to_auto():
    golden = np.arange(1.0, 200)
    assert judge((golden * (1 + 1e-6)).astype(np.float32), golden, DTYPES["fp32"], Rule("quantised")).passed
    assert not judge(
        (golden + (golden == 1)).astype(np.float32), golden, DTYPES["fp32"], Rule("quantised")
    ).passed


@pytest.mark.parametrize(
    ("errors", "used"), [([0, 0], 0), ([0.3, 0], 0.6), ([0.3, 0.39], 0.984), ([0.4, 0.4], 1.131)]
)
def test_norm(errors, used):
    golden = np.ma.masked_greater([3, 4, np.nan, -np.inf, 1e6], 100)
    got = (golden.data + np.array([*errors, 0, 0, 7])).astype(np.float32)
    found = judge(got, golden, DTYPES["fp32"], Rule("norm", rtol=0.1))
    assert (found.passed, found.tolerance_used) == (used <= 1, pytest.approx(used, abs=1e-3))
    assert found.passed or "norm is 0.113 of the golden's; the norm rule allows 0.1" in found.message


def test_norm_of_a_zero_golden_allows_nothing():
    assert not judge(np.float32([0, 1e-30]), np.zeros(2), DTYPES["fp32"], Rule("norm", rtol=0.1)).passed
