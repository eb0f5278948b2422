"""Impls that are Python functions."""

import pytest

import runner
from tests.python.conftest import verdicts

TIMED = ("timing.timer=event", "timing.cache=hot", "timing.warmup=0", "timing.repeat=4")
RIGHT = ["returning", "writing", "by_position", "reshaping", "in_numpy"]


def impls(*names):
    return f"impls=[{','.join(names)}]"


@pytest.mark.parametrize("timer", ["event", "wall", "kernel"])
def test_right_ones_pass_and_are_timed(run, timer):
    frame = run("op=axpy", impls(*RIGHT), *TIMED, f"timing.timer={timer}", "baseline=returning")
    assert verdicts(frame) == dict.fromkeys(RIGHT, "pass"), frame.message.tolist()
    assert (frame.speedup > 0).all()
    assert frame.library[0].endswith("conf/launches.py")


def test_every_guard_applies(run):
    expected = {
        "wrong": "fail mismatch",
        "short": "fail unwritten",
        "modifying": "fail input_modified",
        "overrunning": "fail overrun",
        "accumulating": "fail mismatch",
        "remembering": "fail mismatch",
    }
    assert verdicts(run("op=axpy", impls(*expected))) == expected


def test_what_the_timed_launches_returned_is_judged(run):
    (row,) = run("op=axpy", "impls=[tiring]", *TIMED).itertuples()
    assert row.reason == "mismatch"
    assert "a timed one was not" in row.message


def test_a_mistake_is_one_row_that_says_where(run):
    frame = run("op=axpy", impls("raising", "widened", "forgetful", "returning"))
    assert list(verdicts(frame).values()) == ["error launch"] * 3 + ["pass"]
    raising, widened, forgetful = frame.message[:3]
    assert "launches.py:raising raised RuntimeError at " in raising
    assert raising.endswith(": return x.view(7, 7)")
    assert "for 'out' has the dtype torch.float32, not torch.float16" in widened
    assert "returned None, and does not take 'out'" in forgetful


def test_the_first_call_is_in_no_sample(run):
    (row,) = run("op=axpy", "impls=[slow_start]", *TIMED).itertuples()
    assert row.max_us < 1e6


def test_torch_compile_meets_each_case_as_its_first(run):
    frame = run("op=axpy", "impls=[compiled]", "grid.n=[8,9]")
    assert frame.passed.all(), frame.message.tolist()


@pytest.mark.parametrize("impl", ["returning", "writing"])
def test_what_ran_at_once_is_not_timed_as_a_graph(run, impl):
    (row,) = run("op=axpy", impls(impl), *TIMED, "timing.timer=graph").itertuples()
    assert (row.status, row.stage) == ("error", "timing")


def test_views_lists_absent_packed_empty_and_in_place_tensors(run):
    frame = run("op=layouts", "grid.rows=[0,1,3]", *TIMED)
    assert frame.status.tolist() == ["pass"] * 6, frame.message.tolist()


def test_one_is_the_golden_of_others_in_workers(run):
    frame = run("op=axpy", impls("in_numpy", "wrong"), "check.golden=impl:wrong", "isolate=true")
    assert verdicts(frame) == {"in_numpy": "fail mismatch", "wrong": "fail mismatch"}
    assert frame.golden.tolist() == ["impl:wrong", "fp64"]


def test_numpy_needs_no_torch(run, without_torch):
    plain = ("op=axpy", "op.arrays=numpy", "op.golden=in_numpy.py:axpy", "isolate=true")
    assert run(*plain, "impls=[in_numpy]").passed.all()
    with pytest.raises(runner.RunnerError, match=r"in_numpy\.python: .*pip install"):
        run(*plain, "impls=[in_numpy]", "op.impls.in_numpy.arrays=torch")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("python=launches.py:layouts", "takes 'parts', which is not on offer"),
        ("python=launches.py:retruning", "Did you mean 'returning'"),
        ("python=launches.py", "Write file.py:name"),
        ("library=libk.so", "library: has no effect with `python`"),
        ("call=aclnnAdd", "Give exactly one"),
        ("args=[x,z]", "'z' is not a known name"),
    ],
)
def test_a_wrong_config_stops_the_sweep(run, override, message):
    with pytest.raises(runner.RunnerError, match=message):
        run("op=axpy", "impls=[returning]", f"op.impls.returning.{override}")


@pytest.mark.parametrize("arrays", ["torch", "numpy"])
def test_a_view_that_stands_for_the_work_is_warned_of(run, project, arrays):
    project.write(
        "moves.py",
        "import numpy, torch\n"
        "def view(x): return x.T\n"
        "def copy(x): return x.T * 1\n"
        "def in_place(x, out):\n    out[...] = x.T\n    return out\n"
        "class Flat:\n"
        "    def apply(x):\n"
        "        return (torch if torch.is_tensor(x) else numpy).broadcast_to(x[0, :1] * 1, x.shape)\n",
    )
    own = {name: {"python": f"moves.py:{name}", "arrays": arrays} for name in ("view", "copy", "in_place")}
    own["broadcast"] = {"python": "moves.py:Flat.apply", "arrays": arrays}
    tensors = {"inputs": {"x": {"shape": [3, 3], "value": 2}}, "outputs": {"out": {"shape": [3, 3]}}}
    frame = run({"op": {"name": "moves", **tensors, "golden": "moves.py:view", "impls": own}})
    assert frame.passed.all(), frame.message.tolist()
    assert ["returned_view" in each for each in frame.warnings] == [True, False, False, True]


def test_a_new_tensor_for_an_output_in_place_is_warned_of(run, project):
    project.write("twice.py", "def new(x): return 2 * x\ndef same(x):\n    x *= 2\n    return x\n")
    own = {name: {"python": f"twice.py:{name}", "arrays": "numpy"} for name in ("new", "same")}
    tensors = {"inputs": {"x": {"shape": [9]}}, "outputs": {"out": {"of": "x"}}}
    frame = run({"op": {"name": "twice", **tensors, "golden": "twice.py:new", "impls": own}})
    assert frame.passed.all() and [list(each) for each in frame.warnings] == [["not_in_place"], []]
