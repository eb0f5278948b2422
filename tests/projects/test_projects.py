"""Operator projects on the model. The tests share the session's cache, so each build is made once."""

import ast
import json
from pathlib import Path

import pytest
import yaml

from runner.bundle import kernel_sources
from runner.errors import ConfigError

PROBES = Path(__file__).with_name("probes")
GOLDENS = """\
def report(parts, limits, tile_width, flag, dtype, factor, mode, sizes, cores):
    launch = [4 if dtype == "fp32" else 2, tile_width, flag, len(parts), limits is not None]
    tensors = [parts[-1].flat[0], len(parts), parts[-1].shape[1], -1 if limits is None else limits[1]]
    factor, mode, sizes = factor or 0.25, mode or "sum", sizes or [4, 5]
    attributes = [factor * 100, ord(mode[0]), len(sizes), sizes[-1]]
    return [int(each) for each in (*launch, *tensors, *attributes, cores, 7, 7)]

def add_steps(x, many):
    return x + (221 if many else 5)
"""
REPORT = {
    "params": {"n": 3, "limited": True, "tile_width": 3, "flag": False, "fault": 0, "cores": 40}
    | {"factor": None, "mode": None, "sizes": None},
    "inputs": {
        "parts": {"shape": [2, "10 + i"], "count": "n", "range": [100, 1000]},
        "limits": {"shape": [2], "dtype": "int32", "range": [0, 10**6], "when": "limited"},
    },
    "outputs": {"facts": {"shape": [16], "dtype": "int64"}},
}
ADD_STEPS = {
    "dtypes": ["int32"],
    "params": {"many": False},
    "inputs": {"x": {"shape": [1], "range": [0, 1000]}},
    "outputs": {"x_out": {"of": "x"}},
}


@pytest.fixture
def run(project, sweep):
    """Writes the op, with these keys in its impl, and runs it."""

    def run(*overrides, name="report", **impl):
        op = REPORT if name == "report" else ADD_STEPS
        code = {"golden": f"goldens.py:{name}", "impls": {"custom": {"project": str(PROBES), **impl}}}
        project.write("goldens.py", GOLDENS)
        project.write(f"conf/op/{name}.yaml", json.dumps(op | code, indent=1))
        return sweep(f"op={name}", "timing.timer=none", *overrides)

    return run


def line_of(file, text):
    return next(at for at, line in enumerate((PROBES / file).read_text().splitlines(), 1) if text in line)


def test_the_example_passes_and_a_further_shape_compiles_nothing(cli, sweep):
    rows = sweep("experiment=scale_shift", "dtypes=[fp16]", "timing={repeat: 2, warmup: 1, cache: hot}")
    assert list(rows.status) == ["pass"] * 3 and not any(
        map(len, rows.warnings.map(lambda each: set(each) - {"noisy"}))
    )
    assert (list(rows.tiling_key), list(rows.block_count)) == ([2, 1, 2], [1, 28, 40])
    assert (rows.phase1_us > 0).all() and list(rows.gm_write_bytes) == [2, 14014, 1 << 20]
    ended = cli("op=scale_shift", "dtypes=[fp16]", "params.rows=3", "timing.timer=none")
    assert ended.code == 0 and "compiling" not in ended.out + ended.err


def test_a_template_entry_gets_the_cases_tensors_and_attributes(run):
    given = "{n: 1, limited: false, tile_width: 64, flag: true, factor: 1.5, mode: max, sizes: [9, 8, -7]}"
    rows = run("dtypes=[fp16]", f"shapes=[{{n: 3}}, {given}]", "check.trials=2")
    assert list(rows.status) == ["pass"] * 2, list(rows.message)
    # 8 bits of dtype, 4 of the width's place among 2, 3, 4, 32 and 64, and then the flag.
    assert list(rows.tiling_key) == [1 | 1 << 8, 1 | 4 << 8 | 1 << 12]
    assert list(rows.block_count) == [3, 1]


def test_the_tiling_sees_the_chosen_chip(run):
    rows = run("dtypes=[fp16]", "chip=Ascend910B2", "params.cores=48")
    assert list(rows.status) == ["pass"], list(rows.message)


def test_each_key_has_its_own_struct_and_an_output_may_be_its_input(run):
    rows = run("grid.many=[false,true]", name="add_steps")
    assert (list(rows.status), list(rows.tiling_key)) == (["pass"] * 2, [0, 1]), list(rows.message)


def test_what_the_op_def_does_not_list_is_unsupported(run):
    (dtype,), (chip,) = run("dtypes=[bf16]").itertuples(), run("chip=Ascend910_9391").itertuples()
    assert (dtype.status, chip.status) == ("unsupported", "unsupported")
    assert (
        "(parts: bf16, limits: int32, facts: int64). It lists (fp32, int32, int64), (fp16," in dtype.message
    )
    assert 'no AddConfig("ascend910_93")' in chip.message


