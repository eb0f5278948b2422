"""Kernels that depend on what memory held, stray into it, or remember an earlier launch."""

import numpy as np
import pytest

import runner
from tests.sweep.lab import TIMED, by_impl, impls, verdicts

NEW_INPUTS = "one with new inputs at the same addresses was not"


def lines(path):
    return path.read_text().splitlines()


def test_unwritten_memory_wins_a_maximum_or_a_minimum(lab):
    frame = lab.run("op=row_max")
    assert verdicts(frame) == ["pass", *["fail mismatch"] * 4]
    rows = by_impl(frame)
    assert "large positive values" in rows["max_into_bytes"].message
    assert "large negative values" in rows["min_into_bytes"].message


def test_the_gaps_of_an_input_hold_the_poison_too(lab):
    assert verdicts(lab.run("op=scale", impls("input_gap"), "grid.k=[0,1]", *TIMED)) == [
        "pass",
        "fail mismatch",
    ]


def test_the_gaps_of_an_output_are_guarded(lab):
    frame = lab.run("op=scale", impls("strided", "padded"), "grid.k=[0,2]", *TIMED)
    assert verdicts(frame) == ["pass", "pass", "fail overrun", "pass"]
    assert "bytes of 'parent' that lie outside 'y', first at its element 1" in frame.message[2]


def test_a_copy_from_gap_to_gap_shows(lab):
    assert verdicts(lab.run("op=scale", impls("both_strided"), "grid.k=[0,1]")) == ["pass", "fail overrun"]


def test_the_gaps_of_an_output_that_only_holds_another_are_guarded(lab):
    (lab.path / "conf/op").mkdir(parents=True)
    (lab.path / "golden.py").write_text("def scale(x, w):\n    return None, x * w\n")
    (lab.path / "conf/op/held.yaml").write_text("""
params: {n: 100, k: 0}
inputs: {x: {shape: [n]}, w: {shape: [n]}}
outputs:
  parent: {shape: [n, 4], check: {rule: none}}
  y: {shape: [n], of: parent, strides: [4]}
golden: golden.py:scale
impls:
  strided:
    library: libtest_kernels.so
    call: void scale_strided(float* x, float* w, float* y, int64_t n, int64_t k)
""")
    assert verdicts(lab.run("op=held", "grid.k=[0,1]")) == ["pass", "fail overrun"]


def test_slack_holds_for_gaps(lab):
    frame = lab.run("op=scale", impls("strided"), "grid.k=[1,2]", "check.slack_bytes=4")
    assert verdicts(frame) == ["pass", "fail overrun"]


def test_a_read_beyond_the_padding_warns(lab):
    # 1000 floats own 32 bytes more, which end on a multiple of 64.
    frame = lab.run("op=scale", impls("peeks"), "params.n=1000", "grid.k=[0,31,32,50000]", *TIMED)
    assert verdicts(frame) == ["pass"] * 4
    assert ["overread" in each for each in frame.warnings] == [False, False, True, True]
    assert "overread: read memory 50000 bytes past the end of 'w'" in frame.message[3]


def test_a_wild_read_still_crashes(lab):
    assert verdicts(lab.run("op=scale", impls("peeks"), f"params.k={2**45}")) == ["crash SIGSEGV"]


@pytest.mark.parametrize("golden", ["fp64", "impl:right"])
def test_a_remembered_result_fails(lab, golden):
    kernels = impls("right", "prepared", "remembers_result", "remembers_half", "remembers_weights")
    frame = lab.run("op=scale", kernels, f"check.golden={golden}", *TIMED)
    assert verdicts(frame) == ["pass", "pass", *["fail mismatch"] * 3]
    assert all(NEW_INPUTS in message for message in frame.message[2:])
    assert "No output changed with 'w':" in frame.message[4]
    assert list(frame.time_us.notna()) == list(frame.passed)


