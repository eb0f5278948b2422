"""Users' own checks, honest error, and the warnings on weak inputs, through whole sweeps."""

import re
import shutil
from pathlib import Path

import pytest

from tests.conftest import build_library
from tests.sweep.lab import KERNELS, verdicts

MANUAL = (Path(__file__).parents[2] / "docs/precision.md").read_text()
FUNCTIONS = """
def few_values(rng, shape):
    return rng.integers(0, 9, shape)

def sorted_golden(x, k):
    indices = np.argsort(-x, kind="stable")[:, :k]
    return np.take_along_axis(x, indices, 1), indices

def answers(answer, values, golden):
    assert values.dtype == np.float64 and golden["indices"].shape == values.shape
    values[:] = golden["values"][:] = -1
    assert answer != "asserts"
    return eval(answer)

def takes_too_much(valeus):
    pass

def cancelling(rng, shape):
    x = rng.uniform(-9, 9, shape)
    return x - x.mean(-1, keepdims=True) + rng.normal(0, 1e-4, (len(x), 1))

def matvec_tanh(x, w):
    return np.tanh(x @ w)

def refuses_other_data(x, w):
    assert (x == x.astype(np.float32)).all(), "not fp32"
    return matvec_tanh(x, w)

def row_max(x):
    return x.max(-1)

def keep_flagged(x, flags):
    return np.where(flags, x, 0)
"""
OPS = {
    "top_k": """
params: {rows: 8, cols: 50, k: 4, answer: "None"}
inputs: {x: {shape: [rows, cols], init: "checks.py:few_values"}}
@MANUAL@
impls:
  first: &first
    library: ./libchecked.so
    call: void top_k(float* x, float* values, int32_t* indices, int64_t rows, int64_t cols, int64_t k, int)
    args: [x, values, indices, rows, cols, k, how]
    let: {how: 0}
  last: {<<: *first, let: {how: 1}}
  repeats: {<<: *first, let: {how: 2}}
  skips: {<<: *first, let: {how: 3}}
""",
    "matvec_tanh": """
params: {rows: 16, cols: 2048}
inputs: {x: {shape: [rows, cols], init: "checks.py:cancelling"}, w: {shape: [cols], value: 1}}
outputs: {y: {shape: [rows]}}
golden: checks.py:matvec_tanh
impls:
  c:
    library: ./libchecked.so
    call: void matvec_tanh(float* x, float* w, float* y, int64_t rows, int64_t cols)
""",
    "row_max": """
params: {rows: 16, cols: 4096}
inputs: {x: {shape: [rows, cols]}}
outputs: {y: {shape: [rows]}}
golden: checks.py:row_max
check: {rtol: 0.01}
impls:
  c: {library: ./libchecked.so, call: "void row_max(float* x, float* y, int64_t rows, int64_t cols)"}
""",
    "keep_flagged": """
dtypes: [int32]
params: {n: 100}
inputs: {x: {shape: [n]}, flags: {shape: [n], dtype: uint8}}
outputs: {y: {shape: [n]}}
golden: checks.py:keep_flagged
impls:
  c: {library: ./libchecked.so, call: "void keep_flagged(int32_t* x, uint8_t* flags, int32_t* y, int64_t n)"}
""",
}
GOLDEN = "+op.golden=checks.py:sorted_golden"
ANSWERS = {
    "None": ("pass", ""),
    "np.True_": ("pass", ""),
    "False": ("fail", "checks.py:answers returned False"),
    "str(12)*5000": ("fail", "checks.py:answers: 1212"),
    "asserts": ("fail", 'assert answer != "asserts"'),
    "0+0": ("error", "returned int"),
    "values>0": ("error", ".all()"),
    "1/0": ("error", "ZeroDivisionError"),
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return build_library(KERNELS / "checked.cpp", tmp_path_factory.mktemp("checked") / "libchecked.so")


@pytest.fixture
def run(project, sweep, library):
    yaml, python = re.search(
        r"order of ties:\s+```yaml\n(.*?)```\s+```python\n(.*?)```", MANUAL, re.S
    ).groups()
    shutil.copy(library, project.path)
    project.write("checks.py", python + FUNCTIONS)
    for name, text in OPS.items():
        project.write(f"conf/op/{name}.yaml", text.replace("@MANUAL@", yaml))
    return lambda *words: sweep("timing.timer=none", *words)


def test_the_manuals_top_k_needs_no_golden_and_accepts_any_tie(run, monkeypatch):
    monkeypatch.setenv("PYTHONOPTIMIZE", "1")
    frame = run("op=top_k")
    assert verdicts(frame) == ["pass", "pass", "fail mismatch", "fail unwritten"]
    assert set(frame.rule) == {"function"} and "an index repeats" in frame.message[2]


def test_a_rule_that_is_named_too_must_hold_and_points_to_the_ties(run):
    frame = run("op=top_k", "impls=[first,last]", GOLDEN, "check.rule=exact")
    assert verdicts(frame) == ["pass", "fail mismatch"]
    assert "equal values of x" in frame.message[1]


def test_a_function_for_one_output_leaves_the_others_their_rule(run):
    own = "+op.outputs.indices.check={function:'checks.py:top_k'}"
    frame = run("op=top_k", "impls=[last,repeats]", GOLDEN, "op.check.function=null", own)
    assert (verdicts(frame), list(frame.rule)) == (["pass", "fail mismatch"], ["auto", "function"])
    assert frame.max_abs_err[0] == 0


def test_a_function_gets_an_output_without_a_rule(run):
    frame = run("op=top_k", "impls=[last,skips]", "+op.outputs.indices.check={rule:none}")
    assert verdicts(frame) == ["pass", "fail mismatch"]
    assert "out of range" in frame.message[1]


def test_what_a_function_may_answer(run):
    grid = f"grid.answer={list(ANSWERS)}"
    frame = run("op=top_k", "impls=[first]", GOLDEN, "check.function=checks.py:answers", grid)
    for row, (status, words) in zip(
        frame.fillna({"message": ""}).itertuples(), ANSWERS.values(), strict=True
    ):
        assert row.status == status and words in row.message and len(row.message) < 2100


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("check.function=checks.py:takes_too_much", "Did you mean 'values'?"),
        ("check.function=checks.py:answers", "takes 'golden'"),
        ("check.function=checks.py", "file.py:name"),
        ("check.rule=auto", "op.golden"),
        ("check.share=5", "0.01 for 1%"),
    ],
)
def test_a_wrong_check_is_refused_before_any_launch(run, cli, override, words):
    ended = cli("op=top_k", override)
    assert ended.code == 2 and words in " ".join(ended.err.split())


def test_honest_error_needs_a_golden_that_runs_again(run):
    frame = run("-m", "op=matvec_tanh", "op.golden=checks.py:matvec_tanh,checks.py:refuses_other_data")
    assert verdicts(frame) == ["pass", "fail mismatch"]
    assert "could not be run again" in frame.message[1] and "not fp32" in frame.message[1]


def test_vacuous_names_a_fill_that_cures_it(run):
    grid = ("grid.rows=[1,16]", "op=row_max")
    for message in run(*grid).message:
        assert re.search(r"vacuous: y: the constant .* With `init: normal` for x", message)
    assert [list(each) for each in run(*grid, "+op.inputs.x.init=normal").warnings] == [[], []]


def test_integers_without_a_range_are_warned_of_unless_they_are_flags(run):
    (message,) = run("op=keep_flagged").message
    assert message.startswith("narrow_range: x (int32) has no `range`") and "flags" not in message
    assert list(run("op=keep_flagged", "+op.inputs.x.range=[-1,1]").warnings[0]) == []
