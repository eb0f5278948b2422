"""The room that the golden's own sensitivity gives, and that it gives none where it should not."""

import numpy as np
import pytest

from runner.check.honest_error import HonestError
from runner.check.judge import judge
from runner.check.rules import Rule
from runner.dtypes import DTYPES
from runner.tensors.convert import widen

FP32 = DTYPES["fp32"]


class Golden:
    def __init__(self, function, **inputs):
        self.function, self.inputs, self.runs = function, inputs, -1
        self.values = self(inputs)["y"]
        self.honest_error = HonestError(self, inputs)

    def __call__(self, inputs):
        self.runs += 1
        return {"y": self.function(**{name: widen(each, "fp64") for name, each in inputs.items()})}

    def judge(self, got, dtype=FP32, rule="auto"):
        allowances = self.honest_error.allowances("y", dtype)
        return judge(
            np.asarray(got).astype(dtype.numpy), self.values, dtype, Rule(rule), self.inputs, allowances
        )


def uniform(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype(np.float32)


def short(array):
    return array.astype(np.float16).astype(np.float32)


def sequential(x, w):
    return (x[:, None] * w.T).cumsum(-1, np.float32)[..., -1]


def silu(values):
    return values / (1 + np.exp(-values))


@pytest.mark.parametrize("inside", [np.float64, np.float32])
def test_a_fused_matmul_passes_and_its_short_inputs_fail(inside):
    x, w = uniform(32, 4096), uniform(4096, 32)
    golden = Golden(lambda x, w: silu(x.astype(inside) @ w.astype(inside)), x=x, w=w)
    honest = silu(sequential(x, w))
    assert not judge(honest, golden.values, FP32, Rule()).passed
    assert golden.judge(honest).tolerance_used < 0.7
    assert golden.judge(silu(short(x) @ short(w))).tolerance_used > 5


def test_only_a_miss_under_auto_runs_the_golden_again_and_only_once_for_all_impls():
    x = uniform(100)
    golden = Golden(lambda x: 3 * x, x=x)
    assert golden.judge(3 * x).passed
    assert not golden.judge(4 * x, rule="allclose").passed
    assert not golden.judge(x * np.nan).passed
    assert golden.runs == 0
    assert not golden.judge(4 * x).passed and not golden.judge(5 * x).passed
    assert golden.runs == 5


def test_a_long_elementwise_op_gets_no_room_for_its_length():
    x = uniform(1 << 20)
    assert not Golden(lambda x: 3 * x, x=x).judge(3 * x * (1 + 2e-4)).passed


@pytest.mark.parametrize(
    ("golden", "wrong"),
    [
        (lambda x, w: np.rint(x * 8), lambda x, w: np.floor(x * 8 + 0.5)),
        (lambda x, w: np.rint(x * 8) @ w, lambda x, w: np.floor(x * 8 + 0.5) @ w),
        (lambda x, w: w[x.argmax(-1)], lambda x, w: w[::-1][x[:, ::-1].argmax(-1)]),
        (lambda x, w: (x > 0.5) * x, lambda x, w: (x >= 0.5) * x),
    ],
    ids=["rounding", "sum of roundings", "argmax", "threshold"],
)
def test_a_jump_at_a_tie_gives_no_room(golden, wrong):
    x, w = np.rint(uniform(16, 4096) * 16) / 16, uniform(4096, 8)
    assert not Golden(golden, x=x, w=w).judge(wrong(x, w)).passed


def test_a_lone_sum_that_cancels_passes():
    x = uniform(4096)
    x[-1] -= x.sum(dtype=np.float64)
    golden = Golden(lambda x: x.sum(), x=x)
    assert golden.judge(x.cumsum()[-1]).passed
    assert not golden.judge(x[1:].cumsum()[-1]).passed


def test_a_complex_output_has_room_in_each_part():
    x = (uniform(2, 2048) + 1j * uniform(2048, 2).T).astype(np.complex64)
    x[:, -1] -= x.sum(-1, np.complex128)
    golden = Golden(lambda x: x.sum(-1), x=x)
    assert golden.judge(x.cumsum(-1)[:, -1], DTYPES["complex64"]).passed
    assert not golden.judge(x[:, 1:].sum(-1), DTYPES["complex64"]).passed


def test_a_golden_that_cannot_run_again_leaves_the_failure():
    x = uniform(100)
    allowances = HonestError(lambda inputs: None, {"x": x}).allowances("y", FP32)
    assert judge(x * 1.001, x, FP32, Rule(), allowances=allowances).mismatches > 90
