"""Goldens of every type and temper, the rules that apply, the data and its dumps."""

from pathlib import Path

import numpy as np
import pytest

import runner
from tests.sweep.lab import impls, sizes, verdicts

TEMPERS = {
    "mutates": ("pass", None),
    "masks_tail": ("pass", None),
    "masks_all": ("pass", None),
    "wrong_shape": ("error", "returned the shape [1, 1000], not [1000]"),
    "scalar": ("error", "returned the shape [], not [1000]"),
    "nothing": ("error", "returned None"),
    "two_values": ("error", "returned 2 values"),
    "raises": ("error", "ZeroDivisionError"),
    "raises_at_length": ("error", "xxx..."),
    "exits": ("error", "SystemExit"),
    "dies": ("crash", "exited with code 3 in the stage 'golden'"),
    "exhausts_memory": ("error", "The host ran out of memory: Unable to allocate 1.00 GiB"),
    "well": ("pass", None),
}
UNRULY = ("op=twice", "op.golden=goldens.py:unruly")


def dumps(frame):
    folder = Path(frame.attrs["folder"]) / "dump"
    return [runner.load_dump(folder / case_id) for case_id in frame.case_id]


@pytest.fixture(scope="module")
def unruly(shared_lab):
    frame = shared_lab.run(*UNRULY, impls("right"), f"grid.how=[{','.join(TEMPERS)}]", "check.golden=native")
    return frame.set_index("param_how")


@pytest.mark.parametrize("how", TEMPERS)
def test_a_golden_costs_at_most_its_own_row(unruly, how):
    status, words = TEMPERS[how]
    assert unruly.status[how] == status
    assert words is None or words in unruly.message[how]
    assert ("vacuous" in unruly.warnings[how]) == (how == "masks_all")


def test_masked_elements_need_no_writing_and_the_rest_is_judged(lab):
    frame = lab.run(*UNRULY, impls("skips_tail", "one_wrong"), "params.how=masks_tail")
    assert verdicts(frame) == ["pass", "fail mismatch"]
    assert list(frame.warnings[0]) == []


def test_stored_golden(lab):
    x = np.linspace(-1, 1, 1000, dtype=np.float32)
    np.save(lab.path / "x.npy", x)
    (2 * x).tofile(lab.path / "y.bin")
    files = ("+op.inputs.x.file=x.npy", "+op.outputs.y.file=y.bin")
    frame = lab.run("op=twice", impls("right", "one_wrong"), "check.golden=file", *files)
    assert verdicts(frame) == ["pass", "fail mismatch"]
    assert set(frame.golden) == {"file"}


def test_another_impl_as_the_golden(lab):
    goldens = "check.golden='impl:one_wrong','impl:skips_tail'"
    frame = lab.run("-m", "op=twice", impls("right", "one_wrong"), goldens)
    assert verdicts(frame) == ["fail mismatch", "fail mismatch", "error", "error"]
    assert list(frame.golden[:2]) == ["impl:one_wrong", "fp64"]  # an impl cannot vouch for itself
    assert "The golden impl 'skips_tail' is wrong" in frame.message[2]


def test_a_right_impl_as_the_golden(lab):
    frame = lab.run("op=twice", impls("right_through_scratch", "one_wrong"), "check.golden=impl:right")
    assert verdicts(frame) == ["pass", "fail mismatch"]


def test_an_outputs_own_rule_holds_for_it_alone(lab):
    frame = lab.run("op=pair")
    assert verdicts(frame) == ["pass", "fail mismatch", "fail mismatch"]
    assert list(zip(frame.worst_output, frame.rule, strict=True))[1:] == [("y", "auto"), ("z", "allclose")]


def test_rules_by_dtype(lab):
    frame = lab.run("op=copy", impls("right"), "dtypes=[fp32,fp16]", "check.rule={fp32:auto,fp16:exact}")
    assert list(frame.rule) == ["auto", "exact"]


def test_data_depends_on_the_seed_and_the_parameters_only(lab):
    def inputs(*overrides):
        frame = lab.run("op=twice", "dump=all", *overrides)
        return {(dump["input.x"].size, dump["input.x"].tobytes()) for dump in dumps(frame)}

    plain = inputs(impls("right"), sizes([8, 9, 10]))
    assert inputs(impls("modifies_input", "right"), sizes([10, 9, 8]), "devices=[0,1]") == plain
    assert not inputs(impls("right"), sizes([8, 9, 10]), "seed=1") & plain


def test_dumps_reload_bit_for_bit(lab):
    frame = lab.run("op=copy", impls("right"), "dtypes=[bf16,fp8_e4m3,fp8_e5m2]", "dump=all")
    for dump, name in zip(dumps(frame), ["bfloat16", "float8_e4m3fn", "float8_e5m2"], strict=True):
        assert list(dump) == ["input.x", "output.y", "golden.y"]
        for array in dump.values():
            assert array.dtype.name == name
            assert array.tobytes() == np.repeat(np.arange(256, dtype=np.uint8), array.itemsize).tobytes() * 4


def test_dump_fail_keeps_the_launch_that_failed(lab):
    frame = lab.run("op=twice", impls("right", "wrong_later"), "dump=fail")
    (folder,) = (Path(frame.attrs["folder"]) / "dump").iterdir()
    assert folder.name == frame.case_id[1]
    assert str(folder) in frame.message[1]
    dump = runner.load_dump(folder)
    assert list(np.flatnonzero(dump["output.y"] != dump["golden.y"])) == [0]