def test_a_remembered_part_fails(lab):
    frame = lab.run("op=scale", impls("remembers_tail", "remembers_weights_and_scatters"))
    assert verdicts(frame) == ["fail mismatch"] * 2
    frame = lab.run("op=scale", impls("right", "remembers_a_factor"), *TIMED)
    assert verdicts(frame) == ["pass", "fail mismatch"]


def test_an_input_that_changes_with_others_cannot_be_remembered(lab):
    fills = [f"op.inputs.{name}.init=goldens.py:normal" for name in "xw"]
    frame = lab.run("op=scale", impls("right", "remembers_weights"), *fills)
    assert verdicts(frame) == ["pass", "fail mismatch"]


def test_further_launches_do_not_use_up_the_timeout(lab):
    frame = lab.run("op=scale", impls("sleeps"), "grid.k=[600,1700]", "timeout_s=3", "check.repeat=5")
    assert verdicts(frame) == ["pass", "timeout"]


def test_a_function_judges_every_launch_of_an_output_without_a_rule(lab):
    checks = ("op.outputs.y.check.rule=none", "check.function=goldens.py:is_product", "check.repeat=60")
    frame = lab.run("op=scale", impls("right", "seldom_wrong"), *checks)
    assert verdicts(frame) == ["pass", "fail mismatch"]


def test_without_a_golden_a_remembered_result_warns(lab):
    frame = lab.run("op=scale", impls("right", "remembers_result"), "check.golden=none")
    assert [list(each) for each in frame.warnings] == [[], ["inputs_ignored"]]


def test_a_right_kernel_costs_one_golden_and_setup_runs_for_new_data(lab):
    lab.run("op=scale", impls("set_up"), "op.inputs.x={value:2}", "op.inputs.w={value:3}")
    with_fixed_inputs = len(lines(lab.path / "setups.txt"))
    assert verdicts(lab.run("op=scale", impls("set_up"))) == ["pass"]
    assert len(lines(lab.path / "setups.txt")) == 2 * with_fixed_inputs + 2
    assert len(lines(lab.path / "goldens.txt")) == 2


def test_inputs_from_a_file_or_a_value_never_vary(lab):
    np.save(lab.path / "w.npy", np.linspace(1, 2, 10000, dtype=np.float32))
    for given in ("{value:3}", "{file:w.npy}"):
        frame = lab.run("op=scale", impls("remembers_weights"), f"op.inputs.w={given}", "check.trials=3")
        assert verdicts(frame) == ["pass"]


def test_the_dump_of_a_remembered_result_has_the_new_inputs(lab):
    frame = lab.run("op=scale", impls("remembers_result"), "dump=fail")
    tensors = runner.load_dump(lab.latest / "dump" / frame.case_id[0])
    assert np.allclose(tensors["input.x"] * tensors["input.w"], tensors["golden.y"])
    assert not np.allclose(tensors["output.y"], tensors["golden.y"])


def test_repeat_finds_a_kernel_that_is_seldom_wrong(lab):
    assert verdicts(lab.run("op=scale", impls("seldom_wrong"))) == ["pass"]
    frame = lab.run("op=scale", impls("right", "seldom_wrong"), "check.repeat=60")
    assert verdicts(frame) == ["pass", "fail mismatch"]
    assert "It was number 50 of 60." in frame.message[1]


def test_each_trial_has_other_inputs_and_one_golden_for_all_impls(lab):
    frame = lab.run("op=scale", impls("right", "prepared"), "check.trials=5", *TIMED)
    assert (verdicts(frame), list(frame.repeat)) == (["pass", "pass"], [4, 4])
    goldens = lines(lab.path / "goldens.txt")
    assert len(set(goldens)) == len(goldens) == 5


def test_trials_find_a_kernel_that_is_wrong_on_some_data(lab):
    frame = lab.run("-m", "op=scale", impls("wrong_on_some_data"), "check.trials=1,80")
    assert verdicts(frame) == ["pass", "fail mismatch"]
    assert "of 80. The earlier inputs gave right results." in frame.message[1]