def test_a_fault_of_the_tiling_costs_one_row(run):
    faults = ", ".join(f"{{fault: {each}}}" for each in range(1, 7))
    rows = run("dtypes=[fp16]", f"shapes=[{faults}, {{tile_width: 32}}, {{tile_width: 5}}, {{n: 2}}]")
    refused, no_blocks, small, throws, crashes, huge, unlisted, undeclared, right = rows.itertuples()
    for row in (refused, no_blocks, throws, huge, unlisted, undeclared):
        assert (row.status, row.stage) == ("error", "tiling")
    assert (
        f"probes.cpp:{line_of('op_host/probes.cpp', 'is refused')}: a width of 3 is refused"
        in refused.message
    )
    assert "asks for 0 blocks" in no_blocks.message and "out of ideas" in throws.message
    assert (small.status, small.hazard) == ("fail", "global_bounds")
    assert f"report.cpp:{line_of('op_kernel/report.cpp', 'the last byte')}" in small.message
    assert (crashes.status, crashes.stage) == ("crash", "tiling")
    assert "chose the key 769, but the kernel's are 257, 4353, 1025, 5121" in unlisted.message
    assert "SetDataSize 1048576 bytes" in huge.message
    assert "does not list WIDTH = 5" in undeclared.message
    assert right.status == "pass"


def test_more_axes_than_a_shape_of_cann_holds_are_refused(run):
    rows = run("+op.params.axes=1", "grid.axes=[25,26]", "op.inputs.x.shape='[1] * axes'", name="add_steps")
    assert list(rows.status) == ["pass", "unsupported"], list(rows.message)


def test_args_bind_what_is_named_otherwise(run):
    for args in ({"many": "not many"}, ["x", "not many", "x_out"]):
        rows = run(name="add_steps", args=args)
        assert (list(rows.tiling_key), list(rows.status)) == ([1], ["fail"])


@pytest.mark.parametrize(
    ("impl", "said"),
    [
        ({"project": "nowhere"}, r"custom\.project: .*nowhere"),
        ({"project": "conf"}, "has an OP_ADD. Name the folder that holds op_host"),
        ({"operator": "AddStep"}, r"custom\.operator: .*'AddStep'.*AddSteps"),
        ({"args": {"meny": 1}}, r"custom\.args\.meny: .*many"),
        ({"args": ["x"]}, r"gives 1 arguments, but AddSteps takes 3: \(x, many, x\)"),
        ({"args": {"many": "'yes'"}}, "the attribute 'many' of AddSteps, which is a bool"),
        ({"blocks": 8}, r"custom\.blocks: has no effect with `project`"),
    ],
)
def test_a_wrong_impl_is_named(run, impl, said):
    with pytest.raises(ConfigError, match=said):
        run(name="add_steps", **impl)


def test_a_compile_error_in_op_host_has_its_line(project, run):
    project.write("broken/op_host/op.cpp", "// OP_ADD\nint OP_ADD = missing;\n")
    (row,) = run(name="add_steps", project="broken").itertuples()
    assert (row.status, row.stage) == ("error", "build") and "op.cpp:2" in row.message


def test_a_source_in_utf_16_is_named(project, run):
    project.write("saved/op_host/op.cpp", "OP_ADD(Mine);".encode("utf-16"))
    with pytest.raises(ConfigError, match=r"op\.cpp is UTF-16"):
        run(name="add_steps", project="saved")


def test_new_drafts_from_the_op_def(project, cli):
    several = cli("new", "mine", "--project", PROBES)
    assert several.code == 2 and "AddSteps, Report" in several.err and not Path("conf").exists()
    assert cli("new", "mine", "--project", PROBES, "--operator", "Report").code == 0
    ast.parse(Path("conf/golden/mine.py").read_text())
    op = yaml.safe_load(Path("conf/op/mine.yaml").read_text())
    defaults = {"factor": 0.25, "flag": False, "mode": "sum", "sizes": [4, 5], "fault": 0, "has_limits": True}
    assert (op["dtypes"], op["params"]) == (["fp32", "fp16"], {"tileWidth": "???", **defaults})
    assert op["inputs"] == {
        "parts": {"count": "???", "shape": "???"},
        "limits": {"when": "has_limits", "shape": "???", "dtype": "int32", "value": "???"},
    }
    assert op["outputs"] == {"facts": {"shape": "???", "dtype": "int64"}}
    assert op["impls"]["custom"]["operator"] == "Report"


def test_a_whole_default_of_a_float_is_drafted_as_a_float(cli):
    assert cli("new", "mine", "--project", kernel_sources() / "ascendc/scale_shift").code == 0
    assert "  scale: 1.0 " in Path("conf/op/mine.yaml").read_text()


def test_a_draft_runs_once_it_is_filled_in(project, cli):
    assert cli("new", "add_steps", "--project", PROBES).code == 0
    op = Path("conf/op/add_steps.yaml")
    op.write_text(op.read_text().replace("shape: ???", "shape: [1]").replace("???", "goldens.py:add_steps"))
    project.write("goldens.py", GOLDENS)
    ended = cli("experiment=add_steps", "timing.timer=none")
    assert (ended.code, "1 pass" in ended.out) == (0, True), ended.out + ended.err
